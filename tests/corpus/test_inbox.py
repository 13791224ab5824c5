import errno
import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

import toy
from freshmt.corpus import inbox
from freshmt.corpus.batches import read_pairs
from freshmt.corpus.project import open_project


class Shop:
    def __init__(self, root, **settings):
        self.root = toy.make_project(root, inbox=settings)
        self.warnings = []

    def drop(self, name, text, age=3600):
        file = self.root / "inbox" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        os.utime(file, (time.time() - age,) * 2)
        return file

    def pair(self, stem, source="One.", target="Un.", age=3600):
        return self.drop(f"{stem}.en", source, age), self.drop(f"{stem}.fr", target, age)

    def take(self):
        report = {"taken": [], "waiting": [], "rejected": []}
        inbox.take_inbox(open_project(self.root), report, self.warnings.append)
        return report

    def fates(self):
        return {", ".join(e["files"]): fate for fate, some in self.take().items() for e in some}

    def stored(self):
        project = open_project(self.root)
        with project.ledger() as ledger:
            return [pair for b in ledger.batches() for pair in read_pairs(project.store, b.id)]

    def files(self, under=""):
        found = (self.root / "inbox" / under).rglob("*")
        return sorted(file.name for file in found if file.is_file())


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_a_bad_file_is_moved_aside_and_the_rest_go_in_oldest_first(shop):
    shop.pair("a", "New.", "Neuf.", age=100)
    shop.pair("bad", "One.\nTwo.", "Un.")
    shop.pair("agency/z", "Old.", "Vieux.")
    report = shop.take()
    assert shop.stored() == [("Old.", "Vieux."), ("New.", "Neuf.")]
    assert [entry["added"] for entry in report["taken"]] == [1, 1]
    (bad,) = report["rejected"]
    assert bad["reason"].startswith("bad.en has 2 lines, but bad.fr has 1.")
    assert (shop.root / bad["moved_to"] / "REASON").read_text() == bad["reason"] + "\n"
    assert shop.files("rejected") == ["REASON", "bad.en", "bad.fr"]
    assert inbox.rejected_folders(open_project(shop.root)) == [shop.root / bad["moved_to"]]
    assert shop.files("taken") == ["a.en", "a.fr", "z.en", "z.fr"]
    assert shop.fates() == {}


def test_what_is_still_arriving_waits(shop):
    shop.pair("fresh", age=0)
    shop.drop("half.en", "One.")
    for name in (".x.en.4Fk2aB", "x.tmx.part", "~$x.xlsx", "Thumbs.db", ".git/config"):
        shop.drop(name, "?")
    os.mkfifo(shop.root / "inbox/pipe.tsv")
    with shop.pair("open")[1].open("a"):
        waiting = ["fresh.en, fresh.fr", "half.en", "open.en, open.fr"]
        assert shop.fates() == dict.fromkeys(waiting, "waiting")
    assert shop.stored() == []
    shop.drop("half.fr", "Un.")
    assert shop.fates() == {waiting[0]: "waiting", "half.en, half.fr": "taken", waiting[2]: "taken"}


def test_nothing_waits_for_ever(tmp_path):
    shop = Shop(tmp_path, partner_hours=0, settle_seconds=0)
    shop.drop("half.en", "One.")
    shop.pair("future", age=-86400)
    assert shop.fates() == {"half.en": "rejected", "future.en, future.fr": "taken"}


def test_a_file_that_grows_while_it_is_read_is_not_taken(shop, monkeypatch):
    files, add_pairs = shop.pair("a"), inbox.add_pairs

    def growing(*args):
        files[0].write_text("One. More.")
        return add_pairs(*args)

    monkeypatch.setattr(inbox, "add_pairs", growing)
    assert (shop.fates(), shop.stored()) == ({"a.en, a.fr": "waiting"}, [])


def test_taken_files_expire_and_rejected_ones_never_do(tmp_path):
    shop = Shop(tmp_path, keep_days=0)
    for _ in range(2):
        shop.pair("good")
        shop.pair("bad", "One.\nTwo.")
        shop.take()
    shop.take()
    assert shop.files() == ["REASON", "REASON", "bad.en", "bad.en", "bad.fr", "bad.fr"]
    assert shop.stored() == [("One.", "Un.")]


