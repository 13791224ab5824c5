"""`freshmt add`: files into the store."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from freshmt.cli.common import Args, Commands, command, print_json, project_of, warn
from freshmt.errors import InputError
from freshmt.wording import counted

if TYPE_CHECKING:
    from freshmt.store.intake import Added

_FORMATS = ["text", "tmx", "xliff", "po", "csv", "tsv", "xlsx", "jsonl"]
_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


def add_commands(commands: Commands) -> None:
    parser = command(commands, "add", add, json_flag=True)
    parser.add_argument(
        "files",
        metavar="FILE",
        type=Path,
        nargs="+",
        help="a TMX, XLIFF, PO, CSV, TSV, xlsx or JSON Lines file; "
        "or line-aligned text, as SOURCE TARGET or SOURCE MT POST_EDIT",
    )
    parser.add_argument("--domain", choices=["in", "out"], default="in")
    parser.add_argument("--role", choices=["train", "dev", "gate", "test", "mono"], default="train")
    parser.add_argument("--unconfirmed", action="store_true", help="take drafts and fuzzy ones too")
    option = parser.add_argument_group("where a file leaves something open").add_argument
    option("--format", choices=_FORMATS, help="default: by the name's ending")
    option("--encoding", help="such as windows-1252; default: UTF-8, or as the file says")
    option("--languages", type=_languages, metavar="SOURCE,TARGET", help="the file's own tags")
    option(
        "--columns",
        type=_columns,
        default=(),
        metavar="SOURCE,[MT,]TARGET",
        help="headings, keys, or numbers from 1",
    )
    option("--delimiter", type=_delimiter, help="one character, or `tab`")
    option("--quotes", choices=["csv", "text"], help="whether quotes enclose cells or are text")
    option("--sheet", metavar="NAME", help="default: each visible one that has both languages")


def _columns(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    if (
        len(names) not in (2, 3)
        or len(set(names)) < len(names)
        or re.search(r"(^|,)[ 0]*(,|$)", text)
    ):
        raise argparse.ArgumentTypeError("give two or three different headings, or numbers from 1")
    return names


def _languages(text: str) -> tuple[str, ...]:
    tags = tuple(tag.strip() for tag in text.split(","))
    if len(tags) != 2 or tags[0] == tags[1] or not all(tags):
        raise argparse.ArgumentTypeError("give two language tags, such as en-US,fr-CA")
    return tags


def _delimiter(text: str) -> str:
    if len(delimiter := _DELIMITERS.get(text.lower(), text)) != 1 or delimiter in '"\r\n ':
        raise argparse.ArgumentTypeError("give one character, such as ';', or `tab`")
    return delimiter


def add(args: Args) -> None:
    """add translations as one batch"""
    from freshmt.store.formats.reading import read_units
    from freshmt.store.formats.units import Reading
    from freshmt.store.intake import add_pairs
    from freshmt.store.normalize import normalize
    from freshmt.store.textfile import EncodingError

    project, mono = project_of(args), args.role == "mono"
    settings = project.settings
    source, target = args.languages or (settings.source, settings.target)
    notes: list[str] = []
    flags = ("format", "encoding", "columns", "delimiter", "quotes", "sheet", "unconfirmed")
    reading = Reading(source, target, warn, notes.append, **{f: getattr(args, f) for f in flags})
    units = read_units(args.files, reading, mono=mono)
    named_backwards = _check_order(args.files, source, target)
    name = normalize(", ".join(file.name for file in args.files))
    try:
        added = add_pairs(project, units, name, args.domain, args.role)
    except EncodingError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding windows-1252.") from error
    for warning in added.warnings(name, named_backwards):
        warn(warning)
    if args.json:
        print_json(added.counts())
    else:
        print(*notes, *_summary(added, mono, settings.cleaning.skip_duplicates), sep="\n")


def _check_order(files: list[Path], source: str, target: str) -> bool:
    """Whether the names have the languages the other way round."""
    from freshmt.store.formats.filenames import usual_side
    from freshmt.store.formats.labels import MT
    from freshmt.store.formats.languages import SOURCE, TARGET

    if len(files) > 3:
        raise InputError("Give one file, or SOURCE TARGET, or SOURCE MT POST_EDIT.")
    if len(files) == 1:
        return False
    sides = [usual_side(file, source, target) for file in files]
    if len(files) == 3 and (sides[2] in (MT, SOURCE) or sides[:2] == [MT, SOURCE]):
        raise InputError("By their names, the files are not in the order SOURCE MT POST_EDIT.")
    if sides[-1] == MT:
        warn(f"By its name, {files[-1]} is raw MT. Give the post-edits as a third file.")
    return sides == [TARGET, SOURCE]


def _summary(added: "Added", mono: bool, skipping: bool) -> list[str]:
    from freshmt.store.intake import by_reason

    batch, kind = added.batch, "line" if mono else "pair"
    if batch and not added.is_new:
        return [f"Nothing to add: this is already batch {batch.id}."]
    if batch:
        lines = [f"Added {counted(batch.size, kind)} as batch {batch.id}."]
    else:
        lines = [
            f"Nothing to add: there {'are only duplicates' if added.duplicates else 'is no text'}."
        ]
    if added.duplicates:
        fate = "left out" if skipping else "kept; `cleaning.skip_duplicates` leaves them out"
        lines.append(f"Duplicates: {added.duplicates:,}, {fate}.")
    if added.unedited is not None:
        lines.append(f"MT that the translator left as it was: {added.unedited:,}.")
    if added.set_aside:
        listing = f" `freshmt set-aside {batch.id}` lists them." if batch else ""
        lines.append(f"Set aside: {by_reason(added.set_aside)}.{listing}")
    return lines
