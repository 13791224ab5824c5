"""Runs one step of a frozen plan: `python -m freshmt.cycle.worker CYCLE STAGE/NAME THREADS`."""

import errno
import json
import os
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from freshmt.checksums import record_checksums
from freshmt.cycle.frozen import BUILT, FrozenPlan
from freshmt.cycle.job import Job
from freshmt.cycle.resources import budget_mb
from freshmt.errors import FreshmtError
from freshmt.files import atomically, write_json
from freshmt.plan.steps import Ref
from freshmt.store.folder import Folder

# A failed job ends its log with this, and the cause.
FAILURE_MARK = "freshmt: failed: "

_MODULES = {
    "text": ("tokens", "tokenize", "casing"),
    "align": ("corpus", "classes", "giza", "survey", "priors", "links", "align"),
    "models": ("phrases", "extract", "score", "table", "reordering", "lm"),
    "pack": ("pack",),
    "system": ("tune", "system"),
    "live": ("live",),
    "neural": ("finetune", "adapt"),
    "translate": ("translate",),
}
STAGES = {stage: module for module, stages in _MODULES.items() for stage in stages}


def run_step(folder: Folder, plan: FrozenPlan, ref: Ref, threads: int) -> None:
    started, step, home = time.monotonic(), plan.steps[ref], folder.models / ref
    memory_mb = budget_mb(step, plan.environment["memory_mb"])
    try:
        if not home.exists():
            with (
                tempfile.TemporaryDirectory(dir=plan.scratch) as scratch,
                atomically(home, plan.scratch) as out,
            ):
                moses = plan.environment["moses"]
                _build(Job(folder, step, out, Path(scratch), threads, memory_mb, moses))
    except OSError as error:
        # Another update finished the same step first. Its result serves both.
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or not home.exists():
            raise
    write_json(plan.receipt(ref), {"seconds": round(time.monotonic() - started, 3)})


def _build(job: Job) -> None:
    step, built = job.step, job.out / BUILT
    stage = getattr(import_module(f"freshmt.cycle.stages.{STAGES[step.stage]}"), step.stage)
    job.out.mkdir()
    built.touch()
    before = sum(os.times()[:4])
    record = {"facts": stage(job) or {}, "step": asdict(step)}
    record["cpu_seconds"] = round(sum(os.times()[:4]) - before, 3)
    record["peak_mb"] = (
        max(getrusage(who).ru_maxrss for who in (RUSAGE_SELF, RUSAGE_CHILDREN)) >> 10
    )
    with built.open("r+", encoding="utf-8") as file:
        print(json.dumps(record, ensure_ascii=False), file=file)
    record_checksums(job.out, map(job.input, step.needs))
    # A later run may have discarded the draft, and a write since then have made its folder anew.
    built.stat()


def run_job(plan: FrozenPlan, ref: Ref, threads: int) -> int:
    """In a process of its own, in the project folder. Returns the exit status."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    try:
        run_step(Folder(Path.cwd()), plan, ref, threads)
    except Exception as error:
        traceback.print_exc()
        cause = error if isinstance(error, FreshmtError | OSError) else repr(error)
        print(f"{FAILURE_MARK}{cause}", file=sys.stderr)
        return 1
    return 0


def main() -> int:
    cycle, ref, threads = sys.argv[1:]
    return run_job(FrozenPlan(Folder(Path.cwd()).cycle(int(cycle))), ref, int(threads))


if __name__ == "__main__":
    sys.exit(main())
