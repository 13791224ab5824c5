"""Runs a small plan by forking, as Snakemake needs longer to start than a night's jobs to run."""

import os
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.resources import threads_for
from freshmt.cycle.worker import run_job
from freshmt.plan.steps import Ref

# What a night's jobs import. Loaded once, while the head process still plans.
_COMMON = (
    *("cycle.stages.align", "cycle.stages.models", "cycle.stages.system"),
    *("cycle.stages.translate", "align.eflomal", "train.table", "train.lm"),
)


def preload() -> None:
    for module in _COMMON:
        import_module(f"freshmt.{module}")


def run_directly(cycle: str, cores: int) -> None:
    """Like Snakemake with --keep-going: a failed job stops only those that need it."""
    plan = FrozenPlan(Path(cycle))
    steps = plan.steps
    order = TopologicalSorter({ref: steps.keys() & steps[ref].needs.values() for ref in steps})
    order.prepare()
    ready = list(order.get_ready())
    running: dict[int, tuple[Ref, int]] = {}
    while ready or running:
        # A job starts as soon as one core is free, since none keeps all its threads busy.
        while ready and sum(threads for _, threads in running.values()) < cores:
            ref = ready.pop(0)
            threads = threads_for(steps[ref], cores)
            running[os.fork() or _become_job(plan, ref, threads)] = ref, threads
        process, status = os.wait()
        ref, _ = running.pop(process)
        if status == 0:
            order.done(ref)
            ready += order.get_ready()


def _become_job(plan: FrozenPlan, ref: Ref, threads: int) -> NoReturn:
    status = 1
    try:
        plan.log(ref).parent.mkdir(exist_ok=True)
        log = os.open(plan.log(ref), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        for stream in (1, 2):
            os.dup2(log, stream)
        os.closerange(3, log + 1)  # Among them the pipe whose closing tells the head of the end.
        status = run_job(plan, ref, threads)
        sys.stdout.flush()
    except OSError as error:
        print(error, file=sys.stderr)
    finally:
        os._exit(status)
