"""Reads the scores and costs of a replay that has been built."""

from functools import cache
from pathlib import Path

from freshmt.compare.advice import Entrant, recommend
from freshmt.compare.replay import Replay, Replayed
from freshmt.compare.result import Comparison, Cost, Measured, Scores, Work
from freshmt.cycle.frozen import BUILT, facts_of
from freshmt.files import read_json, read_lines
from freshmt.plan.slices import size_of
from freshmt.plan.steps import Ref
from freshmt.score import bootstrap
from freshmt.store.ledger import now

_DEV_CAVEAT = (
    " Every row was tuned on these pairs, which favours those with more weights. "
    "For a fairer choice, add others with `freshmt add --role gate`."
)


def measure(models: Path, replay: Replay, configured: str | None) -> Comparison:
    settings, history = replay.settings, replay.history

    @cache
    def test(ours: Ref, theirs: Ref) -> bootstrap.Comparison:
        return bootstrap.compare(
            list(read_lines(models / ours / "output.txt")),
            list(read_lines(models / theirs / "output.txt")),
            list(read_lines(models / ours / "reference.txt")),
            lowercase=settings.casing == "lower",
            language=settings.target,
            seed=settings.tuning.seed,
        )

    def scores(ours: Ref, theirs: Ref) -> Scores:
        paired = test(ours, theirs)
        return Scores(**facts_of(models, ours), p_better=paired.p_better, p_worse=paired.p_worse)

    against = next((each for each in replay.rows if each.row.name == configured), replay.rows[0])
    rows, entrants = [], []
    for each in replay.rows:
        tuned, kept = each.tuned, each.not_retuned
        cost = _cost(models, replay, each) if each.update else None
        rows.append(
            Measured(
                name=each.row.name,
                settings=each.row.settings,
                components=each.candidate.components,
                tuned=scores(tuned.reported, against.tuned.reported),
                not_retuned=scores(kept.reported, tuned.reported) if kept else None,
                cost=cost,
                tuning_cpu_seconds=_cpu_seconds(models, each.tuning) if each.tuning else None,
            )
        )
        if cost and tuned.deciding:
            not_retuned = kept.deciding if kept else None
            entrants.append(Entrant(each.row, cost.cpu_seconds, tuned.deciding, not_retuned))

    deciding, advice = size_of(history.deciding), None
    if len(entrants) > 1:
        pairs = f"{deciding:,} {history.basis} pairs"
        advice = recommend(entrants, configured, test, settings.gate.significance, pairs)
        advice.reason += _DEV_CAVEAT if history.basis == "dev" else ""
    return Comparison(
        created=now(),
        pairs=history.sizes | {"reported": size_of(history.test) or deciding, "deciding": deciding},
        reported_on="test" if history.test else history.basis,
        decided_on=history.basis,
        signature=facts_of(models, against.tuned.reported)["signature"],
        configured=configured,
        against=against.row.name,
        rows=rows,
        recommendation=advice,
    )


def _cost(models: Path, replay: Replay, row: Replayed) -> Cost:
    stages: dict[str, Work] = {}
    for ref in row.update:
        step = replay.graph.steps[ref]
        work = stages.setdefault(step.stage, Work(pairs=0, cpu_seconds=0))
        work.pairs += step.pairs
        work.cpu_seconds = round(work.cpu_seconds + _cpu_seconds(models, ref), 3)
    return Cost(
        pairs=max(replay.graph.steps[ref].pairs for ref in row.update),
        cpu_seconds=round(sum(work.cpu_seconds for work in stages.values()), 3),
        stages=stages,
    )


def _cpu_seconds(models: Path, ref: Ref) -> float:
    """As measured when the step ran, be that for another row or for a real update."""
    return float(read_json(models / ref / BUILT)["cpu_seconds"])
