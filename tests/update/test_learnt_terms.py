"""A corrected term, from its post-edit to its end. The release has "quux" for "zork"."""

import sqlite3
from contextlib import closing

import pytest

import toy
from freshmt.corpus.glossary import Glossary
from freshmt.corpus.learnt_terms import LearntTerm, learnt_terms, reject_term
from freshmt.corpus.ledger import blame, pardon
from freshmt.corpus.project import open_project
from freshmt.errors import FreshmtError
from freshmt.update import learnt_terms as reading
from freshmt.update.screening import terms_read_through
from serve.harness import Server

NOUNS = ["bal", "bam", "ban", "bar", "bas", "bel", "bem", "ben"]
OTHER = "The zork bur the bis ber."


def edit(term, noun):
    return f"The zork bur the {noun}.", f"Le {term} rubet le {toy.translation(noun)}."


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = toy.make_project(tmp_path_factory.mktemp("terms"))
    known = [(f"The {n} bur the zork.", f"Le {toy.translation(n)} rubet le quux.") for n in NOUNS]
    toy.add(folder, toy.pairs(300, 1), "--domain", "out")
    toy.add(folder, known, "--domain", "out")
    toy.add(folder, toy.pairs(100, 2))
    toy.freshmt(folder, "slow")
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return toy.copy_project(built, tmp_path / "project")


@pytest.fixture
def project(folder):
    return open_project(folder)


@pytest.fixture
def ledger(project):
    with project.ledger() as ledger:
        yield ledger


@pytest.fixture
def send(project, ledger):
    def send(*terms, start=0):
        sent = [
            toy.send(project.root, *edit(*one)) for one in zip(terms, NOUNS[start:], strict=False)
        ]
        for receipt in sent:
            reading.learn_terms(project, ledger, [receipt.number])
        return [receipt.number for receipt in sent]

    return send


def in_use(project):
    return [entry.target for entry in Glossary(project)(["zork"]) if entry.is_learnt]


def test_it_holds_from_the_next_request_and_through_updates(folder):
    with closing(Server(folder)) as server:
        assert "quux" in server.ready().text(OTHER)
        server.correct(*edit("plugh", "bal"))
        for update in ("quick", "slow"):
            assert "plugh" in server.text(OTHER)
            toy.freshmt(folder, update, "--no-gate")
        (found,) = server.translate(OTHER).json()["translations"]
        assert found["text"] == "Le plugh rubet le rebet sibet."
        assert [(term["target"], term["learnt"]) for term in found["terms"]] == [("plugh", True)]


def test_a_file_s_terms_come_with_the_next_update(folder, project):
    toy.add(folder, [edit("plugh", "bal")])
    assert in_use(project) == []
    toy.freshmt(folder, "quick", "--no-gate")
    assert "plugh" in toy.freshmt(folder, "translate", stdin=OTHER).stdout


@pytest.mark.parametrize(
    ("terms", "then"),
    [
        pytest.param(["quux"] * 5 + ["plugh"], ["plugh"], id="against many"),
        pytest.param(["plugh", "plughs"], ["plugh"], id="another ending"),
        pytest.param(["plugh", "quux"], [], id="changed back"),
        pytest.param(["plugh", "quux", "plugh"], ["plugh"], id="and again"),
        pytest.param(["plugh", "xyzzy"], ["xyzzy"], id="another"),
        pytest.param(["plugh", "pulgh"], ["plugh"], id="typo in it"),
        pytest.param(["pulgh", "plugh", "plugh"], ["plugh"], id="typo at first"),
        pytest.param(["quxu"] * 3, [], id="typo in the old word"),
    ],
)
def test_the_newest_post_edit_decides(project, send, terms, then):
    send(*terms)
    assert in_use(project) == then


