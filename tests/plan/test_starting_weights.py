"""Where a slow update's tuning starts."""

import pytest

from plan.planning import NOTHING_HELD_OUT, History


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


def test_weights_from_a_retracted_dev_set_are_dropped(week):
    week.change("more dev", state="retracted")
    assert start_of(week.run("slow")) is None
