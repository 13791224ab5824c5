"""slow, quick and tune."""

import signal
from typing import TYPE_CHECKING, Any

from freshmt.cli.common import Args, Commands, command, print_json, warn
from freshmt.cli.data import LAYOUTS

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
        if run is tune:
            parser.set_defaults(engine="smt")
        else:
            parser.add_argument("--engine", choices=["smt", "nmt"], help="update one track alone")
        if run is quick:
            parser.add_argument("--tune", action="store_true", help="tune the weights too")
        if run is slow:
            parser.add_argument(
                "--full", action="store_true", help="redo the casing model and all alignments too"
            )
            parser.add_argument("--layout", choices=LAYOUTS, help="instead of config.yaml's")


def slow(args: Args) -> None:
    """rebuild what changed, tune, gate and go live"""
    _update(args, "slow", {"layout": args.layout} if args.layout else {}, full=args.full)


def quick(args: Args) -> None:
    """take in the new in-domain pairs, gate and go live"""
    _update(args, "quick", {}, tune=args.tune)


def tune(args: Args) -> None:
    """tune the live release again, gate and go live"""
    _update(args, "tune", {})


def run_update(
    project: "Project", request: "Request"
) -> tuple[list["Result"], list[dict[str, Any]]]:
    """The result for each track that changed, and the record of each cycle that it took."""
    from freshmt.cli.progress import showing_progress
    from freshmt.cycle.update import updating

    with updating(project, request) as update:
        update.begin()
        for warning in update.plan.warnings:
            warn(warning)
        with showing_progress(request.kind) as tick:
            update.build(tick)
            return update.finish(tick), update.reports


def _update(args: Args, kind: str, overrides: dict[str, str], **flags: bool) -> None:
    from freshmt.cycle.summary import describe_plan, summarize
    from freshmt.cycle.update import preview, raise_for
    from freshmt.plan.candidates import Request
    from freshmt.store.project import open_project

    project = open_project(args.project, overrides)
    request = Request(kind, gate=not args.no_gate, hold=args.hold, engine=args.engine, **flags)
    if args.dry_run:
        plan = preview(project, request)
        for warning in plan.warnings:
            warn(warning)
        if args.json:
            print_json({"steps": [step.describe(ref) for ref, step in plan.steps.items()]})
        else:
            print(describe_plan(plan))
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results, reports = run_update(project, request)
    if args.json:
        print_json(reports[-1])
    else:
        print(summarize(results), end="")
    raise_for(results)
