import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from freshmt.config.folder import Folder
from freshmt.config.settings import Deadlines
from freshmt.corpus.project import open_project
from freshmt.engines.interface import Request
from freshmt.engines.steps import Environment, Step
from freshmt.files import atomically
from freshmt.locks import writing_to_store
from freshmt.update import notify as notifying
from freshmt.update.cycle import updating
from freshmt.update.frozen import FrozenPlan, Schedule
from freshmt.update.scheduler import explain_failure
from freshmt.update.watchdog import Stalls
from toy import configure, freshmt, pairs


@pytest.mark.parametrize("fault", ["reserve: lots\n", "\t[broken\n", "state_dir: elsewhere\n"])
def test_notify_hears_of_a_failure_before_planning(project, cli, notes, fault):
    with (project / "config.yaml").open("a") as config:
        config.write(fault)
    said = cli("quick", "--unattended", check=2)
    (note,) = notes()
    assert note["message"] in said
    assert [note[key] for key in ("project", "kind", "outcome", "exit_status", "cycle")] == [
        *(str(project), "quick", "failed", 2, None)
    ]


def test_notify_hears_nothing_of_a_quiet_night_or_a_second_start(project, cli, notes):
    assert cli("quick", "--unattended") == ""
    with updating(open_project(project), Request("quick")):
        assert "already running" in cli("quick", "--unattended", check=4)
    assert notes() == []


@pytest.mark.parametrize(
    ("command", "warning"), [("exit 7", "exit status 7"), ("sleep 600 | cat", "was stopped")]
)
def test_a_bad_notify_command_changes_nothing(project, cli, monkeypatch, command, warning):
    if "sleep" in command:
        monkeypatch.setattr(notifying, "_DEADLINE_SECONDS", 0.1)
    configure(project, notify=command, reserve=-1)
    assert warning in cli("quick", check=2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("started = datetime('now', '-35 hours') || 'Z'", None),
        ("started = datetime('now', '-37 hours') || 'Z'", "good update was 37 hours ago"),
        ("started = datetime('now', '-11 days') || 'Z' WHERE kind = 'slow'", "slow update was 264"),
        ("outcome = 'failed' WHERE kind = 'quick'", "quick update failed (cycle 2)"),
        ("outcome = 'interrupted' WHERE kind = 'quick'", None),
    ],
)
def test_status_check(project, cli, change, reason):
    cli("quick")
    with closing(sqlite3.connect(project / "state/ledger.sqlite")) as ledger, ledger:
        ledger.execute(f"UPDATE cycles SET {change}")
    assert (reason or "smt-0001 is live") in cli("status", "--check", check=int(bool(reason)))


def test_a_rejected_file_is_told_of_until_it_is_dealt_with(project, cli, notes):
    configure(project, inbox={"settle_seconds": 0})
    (project / "inbox").mkdir(exist_ok=True)
    (project / "inbox/night.en").write_text("One\nTwo\n")
    (project / "inbox/night.fr").write_text("Un\n")
    assert "Moved to inbox/rejected/" in cli("quick", "--unattended")
    assert [(note["outcome"], note["exit_status"]) for note in notes()] == [("rejected", 0)]
    assert cli("quick", "--unattended") == ""
    assert "The inbox rejected" in cli("status", "--check", check=1)
    shutil.rmtree(project / "inbox/rejected")
    cli("status", "--check")


@pytest.mark.parametrize(
    ("work", "limits", "cause"),
    [
        ("import signal; signal.pause()", {"idle_minutes": 0.001}, "deadlines.idle_minutes"),
        ("while True: pass", {"step_hours": 0.00001}, "deadlines.step_hours"),
    ],
)
def test_a_frozen_job_is_stopped(tmp_path, monkeypatch, work, limits, cause):
    plan, steps = FrozenPlan(Folder(tmp_path), 1), {"lm/0": Step("lm", {}, {}, "NEW", 5)}
    plan.freeze(Schedule(steps, list(steps), Environment(1, 100, "cpu", None, None, {})))
    plan.log("lm/0").parent.mkdir()
    stalls, children = Stalls(Deadlines(**limits), 0.01), psutil.Process.children
    with plan.log("lm/0").open("w") as log:
        job = subprocess.Popen([sys.executable, "-c", work], stdout=log)
    # Other tests' processes are children of this one too.
    monkeypatch.setattr(
        psutil.Process,
        "children",
        lambda *a, **k: [p for p in children(*a, **k) if p.pid == job.pid],
    )
    while job.poll() is None:
        stalls.look(plan)
    assert explain_failure(plan, steps).startswith("Stage lm (NEW) failed: stopped as frozen")
    assert cause in explain_failure(plan, steps)


