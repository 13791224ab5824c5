"""Where a slow update's tuning starts."""

import pytest

from engines.phrase.plan.planning import NOTHING_HELD_OUT, History


@pytest.fixture
def week():
    """A slow update, and a night on top of it."""
    history = History(held_out=NOTHING_HELD_OUT)
    history.add("out", 10_000, "out")
    history.add("in", 3000)
    history.add("dev", 100, role="dev")
    history.add("more dev", 100, role="dev")
    history.run("slow").add("night", 100)
    return history.run("quick")


def start_of(history):
    (tuning,) = (step for step in history.ran if step.stage == "tune")
    return tuning.needs.get("weights")


def test_it_starts_from_the_live_weights(week):
    live = week.candidate.weights
    assert start_of(week.run("slow")) == live


@pytest.mark.parametrize("updates", [["slow"], ["slow", "tune"]])
def test_with_nothing_new_it_keeps_them(week, updates):
    for kind in updates:
        week.run(kind)
    live = week.candidate.system
    assert (week.run("slow").candidate.system, week.ran) == (live, [])


def test_more_iterations_are_something_new(week):
    live = week.run("slow").candidate.weights
    week.settings["tuning"] = {"iterations": 20}
    assert start_of(week.run("slow")) == live


def test_a_full_update_starts_afresh(week):
    assert start_of(week.run("slow", full=True)) is None


@pytest.mark.parametrize("settings", [{"layout": "in-out"}, {"lm": {"order": 3}}])
def test_other_kinds_of_model_start_afresh(week, settings):
    week.settings |= settings
    assert start_of(week.run("slow")) is None


def test_it_inherits_when_a_component_goes(week):
    week.settings["reserve"] = 0
    live, before = week.candidate.weights, set(week.lineage.models)
    assert start_of(week.run("slow")) == live
    assert set(week.lineage.models) < before


EVERY_TUNING = pytest.mark.parametrize(
    ("kind", "flags"), [("slow", {}), ("tune", {}), ("quick", {"tune": True})]
)


@EVERY_TUNING
def test_weights_from_a_retracted_dev_set_are_dropped(week, kind, flags):
    week.change("more dev", state="retracted")
    assert start_of(week.run(kind, **flags)) is None


@EVERY_TUNING
def test_weights_from_pairs_that_became_test_pairs_are_dropped(week, kind, flags):
    week.add("test", 100, role="test", like=[("dev", 0)])
    assert start_of(week.run(kind, **flags)) is None


@EVERY_TUNING
def test_another_test_set_changes_nothing(week, kind, flags):
    live = week.candidate.weights
    week.add("test", 100, role="test")
    assert start_of(week.run(kind, **flags)) == live
