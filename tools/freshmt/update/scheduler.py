"""Has Snakemake run a frozen plan, and finds out what went wrong if it did not finish."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from freshmt.corpus.project import Project
from freshmt.engines.steps import Ref, Step
from freshmt.errors import InputError
from freshmt.update.frozen import FrozenPlan
from freshmt.update.job import FAILURE_MARK
from freshmt.update.supervisor import CANCEL_SECONDS

_OWN_LOG = "scheduler.log"
_TICK_SECONDS = 0.25
_PROFILES = "workflow/profiles"
# What freshmt's own profiles say, and a user's may not.
_ALWAYS = ("--nolock", "--keep-going")

Tick = Callable[[FrozenPlan], None]


def workflow_root() -> Path:
    """The wheel carries the workflow inside the package; a checkout has it at its top."""
    package = Path(__file__).resolve().parents[1]
    return package if (package / "Snakefile").exists() else package.parents[1]


def run_plan(project: Project, plan: FrozenPlan, tick: Tick, kind: str = "") -> None:
    """The `kind` of update decides where the jobs run."""
    arguments, snakefile = _arguments(project, kind), workflow_root() / "Snakefile"
    command = [sys.executable, "-P", "-m", "freshmt.update.supervisor", *arguments]
    command += ["--snakefile", str(snakefile), "--config", f"cycle={plan.cycle}", "--", "build"]
    with (
        (plan.folder / _OWN_LOG).open("ab") as log,
        subprocess.Popen(
            command,
            cwd=plan.project.root,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as supervisor,
    ):
        try:
            while supervisor.poll() is None:
                tick(plan)
                with suppress(subprocess.TimeoutExpired):
                    supervisor.wait(_TICK_SECONDS)
        finally:
            try:
                # The end of its input tells it to stop, and to cancel what it has submitted.
                with suppress(subprocess.TimeoutExpired):
                    supervisor.communicate(timeout=CANCEL_SECONDS)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(supervisor.pid, signal.SIGKILL)


def _arguments(project: Project, kind: str) -> list[str]:
    cluster = project.settings.cluster
    if profile := cluster.profile_for(kind):
        found = ["--workflow-profile", "none", "--profile", str(_find_profile(project, profile))]
        return ["remote", *found, "--cores", str(cluster.threads), *_ALWAYS, *cluster.options]
    local = str(workflow_root() / _PROFILES / "local")
    return [
        "local",
        "--profile",
        "none",
        "--workflow-profile",
        local,
        "--cores",
        str(project.threads),
    ]


def _find_profile(project: Project, name: str) -> Path:
    if name != "slurm":
        folder = project.root / os.path.expanduser(name)  # noqa: PTH111
        if not any(folder.glob("*.yaml")):
            raise InputError(
                f"cluster.profile: {folder} holds no Snakemake profile. "
                "Give `slurm`, or a folder with a config.yaml."
            )
        return folder
    if not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError(
            "cluster.profile is slurm, which needs the extra freshmt[slurm]: "
            "in freshmt's source folder, run pip install '.[slurm]'"
        )
    if not shutil.which("sbatch"):
        raise InputError(
            "cluster.profile is slurm, but sbatch is not on PATH. Run this on a submit node."
        )
    return workflow_root() / _PROFILES / name


def explain_failure(plan: FrozenPlan, steps: dict[Ref, Step]) -> str:
    """The stage, the cause and the log of each job that started but did not finish."""
    failures = []
    for ref, step in steps.items():
        log = plan.log(ref)
        if log.exists() and not plan.link(ref).exists():
            _, found, cause = log.read_text("utf-8", "replace").rpartition(FAILURE_MARK)
            if not found:
                cause = "the job was killed, perhaps for lack of memory, disk space or time"
            failures.append(f"Stage {step.title} failed: {cause.strip()}\nLog: {log}")
    own_log = plan.folder / _OWN_LOG
    return "\n".join(failures) or "The scheduler stopped before the last job." + (
        f"\nLog: {own_log}" if own_log.exists() else ""
    )
