"""`freshmt add`: files into the store."""

from collections.abc import Iterator
from pathlib import Path

from freshmt.cli.common import Args, Commands, command, print_json, project_of, warn
from freshmt.errors import InputError


def add_commands(commands: Commands) -> None:
    parser = command(commands, "add", add, json_flag=True)
    parser.add_argument("file", metavar="FILE", type=Path, help="one segment on each line")
    parser.add_argument("target_file", metavar="TARGET_FILE", type=Path, nargs="?")
    parser.add_argument("--domain", choices=["in", "out"], default="in")
    parser.add_argument("--role", choices=["train", "dev", "gate", "test", "mono"], default="train")


def add(args: Args) -> None:
    """add line-aligned text as one batch"""
    from freshmt.store.aligned_text import read_aligned
    from freshmt.store.intake import add_pairs
    from freshmt.store.normalize import normalize
    from freshmt.store.textfile import user_lines

    project, mono = project_of(args), args.role == "mono"
    if mono == bool(args.target_file):
        raise InputError(
            "--role mono takes one file, in the target language."
            if mono
            else f"{args.file}: give the file of its translations too, line for line. "
            "For text in the target language alone, pass --role mono."
        )
    files = [args.file] if mono else [args.file, args.target_file]
    pairs: Iterator[tuple[str, str]] = (("", line) for line in user_lines(args.file))
    if not mono:
        pairs = read_aligned(args.file, args.target_file, warn)
    name = normalize(", ".join(file.name for file in files))
    added = add_pairs(project, pairs, name, args.domain, args.role)
    settings, batch = project.settings, added.batch
    named_backwards = not mono and (
        f".{settings.target}" in args.file.suffixes
        and f".{settings.source}" in args.target_file.suffixes
    )
    if batch and (added.looks_swapped or named_backwards):
        warn(
            f"The languages look swapped: {args.file} should be {settings.source}. "
            f"If they are, run `freshmt retract {batch.id}`, and add the files the other way round."
        )
    if batch and batch.state != "active":
        warn(f"This batch is {batch.state}. `freshmt readmit {batch.id}` lets it back in.")
    if args.json:
        kept = batch.size if batch and added.is_new else 0
        print_json({"batch": batch and batch.id, "added": kept, "set_aside": added.set_aside})
    elif batch is None:
        print("Nothing to add: there is no text.")
    elif not added.is_new:
        print(f"Nothing to add: this is already batch {batch.id}.")
    else:
        print(f"Added {batch.size:,} {'lines' if mono else 'pairs'} as batch {batch.id}.")
        if batch.set_aside:
            reasons = ", ".join(f"{count:,} {why}" for why, count in added.set_aside.items())
            print(f"Set aside: {reasons}. `freshmt set-aside {batch.id}` lists them.")
