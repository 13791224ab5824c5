"""Turns the project's present state into the steps that are still to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from freshmt.corpus.project import Project
from freshmt.corpus.snapshot import Snapshot
from freshmt.engines import all_engines, engine_named
from freshmt.engines.interface import Candidate, Engine, Planning, Request
from freshmt.engines.release import Manifest, live_id, live_manifest, live_manifests
from freshmt.engines.steps import Environment, Graph, Ref, Step
from freshmt.errors import FreshmtError, counted
from freshmt.text.perl import find_perl
from freshmt.text.segmenter import require_segmenter
from freshmt.update.gate import plan_gate, plan_release

# By engine: what is asked, and the release to build on if that is not the live one.
Requests = Mapping[str, tuple[Request, Manifest[Any] | None]]


@dataclass(frozen=True)
class PlannedRelease:
    """One engine's candidate, with all that was known when it was planned."""

    # With the corpus as the engine saw it, and the settings in force.
    planning: Planning
    candidate: Candidate[Any]
    manifest: Manifest[Any]
    # The release that it is meant to replace.
    live: Manifest[Any] | None

    @property
    def release(self) -> Ref:
        return f"release/{self.manifest.id}"

    def unbuilt(self) -> dict[Ref, Step]:
        graph = self.planning.graph
        return graph.unbuilt([*_kept(graph, self.candidate), self.release])


@dataclass
class Plan:
    # The batches that were in force when it was made.
    active: set[str] = field(default_factory=set)
    # Only those that differ from the live release.
    releases: list[PlannedRelease] = field(default_factory=list)
    # Each after those that it needs.
    steps: dict[Ref, Step] = field(default_factory=dict)
    # The engines that could not be planned. The others go on.
    failures: dict[str, FreshmtError] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # By engine: the blamed batches newly gone on without.
    passed_over: dict[str, list[str]] = field(default_factory=dict)

    def describe(self) -> str:
        return (
            "\n".join(["Would run:", *map(describe_step, self.steps.values())])
            if self.steps
            else NOTHING
        )


NOTHING = "Nothing to do: the live release is up to date."


def describe_step(step: Step) -> str:
    return f"  {step.title}" + (f": {counted(step.pairs, 'pair')}" if step.pairs else "")


def requests_for(project: Project, request: Request) -> Requests:
    """Unless asked for by name, an engine's first release waits for a slow update."""
    if request.engine:
        return {engine_named(request.engine).name: (request, None)}
    chosen = [name for name, engine in all_engines().items() if engine.is_on(project.settings)]
    if request.kind != "slow":
        able = (name for name in chosen if request.kind == "quick" or engine_named(name).tunes)
        chosen = [name for name in able if live_id(project, name)] or chosen[:1]
    return dict.fromkeys(chosen, (request, None))


def make_plan(project: Project, snapshot: Snapshot, requests: Requests, cycle: int) -> Plan:
    plan = Plan(active={batch.id for batch in snapshot.batches if batch.state == "active"})
    for name, (request, base) in requests.items():
        try:
            _plan_engine(project, snapshot, engine_named(name), request, base, cycle, plan)
        except FreshmtError as error:
            plan.failures[name] = error
    if len(plan.failures) == len(requests):
        raise next(iter(plan.failures.values()))
    return plan


def _plan_engine(
    project: Project,
    snapshot: Snapshot,
    engine: Engine[Any],
    request: Request,
    base: Manifest[Any] | None,
    cycle: int,
    plan: Plan,
) -> None:
    live = live_manifest(project, engine.name)
    require_known_batches(snapshot, live)
    for other in [] if live else live_manifests(project)[:1]:
        require_known_batches(snapshot, other)
        request = replace(request, sample=other.lineage.sample)

    def planned(left_out: set[str]) -> PlannedRelease:
        planning = Planning(Graph(project), snapshot.without(left_out), project.settings, request)
        candidate = engine.plan(planning, base or live)
        settings = candidate.lineage.settings_in_force(project.settings)
        manifest = Manifest.of(candidate, engine.name, cycle, request.kind)
        return PlannedRelease(planning._replace(settings=settings), candidate, manifest, live)

    def is_new(new: PlannedRelease) -> bool:
        """Other settings may give the same models today, yet quick updates take theirs from it."""
        if live is None or new.candidate.system != live.system:
            return True
        return bool(new.planning.settings != live.lineage.settings_in_force(project.settings))

    blamed = snapshot.refusals.get(engine.name, {})
    recent = {batch for batch, passed_over in blamed.items() if not passed_over} & plan.active
    nightly = recent & {batch.id for batch in snapshot.nightly()}
    # Only the kind of update that a batch waits for tries it again: in a slow one, a bad night
    # could pass unnoticed among the week's pairs.
    retried = {"quick": nightly, "slow": recent - nightly, "tune": set()}[request.kind]
    left_out = blamed.keys() - (set() if request.gate else recent)
    if request.erasing and live:
        had = {*live.batches, *(piece.batch for piece in live.lineage.replayed())}
        left_out = {batch.id for batch in snapshot.active("train", "mono")} - had
        retried = set()
    new = planned(left_out)
    if not is_new(new) and left_out & retried:
        left_out -= retried  # They hold nothing else up.
        new = planned(left_out)
    if not request.hold and not request.erasing:
        passed = left_out & {"quick": nightly, "slow": recent, "tune": set()}[request.kind]
        plan.passed_over[engine.name] = sorted(passed)
        plan.warnings += [
            f"Batch {batch.id} ({batch.name}) was refused by the gate, and is left out of the "
            f"{engine.name} engine until `freshmt readmit {batch.id}`."
            for batch in snapshot.batches
            if batch.id in passed
        ]
    graph, candidate = new.planning.graph, new.candidate
    plan.warnings += candidate.warnings + candidate.lineage.overdue(project.settings)
    plan.warnings += still_known(project, snapshot, new.manifest)
    if is_new(new) or (request.full and graph.unbuilt(_kept(graph, candidate))):
        find_perl()
        require_segmenter(project.settings.source, project.settings.target)
        engine.require(new.planning.settings, Environment.of(project))
        verdict = plan_gate(new.planning, candidate, live) if request.gate else None
        plan_release(new.planning, candidate, new.manifest, verdict)
        plan.steps |= new.unbuilt()
        plan.releases.append(new)


def _kept(graph: Graph, candidate: Candidate[Any]) -> list[Ref]:
    """The next update builds on what the lineage names, though this one may not need it all."""
    return [candidate.system, *(ref for ref in candidate.lineage.steps() if ref in graph.steps)]


def still_known(project: Project, snapshot: Snapshot, release: Manifest[Any]) -> list[str]:
    """A warning, if it knows data that was taken out and that no quick update will remove."""
    if "slow" not in release.lineage.forgotten_by(project.settings, snapshot.withdrawn()):
        return []
    return [
        f"The {release.engine} engine still knows quarantined or retracted data. "
        "A slow update will forget it."
    ]


def require_known_batches(snapshot: Snapshot, live: Manifest[Any] | None) -> None:
    if live and (lost := set(live.used_batches) - {batch.id for batch in snapshot.batches}):
        raise FreshmtError(
            f"The ledger is older than {live.id}: it has no batch {', '.join(sorted(lost))}. "
            "Add those files again, or restore the ledger and the project from the same copy."
        )
