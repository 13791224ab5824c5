"""The neural engine beside the phrase-based one, in real updates and a server, on a tiny model."""

import json
import os
import shutil
from contextlib import closing

import pytest

import toy
from freshmt.corpus.edits import seal_edits
from freshmt.corpus.project import open_project
from freshmt.engines import engine_named
from freshmt.engines.interface import Learner
from freshmt.engines.release import DefaultEngine, keep_best, point, read_manifest
from freshmt.evaluate.effort.estimate import _releases
from serve.harness import Server, until
from toy import add, ask, freshmt, pairs

SOURCE, POST_EDIT = "open the file", "öffnen Sie die Datei"
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def outcomes(cycle):
    return {result["track"]: result["outcome"] for result in cycle["results"]}


def neural_translation(project):
    return freshmt(project, "translate", "--no-memory", "--engine", "nmt", stdin=SOURCE).stdout


def test_a_quick_update_adapts_and_erasure_rebuilds_from_the_base(both_engines, tmp_path):
    """One story, because each neural job spends seconds on its imports."""
    project = toy.copy_project(both_engines, tmp_path / "project")
    add(project, [(SOURCE, POST_EDIT)])
    cycle = ask(project, "quick")
    assert outcomes(cycle) == {"smt": "live", "nmt": "live"}
    assert cycle["stages"]["adapt"]["pairs"] == 1
    assert "progress: 1 pair to learn" in next(project.glob("cycles/*/adapt/*.log")).read_text()
    assert neural_translation(project) == f"{POST_EDIT}\n"

    freshmt(project, "rollback", "--engine", "smt")
    assert ask(project, "status")["live_releases"] == {"smt": "smt-0001", "nmt": "nmt-0002"}
    assert "The nmt engine still knows" in " ".join(ask(project, "quick")["warnings"])

    (project / "models/adapt/killed.checkpoint").touch()
    freshmt(project, "erase", "--source", SOURCE, "--yes")
    assert not any(project.glob("models/adapt/*"))
    assert "nmt-0002" not in {release["id"] for release in ask(project, "releases")}
    assert neural_translation(project) != f"{POST_EDIT}\n"


