"""What an update asks for, and the release that it proposes for each track."""

from dataclasses import dataclass, field
from typing import Any

from freshmt.config.settings import Settings
from freshmt.plan.sampling import MIN_GATE
from freshmt.plan.selection import Selection
from freshmt.plan.slices import Slice, size_of
from freshmt.plan.steps import Graph, Ref


@dataclass(frozen=True)
class Request:
    # slow, quick or tune
    kind: str
    tune: bool = False
    full: bool = False
    gate: bool = True
    hold: bool = False
    # One track alone: smt or nmt.
    engine: str | None = None


@dataclass(frozen=True)
class Standing:
    """A release that exists, as far as planning goes."""

    id: str
    system: Ref
    lineage: dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """The candidate's and the live release's translations of the same gate pairs."""

    candidate: Ref
    live: Ref


@dataclass(frozen=True)
class Candidate:
    track: str
    system: Ref
    lineage: dict[str, Any]
    # Pairs in training, by batch and by component.
    batches: dict[str, int]
    components: dict[str, int]
    # The release that it is meant to replace.
    live: str | None
    # The gate's trial, or the reason that there is none.
    trial: Trial | str
    # The settings in force, some of them fixed by the last slow update.
    settings: Settings
    test: Ref | None = None
    weights: Ref | None = None
    # The batches of its dev pairs.
    tuned_on: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def targets(self) -> list[Ref]:
        trial = [self.trial.candidate, self.trial.live] if isinstance(self.trial, Trial) else []
        return [self.system, *trial, *([self.test] if self.test else [])]


def plan_trial(
    graph: Graph,
    selection: Selection,
    request: Request,
    system: Ref,
    live: Standing | None,
    seen: list[Slice],
) -> Trial | str:
    """`seen` is what either release trained or tuned on; such pairs cannot judge between them."""
    if not request.gate:
        return "skipped with --no-gate"
    if live is None:
        return "only a check that it translates, as this is the first release"
    others = seen + selection.held_out("dev") + selection.held_out("test")
    pairs = selection.unlike(selection.held_out("gate"), others)
    if size_of(pairs) < MIN_GATE:
        return (
            f"only a check that it translates, as there are {size_of(pairs)} unseen gate pairs "
            f"(not counting training, dev or test pairs) and a comparison needs {MIN_GATE}"
        )
    return Trial(
        *(
            graph.add("translate", f"gate, {label}", size_of(pairs), {"system": ref}, data=pairs)
            for label, ref in (("candidate", system), ("live", live.system))
        )
    )


def plan_test(
    graph: Graph, selection: Selection, settings: Settings, system: Ref, is_slow: bool
) -> Ref | None:
    pairs = selection.held_out("test")
    wanted = {"always": True, "slow": is_slow, "never": False}[settings.gate.report_test]
    if not (pairs and wanted):
        return None
    score = {"lowercase": settings.casing == "lower", "language": settings.target}
    needs = {"system": system}
    return graph.add("translate", "test", size_of(pairs), needs, data=pairs, score=score)
