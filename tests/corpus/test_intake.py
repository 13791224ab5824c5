import gzip
import lzma
import os
import re
import sqlite3
from array import array

import pytest

import toy
from freshmt.corpus import batches as duplicates
from freshmt.corpus.batches import read_pairs
from freshmt.text.normalize import normalize

SOURCE = "One café.\nTwo | [cats] <b>&amp;</b>\n"
TARGET = "Un café.\nDeux | [chats] <b>&amp;</b>\n"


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
        ("b.en", SOURCE.encode("utf-16")),
        ("b.en", SOURCE.replace("\n", "\r").encode()),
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
    assert add(saved, TARGET, names=(name, "b.fr")) == clean | {"added": 0, "duplicates": 2}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SOURCE + "Three.\nFour.\n", "a.en has 4 lines, but a.fr has 2"),
        ("", "a.en has 0 lines, but a.fr has 2"),
        (SOURCE.encode("cp1252"), "a.en, line 1: not UTF-8"),
        (SOURCE.encode("utf-16-le"), "Save the file as UTF-8"),
        ("One.\n" + "x" * 2_000_000, "a.en, line 2: longer than 1,000,000 characters"),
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
    assert add("", "") == {
        "batch": None,
        "added": 0,
        "duplicates": 0,
        "set_aside": {},
        "unedited": None,
    }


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


def test_duplicates_are_counted_and_can_be_left_out(add, run, tmp_path):
    first = add("A.\nB.\nA.", "a.\nb.\na.")
    assert (first["added"], first["duplicates"]) == (3, 1)
    toy.configure(tmp_path, cleaning={"skip_duplicates": True})
    texts = "B.\nB.\nC.\nC.\nD.", "b.\nB.\nc.\nc.\n\n"
    second = add(*texts)
    assert list(read_pairs(tmp_path / "store", second["batch"])) == [("B.", "B."), ("C.", "c.")]
    assert (second["duplicates"], run("set-aside", "--json")[0]["line"]) == (2, 5)
    assert add(*texts) == second | {"batch": None, "added": 0, "duplicates": 4}
    run("retract", first["batch"])
    assert add("A.", "a.")["added"] == add("C.", "c.", "--role", "dev")["added"] == 1


def test_duplicates_are_the_same_in_many_passes(tmp_path, monkeypatch):
    monkeypatch.setattr(duplicates, "_HASHES_AT_ONCE", 7)
    values = [n * n % 61 for n in range(50)]
    (tmp_path / "new").write_bytes(array("Q", values))
    (tmp_path / "old").write_bytes(array("Q", range(10)))
    flags = duplicates.duplicate_rows(tmp_path / "new", [tmp_path / "old"])
    assert list(flags) == [value < 10 or value in values[:i] for i, value in enumerate(values)]


def test_three_files_are_source_mt_and_post_edit(add, run, tmp_path):
    batch = add("One.\nTwo.", "Un.\nDeux.", names=("a.src", "a.pe"))["batch"]
    (tmp_path / "a.mt").write_text("Une.\nDeux.")
    added = run("add", "a.src", "a.mt", "a.pe", "--json")
    assert (added["batch"], added["unedited"]) == (batch, 1)
    run("add", "a.src", "a.pe", "a.mt", check=2)
    assert "not in the order" in run.err
    (tmp_path / "a.mt").write_text("Une.")
    run("add", "a.src", "a.mt", "a.pe", check=2)
    assert "a.src has 2 lines, but a.mt has 1" in run.err


def test_two_tables_can_be_read_as_two_sides(add):
    assert add("a\tb", "c\td", "--format", "text", names=("x.tsv", "y.tsv"))["added"] == 1


def test_a_side_of_codes_alone_is_set_aside(add):
    added = add("%d files\n{0}\n%s of %s", "<b>%d</b> \nErreur {0}\n%s/%s")
    aside = {"only codes in the target": 1, "only codes in the source": 1}
    assert (added["added"], added["set_aside"]) == (1, aside)


def test_tags_do_not_count_as_words(add):
    link = '<a href="https://example.org/a/b/c?d=e&f=g" class="h i j">'
    added = add(f"{link}Help</a>\nHelp\n<unk>", "Aide\n<x/>\n<unk>")
    assert (added["added"], added["set_aside"]) == (2, {"only tags in the target": 1})


def test_the_report_in_words(run, tmp_path):
    (tmp_path / "a.csv").write_bytes("Job 7\nFR;EN\nThé;Tea\nThé;Tea\n;Milk\n".encode("cp1252"))
    lines = run("add", "a.csv", "--encoding", "cp1252").splitlines()
    batch = run("batches", "--json")[0]["id"]
    assert lines == [
        "Read a.csv below the header on line 2: en from column 2, fr from column 1.",
        f"Added 2 pairs as batch {batch}.",
        "Duplicates: 1, which count once.",
        f"Set aside: 1 empty target. `freshmt set-aside {batch}` lists them.",
    ]
    assert run("set-aside", "--json")[0]["line"] == 5


def test_plain_text_loads_no_other_reader(tmp_path):
    files = toy.write_pairs(toy.make_project(tmp_path), [("One.", "Un.")])
    files = files[0], files[1].rename(tmp_path / "day 1 out.txt")
    loaded = toy.freshmt(
        tmp_path, "add", *files, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert "freshmt.corpus.intake" in loaded.stderr
    assert not re.findall("langcodes|openpyxl|polib|numpy|expat", loaded.stderr)


def test_a_single_pair_is_counted_in_the_singular(run, tmp_path):
    (tmp_path / "one.tsv").write_text("en\tfr\nThe cat.\tLe chat.\n")
    assert "Added 1 pair as batch " in run("add", "one.tsv")
