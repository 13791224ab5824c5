"""Runs one step of a frozen plan: `python -m freshmt.cycle.worker CYCLE STAGE/NAME THREADS`."""

import errno
import os
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from freshmt.cycle.frozen import BUILT, FrozenPlan
from freshmt.cycle.job import Job
from freshmt.errors import FreshmtError
from freshmt.files import atomically, write_json
from freshmt.plan.steps import Ref
from freshmt.store.folder import Folder

# A failed job ends its log with this, and the cause.
FAILURE_MARK = "freshmt: failed: "

_MODULES = {
    "text": ("tokenize", "casing"),
    "align": ("corpus", "classes", "giza", "align"),
    "models": ("extract", "score", "table", "reordering", "lm"),
    "pack": ("pack",),
    "system": ("tune", "system"),
    "live": ("live",),
    "neural": ("finetune", "adapt"),
    "translate": ("translate",),
}


def run_step(folder: Folder, plan: FrozenPlan, ref: Ref, threads: int) -> None:
    started, step, home = time.monotonic(), plan.steps[ref], folder.models / ref
    module = next(name for name, stages in _MODULES.items() if step.stage in stages)
    stage = getattr(import_module(f"freshmt.cycle.stages.{module}"), step.stage)
    try:
        if not home.exists():
            with (
                tempfile.TemporaryDirectory(dir=plan.scratch) as scratch,
                atomically(home, plan.scratch) as out,
            ):
                out.mkdir()
                job = Job(folder, step, out, Path(scratch), threads, **plan.environment)
                write_json(out / BUILT, {"facts": stage(job) or {}, "step": asdict(step)})
    except OSError as error:
        # Another update finished the same step first. Its result serves both.
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or not home.exists():
            raise
    write_json(plan.receipt(ref), {"seconds": round(time.monotonic() - started, 3)})


def main() -> int:
    cycle, ref, threads = sys.argv[1:]
    folder = Folder(Path.cwd())
    os.environ["OMP_NUM_THREADS"] = threads
    try:
        run_step(folder, FrozenPlan(folder.cycle(int(cycle))), ref, int(threads))
    except Exception as error:
        traceback.print_exc()
        cause = error if isinstance(error, FreshmtError | OSError) else repr(error)
        print(f"{FAILURE_MARK}{cause}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
