import pytest

from freshmt.evaluate.bootstrap import Comparison
from freshmt.evaluate.layouts.advice import Entrant, recommend
from freshmt.evaluate.layouts.rows import Row


def paired(ours, theirs):
    """A translation is named by its BLEU, and a whole point is significant."""
    gap = float(ours) - float(theirs)
    p_worse, p_better = (0.01 if lead >= 1 else 0.3 for lead in (-gap, gap))
    return Comparison(float(ours), float(theirs), p_worse, p_better)


def advise(rows, configured=None):
    entrants = [
        Entrant(Row(name, "quick", name), seconds, str(tuned), kept and str(kept))
        for name, (seconds, tuned, kept) in rows.items()
    ]
    return recommend(entrants, configured, paired, 0.05, "300 gate pairs")


@pytest.mark.parametrize(
    ("rows", "configured", "chosen", "retune"),
    [
        # The cheaper row wins unless it is significantly worse.
        ({"a": (10, 30, 30), "b": (100, 30.5, 30.5)}, None, "a", False),
        ({"a": (10, 30, 30), "b": (100, 30.5, 30.5)}, "b", "a", False),
        ({"a": (10, 30, 30), "b": (100, 31, 31)}, "a", "b", False),
        # At much the same cost BLEU decides, but only a significant gap is worth a change.
        ({"a": (100, 30, 30), "b": (140, 30.5, 30.5)}, None, "b", False),
        ({"a": (1, 30, 30), "b": (5, 30.5, 30.5)}, None, "b", False),
        ({"a": (1, 30, 30), "b": (5, 30.5, 30.5)}, "a", "a", False),
        # Rows are judged as a night leaves them, unless one of them has to tune.
        ({"a": (10, 35, 28), "b": (10, 31, 30)}, None, "b", True),
        ({"a": (10, 35, 28), "b": (10, 31, None)}, None, "a", True),
        ({"a": (10, 30, 28), "b": (10, 31, None)}, None, "b", None),
    ],
)
def test_the_choice(rows, configured, chosen, retune):
    advice = advise(rows, configured)
    assert (advice.row, advice.settings["layout"], advice.retune) == (chosen, chosen, retune)


def test_the_reason():
    rows = {"a": (10, 30.2, 30), "b": (100, 30.5, 30.5), "c": (9, 20, 20)}
    assert advise(rows, "c").reason == (
        "On the 300 gate pairs, not re-tuned, its BLEU of 30.00 is not significantly below the "
        "best, 30.50 for b (p = 0.300), and its update takes 10.0 CPU seconds against 100.0. The "
        "present c has 20.00 (p = 0.010). Tuning again changes BLEU by +0.20, so `quick --tune` "
        "is not needed (p = 0.300)."
    )
