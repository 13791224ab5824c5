"""A neural step's name covers what shapes its model, and nothing else."""

import pytest

from engines.phrase.plan.planning import History
from freshmt.corpus.slices import Slice


@pytest.fixture
def names(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/model.safetensors").write_text("first")

    def plan(**neural):
        history = History("nmt", tmp_path, neural={"model": "base", **neural})
        history.add("in", 3000)
        slow = history.run("slow").candidate.system
        history.add("night", 10)
        return slow, history.run("quick").candidate.system

    return plan


@pytest.mark.parametrize(
    "setting",
    [
        {"strategy": "static"},
        {"epochs": 3},
        {"matches": 2},
        {"probe_tolerance": 1},
        {"device": "cpu"},
    ],
)
def test_what_only_the_server_or_a_stream_uses_rebuilds_nothing(names, setting):
    assert names(**setting) == names()


@pytest.mark.parametrize(
    "setting",
    [
        {"layers": "all"},
        {"max_epochs": 3},
        {"prefix": "de: "},
        {"momentum": 0.5},
        {"base_share": 0},
    ],
)
def test_what_shapes_training_does(names, setting):
    assert names(**setting)[0] != names()[0]


@pytest.mark.parametrize("setting", [{"quick_epochs": 5}, {"quick_replay": 2}])
def test_a_nightly_setting_spares_the_slow_update(names, setting):
    (slow, quick), (usual_slow, usual_quick) = names(**setting), names()
    assert (slow == usual_slow, quick == usual_quick) == (True, False)


@pytest.mark.parametrize(("share", "replayed"), [(0.1, ["general"]), (0, [])])
def test_general_pairs_are_replayed_but_are_not_the_releases_own(tmp_path, share, replayed):
    (tmp_path / "base").mkdir()
    history = History("nmt", tmp_path, neural={"model": "base", "general_replay": share})
    history.add("general", 500, domain="out")
    history.add("in", 3000)
    lineage = history.run("slow").candidate.lineage
    assert [piece.batch for piece in lineage.replayed()] == replayed
    assert [piece.batch for piece in lineage.slices()] == ["in"]
    assert lineage.forgotten_by(None, [Slice("general", 7, 8)]) == ({"slow"} if share else set())


def test_new_weights_in_the_same_folder_are_another_model(names, tmp_path):
    before = names()
    (tmp_path / "base/model.safetensors").write_text("second")
    assert names()[0] != before[0]


@pytest.mark.parametrize(("general", "is_kept"), [(50_000, True), (500, False)])
def test_a_new_model_starts_again_only_if_in_domain_pairs_are_much_of_its_data(
    tmp_path, general, is_kept
):
    history = History("nmt", tmp_path, neural={"model": "new:small", "general_replay": 0})
    history.add("general", general, domain="out")
    history.add("in", 3000)
    first = history.run("slow").candidate.lineage
    history.add("night", 10)
    assert history.run("quick").candidate.lineage.steps() == first.steps() != []
    assert (history.run("slow").candidate.lineage.steps() == first.steps()) == is_kept
    assert first.forgotten_by(None, [Slice("general", 7, 8)]) == {"slow"}
