"""Turns the project's present state into the steps that are still to run."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from freshmt.config.settings import Settings
from freshmt.errors import FreshmtError
from freshmt.moses.tools import tools_for
from freshmt.nmt.extra import require_extra
from freshmt.plan.candidates import Candidate, Request, Standing
from freshmt.plan.forgetting import updates_to_forget, withdrawn
from freshmt.plan.neural import plan_neural
from freshmt.plan.phrase_based import plan_phrase_based
from freshmt.plan.steps import Graph, Ref, Step
from freshmt.prepare.perl import find_perl
from freshmt.release.engines import project_tools
from freshmt.release.manifest import Manifest
from freshmt.release.pointer import live_id, live_manifest
from freshmt.store.project import Project
from freshmt.store.snapshot import Snapshot

PLANNERS = {"smt": plan_phrase_based, "nmt": plan_neural}

_REF = re.compile(r'"([a-z]+/[0-9a-f]{16})"')


@dataclass
class Plan:
    # The batches that were in force when it was made.
    active: set[str]
    # Only those that differ from the live release.
    candidates: list[Candidate] = field(default_factory=list)
    # By track: what must exist before its candidate is judged.
    targets: dict[str, list[Ref]] = field(default_factory=dict)
    # By track, each step after those that it needs.
    work: dict[str, dict[Ref, Step]] = field(default_factory=dict)
    # The tracks that could not be planned. The others go on.
    failures: dict[str, FreshmtError] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # Every step of the candidates, built or not.
    wanted: set[Ref] = field(default_factory=set)
    # By track: the store as its planner saw it, and the blamed batches newly gone on without.
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    passed_over: dict[str, list[str]] = field(default_factory=dict)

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
            _plan_track(project, snapshot, track, request, base, plan)
        except FreshmtError as error:
            plan.failures[track] = error
    if len(plan.failures) == len(requests):
        raise next(iter(plan.failures.values()))
    return plan


def _plan_track(
    project: Project,
    snapshot: Snapshot,
    track: str,
    request: Request,
    base: Standing | None,
    plan: Plan,
) -> None:
    manifest = live_manifest(project, track)
    require_known_batches(snapshot, manifest)
    live = manifest.standing if manifest else None

    def planned(left_out: set[str]) -> tuple[Graph, Candidate]:
        graph = Graph()
        plan.snapshots[track] = seen = snapshot.without(left_out)
        return graph, PLANNERS[track](graph, seen, project.settings, request, live, base)

    blamed = snapshot.refusals.get(track, {})
    recent = {batch for batch, passed_over in blamed.items() if not passed_over} & plan.active
    nightly = recent & {batch.id for batch in snapshot.nightly()}
    # Only the kind of update that a batch waits for tries it again: in a slow one, a bad night
    # could pass unnoticed among the week's pairs.
    retried = {"quick": nightly, "slow": recent - nightly, "tune": set()}[request.kind]
    left_out = blamed.keys() - (set() if request.gate else recent)
    graph, candidate = planned(left_out)
    if live and not _differs(candidate, live) and left_out & retried:
        left_out -= retried  # They hold nothing else up.
        graph, candidate = planned(left_out)
    if not request.hold:
        passed = left_out & {"quick": nightly, "slow": recent, "tune": set()}[request.kind]
        plan.passed_over[track] = sorted(passed)
        plan.warnings += [
            f"Batch {batch.id} ({batch.name}) was refused by the gate, and is left out of the "
            f"{track} track until `freshmt readmit {batch.id}`."
            for batch in snapshot.batches
            if batch.id in passed
        ]
    plan.warnings += candidate.warnings + still_known(project, snapshot, candidate)

    # The next update builds on what the lineage names, though this one may not need it all.
    named = [ref for ref in refs_in(json.dumps(candidate.lineage)) if ref in graph.steps]
    is_new = not live or _differs(candidate, live)
    if is_new or (request.full and unbuilt(graph, [*named, candidate.system], project.models)):
        require_programs(project, candidate)
        plan.targets[track] = [*candidate.targets, *named]
        plan.work[track] = unbuilt(graph, plan.targets[track], project.models)
        plan.wanted |= graph.steps.keys()
        plan.candidates.append(candidate)


def _differs(candidate: Candidate, live: Standing) -> bool:
    """Other settings may give the same models today, yet quick updates take theirs from it."""
    own, theirs = (lineage.get("settings") for lineage in (candidate.lineage, live.lineage))
    return candidate.system != live.system or own != theirs


def still_known(project: Project, snapshot: Snapshot, release: Candidate | Manifest) -> list[str]:
    """A warning, if it knows data that was taken out and that no quick update will remove."""
    taken_out = withdrawn(snapshot)
    if "slow" not in updates_to_forget(project.settings, release.track, release.lineage, taken_out):
        return []
    return [
        f"The {release.track} track still knows quarantined or retracted data. "
        "A slow update will forget it."
    ]


def require_known_batches(snapshot: Snapshot, live: Manifest | None) -> None:
    if live and (lost := set(live.used_batches) - {batch.id for batch in snapshot.batches}):
        raise FreshmtError(
            f"The ledger is older than {live.id}: it has no batch {', '.join(sorted(lost))}. "
            "Add those files again, or restore the ledger and the project from the same copy."
        )


def refs_in(json_text: str) -> list[Ref]:
    return _REF.findall(json_text)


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
