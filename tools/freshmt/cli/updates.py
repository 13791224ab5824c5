"""slow, quick and tune."""

import signal
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from freshmt.cli.common import DryRun, Json, Where, print_json, warn
from freshmt.cli.progress import showing_progress
from freshmt.config.settings import Layout
from freshmt.corpus.ledger import PENDING_ERASURE
from freshmt.corpus.project import Project, open_project
from freshmt.engines.interface import Request
from freshmt.errors import BusyError, FreshmtError, as_freshmt_error
from freshmt.ops.gc import collect_garbage
from freshmt.update.cycle import open_for_update, preview, updating
from freshmt.update.notify import rejections
from freshmt.update.results import Result, raise_for, summarize

_OneEngine = Annotated[str | None, Parameter(help="Update one engine alone: smt or nmt.")]


@Parameter(name="*")
@dataclass(frozen=True)
class _Flags(Where):
    dry_run: DryRun = False
    no_gate: Annotated[bool, Parameter(help="Release without comparing.")] = False
    hold: Annotated[bool, Parameter(help="Leave the release for `promote`.")] = False
    unattended: Annotated[bool, Parameter(help="Run gc first; print only what went wrong.")] = False
    as_json: Json = False


_NO_FLAGS = _Flags()


def slow(
    *,
    full: bool = False,
    layout: Layout | None = None,
    engine: _OneEngine = None,
    flags: _Flags = _NO_FLAGS,
) -> None:
    """Rebuild what changed, tune, gate and go live.

    Args:
        full: Redo casing, alignments and weights afresh.
        layout: Instead of config.yaml's.
    """
    _update(Request("slow", full=full, engine=engine), flags, {"layout": layout} if layout else {})


def quick(*, tune: bool = False, engine: _OneEngine = None, flags: _Flags = _NO_FLAGS) -> None:
    """Take in the new in-domain pairs, gate and go live.

    Args:
        tune: Tune the weights too.
    """
    _update(Request("quick", tune=tune, engine=engine), flags, {})


def tune(*, flags: _Flags = _NO_FLAGS) -> None:
    """Tune the live release again, gate and go live."""
    _update(Request("tune"), flags, {})


def run_update(
    project: Project, request: Request, *, quiet: bool = False
) -> tuple[list[Result], list[dict[str, Any]]]:
    """The result for each engine that changed, and the record of each cycle that it took."""
    with updating(project, request) as update:
        update.begin()
        early = list(update.plan.warnings)
        for warning in _about_files(update.inbox) + update.set_aside if quiet else early:
            warn(warning)
        with showing_progress(request.kind) as tick:
            update.build(tick)
            results = update.finish(tick)
        for warning in update.plan.warnings:
            if not quiet and warning not in early:
                warn(warning)
        return results, update.reports


def _about_files(inbox: dict[str, Any]) -> list[str]:
    entries = inbox["taken"] + inbox["waiting"]
    return rejections(inbox) + [text for entry in entries for text in entry.get("warnings", [])]


def _update(request: Request, flags: _Flags, overrides: dict[str, str]) -> None:
    request = msgspec.structs.replace(request, gate=not flags.no_gate, hold=flags.hold)
    if flags.dry_run:
        _, plan = preview(open_project(flags.root, overrides), request)
        for warning in plan.warnings:
            warn(warning)
        if flags.as_json:
            print_json({"steps": [step.describe(ref) for ref, step in plan.steps.items()]})
        else:
            print(plan.describe())
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    project = open_for_update(flags.root, overrides, request.kind)
    _finish_erasure(project)
    if flags.unattended:
        _free_space(project)
    results, reports = run_update(project, request, quiet=flags.unattended)
    if flags.as_json:
        print_json(reports[-1])
    elif not flags.unattended:
        print(summarize(results), end="")
    raise_for(results)


def _finish_erasure(project: Project) -> None:
    """If this fails, the update says that the erasure is unfinished, and tells `notify`."""
    with suppress(FreshmtError, OSError, sqlite3.Error):
        with project.ledger() as ledger:
            pending = ledger.fact(PENDING_ERASURE)
        if pending:
            from freshmt.ops.erasure import erase

            erase(project, None, lambda _: None)


def _free_space(project: Project) -> None:
    """Whatever stops gc, the update still gets its try, and tells `notify` if it fails too."""
    try:
        collect_garbage(project, project.settings.keep_releases, dry_run=False)
    except BusyError:
        pass
    except (FreshmtError, OSError, sqlite3.Error) as error:
        with suppress(OSError):
            warn(f"gc failed: {as_freshmt_error(error)}")
