"""Which kind of update makes a release forget data that was taken out."""

from collections.abc import Iterable, Sequence
from typing import Any

from freshmt.config.settings import Settings
from freshmt.plan import neural
from freshmt.plan.layouts import NEW, components, updates_quickly
from freshmt.plan.lineage import Lineage, inherit_settings
from freshmt.plan.slices import Slice
from freshmt.store.snapshot import Snapshot


def withdrawn(snapshot: Snapshot) -> list[Slice]:
    """The batches that are not active, and the pairs that were retracted singly."""
    return [
        *(Slice(b.id, 0, b.size) for b in snapshot.batches if b.state != "active"),
        *(Slice(b, row, row + 1) for b, rows in snapshot.retracted.items() for row in rows),
    ]


def updates_to_forget(
    settings: Settings, track: str, lineage: dict[str, Any], data: Sequence[Slice]
) -> set[str]:
    """For each model that was trained on some of the data, what rebuilds it: quick or slow."""
    if track == neural.TRACK:
        trained = neural.NeuralLineage.model_validate(lineage).trained
        return {"slow"} if _overlap(trained, data) else set()
    made = Lineage.model_validate(lineage)
    settings = inherit_settings(settings, made)
    holders = {part for part, slices in made.parts.items() if _overlap(slices, data)}
    return {
        "quick" if NEW in parts and updates_quickly(settings, model) else "slow"
        for model in ("table", "lm")
        for parts in components(settings, model).values()
        if holders & set(parts)
    }


def _overlap(trained: Iterable[Slice], runs: Sequence[Slice]) -> bool:
    return any(
        piece.cut(max(piece.start, run.start), min(piece.stop, run.stop)).size > 0
        for piece in trained
        for run in runs
        if run.batch == piece.batch
    )
