"""Has Snakemake build a replay, beside the project's updates and apart from their records.

Jobs run in `comparison/`, which has the project's models but a store and a cycle of its own.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from freshmt.config.folder import Folder
from freshmt.corpus.batches import PAIRS
from freshmt.corpus.project import Project
from freshmt.corpus.slices import pairs_in
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines.phrase.engine import PhraseEngine
from freshmt.engines.release import live_manifest
from freshmt.engines.steps import Environment, Ref, Step
from freshmt.errors import FreshmtError
from freshmt.evaluate.layouts.history import History, split_history
from freshmt.evaluate.layouts.measure import measure
from freshmt.evaluate.layouts.replay import Replay
from freshmt.evaluate.layouts.result import Comparison, keep_comparison, workspace_of
from freshmt.evaluate.layouts.rows import choose_rows
from freshmt.files import remove, write_lines
from freshmt.locks import locked
from freshmt.text.perl import find_perl
from freshmt.update.frozen import FrozenPlan, Schedule
from freshmt.update.recovery import remove_dangling_links
from freshmt.update.scheduler import Tick, explain_failure, run_plan
from freshmt.update.watchdog import watching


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
    settings, live = project.settings, live_manifest(project, PhraseEngine.name)
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        first_new = None if since is None else ledger.find_batch(since).id
    snapshot = snapshot.without(snapshot.refusals.get(PhraseEngine.name, {}).keys())
    has_out = any(batch.pairs for batch in snapshot.active("train", domain="out"))
    rows, configured = choose_rows(names, settings, has_out, bool(snapshot.imported))
    history = split_history(snapshot, settings.held_out, first_new, new_pairs)
    replay = Replay(project, history, settings, rows, live.lineage if live else None)
    find_perl()
    PhraseEngine().require(settings, Environment.of(project))
    return Work(replay, configured, replay.graph.unbuilt(replay.targets))


def run_comparison(project: Project, work: Work, tick: Tick) -> Comparison:
    """Call while `comparing`."""
    if work.steps:
        with _workspace(project, work.replay.history) as plan:
            plan.freeze(Schedule(work.steps, list(work.steps), Environment.of(project)))
            with watching(project.settings.deadlines, lambda: plan):
                run_plan(project, plan, tick, "slow")
            if unfinished := plan.unfinished():
                raise FreshmtError(explain_failure(plan, unfinished))
    comparison = measure(project.models, work.replay, work.configured)
    keep_comparison(project, comparison)
    return comparison


@contextmanager
def _workspace(project: Project, history: History) -> Iterator[FrozenPlan]:
    workspace = Folder(workspace_of(project))
    plan = FrozenPlan(workspace, 1)
    plan.discard_scratch()
    for leftover in (
        workspace.store,
        workspace.models,
        workspace.cycles,
        workspace.root / ".snakemake",
    ):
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
        yield plan
    finally:
        plan.discard_scratch()
        remove(workspace.store)
        remove(workspace.models)
        remove_dangling_links(workspace)
