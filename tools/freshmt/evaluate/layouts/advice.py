"""Chooses a row. It is given translations of the deciding pairs, and never a test score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from freshmt.engines.steps import Ref
from freshmt.evaluate.bootstrap import Comparison as PairedTest
from freshmt.evaluate.layouts.result import Recommendation
from freshmt.evaluate.layouts.rows import Row

# A cost within this factor of the least, or this many CPU seconds, is no reason to give up BLEU.
_SAME_COST_FACTOR = 1.5
_SAME_COST_SECONDS = 5


@dataclass(frozen=True)
class Entrant:
    row: Row
    cpu_seconds: float
    tuned: Ref
    not_retuned: Ref | None


def recommend(
    entrants: Sequence[Entrant],
    configured: str | None,
    test: Callable[[Ref, Ref], PairedTest],
    significance: float,
    pairs: str,
) -> Recommendation:
    """The cheapest row that is not significantly worse than the best. `pairs` names the set."""
    # Weights stay as they are on a real night, but like must be compared with like.
    nightly = {e.row.name: e.not_retuned for e in entrants if e.not_retuned}
    as_nightly = len(nightly) == len(entrants)
    outputs = nightly if as_nightly else {e.row.name: e.tuned for e in entrants}
    cost = {e.row.name: e.cpu_seconds for e in entrants}
    bleu = {name: test(ref, ref).candidate_bleu for name, ref in outputs.items()}
    best = max(bleu, key=bleu.__getitem__)
    p_worse = {name: test(ref, outputs[best]).p_worse for name, ref in outputs.items()}
    level = [name for name in outputs if p_worse[name] >= significance]
    least = min(cost[name] for name in level)
    limit = max(least * _SAME_COST_FACTOR, least + _SAME_COST_SECONDS)
    cheap = [name for name in level if cost[name] <= limit]
    chosen = configured if configured in cheap else max(cheap, key=bleu.__getitem__)
    assert chosen is not None

    reason = f"On the {pairs}, {'not re-tuned' if as_nightly else 'tuned'}, "
    if chosen != best:
        reason += (
            f"its BLEU of {bleu[chosen]:.2f} is not significantly below the best, {bleu[best]:.2f} "
            f"for {best} (p = {p_worse[chosen]:.3f}), and its update takes {cost[chosen]:.1f} CPU "
            f"seconds against {cost[best]:.1f}."
        )
    else:
        reason += f"it has the best BLEU, {bleu[best]:.2f}, and " + (
            "every other row is significantly worse."
            if level == [best]
            else f"no row as good costs much less than its {cost[best]:.1f} CPU seconds."
        )
    if configured in outputs and configured not in level:
        reason += (
            f" The present {configured} has {bleu[configured]:.2f} (p = {p_worse[configured]:.3f})."
        )
    winner = next(entrant for entrant in entrants if entrant.row.name == chosen)
    retune = None
    if winner.not_retuned:
        gain = test(winner.tuned, winner.not_retuned)
        retune = gain.p_better < significance
        reason += (
            f" Tuning again changes BLEU by {gain.candidate_bleu - gain.baseline_bleu:+.2f}, so "
            f"`quick --tune` {'pays' if retune else 'is not needed'} (p = {gain.p_better:.3f})."
        )
    return Recommendation(
        row=chosen, settings=winner.row.settings, retune=retune, reason=reason, bleu=bleu
    )
