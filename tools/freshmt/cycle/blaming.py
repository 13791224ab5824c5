"""After a refusal: finds out which new batches are to blame, so that later nights can go on."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from freshmt.cycle.planning import PLANNERS, unbuilt
from freshmt.errors import FreshmtError
from freshmt.plan.candidates import Candidate, Request, Trial
from freshmt.plan.forgetting import updates_to_forget, withdrawn
from freshmt.plan.steps import Graph, Ref, Step
from freshmt.release.gate import judge
from freshmt.release.manifest import Manifest
from freshmt.store.project import Project
from freshmt.store.snapshot import Snapshot

# Each costs a quick update. The largest batches go first, as they can do the most harm.
_MOST_TRIED_ALONE = 10


@dataclass(frozen=True)
class Finding:
    blamed: list[str] = field(default_factory=list)
    # The loss came from data that the user took out. This trial leaves that out on both sides.
    fair_trial: Trial | None = None


class Inquiry:
    """Judges quick updates with some of the new batches against one with none of them."""

    def __init__(
        self,
        project: Project,
        snapshot: Snapshot,
        live: Manifest,
        build: Callable[[dict[Ref, Step]], None],
    ) -> None:
        self._project = project
        self._snapshot = snapshot
        self._live = live
        self._build = build
        self._graph = Graph()

    def examine(self, refused: Candidate, kind: str) -> Finding:
        snapshot, live = self._snapshot, self._live
        new = {*refused.batches, *refused.tuned_on} - set(live.used_batches)
        if new and new <= snapshot.refusals.get(live.track, {}).keys():
            return Finding(sorted(new))
        nightly = sorted(
            (batch.id for batch in snapshot.nightly() if batch.id in new),
            key=lambda batch: -refused.batches.get(batch, 0),
        )
        (together,) = self._trials(nightly, [nightly])
        if not self._passes(together):
            tried = nightly[:_MOST_TRIED_ALONE]
            alone = self._trials(nightly, [[batch] for batch in tried])
            guilty = [b for b, trial in zip(tried, alone, strict=True) if not self._passes(trial)]
            return Finding(guilty or nightly)
        if kind == "slow":
            return Finding(sorted(new - set(nightly)))
        forgets = updates_to_forget(refused.settings, live.track, live.lineage, withdrawn(snapshot))
        if "quick" in forgets and isinstance(together, Trial) and self._is_of(together, refused):
            return Finding(fair_trial=together)
        return Finding()

    def _trials(self, nightly: list[str], groups: list[list[str]]) -> list[Trial | str]:
        live = self._live.standing

        def planned(left_out: Collection[str], against: Ref) -> Candidate:
            return PLANNERS[self._live.track](
                self._graph,
                self._snapshot.without(left_out),
                self._project.settings,
                Request("quick"),
                replace(live, system=against),
                live,
            )

        control = planned(nightly, live.system).system
        trials = [planned(set(nightly) - set(group), control).trial for group in groups]
        outputs = [ref for t in trials if isinstance(t, Trial) for ref in (t.candidate, t.live)]
        self._build(unbuilt(self._graph, outputs, self._project.models))
        if unbuilt(self._graph, outputs, self._project.models):
            raise FreshmtError("a trial could not be built.")
        return trials

    def _passes(self, trial: Trial | str) -> bool:
        return bool(judge(self._project.models, trial, self._project.settings)["passed"])

    def _is_of(self, trial: Trial, candidate: Candidate) -> bool:
        return self._graph.steps[trial.candidate].needs["system"] == candidate.system