@pytest.mark.parametrize(
    "pattern", ["store/*/pairs.jsonl", "models/lm/*/lm/*", "releases/*/moses.ini"]
)
def test_doctor_names_a_file_in_which_one_bit_changed(project, cli, pattern):
    file = min(project.glob(pattern))
    content = file.read_bytes()
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    (check,) = [c for c in cli("doctor", "--json", check=1) if c["name"] == "checksums"]
    assert f"Missing or changed: {file.relative_to(project)}. " in check["advice"]


def test_the_cure_that_doctor_gives_for_a_damaged_model_works(project, cli):
    shutil.rmtree(next(project.glob("models/system/*")))
    (project / "releases/smt-0001/TableNew/model.bin").write_bytes(b"")
    assert "smt-0002 is live" in cli("slow", "--full", "--no-gate")


@pytest.mark.parametrize("pointer", ["a folder", "lost"])
def test_a_copy_without_links(project, cli, pointer):
    copy = shutil.copytree(project, project.with_name("copy"), symlinks=False)
    shutil.rmtree(project)
    copy.rename(project)
    if pointer == "lost":
        shutil.rmtree(project / "live/smt")
    source, target = pairs(1, 9, topic=1)[0]
    assert freshmt(project, "translate", "--no-memory", stdin=source).stdout == f"{target}\n"
    assert "Nothing to do" in cli("slow")
    assert (project / "live/smt").readlink().name == "smt-0001"
    cli("doctor")


def test_a_copy_does_not_write_to_the_ledger_of_its_original(project, cli):
    configure(project, state_dir=str((project / "state").rename(project.parent / "state")))
    cli("status")
    copy = shutil.copytree(project, project.with_name("copy"), symlinks=True)
    assert "belongs to the project in" in cli("status", "-C", copy, check=2)
    project.rename(project.with_name("unused"))
    cli("status", "-C", copy)


def test_a_ledger_that_is_older_than_the_live_release(project, cli):
    with closing(sqlite3.connect(project / "state/ledger.sqlite")) as ledger, ledger:
        ledger.execute("DELETE FROM batches WHERE domain = 'out'")
    assert "The ledger is older than smt-0001" in cli("quick", check=1)
    cli.add(pairs(300, 1), "--domain", "out")
    assert "Nothing to do" in cli("quick")


def test_gc_sweeps_up_after_killed_runs_but_keeps_their_finished_steps(project, cli):
    cli.add(pairs(20, 2, topic=2))
    with updating(open_project(project), Request("quick", gate=False)) as killed:
        killed.begin()
    (step,) = (project / "models" / ref for ref in killed.plan.steps if ref.startswith("align/"))
    drafts = ["cycles/2/scratch", "store/.adding-1", "live/.smt.1.draft", "models/lm/.trash-1"]
    for folder in (step, *(project / draft for draft in drafts)):
        folder.mkdir()
    awaited, outdated = step.with_suffix(".checkpoint"), step.with_name("old.checkpoint")
    awaited.touch()
    outdated.touch()
    with writing_to_store(project / "state"):
        cli("gc")
    assert (awaited.exists(), outdated.exists()) == (True, False)
    assert [draft for draft in drafts if (project / draft).exists()] == ["store/.adding-1"]
    cli("gc")
    assert (step.exists(), (project / "store/.adding-1").exists()) == (True, False)


def test_content_reaches_the_disk_before_its_name_does(tmp_path, monkeypatch):
    home, synced = tmp_path / "new/model", []

    def fsync(descriptor):
        path = os.path.relpath(os.path.realpath(f"/proc/self/fd/{descriptor}"), tmp_path)
        synced.append((path.replace(draft_name, "draft"), home.exists()))

    draft_name = ".model.00000000.draft"
    monkeypatch.setattr(os, "urandom", bytes)
    monkeypatch.setattr(os, "fsync", fsync)
    with atomically(home) as draft:
        draft.mkdir()
        (draft / "file").touch()
    assert synced == [(".", False), ("new/draft/file", False), ("new/draft", False), ("new", True)]
