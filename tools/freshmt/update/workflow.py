"""An update that Snakemake itself starts, as in `snakemake quick`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freshmt.engines.interface import Kind, Request
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError, InputError
from freshmt.update import rules
from freshmt.update.frozen import FrozenPlan, Schedule

if TYPE_CHECKING:
    from freshmt.update.cycle import Update

_FLAGS = ("tune", "full", "gate", "hold")


class SnakemakeUpdate:
    """Holds the update's lock in Snakemake's own process, from planning until it is live."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._stack = ExitStack()
        self._update: Update | None = None
        self._asked: tuple[str, str | None] | None = None
        self._targets: list[str] = []

    def planned(self, kind: Kind, engine: str | None = None) -> rules.Inputs:
        """An input function: Snakemake calls it only if the user asked for this target."""

        def targets(_: Any) -> list[str]:
            with self._reporting():
                if self._asked is None:
                    self._asked = kind, engine
                    self._targets = self._begin(kind, engine)
                elif self._asked != (kind, engine):
                    raise InputError("Ask for one of slow, quick, tune and nmt at a time.")
            return self._targets

        return targets

    def finish(self) -> None:
        if self._update is None:
            return
        from freshmt.update.results import raise_for, summarize

        update, self._update = self._update, None
        with self._reporting(), self._stack:
            results = update.finish(lambda _: None)
            for warning in update.plan.warnings:
                print(f"Warning: {warning}", file=sys.stderr)
            print(summarize(results), end="", flush=True)
            raise_for(results)

    def _begin(self, kind: Kind, engine: str | None) -> list[str]:
        from freshmt.update.cycle import open_for_update, updating

        workflow, config = self._workflow, self._workflow.config
        flags: dict[str, Any] = {key: _flag(key, config[key]) for key in _FLAGS if key in config}
        request = Request(kind, engine=engine, **flags)
        overrides = {key: value for key, value in config.items() if key not in flags}
        # --dag, --report and their like call input functions too, with no executor.
        if workflow.executor_plugin is None or workflow.dryrun or workflow.touch:
            return _preview(request, overrides, workflow.executor_plugin is None)
        project = open_for_update(Path(), overrides, kind)
        self._update = update = self._stack.enter_context(updating(project, request))
        update.begin()
        if update.plan.steps:
            return rules.targets(update.frozen.cycle)
        self.finish()  # With no job to run, Snakemake calls no handler.
        return []

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except FreshmtError as error:
            self._stack.close()
            print(f"freshmt: {error}", file=sys.stderr, flush=True)
            sys.exit(error.exit_status)


def _preview(request: Request, overrides: dict[str, Any], draws: bool) -> list[str]:
    """With nothing to do, a drawing or report shows the cycles that made the live releases."""
    from freshmt.corpus.project import open_project
    from freshmt.engines.release import live_manifests
    from freshmt.update.cycle import preview

    project = open_project(Path(), overrides)
    cycle, plan = preview(project, request)
    print(plan.describe(), file=sys.stderr)
    if plan.steps or not draws:
        schedule = Schedule(plan.steps, list(plan.steps), Environment.of(project))
        rules.SCHEDULES[str(cycle)] = schedule
        return rules.targets(cycle)
    made = (FrozenPlan(project, m.cycle).link(f"release/{m.id}") for m in live_manifests(project))
    return [str(link.relative_to(project.root)) for link in made if link.exists()]


def _flag(key: str, value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise InputError(f"--config {key}={value}: write True or False.")
    return str(value).lower() == "true"
