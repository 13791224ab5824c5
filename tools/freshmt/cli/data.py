"""Commands for a project and its data."""

from dataclasses import asdict
from pathlib import Path

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of

LAYOUTS = ["old-new", "in-out", "3-tables", "batch"]


def add_commands(commands: Commands) -> None:
    parser = command(commands, "init", init)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--source", required=True, help="language to translate from, such as en")
    parser.add_argument("--target", required=True, help="language to translate into")
    parser.add_argument("--layout", choices=LAYOUTS)
    parser.add_argument("--toolchain", choices=["embedded", "moses"])
    parser.add_argument("--casing", choices=["truecase", "lower"])

    command(commands, "batches", batches, json_flag=True)
    parser = command(commands, "set-aside", set_aside, json_flag=True)
    parser.add_argument("batch", metavar="BATCH", nargs="?", help="default: all")
    command(commands, "retract", retract).add_argument("batch", metavar="BATCH")
    command(commands, "readmit", readmit).add_argument("batches", metavar="BATCH", nargs="+")


def init(args: Args) -> None:
    """make a project folder"""
    from freshmt.config.load import validate_settings
    from freshmt.store.project import create_project

    names = ("source", "target", "layout", "toolchain", "casing")
    values = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    project = create_project(args.project / args.folder, validate_settings(values, "init", {}))
    print(f"Made {project.config}. Next: `freshmt -C {args.folder} add SOURCE TARGET`.")


def batches(args: Args) -> None:
    """list the batches"""
    with project_of(args).ledger() as ledger:
        rows = [asdict(batch) | {"pairs": batch.pairs} for batch in ledger.batches()]
    keys = ["id", "added", "domain", "role", "pairs", "set_aside", "state", "name"]
    _print_records(args, "Batches", keys, rows)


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
    _print_records(args, "Set aside", ["batch", "line", "reason", "source", "target"], rows)


def retract(args: Args) -> None:
    """take a batch out of all later updates"""
    from freshmt.plan.phrase_based import TRACK, needs_slow_to_forget
    from freshmt.release.pointer import live_manifest

    project = project_of(args)
    with project.ledger() as ledger:
        batch = ledger.find_batch(args.batch)
        ledger.move_batches([batch.id], batch.state, "retracted")
    live = live_manifest(project, TRACK)
    if live is None or batch.id not in live.batches:
        effect = "The live release was not trained on it"
    else:
        kind = (
            "slow" if needs_slow_to_forget(project.settings, live.standing, batch.id) else "quick"
        )
        effect = f"The live release knows it until the next {kind} update"
    print(f"Retracted batch {batch.id} ({batch.name}). {effect}.")
    neural = live_manifest(project, "nmt")
    if neural and batch.id in neural.batches:
        print("The neural model knows it until the next slow update.")


def readmit(args: Args) -> None:
    """let quarantined or retracted batches back in"""
    with project_of(args).ledger() as ledger:
        for batch in [ledger.find_batch(name) for name in args.batches]:
            ledger.move_batches([batch.id], batch.state, "active")
            print(f"Batch {batch.id} ({batch.name}) is active.")


def _print_records(args: Args, title: str, keys: list[str], rows: list[dict[str, object]]) -> None:
    if args.json:
        print_json([{key: row[key] for key in keys} for row in rows])
    else:
        header = [key.replace("_", " ") for key in keys]
        print_table(title, header, ([row[key] for key in keys] for row in rows))
