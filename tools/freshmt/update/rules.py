"""What the rules in `workflow/rules/` are written with: inputs, resources and the command.

A rule's output is `cycles/{cycle}/<stage>/{name}`, a link to the folder that its step made.
Snakemake deletes outputs when it likes, which must not befall a model that a release uses.

Resources are given for a million of Europarl's long sentences, on one thread of a slow node.
"""

import sys
from collections.abc import Callable
from math import ceil
from pathlib import Path
from shlex import quote
from typing import Any

from freshmt.config.folder import Folder
from freshmt.engines.steps import Ref, Step
from freshmt.update.frozen import FrozenPlan, Schedule
from freshmt.update.job import BASE_MB, LEAST_BUDGET_MB, vocabulary_mb

_BASE_MINUTES = 10
# A thread that gets fewer pairs than this saves less than it costs to wait for its core.
_PAIRS_FOR_A_THREAD = 10_000

Inputs = Callable[[Any], list[str]]

# By cycle, in Snakemake's process. One that is only previewed has no folder to read it from.
SCHEDULES: dict[str, Schedule] = {}


def made_by(*stages: str) -> Inputs:
    """What the step needs from these stages."""
    return _inputs(lambda _, ref: ref.partition("/")[0] in stages)


def need(name: str) -> Inputs:
    """What the step needs under this name, whichever stage made it."""
    return _inputs(lambda given, _: given == name)


def stored(wildcards: Any) -> list[str]:
    """The batches and imported models that the step reads."""
    return [str(Folder(Path()).store / name) for name in _step(wildcards).stored]


def targets(cycle: int | str) -> list[str]:
    """The steps that no other needs. Snakemake finds the rest."""
    schedule = _schedule(str(cycle))
    needed = {ref for target in schedule.targets for ref in schedule.steps[target].needs.values()}
    return [_path(str(cycle), ref) for ref in schedule.targets if ref not in needed]


def run_stage(function: str) -> str:
    """The command that calls `freshmt.<module>:<function>` with the step's spec."""
    python = quote(sys.executable).replace("{", "{{").replace("}", "}}")
    job = f"{python} -P -m freshmt.update.job {function}"
    return job + " {output} {threads} {resources.mem_mb} > {log} 2>&1"


def threads_by_size(wildcards: Any) -> int:
    return max(1, ceil(_step(wildcards).pairs / _PAIRS_FOR_A_THREAD))


def megabytes(
    per_million: int, *, spills: bool = False, loads_models: bool = False
) -> Callable[[Any, int], int]:
    """A stage that `spills` keeps within the setting `memory_mb`, and past that uses the disk.

    That setting also stands in for the size of the models that a stage loads.
    """

    def for_step(wildcards: Any, attempt: int) -> int:
        setting = _schedule(wildcards.cycle).environment.memory_mb
        own = _scaled(per_million, wildcards)
        if spills:
            own = min(setting, LEAST_BUDGET_MB + own) + vocabulary_mb(_step(wildcards).pairs)
        return attempt * (BASE_MB + own + setting * loads_models)

    return for_step


def minutes(per_million: int, *, least: int = _BASE_MINUTES) -> Callable[[Any, int], int]:
    """Like memory, it grows with each attempt, where the profile allows more than one."""
    return lambda wildcards, attempt: attempt * (least + _scaled(per_million, wildcards))


def _scaled(per_million: int, wildcards: Any) -> int:
    return ceil(per_million * _step(wildcards).pairs / 1_000_000)


def _inputs(wanted: Callable[[str, Ref], bool]) -> Inputs:
    def paths(wildcards: Any) -> list[str]:
        refs = (ref for name, ref in _step(wildcards).needs.items() if wanted(name, ref))
        return [_path(wildcards.cycle, ref) for ref in dict.fromkeys(refs)]

    return paths


def _path(cycle: str, ref: Ref) -> str:
    here = Folder(Path())
    is_new = ref in _schedule(cycle).steps
    return str(FrozenPlan(here, int(cycle)).link(ref) if is_new else here.output(ref))


def _step(wildcards: Any) -> Step:
    """Steps of two stages share a name only if they have the same spec and needs."""
    steps = _schedule(wildcards.cycle).steps
    return next(step for ref, step in steps.items() if ref.endswith(f"/{wildcards.name}"))


def _schedule(cycle: str) -> Schedule:
    if cycle not in SCHEDULES:
        SCHEDULES[cycle] = FrozenPlan(Folder(Path()), int(cycle)).read()
    return SCHEDULES[cycle]