def test_two_updates_at_once_take_each_file_once(shop):
    for number in range(5):
        shop.pair(number, f"Line {number}.")
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda _: shop.take(), range(2)))
    assert sorted(len(report["taken"]) for report in reports) == [0, 5]
    assert len(shop.stored()) == 5


def test_a_name_that_is_not_utf8(shop):
    shop.pair(os.fsdecode(b"caf\xe9"))
    assert shop.fates() == {"caf.en, caf.fr": "taken"}


def _fail_at(step, fault):
    """In a child process, so that a kill is one. Returns whether the step was reached."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    calls = count()

    def wrap(real):
        return lambda *args, **more: fault() if next(calls) == step else real(*args, **more)

    for name in ("rename", "replace", "unlink", "mkdir", "write_text"):
        setattr(Path, name, wrap(getattr(Path, name)))
    return lambda: next(calls) > step


def _full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fault", [lambda: os._exit(1), _full_disk], ids=["kill", "full disk"])
def test_a_failure_at_any_step_loses_nothing(tmp_path, fault):
    for step in count():
        shop = Shop(tmp_path / str(step))
        shop.pair("good")
        shop.pair("bad", "One.\nTwo.")
        reached = _fail_at(step, fault)
        if callable(reached):
            try:
                shop.take()
            finally:
                os._exit(reached())
        assert not shop.take()["waiting"]
        assert shop.stored() == [("One.", "Un.")]
        assert shop.files("taken") == ["good.en", "good.fr"]
        assert shop.files() == ["REASON", "bad.en", "bad.fr", "good.en", "good.fr"]
        if not reached:
            break
    assert step > 20


def test_files_are_grouped_by_their_names(shop):
    groups = [
        ("a.en-fr.en", "a.en-fr.fr"),
        ("b_EN-us.txt", "b_fr.txt"),
        ("c.src", "c.mt", "c.pe"),
        ("d English.txt", "d French.txt"),
        ("e/source.txt", "e/target.txt"),
    ]
    for number, names in enumerate(groups):
        for name, text in zip(
            reversed(names), ("Page", "Machine" if names[2:] else "Sheet", "Sheet"), strict=False
        ):
            shop.drop(name, f"{text} {number}")
    shop.drop("f_en_fr.txt", "fr\ten\nPage 5\tSheet 5")
    shop.drop("g.fr.po", 'msgid "Sheet 6"\nmsgstr "Page 6"')
    for name in ("h.en", "h.mt", "i.en", "i.fr", "i.pe", "j.docx"):
        shop.drop(name, "Text")
    assert shop.fates() == {
        **dict.fromkeys([*map(", ".join, groups), "f_en_fr.txt", "g.fr.po"], "taken"),
        "h.en, h.mt": "waiting",
        **dict.fromkeys(["i.en, i.fr, i.pe", "j.docx"], "rejected"),
    }
    assert shop.stored() == [(f"Sheet {n}", f"Page {n}") for n in range(7)]


@pytest.mark.parametrize("code", [errno.EPERM, errno.EXDEV])
def test_a_file_that_cannot_be_renamed(shop, monkeypatch, code):
    rename = Path.rename

    def refuse(file, place):
        if file.name == "a.fr":
            raise OSError(code, os.strerror(code))
        return rename(file, place)

    monkeypatch.setattr(Path, "rename", refuse)
    shop.pair("a")
    shop.pair("b", "Two.", "Deux.")
    stuck = code == errno.EPERM
    assert shop.fates() == {"a.en, a.fr": "waiting" if stuck else "taken", "b.en, b.fr": "taken"}
    assert shop.files() == ["a.en", "a.fr", "b.en", "b.fr"]
    assert (len(shop.files("taken")), len(shop.warnings)) == ((2, 1) if stuck else (4, 0))
    assert len(shop.stored()) == 2
