import pytest

from engines.phrase.plan.planning import History


def after_slow(**settings):
    history = History(**settings)
    history.add("out", 10_000, "out")
    history.add("in", 3000)
    history.add("dev", 100, role="dev")
    return history.run("slow")


def system_needs(history):
    return history.built[history.candidate.system].needs


def test_only_a_slow_update_or_a_tune_tunes_the_tier():
    history = after_slow()
    assert history.work("online") == {"": 100}
    weights = system_needs(history)["tier_weights"]
    for name, flags in (("night", {}), ("next night", {"tune": True})):
        history.add(name, 50)
        assert history.run("quick", **flags).work("online") == {}
        assert system_needs(history)["tier_weights"] == weights
    assert history.run("tune").work("online") == {"": 100}


@pytest.mark.parametrize(
    ("settings", "has_tier"),
    [
        ({"live": {"tier": False}}, True),
        ({"live": {"tuning_iterations": 0}}, True),
        ({"stages": {"align": "moses"}}, False),
        ({"toolchain": "moses"}, True),
        ({"toolchain": "moses", "moses": {"decoder": "moses2"}}, False),
    ],
)
def test_an_untuned_tier_and_none(settings, has_tier):
    history = after_slow(**settings)
    assert history.work("online") == {}
    assert ("priors0" in system_needs(history)) == has_tier
