"""Turns the project's present state into the steps that are still to run."""

from dataclasses import dataclass
from pathlib import Path

from freshmt.config.settings import Settings
from freshmt.errors import FreshmtError
from freshmt.moses.tools import tools_for
from freshmt.plan.candidates import Candidate, Request, Standing
from freshmt.plan.phrase_based import TRACK, plan_phrase_based
from freshmt.plan.steps import Graph, Ref, Step
from freshmt.release.pointer import live_manifest
from freshmt.store.project import Project
from freshmt.store.snapshot import Snapshot


@dataclass(frozen=True)
class Plan:
    # Only those that differ from the live release.
    candidates: list[Candidate]
    # Each after the steps that it needs.
    steps: dict[Ref, Step]
    warnings: list[str]


def make_plan(
    project: Project, snapshot: Snapshot, request: Request, base: Standing | None = None
) -> Plan:
    graph = Graph()
    manifest = live_manifest(project, TRACK)
    live = manifest.standing if manifest else None
    candidate = plan_phrase_based(graph, snapshot, project.settings, request, live, base)
    if live and live.system == candidate.system:
        return Plan([], {}, candidate.warnings)
    return Plan([candidate], _unbuilt(graph, candidate.targets, project.models), candidate.warnings)


def programs_for(settings: Settings) -> list[str]:
    """The Moses and MGIZA programs that an update with these settings runs."""
    align, table, lm, decode, tune = (
        settings.toolchain_of(stage) == "moses"
        for stage in ("align", "table", "lm", "decode", "tune")
    )
    return tools_for(align, table, lm, settings.moses.decoder if decode else None, tune)


def _unbuilt(graph: Graph, targets: list[Ref], models: Path) -> dict[Ref, Step]:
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
