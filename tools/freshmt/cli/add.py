"""`freshmt add`: files into the corpus."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from freshmt.cli.common import HERE, Json, Where, print_json, warn
from freshmt.corpus.intake import Added, add_pairs, by_reason
from freshmt.errors import InputError, counted
from freshmt.formats.labels import MT, usual_side
from freshmt.formats.languages import SOURCE, TARGET
from freshmt.formats.reading import READERS, read_units
from freshmt.formats.units import Reading
from freshmt.text.normalize import normalize
from freshmt.textfile import EncodingError

_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


def add(
    files: list[Path],
    /,
    *,
    domain: Literal["in", "out"] = "in",
    role: Literal["train", "dev", "gate", "test", "mono"] = "train",
    unconfirmed: bool = False,
    format: Annotated[str | None, Parameter(choices=["text", *READERS])] = None,
    encoding: str | None = None,
    languages: str | None = None,
    columns: str | None = None,
    delimiter: str | None = None,
    quotes: Literal["csv", "text"] | None = None,
    sheet: str | None = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Add translations as one batch.

    Args:
        files: A TMX, XLIFF, PO, CSV, TSV, xlsx or JSON Lines file; or line-aligned text, as
            SOURCE TARGET or SOURCE MT POST_EDIT.
        unconfirmed: Take drafts and fuzzy ones too.
        format: Default: by the name's ending.
        encoding: Such as windows-1252. Default: UTF-8, or as the file says.
        languages: The file's own tags, as SOURCE,TARGET.
        columns: SOURCE,[MT,]TARGET as headings, keys, or numbers from 1.
        delimiter: One character, or `tab`.
        quotes: Whether quotes enclose cells or are text.
        sheet: Default: each visible one that has both languages.
    """
    project, mono = where.open(), role == "mono"
    settings = project.settings
    source, target = (settings.source, settings.target) if languages is None else _tags(languages)
    notes: list[str] = []
    reading = Reading(
        source,
        target,
        warn,
        notes.append,
        format=format,
        encoding=encoding,
        columns=() if columns is None else _columns(columns),
        delimiter=None if delimiter is None else _delimiter(delimiter),
        quotes=quotes,
        sheet=sheet,
        unconfirmed=unconfirmed,
    )
    units = read_units(files, reading, mono=mono)
    named_backwards = _check_order(files, source, target)
    name = normalize(", ".join(file.name for file in files))
    try:
        added = add_pairs(project, units, name, domain, role)
    except EncodingError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding windows-1252.") from error
    for warning in added.warnings(name, named_backwards):
        warn(warning)
    if as_json:
        print_json(added.counts())
    else:
        print(*notes, *_summary(added, mono, settings.cleaning.skip_duplicates), sep="\n")


def _columns(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    if len(names) in (2, 3) and len(set(names)) == len(names) and all(n.strip("0") for n in names):
        return names
    raise InputError("--columns: give two or three different headings, or numbers from 1.")


def _tags(text: str) -> list[str]:
    tags = [tag.strip() for tag in text.split(",")]
    if len(tags) != 2 or tags[0] == tags[1] or not all(tags):
        raise InputError("--languages: give two language tags, such as en-US,fr-CA.")
    return tags


def _delimiter(text: str) -> str:
    if len(delimiter := _DELIMITERS.get(text.lower(), text)) != 1 or delimiter in '"\r\n ':
        raise InputError("--delimiter: give one character, such as ';', or `tab`.")
    return delimiter


def _check_order(files: list[Path], source: str, target: str) -> bool:
    """Whether the names have the languages the other way round."""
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


def _summary(added: Added, mono: bool, skipping: bool) -> list[str]:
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
