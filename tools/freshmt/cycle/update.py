"""An update from lock to ledger entry. `freshmt`, `make` and `snakemake` all come through here."""

import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from freshmt.cycle.concluding import Result, conclude
from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.planning import Plan, make_plan, programs_for
from freshmt.cycle.scheduler import run_snakemake
from freshmt.errors import FreshmtError, GateRefusedError
from freshmt.files import read_json
from freshmt.plan.candidates import Request, Standing
from freshmt.prepare.perl import find_perl
from freshmt.release.engines import project_tools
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
        self._request = request
        self._cycle: int | None = None
        self._started = 0.0

    def begin(self, base: Standing | None = None) -> None:
        project, ledger = self.project, self._ledger
        self._started = time.monotonic()
        seal_edits(project, ledger)
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
        self.plan = make_plan(project, snapshot, self._request, base)
        if self.plan.steps:
            find_perl()
            for candidate in self.plan.candidates:
                project_tools(project).require(programs_for(candidate.settings))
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
        settled: dict[str, Result] = {}
        for _ in range(_MAX_ROUNDS):
            results = [
                conclude(self.project, self._ledger, self.frozen, self._request, candidate)
                for candidate in self.plan.candidates
            ]
            self.end(_worst(results), results)
            again = [r for r in results if r.outcome in ("overtaken", "withdrawn")]
            settled |= {r.track: r for r in results if r not in again}
            if not again:
                return list(settled.values())
            self._go_round(again[0])
            self.build(tick)
        raise FreshmtError("The live release keeps changing under this update. Run it again.")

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

    def _go_round(self, stale: Result) -> None:
        """A slow update is too costly to repeat: a quick one on top of it catches up."""
        if self.kind == "slow" and stale.outcome == "overtaken" and stale.release:
            self._request = replace(self._request, kind="quick")
            self.begin(read_manifest(self.project, stale.release).standing)
        else:
            self._request = replace(self._request, kind=self.kind)
            self.begin()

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
    with project.ledger() as ledger, locked(project.state, request.kind, busy):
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
        return make_plan(project, take_snapshot(project, ledger, with_unsealed=True), request)


def raise_for(results: list[Result]) -> None:
    for outcome, error in (("failed", FreshmtError), ("refused", GateRefusedError)):
        if any(result.outcome == outcome for result in results):
            bad = [r.message for r in results if r.outcome in ("failed", "refused")]
            raise error("\n".join(bad))


def _worst(results: list[Result]) -> str:
    order = ("failed", "refused", "withdrawn", "overtaken", "held", "live")
    return min((result.outcome for result in results), key=order.index, default="nothing")