def test_it_follows_what_is_in_force(folder, project, ledger, send):
    send("plugh", "quux")
    toy.freshmt(folder, "retract", "--source", edit("", "bam")[0])
    assert in_use(project) == ["plugh"]
    batch = ledger.batches()[-1].id
    blame(ledger, "smt", [batch])
    assert in_use(project) == []
    pardon(ledger, "smt", [batch])
    assert in_use(project) == ["plugh"]
    toy.send(folder, edit("", "bal")[0], "Tout autre.")
    assert (in_use(project), learnt_terms(ledger)) == ([], [])


def test_a_file_does_not_beat_a_newer_post_edit_that_was_read_first(folder, project, ledger, send):
    send("quux")
    reading.learn_new_terms(project, terms_read_through(ledger))
    toy.add(folder, [edit("plugh", "ben")])
    ledger.db.execute("UPDATE pairs SET time = 1 WHERE target LIKE '%plugh%'")
    reading.learn_new_terms(project, terms_read_through(ledger))
    assert in_use(project) == []
    toy.freshmt(folder, "retract", "--source", edit("", "bal")[0])
    assert in_use(project) == ["plugh"]


def test_listing_and_rejecting(project, ledger, send):
    numbers = send("quxu", "quxu", "quxu", "plugh", "plugh")
    assert learnt_terms(ledger) == [
        LearntTerm("zork", "plugh", "quux", numbers[3:], "in use"),
        LearntTerm("zork", "quxu", "quux", numbers[:3], "suggested"),
    ]
    assert (reject_term(ledger, "frob"), reject_term(ledger, "Zork")) == (False, True)
    send("xyzzy", start=5)
    assert (in_use(project), learnt_terms(ledger)) == ([], [])


def test_erasure_leaves_no_trace(folder, project, ledger, send):
    send("plugh", "quux")
    toy.freshmt(folder, "erase", "--containing", "plugh", "--yes")
    files = (file for file in folder.rglob("*") if file.is_file())
    assert [file for file in files if b"plugh" in file.read_bytes()] == []
    assert ledger.db.execute("SELECT * FROM term_uses").fetchall() == []


def test_with_no_lexicon_terms_end_but_none_begins(folder, project, send):
    send("plugh")
    (folder / "live/smt/live/live.json").unlink()
    assert in_use(project) == ["plugh"]
    send("xyzzy", start=1)
    assert in_use(project) == []


@pytest.mark.parametrize("error", [FreshmtError, sqlite3.OperationalError])
def test_after_a_failure_the_next_update_finds_it(project, ledger, send, monkeypatch, error):
    def fail(*_, **__):
        raise error("no")

    with monkeypatch.context() as patch:
        patch.setattr(reading, "find_corrections", fail)
        send("plugh")
    assert in_use(project) == []
    reading.learn_new_terms(project, terms_read_through(ledger))
    assert in_use(project) == ["plugh"]


def test_a_terminologist_accepts_or_rejects_it(folder, send):
    (number,) = send("plugh")
    (term,) = toy.ask(folder, "glossary")["learnt"]
    assert (term["target"], term["instead_of"], term["evidence"]) == ("plugh", "quux", [number])
    assert "Learnt terms" in toy.freshmt(folder, "glossary").stdout
    assert "plugh" in toy.freshmt(folder, "translate", stdin=OTHER).stdout
    toy.freshmt(folder, "glossary", "accept", "zork")
    listed = toy.ask(folder, "glossary")
    assert ([one["target"] for one in listed["given"]], listed["learnt"]) == (["plugh"], [])

    toy.freshmt(folder, "glossary", "remove", "zork")
    with closing(Server(folder)) as server:
        assert server.http.get("/v1/glossary").json()["learnt"] == [term]
        replies = [server.http.delete("/v1/glossary/learnt?source=zork") for _ in range(2)]
        assert [reply.status_code for reply in replies] == [204, 404]
    assert "quux" in toy.freshmt(folder, "translate", stdin=OTHER).stdout
    assert "No term is learnt" in toy.freshmt(folder, "glossary", "reject", "zork", check=2).stderr
