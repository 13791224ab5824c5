"""A project that an earlier release wrote opens whole, and goes on without a rebuild."""

import os
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import toy
from freshmt.corpus.project import open_project
from serve.harness import Server


@pytest.fixture(params=[1, 2])
def project(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.tar.xz"), tmp_path)
    return tmp_path / "project"


def test_a_stored_project_goes_on(project):
    toy.freshmt(project, "doctor")
    status = toy.ask(project, "status")
    assert (status["live_release"], status["pending_pairs"]) == ("smt-0002", 1)
    assert status["pairs"] == {"in": 160, "out": 100}
    assert [row["segments"] for row in toy.ask(project, "effort", "--by", "batch")] == [60, 1]
    assert toy.bleu(project, toy.pairs(30, 9, topic=1)) > 60

    with closing(Server(project)) as server:
        reply = server.ready().translate("The zork.").json()
        assert reply["translations"][0]["text"] == "Le quux."
        assert server.http.get("/v1/status").json()["engines"]["smt"]["tier_pairs"] == 1

    night = toy.ask(project, "quick")
    assert (night["outcome"], night["warnings"]) == ("live", [])
    assert night["stages"]["table"]["pairs"] == 110
    assert "tune" not in night["stages"]
    assert "retracted" in toy.freshmt(project, "rollback", check=2).stderr
    toy.freshmt(project, "readmit", "--source", toy.ask(project, "retracted")[0]["source"])
    toy.freshmt(project, "rollback")
    assert toy.ask(project, "status")["live_release"] == "smt-0002"


@pytest.mark.parametrize("project", [1], indirect=True)
def test_a_migration_that_is_killed_at_any_statement_starts_again(project):
    def opened(kill_at):
        statements, connect = count(), sqlite3.connect

        def mortal(*args, **options):
            db = connect(*args, **options)
            db.set_trace_callback(lambda _: next(statements) == kill_at and os._exit(9))
            return db

        if not (child := os.fork()):
            sqlite3.connect = mortal
            with open_project(project).ledger():
                os._exit(0)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0

    assert next(step for step in count(0, 17) if opened(step)) > 300
    assert toy.ask(project, "status")["pairs"] == {"in": 160, "out": 100}
    states = Counter(edit["state"] for edit in toy.ask(project, "edits"))
    assert states == {"in force": 160, "retracted": 1}


@pytest.mark.parametrize("project", [1], indirect=True)
def test_format_1s_edits_keep_their_fates_and_those_lost_to_a_shared_id_return(project):
    edits = [
        ("1", "One", "Un", 1, None),
        ("1", "Two", "Trois", 1, None),
        ("1", "Two", "Deux", 0, None),
        (None, "Six", "", 0, "empty target"),
    ]
    with closing(sqlite3.connect(project / "state/ledger.sqlite")) as db, db:
        values = "NULL, ?, ?, ?, '2026-12-27T10:00:00+00:00', ?, ?, NULL, NULL"
        db.executemany(f"INSERT INTO edits VALUES ({values})", edits)
    listed = [(e["id"], e["target"], e["state"]) for e in toy.ask(project, "edits")[1:5]]
    assert listed == [
        ("1", "Un", "in force"),
        ("1", "Trois", "replaced"),
        ("1", "Deux", "in force"),
        (None, "", "set aside"),
    ]


@pytest.mark.parametrize("project", [1], indirect=True)
def test_only_a_slow_update_redoes_an_older_tokenisers_work(project):
    step = "align (out-of-domain)"
    assert step not in toy.freshmt(project, "quick", "--dry-run").stdout
    assert step in toy.freshmt(project, "slow", "--dry-run").stdout
