"""Reads the scores and costs of a replay that has been built."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

import msgspec

from freshmt.corpus.ledger import now
from freshmt.corpus.slices import size_of
from freshmt.engines.release import Metrics
from freshmt.engines.steps import Ref, read_built, read_facts
from freshmt.evaluate import bootstrap
from freshmt.evaluate.layouts.advice import Entrant, recommend
from freshmt.evaluate.layouts.replay import Replay, Replayed
from freshmt.evaluate.layouts.result import Comparison, Cost, Measured, Scores, Work
from freshmt.evaluate.stages import ScoreOptions, compare_translations

_DEV_CAVEAT = (
    " Every row was tuned on these pairs, which favours those with more weights. "
    "For a fairer choice, add others with `freshmt add --role gate`."
)


def measure(models: Path, replay: Replay, configured: str | None) -> Comparison:
    settings, history, score = replay.settings, replay.history, ScoreOptions.of(replay.settings)

    @cache
    def test(ours: Ref, theirs: Ref) -> bootstrap.Comparison:
        return compare_translations(models / ours, models / theirs, score, settings.tuning.seed)

    def scores(ours: Ref, theirs: Ref) -> Scores:
        paired = test(ours, theirs)
        metrics = read_built(models / ours).facts
        return msgspec.convert(metrics | asdict(paired), Scores)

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
                tuning_cpu_seconds=read_built(models / each.tuning).cpu_seconds
                if each.tuning
                else None,
            )
        )
        if cost and tuned.deciding:
            not_retuned = kept.deciding if kept else None
            entrants.append(Entrant(each.row, cost.cpu_seconds, tuned.deciding, not_retuned))

    deciding, advice = size_of(history.deciding), None
    if len(entrants) > 1:
        pairs = f"{deciding:,} {history.basis} pairs"
        advice = recommend(entrants, configured, test, settings.gate.significance, pairs)
        if history.basis == "dev":
            advice = msgspec.structs.replace(advice, reason=advice.reason + _DEV_CAVEAT)
    return Comparison(
        created=now(),
        pairs=history.sizes | {"reported": size_of(history.test) or deciding, "deciding": deciding},
        reported_on="test" if history.test else history.basis,
        decided_on=history.basis,
        signature=read_facts(models / against.tuned.reported, Metrics)["signature"],
        configured=configured,
        against=against.row.name,
        rows=rows,
        recommendation=advice,
    )


def _cost(models: Path, replay: Replay, row: Replayed) -> Cost:
    """As measured when each step ran, be that for another row or for a real update."""
    stages: dict[str, Work] = {}
    for ref in row.update:
        step = replay.graph.steps[ref]
        work = stages.get(step.stage, Work(0, 0))
        seconds = round(work.cpu_seconds + read_built(models / ref).cpu_seconds, 3)
        stages[step.stage] = Work(work.pairs + step.pairs, seconds)
    return Cost(
        pairs=max(replay.graph.steps[ref].pairs for ref in row.update),
        cpu_seconds=round(sum(work.cpu_seconds for work in stages.values()), 3),
        stages=stages,
    )
