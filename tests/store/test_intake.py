import gzip
import json
import lzma
import sqlite3

import pytest

import toy
from freshmt.cli.main import main
from freshmt.store.batchfiles import read_pairs
from freshmt.store.normalize import normalize

SOURCE = "One café.\nTwo | [cats] <b>&amp;</b>\n"
TARGET = "Un café.\nDeux | [chats] <b>&amp;</b>\n"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(toy.make_project(tmp_path))

    def run(*args, check=0):
        status = main(list(args))
        out, run.err = capsys.readouterr()
        assert status == check, run.err
        return json.loads(out) if "--json" in args and not status else out

    return run


@pytest.fixture
def add(run, tmp_path):
    def add(source, target, *flags, names=("a.en", "a.fr"), check=0):
        for name, text in zip(names, (source, target), strict=True):
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return run("add", *names, "--json", *flags, check=check)

    return add


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("b.en", SOURCE.replace("\n", "\r\n").encode()),
        ("b.en", SOURCE.encode("utf-8-sig")),
        ("b.en", SOURCE.rstrip().encode()),
        ("b.en", (SOURCE + "\n \n").encode()),
        ("b.en", SOURCE.replace("é", "e\u0301").encode()),
        ("b.en", SOURCE.replace(" ", "\u00a0 \t").encode()),
        *(("b.en", SOURCE.replace(" ", mark).encode()) for mark in "\r\u2028\u0085\f"),
        ("b.en.gz", gzip.compress(SOURCE.encode(), mtime=0)),
        ("b.en.xz", lzma.compress(SOURCE.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_saved_another_way_is_the_same_batch(add, name, saved):
    clean = add(SOURCE, TARGET)
    assert clean["added"] == 2
    assert add(saved, TARGET, names=(name, "b.fr")) == clean | {"added": 0}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SOURCE + "Three.\nFour.\n", "a.en has 4 lines, but a.fr has 2"),
        ("", "a.en has 0 lines, but a.fr has 2"),
        (SOURCE.encode("cp1252"), "a.en, line 1: not UTF-8"),
        (SOURCE.encode("utf-16"), "Save the file as UTF-8"),
        (SOURCE.encode("utf-16-le"), "Save the file as UTF-8"),
        ("One.\n" + "x" * 2_000_000, "a.en, line 2: longer than 1,000,000 bytes"),
        ("\n\n", "no usable pair (2 empty source)"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_whole(add, run, tmp_path, source, message):
    add(source, TARGET, check=2)
    assert message in run.err
    assert run("batches", "--json") == list((tmp_path / "store").iterdir()) == []


def test_unusable_pairs_are_set_aside_with_their_line(add, run, tmp_path):
    rows = [("Fine.", "Bien."), ("", ""), ("Lonely", " "), ("w " * 81, "m " * 81), ("a", "b " * 10)]
    added = add(*("\n".join(side) for side in zip(*rows, strict=True)))
    assert list(read_pairs(tmp_path / "store", added["batch"])) == [("Fine.", "Bien.")]
    listed = [(row["line"], row["reason"], row["source"]) for row in run("set-aside", "--json")]
    assert listed == [
        (3, "empty target", "Lonely"),
        (4, "over 80 tokens", "w " * 81),
        (5, "length ratio over 9", "a"),
    ]


def test_an_empty_night(add):
    assert add("", "") == {"batch": None, "added": 0, "set_aside": {}}


def test_counts(add, run):
    add(SOURCE, TARGET, "--domain", "out")
    add("Dev.", "Dév.", "--role", "dev")
    batch = add("A.\nB.\nC.", "a.\nb.\nc.")["batch"]
    run("add", "a.fr", "--role", "mono")
    status = run("status", "--json")
    assert (status["pairs"], status["pending_pairs"]) == ({"in": 3, "out": 2}, 3)
    run("retract", batch[:6])
    assert run("status", "--json")["pairs"] == {"in": 0, "out": 2}


def test_swapped_languages_get_a_warning(add, run):
    def text(seed):
        return ["\n".join(side) for side in zip(*toy.pairs(60, seed), strict=True)]

    add(*text(1))
    add(*text(2))
    assert run.err == ""
    add(*reversed(text(3)))
    assert "look swapped" in run.err
    add("Un.", "One.", names=("b.fr", "b.en"))
    assert "look swapped" in run.err


def test_a_file_name_is_not_markup(add, run):
    add(SOURCE, TARGET, names=("[red]x.en", ":smile:.fr"))
    assert "[red]x.en, :smile:.fr" in run("batches")


def test_the_languages_of_a_project_cannot_change(add, run, tmp_path):
    add(SOURCE, TARGET)
    toy.configure(tmp_path, target="de")
    run("status", check=2)
    assert "data is en to fr" in run.err


def test_a_lost_or_newer_ledger_is_not_taken_for_an_empty_one(add, run, tmp_path):
    add(SOURCE, TARGET)
    sqlite3.connect(tmp_path / "state/ledger.sqlite").execute("PRAGMA user_version = 99").close()
    run("status", check=1)
    assert "newer freshmt" in run.err
    toy.configure(tmp_path, state_dir="elsewhere")
    run("status", check=2)
    assert "correct `state_dir`" in run.err


def test_normalize():
    assert normalize(" a\u00a0\t b\x00\x1b\ufeffc\u2028e\u0301\ud800 ") == "a bc é"


def test_a_blank_last_line_that_may_hide_a_shift_gets_a_warning(add, run):
    assert add("A.\nB.\nC.\n", "a.\nc.\n\n")["set_aside"] == {"empty target": 1}
    assert "a.en ends at line 3, and that of a.fr at line 2" in run.err


def test_a_file_is_not_counted_twice_under_other_cleaning(add, run, tmp_path):
    texts = "A.\n" + "w " * 81, "a.\n" + "m " * 81
    batch = add(*texts)["batch"]
    toy.configure(tmp_path, cleaning={"max_tokens": 90})
    add(*texts, check=2)
    assert f"freshmt retract {batch}" in run.err
    run("retract", batch)
    assert add(*texts)["added"] == 2


def test_one_file_cannot_be_both_sides(add, run):
    add(SOURCE, SOURCE, names=("a.en", "a.en"), check=2)
    assert "given twice" in run.err
