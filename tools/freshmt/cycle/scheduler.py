"""Has a frozen plan run, and finds out what went wrong if it did not finish."""

import os
import shutil
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.launcher import Mode, take_supervisor
from freshmt.cycle.worker import FAILURE_MARK
from freshmt.errors import InputError
from freshmt.plan.steps import Ref, Step
from freshmt.store.project import Project

_OWN_LOG = "scheduler.log"
_TICK_SECONDS = 0.25
_PROFILES = "workflow/profiles"
# What freshmt's own profiles say, and a user's may not.
_ALWAYS = ("--nolock", "--keep-going", "--drop-metadata")


def workflow_root() -> Path:
    """The wheel carries the workflow inside the package; a checkout has it at its top."""
    package = Path(__file__).resolve().parents[1]
    return package if (package / "Snakefile").exists() else package.parents[1]


def run_plan(
    project: Project, plan: FrozenPlan, tick: Callable[[FrozenPlan], None], kind: str = ""
) -> None:
    """The `kind` of update decides what runs the jobs, and where."""
    mode, arguments = _order(project, plan, kind)
    with closing(take_supervisor(mode)) as supervisor:
        supervisor.run(project.root, arguments, plan.folder / _OWN_LOG, plan.scratch)
        tick(plan)
        while not supervisor.has_ended(_TICK_SECONDS):
            tick(plan)


def _order(project: Project, plan: FrozenPlan, kind: str) -> tuple[Mode, list[str]]:
    root, cluster, cores = workflow_root(), project.settings.cluster, str(project.threads)
    build = ["--snakefile", str(root / "Snakefile"), "--config", f"cycle={plan.folder.name}"]
    build += ["--", "build"]
    if profile := cluster.profile_for(kind):
        return "remote", [
            *("--workflow-profile", "none", "--profile", str(_find_profile(project, profile))),
            *("--cores", str(cluster.threads), *_ALWAYS, *cluster.options, *build),
        ]
    if kind in ("slow", "tune"):
        local = str(root / _PROFILES / "local")
        return "local", ["--workflow-profile", local, "--cores", cores, *build]
    return "direct", [str(plan.folder), cores]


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
    """The stage, the cause and the log of each job that started but left no receipt."""
    failures = []
    for ref, step in steps.items():
        log = plan.log(ref)
        if log.exists() and not plan.receipt(ref).exists():
            _, found, cause = log.read_text("utf-8", "replace").rpartition(FAILURE_MARK)
            if not found:
                cause = "the job was killed, perhaps for lack of memory, disk space or time"
            failures.append(f"Stage {step.title} failed: {cause.strip()}\nLog: {log}")
    own_log = plan.folder / _OWN_LOG
    return "\n".join(failures) or "The scheduler stopped before the last job." + (
        f"\nLog: {own_log}" if own_log.exists() else ""
    )
