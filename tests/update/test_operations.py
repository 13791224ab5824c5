import os
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from freshmt.corpus.ledger import blame
from freshmt.corpus.project import open_project
from freshmt.engines.interface import Request
from freshmt.update import switching
from freshmt.update.cycle import updating
from toy import configure, freshmt, pairs

NIGHT = pairs(100, 2, topic=2)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_update_leaves_no_job_behind_and_the_next_resumes(project, cli):
    cli.add(NIGHT)
    head = psutil.Popen([sys.executable, "-m", "freshmt", "-C", project, "quick"])
    wait_for(lambda: any(project.glob("cycles/2/align/*.log")))
    jobs = head.children(recursive=True)
    head.kill()
    head.wait()

    def running(job):
        try:
            return job.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(running, jobs)))
    status = cli("status", "--json")
    assert (status["live_release"], status["cycles"][0]["outcome"]) == ("smt-0001", "interrupted")
    assert "tokenize" not in cli("quick", "--json")["stages"]
    assert not (project / "cycles/2/scratch").exists()


def test_a_failure_names_the_stage_the_cause_and_the_log(project, cli):
    batch = cli.add(NIGHT)
    (project / "store" / batch / "pairs.jsonl").unlink()
    stage, log = cli("quick", check=1).splitlines()
    assert stage.startswith("freshmt: Stage tokenize (input.en, input.fr) failed: ")
    assert "pairs.jsonl" in stage
    assert Path(log.removeprefix("Log: ")).is_file()
    status = cli("status", "--json")
    assert (status["live_release"], status["cycles"][0]["outcome"]) == ("smt-0001", "failed")


def test_under_cron(project, cli):
    cli.add(NIGHT)
    bare = {"PATH": "/usr/bin:/bin", "HOME": os.devnull}
    done = freshmt(project, "quick", "--no-gate", env=bare)
    assert (done.stdout.partition("\n")[0], done.stderr) == ("smt-0002 is live.", "")
    assert freshmt(project, "translate", stdin="é\n", env=bare).stdout == "é\n"


def test_a_slow_update_catches_up_with_the_quick_ones_that_passed_it(project, cli):
    week = pairs(100, 3, topic=3)
    cli.add(week)
    with updating(open_project(project), Request("slow", gate=False)) as slow:
        slow.begin()
        cli.add(NIGHT)
        cli("quick", "--no-gate")
        slow.build(lambda _: None)
        (result,) = slow.finish(lambda _: None)
    assert (result.outcome, result.release) == ("live", "smt-0004")
    assert (result.components["TableIn"], result.components["TableNew"]) == (155, 255)
    assert min(cli.bleu(NIGHT), cli.bleu(week)) > 80


@pytest.mark.parametrize("command", ["rollback", "retract"])
def test_an_update_does_not_bring_back_what_was_taken_out_meanwhile(project, cli, command):
    bad = cli.add(pairs(100, 3, topic=3))
    cli("quick", "--no-gate")
    cli.add(NIGHT)
    with updating(open_project(project), Request("quick", gate=False)) as quick:
        quick.begin()
        cli(command, *([bad] if command == "retract" else []))
        quick.build(lambda _: None)
        (result,) = quick.finish(lambda _: None)
    assert (result.outcome, result.components["TableNew"]) == ("live", 205)


def test_a_release_that_cannot_translate_does_not_go_live(project, cli):
    cli.add(NIGHT)
    cli("quick", "--hold", "--no-gate")
    (project / "releases/smt-0002/TableNew/model.bin").write_bytes(b"")
    assert "does not translate" in cli("promote", check=1)
    assert cli("status", "--json")["live_release"] == "smt-0001"


def test_a_promotion_that_fails_leaves_the_ledger_as_it_was(project, cli):
    batch = cli.add(NIGHT)
    cli("quick", "--hold", "--no-gate")
    with open_project(project).ledger() as ledger:
        blame(ledger, "smt", [batch])
        before = list(ledger.db.iterdump())
        (project / "releases/smt-0002/TableNew/model.bin").write_bytes(b"")
        cli("promote", check=1)
        assert list(ledger.db.iterdump()) == before


def test_an_interrupt_while_the_server_loads_leaves_nothing_live_blamed(project, cli, monkeypatch):
    batch = cli.add(NIGHT)
    with open_project(project).ledger() as ledger:
        blame(ledger, "smt", [batch])
    monkeypatch.setattr(switching, "await_server", Mock(side_effect=KeyboardInterrupt))
    cli("quick", "--no-gate", check=130)
    status = cli("status", "--json")
    assert (status["live_release"], status["refused"]) == ("smt-0002", [])


def test_a_users_own_snakemake_profile_and_a_stray_release_change_nothing(
    project, cli, monkeypatch
):
    (project / "site").mkdir()
    (project / "site/config.yaml").write_text("dry-run: true")
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(project / "site"))
    (project / "releases/smt-0002").mkdir()
    cli.add(NIGHT)
    assert "smt-0003 is live" in cli("quick", "--no-gate")


def test_a_missing_program_stops_the_run_before_any_work(project, cli):
    configure(project, stages={"lm": "moses"}, moses={"programs": {"lmplz": "absent"}})
    assert "Cannot find lmplz" in cli("slow", check=2)
    assert not (project / "cycles/2").exists()
    checks = {check["name"]: check["state"] for check in cli("doctor", "--json", check=1)}
    assert (checks["lmplz"], checks["live releases"], checks["ledger"]) == ("fault", "ok", "ok")


@pytest.mark.parametrize("release", ["smt-0099", "../store"])
def test_an_unknown_release(project, release):
    done = freshmt(project, "translate", "--release", release, stdin="", check=2)
    assert "There is no release" in done.stderr


def test_gc_keeps_what_updates_and_a_rollback_need(project, cli):
    for seed in range(3):
        cli.add(pairs(20, seed, topic=2))
        cli("quick", "--no-gate")
    before = set(project.glob("*/*/*"))
    assert "smt-0001, smt-0002." in cli("gc", "--keep", 1, "--dry-run")
    assert set(project.glob("*/*/*")) == before
    cli("gc", "--keep", 1)
    assert [release["id"] for release in cli("releases", "--json")] == ["smt-0003", "smt-0004"]
    assert len(list(project.glob("models/table/*"))) == 4
    assert all(link.exists() for link in project.glob("cycles/*/*/*"))
    cli("rollback")
    cli.add(NIGHT)
    assert cli("quick", "--json")["stages"]["tokenize"]["pairs"] == 100
    assert "OUT" not in {step["label"] for step in cli("slow", "--dry-run", "--json")["steps"]}
