import pytest

from engines.phrase.plan.planning import History
from freshmt.errors import InputError


def judged_on(history):
    step = history.built[history.gate.needs["candidate"]]
    return {(piece.batch, row) for piece in step.spec.data for row in piece.rows()}


@pytest.mark.parametrize(
    ("pairs", "dev", "gate"),
    [(199, 0, 0), (200, 20, 0), (700, 20, 50), (3000, 200, 100), (50_000, 1000, 500)],
)
def test_sample_sizes(pairs, dev, gate):
    history = History()
    history.add("in", pairs)
    sample = history.run("slow").lineage.sample
    assert (len(sample.dev), len(sample.gate)) == (dev, gate)
    assert len(history.trained()) == pairs - dev - gate
    assert not history.trained() & {*sample.dev, *sample.gate}
    assert history.pending == 0


def test_a_slow_update_renews_the_sample_and_is_judged_on_pairs_that_neither_release_saw():
    history = History()
    history.add("in", 20_000)
    first = history.run("slow").lineage.sample
    history.add("week", 1000)
    history.run("quick")
    assert judged_on(history) == set(first.gate)
    live_saw = history.trained() | set(first.dev)
    second = history.run("slow").lineage.sample
    assert len(judged_on(history)) == 400
    assert not judged_on(history) & (live_saw | history.trained() | set(second.dev))
    assert set(first.dev) <= history.trained()
    history.add("next week", 1000)
    assert set(first.gate[400:]) <= history.trained()
    history.run("slow")
    assert judged_on(history) >= set(second.gate) - set(first.gate)


def test_the_sample_and_its_order_follow_the_text_and_not_the_ids_of_its_batches():
    samples = []
    for names in ("ab", "dc"):
        history = History()
        for name in names:
            history.add(name, 350)
        lineage = history.run("slow").lineage
        pairs = [(piece.batch, piece.start) for piece in lineage.dev()] + lineage.sample.gate
        samples.append([(names.index(batch), row) for batch, row in pairs])
    assert samples[0] == samples[1]


def test_training_pairs_equal_to_held_out_ones_are_left_out():
    history = History()
    history.add("test", 10, role="test")
    history.add("out", 100, "out", like=[("test", 0)])
    history.add("mono", 10, role="mono", like=[("test", 1)])
    history.add("in", 1000)
    sample = history.run("slow").lineage.sample
    assert not history.trained() & {("out", 0), ("mono", 0)}
    history.add("night", 5, like=[("test", 2), sample.dev[0], sample.gate[0]])
    assert history.pending == 2
    assert {row for batch, row in history.run("quick").trained() if batch == "night"} == {3, 4}


def test_the_sample_never_touches_out():
    history = History()
    history.add("out", 1000, "out")
    history.add("in", 1000, like=[("out", row) for row in range(800)])
    history.run("slow")
    assert history.work("table")["OUT"] == 1000


def test_tuning_sees_no_test_pair_and_the_gate_no_dev_or_test_pair():
    history = History()
    history.add("in", 100)
    history.add("test", 10, role="test")
    history.add("dev", 30, role="dev", like=[("test", 0)])
    history.add("gate", 60, role="gate", like=[("dev", 5), ("dev", 6), ("test", 1)])
    assert history.run("slow").work("tune") == {"": 29}
    history.add("night", 5)
    assert len(judged_on(history.run("quick"))) == 57


def test_gate_pairs_that_the_live_release_trained_on_do_not_count():
    history = History()
    history.add("in", 100)
    history.run("slow")
    history.add("gate", 60, role="gate", like=[("in", row) for row in range(20)])
    history.add("night", 5)
    assert "40 unseen gate pairs" in history.run("quick").gate.spec.reason


def test_the_first_in_domain_data_brings_its_own_dev_set():
    history = History()
    history.add("out", 1000, "out")
    assert "not tuned" in history.run("slow").candidate.warnings[0]
    with pytest.raises(InputError, match="no dev pairs"):
        history.run("tune")
    history.add("five", 5)
    assert (history.run("quick").work("tune"), history.work("table")) == ({}, {"NEW": 5})
    history.add("many", 3000)
    assert (history.run("quick").work("tune"), history.work("table")) == ({"": 200}, {"NEW": 2705})
    assert len(judged_on(history)) == 100
    assert history.run("quick").ran == []


def test_gate_pairs_that_the_live_release_saw_in_any_way_do_not_count():
    history = History()
    history.add("out", 100, "out")
    history.add("mono", 100, role="mono")
    history.add("dev", 30, role="dev")
    history.run("slow")
    history.change("dev", state="retracted")
    history.add("gate", 60, role="gate", like=[("out", 0), ("mono", 0), ("dev", 0)])
    history.add("night", 5)
    assert judged_on(history.run("quick")) == {("gate", row) for row in range(3, 60)}


def test_dev_pairs_that_out_trained_on_wait_for_a_slow_update():
    history = History()
    history.add("out", 100, "out")
    history.run("slow")
    history.add("dev", 30, role="dev", like=[("out", row) for row in range(30)])
    with pytest.raises(InputError, match="trained on all the dev pairs"):
        history.run("tune")
    assert (history.run("slow").work("table"), history.work("tune")) == ({"OUT": 70}, {"": 30})


@pytest.mark.parametrize(
    ("gate", "tolerance"),
    [({}, 1), ({"significance": 0.05, "tolerance": 0.0}, 1), ({"tolerance": 0.3}, 0.3)],
)
def test_the_tolerance_that_init_used_to_write_counts_as_the_default(gate, tolerance):
    history = History(gate=gate)
    history.add("in", 1000)
    history.run("slow")
    history.add("night", 10)
    assert history.run("quick").gate.spec.tolerance == tolerance
