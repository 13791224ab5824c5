"""`add` with many files, or a folder."""

import json
import os
from pathlib import Path

import pytest

from freshmt.cli.main import main
from freshmt.formats import delimited


def po(source, target, language="fr"):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\nmsgid "{source}"\nmsgstr "{target}"\n'


def write(files):
    """The first is the oldest."""
    for age, (name, text) in enumerate(files.items()):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
        os.utime(name, (1e9 + age,) * 2)


@pytest.fixture
def add(run, capsys):
    """What `--json` prints, even on failure."""

    def add(*args, check=0):
        status = main(["add", *args, "--json"])
        out, add.err = capsys.readouterr()
        assert status == check, add.err
        return json.loads(out)

    return add


def names(entries):
    return [entry["name"] for entry in entries]


def test_many_files_are_a_batch_each_in_the_order_given(run, add):
    write({"a.csv": "en,mt,fr\nTea,Thé,Thé\nMilk,,", "b.po": po("Water", "Eau")})
    write({"c.tsv": "en\tfr\nTea\tThé\nSalt\t"})
    result = add("c.tsv", "b.po", "a.csv")
    assert names(result["files"]) == ["c.tsv", "b.po", "a.csv"]
    assert (result["batch"], result["unedited"]) == (None, 1)
    assert result["added"] == sum(each["added"] for each in result["files"]) > 1
    assert result["set_aside"] == {"empty target": 2}
    alone = add("b.po")
    assert set(result) == {*alone, "files", "failed", "passed_over"}
    assert set(result["files"][1]) == {*alone, "name"}
    assert (alone["batch"], alone["added"]) == (result["files"][1]["batch"], 0)


def test_a_folder_is_searched_as_the_inbox_is(run, add):
    wanted = {
        "in/z/fr/app.po": po("Tea", "Thé"),
        **{"in/day.en": "Milk", "in/day.fr": "Lait"},
        **{"in/z/day.pe": "Sel", "in/z/day.src": "Salt", "in/z/day.mt": "Sale"},
    }
    other = {
        "in/z/de/app.po": po("Tea", "Tee", "de"),
        **{"in/day.de": "Milch", "in/README.txt": "Hello, all.", "in/app.mo": ""},
        **{"in/pom.xml": "<project/>", "in/package.json": '{\n"name": "a"\n}'},
    }
    write(wanted | other | dict.fromkeys(("in/.git/a.po", "in/a.po.part", "in/~$a.xlsx"), "x"))
    result = add("in")
    assert names(result["files"]) == [
        *("in/z/fr/app.po", "in/day.en, in/day.fr", "in/z/day.src, in/z/day.mt, in/z/day.pe"),
    ]
    assert (result["added"], result["failed"]) == (3, [])
    assert names(result["passed_over"]) == list(other)
    assert all(f"Passed over: {name}" in add.err for name in other)
    assert run("add", "in").splitlines()[-1] == "In all: 0 pairs added, as 0 batches."


def test_a_bad_file_stops_no_other(run, add):
    write({"in/cut.tmx": "<tmx><tu>", "in/lone.en": "Tea", "in/a.po": po("Tea", "Thé")})
    write({"in/empty.csv": "en,fr\nTea,", "de.po": po("Tea", "Tee", "de")})
    result = add("gone.tmx", "in", "de.po", check=2)
    bad = {"gone.tmx", "in/cut.tmx", "in/lone.en", "in/empty.csv", "de.po"}
    assert (names(result["files"]), set(names(result["failed"]))) == (["in/a.po"], bad)
    assert all(name in add.err.splitlines()[-1] for name in bad)
    assert all(each["name"] in each["reason"] for each in result["failed"])
    assert len(run("batches", "--json")) == 1


def test_a_reader_that_breaks_stops_no_other(add, monkeypatch):
    monkeypatch.setattr(delimited, "read_csv", lambda *_: 1 / 0)
    write({"a.csv": "", "b.po": po("Tea", "Thé")})
    result = add("a.csv", "b.po", check=2)
    assert (result["added"], names(result["failed"])) == (1, ["a.csv"])


def test_text_files_are_paired_by_name_when_there_are_many(run):
    write({"a.en": "Tea", "b.en": "Milk", "a.fr": "Thé", "b.fr": "Lait"})
    lines = run("add", "a.en", "b.en", "a.fr", "b.fr").splitlines()
    assert [line.partition(" as ")[0] for line in lines] == [
        *("a.en, a.fr: Added 1 pair", "b.en, b.fr: Added 1 pair", "In all: 2 pairs added,"),
    ]


def test_flags_hold_for_every_file(add):
    write({"a.txt": "Thé;Tea", "b.txt": "Lait;Milk"})
    result = add("a.txt", "b.txt", "--format", "csv", "--columns", "2,1")
    assert [each["added"] for each in result["files"]] == [1, 1]


def test_the_inboxs_archive_is_left_alone(add):
    write({"inbox/taken/1/a.po": po("Tea", "Thé"), "inbox/b.po": po("Milk", "Lait")})
    assert names(add("inbox")["files"]) == ["inbox/b.po"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in", "in: has no file of en and fr text"),
        (".", "the project's own files"),
        ("in --role mono", "takes one file"),
    ],
)
def test_a_folder_that_cannot_be_added(run, words, cause):
    write({"in/README": "Hello."})
    run("add", *words.split(), check=2)
    assert cause in run.err
