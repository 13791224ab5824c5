"""An update from lock to ledger entry. `freshmt`, `make` and `snakemake` all come through here."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from freshmt.corpus.edits import seal_edits
from freshmt.corpus.inbox import take_inbox
from freshmt.corpus.ledger import PENDING_ERASURE, UNFINISHED_ERASURE, Ledger, blame, pass_over
from freshmt.corpus.project import Project, open_project
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines import all_engines
from freshmt.engines.interface import Request
from freshmt.engines.release import (
    NOT_COMPARED,
    DefaultEngine,
    Manifest,
    contenders,
    keep_best,
    last_cycle,
    live_id,
    mend_pointers,
    read_manifest,
)
from freshmt.engines.steps import Environment, Ref, Step, read_built
from freshmt.errors import BusyError, FreshmtError, as_freshmt_error
from freshmt.locks import is_locked, locked, locked_if_free
from freshmt.update.blame import Finding, find_blame
from freshmt.update.default_engine import compare_engines
from freshmt.update.frozen import FrozenPlan, Schedule
from freshmt.update.gate import plan_release
from freshmt.update.notify import notify, rejections, salvaged_command
from freshmt.update.plan import Plan, PlannedRelease, make_plan, requests_for
from freshmt.update.recovery import sweep, want
from freshmt.update.results import Result, conclude, error_for, with_blame, worst_outcome
from freshmt.update.scheduler import Tick, run_plan
from freshmt.update.screening import much_set_aside, screen_for, take_night, terms_read_through
from freshmt.update.switching import LIVE_LOCK, switching
from freshmt.update.watchdog import watching

_MAX_ROUNDS = 5


class Update:
    """Made by `updating`. Call `begin`, have the frozen plan built, then call `finish`."""

    frozen: FrozenPlan

    def __init__(self, project: Project, ledger: Ledger, request: Request) -> None:
        self.project = project
        self.kind = request.kind
        self.plan = Plan()
        self.inbox: dict[str, Any] = {"taken": [], "waiting": [], "rejected": []}
        self.reports: list[dict[str, Any]] = []
        # What the update's exit status and `notify` will tell of.
        self.error: FreshmtError | None = None
        # The plan whose jobs are running.
        self.building: FrozenPlan | None = None
        self.set_aside: list[str] = []
        self._night: list[int] | None = None
        self._ledger, self._erasing = ledger, request.erasing
        self._compares = request.gate and not request.hold and not request.erasing
        self._requests = requests_for(project, request)
        self._cycle: int | None = None
        self._steps: dict[Ref, Step] = {}
        self._started = 0.0
        self._terms: Thread | None = None

    def begin(self) -> None:
        try:
            self._begin()
        except Exception as error:
            self.error = as_freshmt_error(error)
            raise

    def _begin(self) -> None:
        project, ledger = self.project, self._ledger
        self._started, self._steps, self.plan = time.monotonic(), {}, Plan()
        self._cycle = ledger.start_cycle(self.kind, after=last_cycle(project))
        self.frozen = FrozenPlan(project, self._cycle)
        takes_in = self.kind != "tune" and not self.reports and not self._erasing
        if takes_in:
            self._take_inbox()
        seal_edits(project, ledger)
        if takes_in:
            read = terms_read_through(ledger)
            self._night = take_night(ledger)
            self.set_aside = much_set_aside(ledger, self._night)
            self.plan.warnings += self.set_aside
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        warnings = self.plan.warnings
        self.plan = make_plan(project, snapshot, self._requests, self._cycle)
        self.plan.warnings += warnings
        for engine, batches in self.plan.passed_over.items():
            if batches:
                in_use = [name for name in all_engines() if live_id(project, name)]
                pass_over(ledger, engine, batches, in_use)
        wanted = {ref for planned in self.plan.releases for ref in planned.planning.graph.steps}
        want(project, self.kind, self.frozen.folder, wanted)
        if len(live := contenders(project)) == 1 and live.keys() != self._requests.keys():
            # A newcomer has to beat it.
            keep_best(project, DefaultEngine(next(iter(live)), NOT_COMPARED))
        if self.plan.steps:
            self._freeze(self.plan.steps)
        if takes_in:
            # Beside the jobs, since Snakemake leaves a core idle while it starts.
            self._terms = Thread(target=self._learn_terms, args=[read])
            self._terms.start()

    def _learn_terms(self, read: int) -> None:
        from freshmt.update.learnt_terms import learn_new_terms

        learn_new_terms(self.project, read)

    def _take_inbox(self) -> None:
        take_inbox(self.project, self.inbox, self.plan.warnings.append, screen_for(self.project))
        self.plan.warnings += rejections(self.inbox)

    def _freeze(self, steps: dict[Ref, Step]) -> None:
        self._steps |= steps
        self.frozen.freeze(Schedule(self._steps, list(steps), Environment.of(self.project)))
        self.building = self.frozen

    def build(self, tick: Tick) -> None:
        if self.plan.steps:
            request, _ = next(iter(self._requests.values()))
            run_plan(self.project, self.frozen, tick, request.kind)

    def finish(self, tick: Tick) -> list[Result]:
        """Gate and release what was built. If the ground has moved meanwhile, go round again."""
        settled = []
        for rounds_left in reversed(range(_MAX_ROUNDS)):
            if self._terms:
                self._terms.join()
            results = [self._conclude(planned, tick) for planned in self.plan.releases]
            results += [Result(e, "failed", str(error)) for e, error in self.plan.failures.items()]
            if self._compares:
                self._compare_engines(tick)
            try:
                self.end(worst_outcome(results), results)
            except sqlite3.Error as error:
                # On a full disk, a job's failure is the first, and the one to tell.
                raise (
                    error_for([one for one in results if one.outcome == "failed"]) or error
                ) from None
            stale = [result for result in results if result.outcome in ("overtaken", "withdrawn")]
            settled += [result for result in results if result not in stale]
            if not stale or not rounds_left:
                break
            self._requests = {result.engine: self._next_request(result) for result in stale}
            self.begin()
            self.build(tick)
        advice = "The project keeps changing under this update. Run it again."
        settled += [Result(r.engine, "failed", f"{r.message} {advice}") for r in stale]
        self.error = error_for(settled)
        return settled

    def end(self, outcome: str, results: list[Result]) -> None:
        if self._cycle is None:
            return
        cycle, self._cycle, self.building = self._cycle, None, None
        self.frozen.discard_scratch()
        if outcome in ("live", "held"):
            want(self.project, self.kind, self.frozen.folder, ())
        report = {
            "seconds": round(time.monotonic() - self._started, 2),
            **self._work_done(),
            "results": to_builtins(results),
            "engines": list(self._requests),
            "warnings": self.plan.warnings,
            "inbox": self.inbox,
            "night": self._night,
            "set_aside": self.set_aside,
            "error": self.error and str(self.error),
        }
        self.reports.append({"id": cycle, "kind": self.kind, "outcome": outcome} | report)
        self._ledger.end_cycle(cycle, outcome, report)

    def _build_more(self, tick: Tick, steps: dict[Ref, Step]) -> None:
        if steps:
            self._freeze(steps)
            run_plan(self.project, self.frozen, tick)

    def _compare_engines(self, tick: Tick) -> None:
        try:
            if best := compare_engines(self.project, self._ledger, partial(self._build_more, tick)):
                self.plan.warnings.append(f"The best engine is now {best.engine}: {best.reason}.")
        except (FreshmtError, OSError, sqlite3.Error) as error:
            self.plan.warnings.append(f"The engines could not be compared: {error}")

    def _conclude(self, planned: PlannedRelease, tick: Tick) -> Result:
        project, ledger, build = self.project, self._ledger, partial(self._build_more, tick)
        result, finding = (
            conclude(project, ledger, self.frozen, planned, self.plan.active),
            Finding(),
        )
        if result.outcome != "refused" or not planned.live:
            return result
        try:
            if not planned.planning.request.hold:
                finding = find_blame(project, planned, self.kind, build)
        except FreshmtError as error:
            self.plan.warnings.append(f"No batch could be blamed for the refusal: {error}")
        if finding.fair_gate:
            self.plan.warnings.append("The gate's baseline was rebuilt without the retracted data.")
            plan_release(planned.planning, planned.candidate, planned.manifest, finding.fair_gate)
            build(planned.unbuilt())
            return conclude(project, ledger, self.frozen, planned, self.plan.active)
        with switching(project):
            # A release that went live meanwhile may hold these batches, and must not lose them.
            blamed = finding.blamed if live_id(project, result.engine) == planned.live.id else []
            blame(ledger, result.engine, blamed)
        return with_blame(ledger, result, blamed)

    def _next_request(self, stale: Result) -> tuple[Request, Manifest[Any] | None]:
        """A slow update is too costly to repeat: a quick one on top of it catches up."""
        request, _ = self._requests[stale.engine]
        if self.kind == "slow" and stale.outcome == "overtaken" and stale.release:
            return replace(request, kind="quick"), read_manifest(self.project, stale.release)
        return replace(request, kind=self.kind), None

    def _work_done(self) -> dict[str, Any]:
        steps = []
        stages: dict[str, dict[str, float]] = defaultdict(lambda: {"pairs": 0, "seconds": 0})
        for ref, step in self._steps.items():
            if self.frozen.link(ref).exists():
                seconds = read_built(self.frozen.link(ref)).seconds
                steps.append(step.describe(ref) | {"seconds": seconds})
                stage = stages[step.stage]
                stage["pairs"] += step.pairs
                stage["seconds"] = round(stage["seconds"] + seconds, 3)
        return {"stages": dict(stages), "steps": steps}


def open_for_update(root: Path, overrides: Mapping[str, Any], kind: str) -> Project:
    """A config.yaml that cannot be used is a failed night too."""
    try:
        return open_project(root, overrides)
    except FreshmtError as error:
        notify(root.resolve(), salvaged_command(root), kind, error)
        raise


@contextmanager
def updating(project: Project, request: Request) -> Iterator[Update]:
    update, failure = None, None
    try:
        with ExitStack() as stack:
            update = _opened(project, request, stack)
            try:
                yield update
            except Exception as error:
                update.error = as_freshmt_error(error)
                raise
            finally:
                # If the ledger cannot take this either, the first failure is the one to tell.
                with suppress(sqlite3.Error):
                    update.end("failed" if update.error else "interrupted", [])
    except Exception as error:
        failure = as_freshmt_error(error)
        raise
    finally:
        failure = update.error if update else failure
        if not isinstance(failure, BusyError):
            cycle = update.reports[-1] if update and update.reports else None
            notify(project.root, project.settings.notify, request.kind, failure, cycle)


def _opened(project: Project, request: Request, stack: ExitStack) -> Update:
    busy = f"Another `{request.kind}` is already running in {project.root}."
    with locked(project.state, "gc"):  # which holds every update's lock, briefly
        stack.enter_context(locked(project.state, request.kind, busy))
        sweep(project, [request.kind])
    ledger = stack.enter_context(project.ledger())
    if ledger.fact(PENDING_ERASURE) and not request.erasing:
        if is_locked(project.state, "erase"):
            raise BusyError(f"An erasure is running in {project.root}.")
        raise FreshmtError(UNFINISHED_ERASURE)
    # The lock is ours, so any such cycle that is still open was killed.
    for killed in ledger.unended_cycles(request.kind):
        ledger.end_cycle(killed, "interrupted", {})
    with locked_if_free(project.state, LIVE_LOCK) as free:
        if free:
            mend_pointers(project)
    update = Update(project, ledger, request)
    stack.enter_context(watching(project.settings.deadlines, lambda: update.building))
    return update


def preview(project: Project, request: Request) -> tuple[int, Plan]:
    """The next cycle's number and plan. It changes nothing."""
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=True)
        cycle = ledger.next_cycle(after=last_cycle(project))
    plan = make_plan(project, snapshot, requests_for(project, request), cycle)
    plan.warnings += [f"The {name} engine would fail: {e}" for name, e in plan.failures.items()]
    return cycle, plan
