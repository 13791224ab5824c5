"""Has Snakemake run a frozen plan, and finds out what went wrong if it did not finish."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.worker import FAILURE_MARK
from freshmt.plan.steps import Ref, Step
from freshmt.store.project import Project

_SNAKEMAKE_LOG = "snakemake.log"
_TICK_SECONDS = 0.25


def workflow_root() -> Path:
    """The wheel carries the workflow inside the package; a checkout has it at its top."""
    package = Path(__file__).resolve().parents[1]
    return package if (package / "Snakefile").exists() else package.parents[1]


def run_snakemake(project: Project, plan: FrozenPlan, tick: Callable[[FrozenPlan], None]) -> None:
    root = workflow_root()
    command = [
        *(sys.executable, "-m", "freshmt.cycle.supervisor"),
        *("--snakefile", str(root / "Snakefile")),
        *("--workflow-profile", str(root / "workflow/profiles/local")),
        *("--cores", str(project.threads)),
        *("--config", f"cycle={plan.folder.name}", "--", "build"),
    ]
    # Under cron there may be no USER, and no HOME that can hold Snakemake's cache.
    environment = {"USER": "freshmt", **os.environ, "XDG_CACHE_HOME": str(plan.scratch)}
    with (
        (plan.folder / _SNAKEMAKE_LOG).open("wb") as log,
        subprocess.Popen(
            command,
            cwd=project.root,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as snakemake,
    ):
        try:
            while snakemake.poll() is None:
                tick(plan)
                with suppress(subprocess.TimeoutExpired):
                    snakemake.wait(_TICK_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(snakemake.pid, signal.SIGKILL)


def explain_failure(plan: FrozenPlan, steps: dict[Ref, Step]) -> str:
    """The stage, the cause and the log of each job that started but left no receipt."""
    failures = []
    for ref, step in steps.items():
        log = plan.log(ref)
        if log.exists() and not plan.receipt(ref).exists():
            _, found, cause = log.read_text("utf-8", "replace").rpartition(FAILURE_MARK)
            if not found:
                cause = "the job was killed, perhaps for lack of memory or disk space"
            failures.append(f"Stage {step.title} failed: {cause.strip()}\nLog: {log}")
    own_log = plan.folder / _SNAKEMAKE_LOG
    return "\n".join(failures) or "Snakemake stopped before the last job." + (
        f"\nLog: {own_log}" if own_log.exists() else ""
    )
