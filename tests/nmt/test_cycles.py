"""The neural track beside the phrase-based one, in real updates of a tiny model."""

import pytest

import toy
from toy import add, ask, freshmt, pairs

NIGHT = [("open the file", "öffnen Sie die Datei")]


def outcomes(cycle):
    return {result["track"]: result["outcome"] for result in cycle["results"]}


@pytest.fixture(scope="module")
def both_tracks(tiny, tmp_path_factory):
    neural = {"model": str(tiny("marian")), "learning_rate": 0.005, "quick_epochs": 40}
    folder = toy.make_project(tmp_path_factory.mktemp("both"), neural=neural | {"quick_replay": 0})
    add(folder, pairs(16, 1))
    assert outcomes(ask(folder, "slow")) == {"smt": "live", "nmt": "live"}
    return folder


def test_a_quick_update_adapts_the_live_model_and_each_track_rolls_back_alone(
    both_tracks, tmp_path
):
    project = toy.copy_project(both_tracks, tmp_path / "project")
    add(project, NIGHT)
    assert ask(project, "quick")["stages"]["adapt"]["pairs"] == 1
    source, post_edit = NIGHT[0]
    assert freshmt(project, "translate", "--engine", "nmt", stdin=source).stdout == f"{post_edit}\n"
    assert "Nothing to do" in freshmt(project, "quick").stdout
    freshmt(project, "rollback", "--engine", "nmt")
    assert ask(project, "status")["live_releases"] == {"smt": "smt-0002", "nmt": "nmt-0001"}
    assert "Nothing to do" in freshmt(project, "quick", "--engine", "nmt").stdout


def test_a_batch_quarantined_by_one_track_does_not_stall_the_other(both_tracks, tmp_path):
    project = toy.copy_project(both_tracks, tmp_path / "project")
    add(project, pairs(3, 2))
    freshmt(project, "quick")
    freshmt(project, "rollback")
    add(project, NIGHT)
    cycle = ask(project, "quick")
    assert outcomes(cycle) == {"smt": "live", "nmt": "live"}
    assert "The nmt track still knows" in cycle["warnings"][-1]


def test_one_tracks_failure_does_not_block_the_other(both_tracks, tmp_path):
    project = toy.copy_project(both_tracks, tmp_path / "project")
    add(project, NIGHT)
    next(project.glob("models/finetune/*/model/model.safetensors")).unlink()
    assert outcomes(ask(project, "quick", check=1)) == {"smt": "live", "nmt": "failed"}

    toy.configure(project, stages={"lm": "moses"}, moses={"programs": {"lmplz": "absent"}})
    assert outcomes(ask(project, "slow", check=1)) == {"smt": "failed", "nmt": "live"}
