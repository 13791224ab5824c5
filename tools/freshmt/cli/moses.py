"""Commands that connect a project with a Moses install."""

from dataclasses import asdict
from pathlib import Path

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of
from freshmt.errors import FreshmtError, InputError


def add_commands(commands: Commands) -> None:
    parser = command(commands, "import-moses", import_moses)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("ini", metavar="MOSES_INI", type=Path, nargs="?")
    which.add_argument("--remove", action="store_true", help="stop using the imported system")
    for side in ("source", "target"):
        parser.add_argument(f"--{side}-truecase", metavar="MODEL", type=Path)
    parser.add_argument(
        "--tokenizer-options",
        metavar="FLAGS",
        default="",
        help="those that its text was tokenised with, as in --tokenizer-options=-a",
    )
    parser = command(commands, "export", export)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--release", metavar="ID", help="default: the live release")
    parser.add_argument(
        "--relative", action="store_true", help="write paths that work only from inside DIR"
    )
    command(commands, "doctor", doctor, json_flag=True)


def import_moses(args: Args) -> None:
    """use an existing Moses system as the out-of-domain component"""
    from freshmt.prepare.tokenizer import check_options
    from freshmt.release.importing import import_system
    from freshmt.store.imported import use_system

    project = project_of(args)
    if args.remove:
        with project.ledger() as ledger:
            use_system(ledger, None)
        print("The next slow update will use no imported system.")
        return
    given = {"source": args.source_truecase, "target": args.target_truecase}
    casing = {side: model for side, model in given.items() if model}
    if project.settings.casing == "truecase" and len(casing) < 2:
        raise InputError(
            "Give the system's truecasing models with --source-truecase and --target-truecase. "
            "If it was trained on lower-cased text, set `casing: lower` in config.yaml."
        )
    # A word that is no flag is -protected's file, which jobs must find from any folder.
    words = args.tokenizer_options.split()
    options = [word if word.startswith("-") else str(Path(word).resolve()) for word in words]
    check_options(options)
    names = import_system(project, args.ini, casing, options)
    print(f"Imported {', '.join(names)}. Next: `freshmt slow`.")


def export(args: Args) -> None:
    """write a release as a folder that stock Moses runs"""
    from freshmt.release.exporting import export_system
    from freshmt.release.pointer import chosen_manifest

    project = project_of(args)
    release = chosen_manifest(project, "smt", args.release).id
    export_system(project.releases / release, args.folder, relative=args.relative)
    print(f"Exported {release} to {args.folder / 'moses.ini'}.")


def doctor(args: Args) -> None:
    """check the programs, the disk and the live release"""
    from freshmt.cycle.health import examine

    checks = examine(project_of(args))
    if args.json:
        print_json([asdict(check) for check in checks])
    else:
        rows = ([c.name, c.state, c.found, c.advice] for c in checks)
        print_table("", ["check", "state", "found", "what to do"], rows)
    if faults := [check.name for check in checks if check.state == "fault"]:
        raise FreshmtError(f"Needs attention: {', '.join(faults)}.")
