import pytest

from freshmt.evaluate import bootstrap
from freshmt.evaluate.metrics import bleu

REFERENCES = [f"line {number} has some more words" for number in range(60)]
SETTINGS = {"lowercase": False, "language": "en"}


def spoiled(lines):
    return ["line has words" if n in lines else text for n, text in enumerate(REFERENCES)]


def compare(candidate, baseline, seed=1, **options):
    return bootstrap.compare(candidate, baseline, REFERENCES, seed=seed, **SETTINGS, **options)


def test_identical_outputs_are_never_significant():
    result = compare(spoiled(range(9)), spoiled(range(9)))
    assert (result.p_worse, result.p_better) == (1, 1)


def test_a_clear_difference_is_significant_in_its_own_direction():
    worse = spoiled(range(30))
    drop, gain = compare(worse, REFERENCES), compare(REFERENCES, worse)
    assert (drop.p_worse, drop.p_better) == (1 / 1001, 1)
    assert (gain.p_worse, gain.p_better) == (1, 1 / 1001)
    assert drop.candidate_bleu == gain.baseline_bleu == bleu(worse, REFERENCES, **SETTINGS)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_p_value_is_the_chance_of_drawing_no_spoiled_line(count, monkeypatch):
    monkeypatch.setattr(bootstrap, "_BLOCK", 42_000)
    result = compare(spoiled(range(count)), REFERENCES, samples=4000)
    assert result.p_worse == pytest.approx((1 - count / 60) ** 60, abs=0.02)


def test_the_seed_decides_the_samples():
    outputs = spoiled(range(10)), spoiled(range(10, 19))
    assert compare(*outputs) == compare(*outputs) != compare(*outputs, seed=2)
