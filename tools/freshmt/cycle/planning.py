"""Turns the project's present state into the steps that are still to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from freshmt.config.settings import Settings
from freshmt.errors import FreshmtError
from freshmt.moses.tools import tools_for
from freshmt.nmt.extra import require_extra
from freshmt.plan.candidates import Candidate, Request, Standing
from freshmt.plan.neural import plan_neural
from freshmt.plan.phrase_based import plan_phrase_based
from freshmt.plan.steps import Graph, Ref, Step
from freshmt.prepare.perl import find_perl
from freshmt.release.engines import project_tools
from freshmt.release.pointer import live_id, live_manifest
from freshmt.store.project import Project
from freshmt.store.snapshot import Snapshot

_PLANNERS = {"smt": plan_phrase_based, "nmt": plan_neural}


@dataclass
class Plan:
    # The batches that were in force when it was made.
    active: set[str]
    # Only those that differ from the live release.
    candidates: list[Candidate] = field(default_factory=list)
    # By track, each step after those that it needs.
    work: dict[str, dict[Ref, Step]] = field(default_factory=dict)
    # The tracks that could not be planned. The others go on.
    failures: dict[str, FreshmtError] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def steps(self) -> dict[Ref, Step]:
        return {ref: step for steps in self.work.values() for ref, step in steps.items()}


def make_plan(
    project: Project, snapshot: Snapshot, requests: Mapping[str, tuple[Request, Standing | None]]
) -> Plan:
    """Each track's request comes with the release to build on, if that is not the live one."""
    plan = Plan(active={batch.id for batch in snapshot.batches if batch.state == "active"})
    for track, (request, base) in requests.items():
        try:
            graph, manifest = Graph(), live_manifest(project, track)
            live = manifest.standing if manifest else None
            candidate = _PLANNERS[track](graph, snapshot, project.settings, request, live, base)
            plan.warnings += candidate.warnings
            if stale := sorted(candidate.batches.keys() - plan.active):
                plan.warnings.append(
                    f"The {track} track still knows quarantined or retracted batches "
                    f"({', '.join(stale)}). A slow update will forget them."
                )
            if not live or live.system != candidate.system:
                require_programs(project, candidate)
                plan.work[track] = unbuilt(graph, candidate.targets, project.models)
                plan.candidates.append(candidate)
        except FreshmtError as error:
            plan.failures[track] = error
    if len(plan.failures) == len(requests):
        raise next(iter(plan.failures.values()))
    return plan


def tracks_of(project: Project, request: Request) -> list[str]:
    """Unless asked for by name, the neural track's first release waits for a slow update."""
    if request.engine:
        return [request.engine]
    started = request.kind == "slow" or (request.kind == "quick" and live_id(project, "nmt"))
    return ["smt", "nmt"] if project.settings.neural.model and started else ["smt"]


def programs_for(settings: Settings) -> list[str]:
    """The Moses and MGIZA programs that an update with these settings runs."""
    align, table, lm, decode, tune = (
        settings.toolchain_of(stage) == "moses"
        for stage in ("align", "table", "lm", "decode", "tune")
    )
    return tools_for(align, table, lm, settings.moses.decoder if decode else None, tune)


def require_programs(project: Project, candidate: Candidate) -> None:
    if candidate.track == "nmt":
        require_extra()
    else:
        find_perl()
        project_tools(project).require(programs_for(candidate.settings))


def unbuilt(graph: Graph, targets: list[Ref], models: Path) -> dict[Ref, Step]:
    steps: dict[Ref, Step] = {}

    def visit(ref: Ref) -> None:
        if ref in steps or (models / ref).is_dir():
            return
        if ref not in graph.steps:
            raise FreshmtError(
                f"{models / ref} is missing, and the live release was built from it. "
                "Restore it, or rebuild everything with `freshmt slow --full --no-gate`."
            )
        for need in graph.steps[ref].needs.values():
            visit(need)
        steps[ref] = graph.steps[ref]

    for target in targets:
        visit(target)
    return steps
