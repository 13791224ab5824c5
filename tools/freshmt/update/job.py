"""Runs one step of a frozen plan: `python -m freshmt.update.job MODULE:STAGE OUTPUT THREADS MB`."""

import errno
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from math import ceil, sqrt
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from types import SimpleNamespace
from typing import Any, get_type_hints

import msgspec
from msgspec.structs import replace

from freshmt.checksums import record_checksums
from freshmt.config.folder import Folder
from freshmt.engines.steps import BUILT, CHECKPOINT, Built, Job, Ref, Step
from freshmt.errors import FreshmtError
from freshmt.files import atomically
from freshmt.startup import shorten_start_and_exit
from freshmt.update.frozen import FrozenPlan

# A failed job ends its log with this, and the cause.
FAILURE_MARK = "freshmt: failed: "

# For Python and, on a cluster, the Snakemake processes around it.
BASE_MB = 600
LEAST_BUDGET_MB = 200


def vocabulary_mb(pairs: int) -> int:
    """The vocabularies and word tables, outside a sorting budget. New words grow ever rarer."""
    millions = pairs / 1_000_000
    return ceil(1000 * min(millions, sqrt(millions)))


def run_step(
    plan: FrozenPlan, ref: Ref, stage: Callable[[Job, Any], object], threads: int, mem_mb: int
) -> None:
    schedule, home = plan.read(), plan.project.output(ref)
    step, environment = schedule.steps[ref], schedule.environment
    spare = mem_mb - BASE_MB - vocabulary_mb(step.pairs)
    budget = min(environment.memory_mb, max(LEAST_BUDGET_MB, spare))
    environment = replace(environment, threads=threads, memory_mb=budget)
    checkpoint = home.with_name(home.name + CHECKPOINT)
    try:
        if not home.exists():
            with (
                tempfile.TemporaryDirectory(dir=plan.scratch) as scratch,
                atomically(home, plan.scratch) as out,
            ):
                job = Job(plan.project, step.needs, out, Path(scratch), environment, checkpoint)
                _build(stage, step, job)
    except OSError as error:
        # Another update finished the same step first. Its result serves both.
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or not home.exists():
            raise
    checkpoint.unlink(missing_ok=True)
    link = plan.link(ref)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(home, link.parent))


def _build(stage: Callable[[Job, Any], object], step: Step, job: Job) -> None:
    started, cpu_before, built = time.monotonic(), sum(os.times()[:4]), job.out / BUILT
    job.out.mkdir()
    built.touch()
    # Its other annotations may name what is imported only for type checking.
    hint = SimpleNamespace(__annotations__={"spec": stage.__annotations__["spec"]})
    facts = stage(job, msgspec.convert(step.spec, get_type_hints(hint, stage.__globals__)["spec"]))
    peak_kb = max(getrusage(who).ru_maxrss for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
    cpu_seconds, seconds = sum(os.times()[:4]) - cpu_before, time.monotonic() - started
    record = Built(facts, step, round(cpu_seconds, 3), peak_kb >> 10, round(seconds, 3))
    with built.open("rb+") as file:
        file.write(msgspec.json.encode(record) + b"\n")
    record_checksums(job.out, map(job.input, step.needs))
    # A later run may have discarded the draft, and a write since then have made its folder anew.
    built.stat()


def main() -> int:
    """In the project's folder."""
    shorten_start_and_exit()
    function, output, threads, mem_mb = sys.argv[1:]
    module, _, name = function.partition(":")
    _, cycle, ref = output.split("/", 2)
    os.environ["OMP_NUM_THREADS"] = threads
    # Threads that spin while they wait are several times slower if anything else needs a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        stage = getattr(import_module(f"freshmt.{module}"), name)
        run_step(FrozenPlan(Folder(Path.cwd()), int(cycle)), ref, stage, int(threads), int(mem_mb))
    except Exception as error:
        traceback.print_exc()
        cause = error if isinstance(error, FreshmtError | OSError) else repr(error)
        print(f"{FAILURE_MARK}{cause}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
