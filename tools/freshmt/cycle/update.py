"""An update from lock to ledger entry. `freshmt`, `make` and `snakemake` all come through here."""

import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from typing import Any

from freshmt.cycle.concluding import Result, conclude
from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.planning import Plan, make_plan, tracks_of
from freshmt.cycle.scheduler import explain_failure, run_snakemake
from freshmt.errors import FreshmtError, GateRefusedError
from freshmt.files import read_json
from freshmt.plan.candidates import Candidate, Request, Standing
from freshmt.release.manifest import read_manifest
from freshmt.store.edits import seal_edits
from freshmt.store.ledger import Ledger
from freshmt.store.locks import locked
from freshmt.store.project import Project
from freshmt.store.snapshot import take_snapshot

Tick = Callable[[FrozenPlan], None]

_MAX_ROUNDS = 5


class Update:
    """Made by `updating`. Call `begin`, have the frozen plan built, then call `finish`."""

    plan: Plan
    frozen: FrozenPlan

    def __init__(self, project: Project, ledger: Ledger, request: Request) -> None:
        self.project = project
        self.kind = request.kind
        self.reports: list[dict[str, Any]] = []
        self._ledger = ledger
        self._requests = _first_requests(project, request)
        self._cycle: int | None = None
        self._started = 0.0

    def begin(self) -> None:
        project, ledger = self.project, self._ledger
        self._started = time.monotonic()
        seal_edits(project, ledger)
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        self.plan = make_plan(project, snapshot, self._requests)
        self._cycle = ledger.start_cycle(self.kind)
        self.frozen = FrozenPlan(project.cycle(self._cycle))
        if self.plan.candidates:
            settings = project.settings
            environment = {"memory_mb": settings.memory_mb, "moses": settings.moses.model_dump()}
            self.frozen.freeze(self.plan.steps, environment)

    def build(self, tick: Tick) -> None:
        if self.plan.steps:
            run_snakemake(self.project, self.frozen, tick)

    def finish(self, tick: Tick) -> list[Result]:
        """Gate and release what was built. If the ground has moved meanwhile, go round again."""
        settled = []
        for rounds_left in reversed(range(_MAX_ROUNDS)):
            results = [self._conclude(candidate) for candidate in self.plan.candidates]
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
        return settled + [Result(r.track, "failed", f"{r.message} {advice}") for r in stale]

    def end(self, outcome: str, results: list[Result]) -> None:
        if self._cycle is None:
            return
        shutil.rmtree(self.frozen.scratch, ignore_errors=True)
        report = {
            "seconds": round(time.monotonic() - self._started, 2),
            **self._work_done(),
            "results": [asdict(result) for result in results],
            "warnings": self.plan.warnings,
        }
        self._ledger.end_cycle(self._cycle, outcome, report)
        self.reports.append({"id": self._cycle, "kind": self.kind, "outcome": outcome} | report)
        self._cycle = None

    def _conclude(self, candidate: Candidate) -> Result:
        track = candidate.track
        if not all((self.project.models / ref).is_dir() for ref in candidate.targets):
            return Result(track, "failed", explain_failure(self.frozen, self.plan.work[track]))
        request, _ = self._requests[track]
        return conclude(
            self.project, self._ledger, self.frozen, request, candidate, self.plan.active
        )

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
        for ref, step in self.plan.steps.items():
            if self.frozen.receipt(ref).exists():
                seconds = read_json(self.frozen.receipt(ref))["seconds"]
                steps.append(step.describe(ref) | {"seconds": seconds})
                stage = stages[step.stage]
                stage["pairs"] += step.pairs
                stage["seconds"] = round(stage["seconds"] + seconds, 3)
        return {"stages": dict(stages), "steps": steps}


@contextmanager
def updating(project: Project, request: Request) -> Iterator[Update]:
    busy = f"Another `{request.kind}` is already running in {project.root}."
    with project.ledger() as ledger, ExitStack() as locks:
        with locked(project.state, "gc"):  # which holds every update's lock, briefly
            locks.enter_context(locked(project.state, request.kind, busy))
        # The lock is ours, so any such cycle that is still open was killed.
        for killed in ledger.unended_cycles(request.kind):
            shutil.rmtree(FrozenPlan(project.cycle(killed)).scratch, ignore_errors=True)
            ledger.end_cycle(killed, "interrupted", {})
        update = Update(project, ledger, request)
        try:
            yield update
        except Exception:
            update.end("failed", [])
            raise
        finally:
            update.end("interrupted", [])


def preview(project: Project, request: Request) -> Plan:
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=True)
    plan = make_plan(project, snapshot, _first_requests(project, request))
    plan.warnings += [f"The {track} track would fail: {e}" for track, e in plan.failures.items()]
    return plan


def raise_for(results: list[Result]) -> None:
    for outcome, error in (("failed", FreshmtError), ("refused", GateRefusedError)):
        if any(result.outcome == outcome for result in results):
            bad = [r.message for r in results if r.outcome in ("failed", "refused")]
            raise error("\n".join(bad))


def _first_requests(
    project: Project, request: Request
) -> dict[str, tuple[Request, Standing | None]]:
    return dict.fromkeys(tracks_of(project, request), (request, None))


def _worst(results: list[Result]) -> str:
    order = ("failed", "refused", "withdrawn", "overtaken", "held", "live")
    return min((result.outcome for result in results), key=order.index, default="nothing")
