"""Has Snakemake build a replay, beside the project's updates and apart from their records.

Jobs run in `comparison/`, which has the project's models but a store and a cycle of its own.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from freshmt.compare.history import History, split_history
from freshmt.compare.measuring import measure
from freshmt.compare.replay import Replay
from freshmt.compare.result import Comparison, keep_comparison, workspace_of
from freshmt.compare.rows import choose_rows
from freshmt.compare.stored import pairs_in
from freshmt.config.settings import Settings
from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.planning import require_programs, unbuilt
from freshmt.cycle.scheduler import explain_failure, run_plan
from freshmt.cycle.update import Tick
from freshmt.cycle.watchdog import watching
from freshmt.errors import FreshmtError
from freshmt.files import remove, write_lines
from freshmt.plan.steps import Ref, Step
from freshmt.release.pointer import live_manifest
from freshmt.store.batchfiles import PAIRS
from freshmt.store.locks import locked
from freshmt.store.project import Project
from freshmt.store.snapshot import take_snapshot


@dataclass(frozen=True)
class Work:
    replay: Replay
    configured: str | None
    # Those that no update or earlier comparison has run.
    steps: dict[Ref, Step]


@contextmanager
def comparing(project: Project) -> Iterator[None]:
    """Keeps gc, and a second comparison, away. Updates go on."""
    with ExitStack() as locks:
        with locked(project.state, "gc"):
            busy = f"Another `compare` is already running in {project.root}."
            locks.enter_context(locked(project.state, "compare", busy))
        yield


def plan_comparison(
    project: Project, names: Sequence[str], since: str | None, new_pairs: int | None
) -> Work:
    settings, live = project.settings, live_manifest(project, "smt")
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        first_new = None if since is None else ledger.find_batch(since).id
    snapshot = snapshot.without(snapshot.refusals.get("smt", {}).keys())
    has_out = any(batch.pairs for batch in snapshot.active("train", domain="out"))
    rows, configured = choose_rows(names, settings, has_out, bool(snapshot.imported))
    history = split_history(snapshot, settings.held_out, first_new, new_pairs)
    replay = Replay(history, settings, rows, live.standing if live else None)
    require_programs(project, replay.rows[0].candidate)
    return Work(replay, configured, unbuilt(replay.graph, replay.targets, project.models))


def run_comparison(project: Project, work: Work, tick: Tick) -> Comparison:
    """Call while `comparing`."""
    if work.steps:
        with _workspace(project, work.replay.history) as workspace:
            plan, settings = FrozenPlan(workspace.cycle(1)), workspace.settings
            environment = {"memory_mb": settings.memory_mb, "moses": settings.moses.model_dump()}
            plan.freeze(work.steps, environment)
            with watching(settings.deadlines, lambda: plan):
                run_plan(workspace, plan, tick, "slow")
        if not all((project.models / ref).is_dir() for ref in work.steps):
            raise FreshmtError(explain_failure(plan, work.steps))
    comparison = measure(project.models, work.replay, work.configured)
    keep_comparison(project, comparison)
    return comparison


@contextmanager
def _workspace(project: Project, history: History) -> Iterator[Project]:
    workspace = Project(workspace_of(project), _anchored(project))
    FrozenPlan(workspace.cycle(1)).discard_scratch()
    for leftover in (workspace.store, workspace.models, workspace.cycles):
        remove(leftover)
    workspace.store.mkdir(parents=True)
    project.models.mkdir(exist_ok=True)
    workspace.models.symlink_to(Path("..", project.models.name))
    try:
        for stored in project.store.glob("[!.]*"):
            (workspace.store / stored.name).symlink_to(
                Path("../..", project.store.name, stored.name)
            )
        for name, slices in history.excerpts.items():
            (workspace.store / name).mkdir()
            pairs = pairs_in(project.store, slices)
            write_lines(workspace.store / name / PAIRS, map(json.dumps, pairs))
        yield workspace
    finally:
        FrozenPlan(workspace.cycle(1)).discard_scratch()
        remove(workspace.store)
        remove(workspace.models)


def _anchored(project: Project) -> Settings:
    """Its settings, with paths that mean the same in another folder."""

    def absolute(path: str | None) -> str | None:
        return path if not path or path.startswith("~") else str(project.root / path)

    moses, cluster = project.settings.moses, project.settings.cluster
    paths = {
        "root": absolute(moses.root),
        "mgiza_root": absolute(moses.mgiza_root),
        "programs": {name: absolute(path) for name, path in moses.programs.items()},
    }
    if cluster.profile != "slurm":
        cluster = cluster.model_copy(update={"profile": absolute(cluster.profile)})
    sections = {"moses": moses.model_copy(update=paths), "cluster": cluster}
    return project.settings.model_copy(update=sections)
