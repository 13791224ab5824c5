"""An update from lock to ledger entry. `freshmt`, `make` and `snakemake` all come through here."""

import shutil
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from freshmt.cycle.blaming import Finding, Inquiry
from freshmt.cycle.concluding import Result, conclude, with_blame
from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.leftovers import sweep, want
from freshmt.cycle.notifying import notify, rejections, salvaged_command
from freshmt.cycle.planning import Plan, make_plan, tracks_of
from freshmt.cycle.scheduler import explain_failure, run_plan
from freshmt.cycle.watchdog import watching
from freshmt.errors import DISK_FULL, BusyError, FreshmtError, GateRefusedError, as_freshmt_error
from freshmt.files import read_json
from freshmt.plan.candidates import Candidate, Request, Standing
from freshmt.plan.steps import Ref, Step
from freshmt.release.manifest import read_manifest
from freshmt.release.pointer import TRACKS, live_id, mend_pointers
from freshmt.release.switching import LIVE_LOCK, switching
from freshmt.store.edits import seal_edits
from freshmt.store.inbox import take_inbox
from freshmt.store.ledger import Ledger
from freshmt.store.locks import locked, locked_if_free
from freshmt.store.project import Project, open_project
from freshmt.store.refusals import blame, pass_over
from freshmt.store.snapshot import take_snapshot

Tick = Callable[[FrozenPlan], None]

_MAX_ROUNDS = 5
_NEARLY_NO_BYTES = 10**7


