"""The Snakefile's side of an update, for `snakemake quick` and for the jobs of any run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.resources import memory_for, minutes_for, threads_for
from freshmt.errors import FreshmtError, InputError
from freshmt.plan.steps import Step
from freshmt.store.folder import Folder

if TYPE_CHECKING:
    from freshmt.cycle.update import Update

_PYTHON = quote(sys.executable).replace("{", "{{").replace("}", "}}")
_WORKER = f"{_PYTHON} -P -m freshmt.cycle.worker"
_FLAGS = ("tune", "full", "gate", "hold")


def command(stage: str) -> str:
    return f"{_WORKER} {{wildcards.cycle}} {stage}/{{wildcards.name}} {{threads}} > {{log}} 2>&1"


def receipt(stage: str) -> str:
    return f"cycles/{{cycle}}/{stage}/{{name}}.json"


def log(stage: str) -> str:
    return f"cycles/{{cycle}}/{stage}/{{name}}.log"


def needs(stage: str) -> Callable[[Any], list[str]]:
    return lambda wildcards: _plan(wildcards.cycle).receipts(f"{stage}/{wildcards.name}")


def everything(cycle: int | str) -> list[str]:
    return _plan(cycle).receipts()


def threads(stage: str, cores: int) -> Callable[[Any], int]:
    return lambda wildcards: threads_for(_step(stage, wildcards), cores)


def memory_mb(stage: str) -> Callable[[Any, int], int]:
    """Like the run time, it grows with each attempt, where the profile allows more than one."""
    return lambda wildcards, attempt: (
        attempt
        * memory_for(_step(stage, wildcards), _plan(wildcards.cycle).environment["memory_mb"])
    )


def minutes(stage: str) -> Callable[[Any, int], int]:
    return lambda wildcards, attempt: attempt * minutes_for(_step(stage, wildcards))


def _step(stage: str, wildcards: Any) -> Step:
    return _plan(wildcards.cycle).steps[f"{stage}/{wildcards.name}"]


@cache
def _plan(cycle: int | str) -> FrozenPlan:
    return FrozenPlan(Folder(Path()).cycle(int(cycle)))


def _flag(key: str, value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise InputError(f"--config {key}={value}: write True or False.")
    return str(value).lower() == "true"


class Door:
    """Holds the update's lock in Snakemake's own process, from planning until the release."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._stack = ExitStack()
        self._update: Update | None = None
        self._asked: tuple[str, str | None] | None = None
        self._receipts: list[str] = []

    def to(self, kind: str, engine: str | None = None) -> Callable[[Any], list[str]]:
        """An input function: Snakemake calls it only if the user asked for this target."""

        def receipts(_: Any) -> list[str]:
            with self._reporting():
                if self._asked is None:
                    self._asked = kind, engine
                    self._open(kind, engine)
                elif self._asked != (kind, engine):
                    raise InputError("Ask for one of slow, quick, tune and nmt at a time.")
            return self._receipts

        return receipts

    def close(self) -> None:
        if self._update is None:
            return
        from freshmt.cycle.summary import summarize
        from freshmt.cycle.update import raise_for

        update, self._update = self._update, None
        with self._reporting(), self._stack:
            results = update.finish(lambda _: None)
            for warning in update.plan.warnings:
                print(f"Warning: {warning}", file=sys.stderr)
            print(summarize(results), end="", flush=True)
            raise_for(results)

    def _open(self, kind: str, engine: str | None) -> None:
        from freshmt.cycle.summary import describe_plan
        from freshmt.cycle.update import open_for_update, preview, updating
        from freshmt.plan.candidates import Request
        from freshmt.store.project import open_project

        workflow, config = self._workflow, self._workflow.config
        flags = {key: _flag(key, config[key]) for key in _FLAGS if key in config}
        request = Request(kind, engine=engine, **flags)
        overrides = {key: value for key, value in config.items() if key not in flags}
        # --dag, --summary and their like call input functions too, with no executor.
        if workflow.executor_plugin is None or workflow.dryrun or workflow.touch:
            print(describe_plan(preview(open_project(Path(), overrides), request)), file=sys.stderr)
            return
        project = open_for_update(Path(), overrides, kind)
        self._update = self._stack.enter_context(updating(project, request))
        self._update.begin()
        if self._update.plan.steps:
            self._receipts = everything(self._update.frozen.folder.name)
        else:
            self.close()  # With no job to run, Snakemake calls no handler.

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except FreshmtError as error:
            self._stack.close()
            print(f"freshmt: {error}", file=sys.stderr, flush=True)
            sys.exit(error.exit_status)