def test_a_cached_hub_model_goes_live_though_the_other_engine_fails(tiny, tmp_path):
    repository, commit = tmp_path / "cache/huggingface/hub/models--acme--tiny", "0" * 40
    shutil.copytree(tiny("marian"), repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    offline = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    offline |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    broken = {"stages": {"lm": "moses"}, "moses": {"programs": {"lmplz": "absent"}}}
    project = toy.make_project(tmp_path / "project", neural={"model": "acme/tiny"}, **broken)
    add(project, pairs(4, 1))
    cycle = json.loads(freshmt(project, "slow", "--json", env=offline, check=1).stdout)
    assert outcomes(cycle) == {"smt": "failed", "nmt": "live"}

    # With only a neural release, a night is that engine's alone.
    add(project, pairs(2, 2))
    assert ask(project, "status")["pending_pairs"] == 2
    stages = {step["stage"] for step in ask(project, "quick", "--dry-run")["steps"]}
    assert stages == {"adapt", "gate", "release"}


def test_a_new_engine_holds_out_the_others_pairs_and_every_door_asks_for_the_default(
    tiny, tmp_path
):
    project = toy.make_project(tmp_path, neural={"model": str(tiny("marian")), "max_epochs": 1})
    add(project, pairs(800, 1))
    freshmt(project, "slow", "--engine", "nmt")
    add(project, pairs(5, 2))
    assert "The best engine is now smt: smt-0002 scores" in freshmt(project, "slow").stderr
    assert ask(project, "status")["default_engine"]["reason"].endswith("on 50 pairs")

    keep_best(open_project(project), DefaultEngine("nmt", "for this test"))
    assert "nmt: for this test" in freshmt(project, "status").stdout
    with closing(Server(project, ONE_THREAD)) as server:
        assert server.ready().translate(SOURCE).json()["release"] == "nmt-0002"
        with server.project.ledger() as ledger:
            assert _releases(server.project, ledger)[0][0].id == "nmt-0002"
        assert freshmt(project, "rollback").stdout.startswith("nmt-0001 is live again")
        keep_best(server.project, DefaultEngine("smt", ""))
        until(lambda: server.translate(SOURCE).json()["release"] == "smt-0002")


def test_a_failed_engine_holds_up_no_other_and_is_named_as_stale(both_engines, tmp_path):
    project = toy.copy_project(both_engines, tmp_path / "project")
    add(project, [(SOURCE, POST_EDIT)])
    next(project.glob("models/finetune/*/model/model.safetensors")).unlink()
    assert outcomes(ask(project, "quick", check=1)) == {"smt": "live", "nmt": "failed"}
    assert ask(project, "status")["stale"] == ["nmt: the last quick update failed (cycle 2)."]


def test_a_post_edit_adapts_the_served_model_survives_a_kill_and_can_be_withdrawn(
    both_engines, tmp_path
):
    project = toy.copy_project(both_engines, tmp_path / "project")
    toy.configure(project, live={"memory": False})

    def translation(server):
        reply = server.translate(SOURCE, engine="nmt")
        assert reply.status_code == 200, reply.text
        return reply.json()["translations"][0]["text"]

    with closing(Server(project, ONE_THREAD)) as server:
        static = translation(server.ready())
        assert static != POST_EDIT
        server.http.post("/v1/post-edits", json={"source": SOURCE, "target": POST_EDIT})
        until(lambda: translation(server) != static)
        assert translation(server) == POST_EDIT
        server.process.kill()
    with closing(Server(project, ONE_THREAD)) as server:
        server.ready()
        until(lambda: translation(server) == POST_EDIT)
        with server.project.ledger() as ledger:
            seal_edits(server.project, ledger)
            (batch,) = ledger.db.execute("SELECT id FROM batches WHERE sent").fetchone()
        toy.freshmt(project, "retract", batch)
        until(lambda: translation(server) == static)
        assert "Loading nmt-0001 again" in server.log and "Restarting" not in server.log


@pytest.mark.parametrize(("recorded", "share"), [(0, 1000 / 1016), (50_000, 0.2)])
def test_the_server_learns_at_the_rate_for_what_its_release_knows(
    both_engines, tmp_path, monkeypatch, recorded, share
):
    from freshmt.engines.neural import online

    folder = toy.copy_project(both_engines, tmp_path / "project")
    toy.configure(folder, neural={"device": "cuda"})
    project, used = open_project(folder), []
    monkeypatch.setattr(online, "known_pairs", lambda model: recorded)
    monkeypatch.setattr(online.Trainer, "step", lambda _, batch, rate: not used.append(rate))
    learner = online.open_learner(project, read_manifest(project, "nmt-0001"), tmp_path / "s", [])
    learner.learn(1, SOURCE, POST_EDIT)
    assert used == [pytest.approx(share)]


@pytest.mark.parametrize("change", [None, "withdrawn", "release"])
def test_what_was_learnt_is_saved_only_while_its_release_and_edits_stand(
    both_engines, tmp_path, change
):
    from freshmt.engines.neural.online import open_learner

    project = open_project(toy.copy_project(both_engines, tmp_path / "project"))
    release, withdrawn = read_manifest(project, "nmt-0001"), [1] * (change == "withdrawn")
    learner = open_learner(project, release, tmp_path / "state", withdrawn)
    learner.learn(1, SOURCE, POST_EDIT)
    if change == "release":
        point(project, "nmt", None)
    learner.close()
    assert (tmp_path / "state").exists() == (change is None)


def test_an_engine_that_is_switched_off_learns_nothing(both_engines, tmp_path):
    folder = toy.copy_project(both_engines, tmp_path / "project")
    toy.configure(folder, neural={"model": None})
    project = open_project(folder)
    with closing(engine_named("nmt").serve(project, read_manifest(project, "nmt-0001"))) as model:
        assert not isinstance(model, Learner)