class Update:
    """Made by `updating`. Call `begin`, have the frozen plan built, then call `finish`."""

    frozen: FrozenPlan

    def __init__(self, project: Project, ledger: Ledger, request: Request) -> None:
        self.project = project
        self.kind = request.kind
        self.plan = Plan(set())
        self.inbox: dict[str, Any] = {"taken": [], "waiting": [], "rejected": []}
        self.reports: list[dict[str, Any]] = []
        # What the update's exit status and `notify` will tell of.
        self.error: FreshmtError | None = None
        # The plan whose jobs are running.
        self.building: FrozenPlan | None = None
        self._ledger = ledger
        self._requests = _first_requests(project, request)
        self._cycle: int | None = None
        self._steps: dict[Ref, Step] = {}
        self._started = 0.0

    def begin(self) -> None:
        try:
            self._begin()
        except Exception as error:
            self.error = as_freshmt_error(error)
            raise

    def _begin(self) -> None:
        project, ledger = self.project, self._ledger
        self._started, self._steps, self.plan = time.monotonic(), {}, Plan(set())
        # A ledger restored from a copy may be older than the folders around it.
        self._cycle = ledger.start_cycle(self.kind, after=max(project.cycle_numbers(), default=0))
        self.frozen = FrozenPlan(project.cycle(self._cycle))
        if self.kind != "tune" and not self.reports:
            self._take_inbox()
        seal_edits(project, ledger)
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        warnings, self.plan = self.plan.warnings, make_plan(project, snapshot, self._requests)
        self.plan.warnings += warnings
        for track, batches in self.plan.passed_over.items():
            if batches:
                pass_over(ledger, track, batches, [t for t in TRACKS if live_id(project, t)])
        want(project, self.kind, self.frozen.folder, self.plan.wanted)
        if self.plan.candidates:
            self._freeze(self.plan.steps)

    def _take_inbox(self) -> None:
        take_inbox(self.project, self.inbox, self.plan.warnings.append)
        self.plan.warnings += rejections(self.inbox)

    def _freeze(self, steps: dict[Ref, Step]) -> None:
        settings = self.project.settings
        environment = {"memory_mb": settings.memory_mb, "moses": settings.moses.model_dump()}
        self._steps |= steps
        self.frozen = FrozenPlan(self.frozen.folder)
        self.frozen.discard_scratch()
        self.frozen.freeze(steps, environment)
        self.building = self.frozen

    def build(self, tick: Tick) -> None:
        if self.plan.steps:
            request, _ = next(iter(self._requests.values()))
            run_plan(self.project, self.frozen, tick, request.kind)

    def finish(self, tick: Tick) -> list[Result]:
        """Gate and release what was built. If the ground has moved meanwhile, go round again."""
        settled = []
        for rounds_left in reversed(range(_MAX_ROUNDS)):
            results = [self._conclude(candidate, tick) for candidate in self.plan.candidates]
            results += [Result(t, "failed", str(error)) for t, error in self.plan.failures.items()]
            self.end(_worst(results), results)
            stale = [result for result in results if result.outcome in ("overtaken", "withdrawn")]
            settled += [result for result in results if result not in stale]
            if not stale or not rounds_left:
                break
            self._requests = {result.track: self._next_request(result) for result in stale}
            self.begin()
            self.build(tick)
        advice = "The project keeps changing under this update. Run it again."
        settled += [Result(r.track, "failed", f"{r.message} {advice}") for r in stale]
        self.error = _error_for(settled)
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
            "results": [asdict(result) for result in results],
            "warnings": self.plan.warnings,
            "inbox": self.inbox,
            "error": self.error and str(self.error),
        }
        self.reports.append({"id": cycle, "kind": self.kind, "outcome": outcome} | report)
        self._ledger.end_cycle(cycle, outcome, report)

    def _conclude(self, candidate: Candidate, tick: Tick) -> Result:
        project, ledger, track = self.project, self._ledger, candidate.track
        if not all((project.models / ref).is_dir() for ref in self.plan.targets[track]):
            message = explain_failure(self.frozen, self.plan.work[track])
            # A job on a full disk cannot even log its cause.
            if shutil.disk_usage(project.root).free < _NEARLY_NO_BYTES:
                message = f"{DISK_FULL}\n{message}"
            return Result(track, "failed", message)
        request, _ = self._requests[track]
        result = conclude(project, ledger, self.frozen, request, candidate, self.plan.active)
        if result.outcome != "refused":
            return result
        finding = Finding() if request.hold else self._inquire(candidate, tick)
        if finding.fair_trial:
            self.plan.warnings.append("The gate's baseline was rebuilt without the retracted data.")
            candidate = replace(candidate, trial=finding.fair_trial)
            return conclude(project, ledger, self.frozen, request, candidate, self.plan.active)
        with switching(project):
            # A release that went live meanwhile may hold these batches, and must not lose them.
            blamed = finding.blamed if live_id(project, track) == candidate.live else []
            blame(ledger, track, blamed)
        return with_blame(ledger, result, blamed)

    def _inquire(self, refused: Candidate, tick: Tick) -> Finding:
        def build(steps: dict[Ref, Step]) -> None:
            if steps:
                self._freeze(steps)
                run_plan(self.project, self.frozen, tick)

        try:
            live = read_manifest(self.project, str(refused.live))
            inquiry = Inquiry(self.project, self.plan.snapshots[refused.track], live, build)
            return inquiry.examine(refused, self.kind)
        except FreshmtError as error:
            self.plan.warnings.append(f"No batch could be blamed for the refusal: {error}")
            return Finding()

    def _next_request(self, stale: Result) -> tuple[Request, Standing | None]:
        """A slow update is too costly to repeat: a quick one on top of it catches up."""
        request, _ = self._requests[stale.track]
        if self.kind == "slow" and stale.outcome == "overtaken" and stale.release:
            base = read_manifest(self.project, stale.release).standing
            return replace(request, kind="quick"), base
        return replace(request, kind=self.kind), None

    def _work_done(self) -> dict[str, Any]:
        steps = []
        stages: dict[str, dict[str, float]] = defaultdict(lambda: {"pairs": 0, "seconds": 0})
        for ref, step in self._steps.items():
            if self.frozen.receipt(ref).exists():
                seconds = read_json(self.frozen.receipt(ref))["seconds"]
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
    # The lock is ours, so any such cycle that is still open was killed.
    for killed in ledger.unended_cycles(request.kind):
        ledger.end_cycle(killed, "interrupted", {})
    with locked_if_free(project.state, LIVE_LOCK) as free:
        if free:
            mend_pointers(project)
    update = Update(project, ledger, request)
    stack.enter_context(watching(project.settings.deadlines, lambda: update.building))
    return update


def preview(project: Project, request: Request) -> Plan:
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=True)
    plan = make_plan(project, snapshot, _first_requests(project, request))
    plan.warnings += [f"The {track} track would fail: {e}" for track, e in plan.failures.items()]
    return plan


def raise_for(results: list[Result]) -> None:
    if error := _error_for(results):
        raise error


def _error_for(results: list[Result]) -> FreshmtError | None:
    for outcome, error in (("failed", FreshmtError), ("refused", GateRefusedError)):
        if any(result.outcome == outcome for result in results):
            bad = [r.message for r in results if r.outcome in ("failed", "refused")]
            return error("\n".join(bad))
    return None


def _first_requests(
    project: Project, request: Request
) -> dict[str, tuple[Request, Standing | None]]:
    return dict.fromkeys(tracks_of(project, request), (request, None))


def _worst(results: list[Result]) -> str:
    order = ("failed", "refused", "withdrawn", "overtaken", "held", "live")
    return min((result.outcome for result in results), key=order.index, default="nothing")
