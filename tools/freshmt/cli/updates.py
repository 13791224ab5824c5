"""slow, quick and tune."""

import signal
import sqlite3
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

from freshmt.cli.common import Args, Commands, command, print_json, warn
from freshmt.cli.data import LAYOUTS
from freshmt.errors import BusyError, FreshmtError, as_freshmt_error

if TYPE_CHECKING:
    from freshmt.cycle.concluding import Result
    from freshmt.plan.candidates import Request
    from freshmt.store.project import Project


def add_commands(commands: Commands) -> None:
    for run in (slow, quick, tune):
        parser = command(commands, run.__name__, run, json_flag=True)
        parser.add_argument("--dry-run", action="store_true", help="show the work; do none of it")
        parser.add_argument("--no-gate", action="store_true", help="release without comparing")
        parser.add_argument("--hold", action="store_true", help="leave the release for `promote`")
        parser.add_argument(
            "--unattended", action="store_true", help="run gc first, and print only what went wrong"
        )
        if run is tune:
            parser.set_defaults(engine="smt")
        else:
            parser.add_argument("--engine", choices=["smt", "nmt"], help="update one track alone")
        if run is quick:
            parser.add_argument("--tune", action="store_true", help="tune the weights too")
        if run is slow:
            parser.add_argument(
                "--full", action="store_true", help="redo casing, alignments and weights afresh"
            )
            parser.add_argument("--layout", choices=LAYOUTS, help="instead of config.yaml's")


def slow(args: Args) -> None:
    """rebuild what changed, tune, gate and go live"""
    _update(args, "slow", {"layout": args.layout} if args.layout else {}, full=args.full)


def quick(args: Args) -> None:
    """take in the new in-domain pairs, gate and go live"""
    from freshmt.cycle.launcher import head_start

    with nullcontext() if args.dry_run else head_start():
        _update(args, "quick", {}, tune=args.tune)


def tune(args: Args) -> None:
    """tune the live release again, gate and go live"""
    _update(args, "tune", {})


def run_update(
    project: "Project", request: "Request", *, quiet: bool = False
) -> tuple[list["Result"], list[dict[str, Any]]]:
    """The result for each track that changed, and the record of each cycle that it took."""
    from freshmt.cli.progress import showing_progress
    from freshmt.cycle.update import updating

    with updating(project, request) as update:
        update.begin()
        early = list(update.plan.warnings)
        for warning in _about_files(update.inbox) if quiet else early:
            warn(warning)
        with showing_progress(request.kind) as tick:
            update.build(tick)
            results = update.finish(tick)
        for warning in update.plan.warnings:
            if not quiet and warning not in early:
                warn(warning)
        return results, update.reports


def _about_files(inbox: dict[str, Any]) -> list[str]:
    from freshmt.cycle.notifying import rejections

    entries = inbox["taken"] + inbox["waiting"]
    return rejections(inbox) + [text for entry in entries for text in entry.get("warnings", [])]


def _update(args: Args, kind: str, overrides: dict[str, str], **flags: bool) -> None:
    from freshmt.cycle.summary import describe_plan, summarize
    from freshmt.cycle.update import open_for_update, preview, raise_for
    from freshmt.plan.candidates import Request
    from freshmt.store.project import open_project

    request = Request(kind, gate=not args.no_gate, hold=args.hold, engine=args.engine, **flags)
    if args.dry_run:
        plan = preview(open_project(args.project, overrides), request)
        for warning in plan.warnings:
            warn(warning)
        if args.json:
            print_json({"steps": [step.describe(ref) for ref, step in plan.steps.items()]})
        else:
            print(describe_plan(plan))
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    project = open_for_update(args.project, overrides, kind)
    if args.unattended:
        _free_space(project)
    results, reports = run_update(project, request, quiet=args.unattended)
    if args.json:
        print_json(reports[-1])
    elif not args.unattended:
        print(summarize(results), end="")
    raise_for(results)


def _free_space(project: "Project") -> None:
    """Whatever stops gc, the update still gets its try, and tells `notify` if it fails too."""
    from freshmt.cycle.garbage import collect_garbage

    try:
        collect_garbage(project, project.settings.keep_releases, dry_run=False)
    except BusyError:
        pass
    except (FreshmtError, OSError, sqlite3.Error) as error:
        with suppress(OSError):
            warn(f"gc failed: {as_freshmt_error(error)}")
