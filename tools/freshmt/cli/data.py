"""Commands for a project and its data."""

from dataclasses import asdict
from pathlib import Path

from freshmt.cli.common import Args, Commands, command, print_records, project_of

LAYOUTS = ["old-new", "in-out", "3-tables", "batch"]


def add_commands(commands: Commands) -> None:
    parser = command(commands, "init", init)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--source", required=True, help="language to translate from, such as en")
    parser.add_argument("--target", required=True, help="language to translate into")
    parser.add_argument("--layout", choices=LAYOUTS, help="default: 3-tables, with LMs by domain")
    parser.add_argument("--toolchain", choices=["embedded", "moses"])
    parser.add_argument("--casing", choices=["truecase", "lower"])

    command(commands, "batches", batches, json_flag=True)
    parser = command(commands, "set-aside", set_aside, json_flag=True)
    parser.add_argument("batch", metavar="BATCH", nargs="?", help="default: all")


def init(args: Args) -> None:
    """make a project folder"""
    from freshmt.config.load import validate_settings
    from freshmt.config.settings import RECOMMENDED_LAYOUT
    from freshmt.store.project import create_project

    names = ("source", "target", "layout", "toolchain", "casing")
    values = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    if args.layout is None:
        values |= RECOMMENDED_LAYOUT
    project = create_project(args.project / args.folder, validate_settings(values, "init", {}))
    print(f"Made {project.config}. Next: `freshmt -C {args.folder} add SOURCE TARGET`.")


def batches(args: Args) -> None:
    """list the batches"""
    from freshmt.store.refusals import read_refusals

    with project_of(args).ledger() as ledger:
        refusals = read_refusals(ledger)
        rows = [
            asdict(batch)
            | {"pairs": batch.pairs, "refused_by": [t for t in refusals if batch.id in refusals[t]]}
            for batch in ledger.batches()
        ]
    keys = ["id", "added", "domain", "role", "pairs", "set_aside", "state", "refused_by", "name"]
    print_records(args, "Batches", keys, rows)


def set_aside(args: Args) -> None:
    """list the pairs that cleaning set aside, with the reasons"""
    from freshmt.store.batchfiles import read_set_aside
    from freshmt.store.edits import set_aside_edits

    project = project_of(args)
    with project.ledger() as ledger:
        chosen = [ledger.find_batch(args.batch)] if args.batch else ledger.batches()
        rows = [
            {"batch": b.id} | row for b in chosen for row in read_set_aside(project.store, b.id)
        ]
        if not args.batch:
            rows += [{"batch": None} | row for row in set_aside_edits(ledger)]
    print_records(args, "Set aside", ["batch", "line", "reason", "source", "target"], rows)
