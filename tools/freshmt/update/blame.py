"""After a refusal: finds out which new batches are to blame, so that later nights can go on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from freshmt.corpus.project import Project
from freshmt.corpus.snapshot import before_batches
from freshmt.engines import engine_named
from freshmt.engines.interface import Candidate, Planning, Request
from freshmt.engines.release import Verdict
from freshmt.engines.steps import Ref, Step, read_facts
from freshmt.errors import FreshmtError
from freshmt.update.gate import plan_gate
from freshmt.update.plan import PlannedRelease

# Each costs a quick update. The largest batches go first, as they can do the most harm.
_MOST_TRIED_ALONE = 10


@dataclass(frozen=True)
class Finding:
    blamed: list[str] = field(default_factory=list)
    # The loss came from data that the user took out. This gate leaves that out on both sides.
    fair_gate: Ref | None = None


def find_blame(
    project: Project, refused: PlannedRelease, kind: str, build: Callable[[dict[Ref, Step]], None]
) -> Finding:
    """Judges quick updates with some of the new batches against one with none of them."""
    (graph, snapshot, settings, _), manifest, live = (
        refused.planning,
        refused.manifest,
        refused.live,
    )
    assert live
    new = set(manifest.used_batches) - set(live.used_batches)
    if new and new <= snapshot.refusals.get(live.engine, {}).keys():
        return Finding(sorted(new))
    nightly = sorted(
        (batch.id for batch in snapshot.nightly() if batch.id in new),
        key=lambda batch: -manifest.batches.get(batch, 0),
    )

    def planned(group: list[str]) -> tuple[Planning, Candidate[Any]]:
        seen = before_batches(project, snapshot, set(nightly) - set(group))
        in_force = live.lineage.settings_in_force(project.settings)
        planning = Planning(graph, seen, in_force, Request("quick"))
        return planning, engine_named(live.engine).plan(planning, live)

    control = replace(live, system=planned([])[1].system)

    def gates(groups: list[list[str]]) -> list[Ref]:
        refs = [plan_gate(*planned(group), control) for group in groups]
        build(graph.unbuilt(refs))
        if graph.unbuilt(refs):
            raise FreshmtError("a trial could not be built.")
        return refs

    def verdict(gate: Ref) -> Verdict:
        return read_facts(project.output(gate), Verdict)

    (together,) = gates([nightly])
    if not verdict(together).passed:
        tried = nightly[:_MOST_TRIED_ALONE]
        alone = zip(tried, gates([[batch] for batch in tried]), strict=True)
        return Finding([batch for batch, gate in alone if not verdict(gate).passed] or nightly)
    if kind == "slow":
        return Finding(sorted(new - set(nightly)))
    forgets = "quick" in live.lineage.forgotten_by(settings, snapshot.withdrawn())
    if forgets and verdict(together).pairs and planned(nightly)[1].system == manifest.system:
        return Finding(fair_gate=together)
    return Finding()
