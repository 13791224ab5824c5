"""`freshmt add`: files into the corpus."""

import os
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from freshmt.cli.common import HERE, Json, Where, print_json, warn
from freshmt.corpus.archive import REJECTED, TAKEN
from freshmt.corpus.deliveries import Delivery, files_in, group_files, oldest_first
from freshmt.corpus.intake import Added, add_pairs, by_reason
from freshmt.corpus.project import Project
from freshmt.errors import InputError, as_freshmt_error, counted
from freshmt.formats.labels import MT, usual_side
from freshmt.formats.languages import SOURCE, TARGET
from freshmt.formats.reading import READERS, format_of, read_units
from freshmt.formats.units import OtherFileError, Reading, Unit
from freshmt.text.normalize import normalize
from freshmt.textfile import EncodingError, unpacked_name
from freshmt.update.screening import screen_for

Counts = dict[str, Any]

_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


def add(
    files: list[Path],
    /,
    *,
    domain: Literal["in", "out"] = "in",
    role: Literal["train", "dev", "gate", "test", "mono", "glossary"] = "train",
    unconfirmed: bool = False,
    format: Annotated[str | None, Parameter(choices=["text", *READERS, "tbx"])] = None,
    encoding: str | None = None,
    languages: str | None = None,
    columns: str | None = None,
    delimiter: str | None = None,
    quotes: Literal["csv", "text"] | None = None,
    sheet: str | None = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Add translations: one batch for each file, or set of line-aligned files.

    Args:
        files: TMX, XLIFF, PO, CSV, TSV, xlsx or JSON Lines files, or folders of them; or
            line-aligned text, as SOURCE TARGET or SOURCE MT POST_EDIT.
        role: A glossary is CSV, TSV, xlsx or TBX; an empty target leaves the term untranslated.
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
        columns=() if columns is None else _columns(columns, role == "glossary"),
        delimiter=None if delimiter is None else _delimiter(delimiter),
        quotes=quotes,
        sheet=sheet,
        unconfirmed=unconfirmed,
    )
    if role == "glossary":
        from freshmt.cli.add_glossary import add_glossary

        add_glossary(project, files, reading, as_json)
        return
    for file in files:
        if (format or unpacked_name(file).suffix[1:].lower()) == "tbx":
            raise InputError(f"{file}: TBX holds terms. Add it with --role glossary.")
    screen = screen_for(project)

    def add_batch(units: Iterable[Unit], name: str, named_backwards: bool = False) -> Counts:
        notes.clear()
        try:
            added = add_pairs(project, units, name, domain, role, screen)
        except EncodingError as error:
            cure = "Or name its encoding, as in --encoding windows-1252."
            raise InputError(f"{error} {cure}") from error
        for warning in added.warnings(name, named_backwards):
            warn(warning)
        if not as_json:
            first, *rest = _summary(added, mono, settings.cleaning.skip_duplicates)
            print(*notes, f"{name}: {first}" if many else first, *rest, sep="\n", flush=True)
        return added.counts()

    if many := _are_many(files, format):
        if mono:
            raise InputError("--role mono takes one file, in the target language.")
        _add_many(files, project, reading, add_batch, as_json)
        return
    units = read_units(files, reading, mono=mono)
    name = normalize(", ".join(file.name for file in files))
    counts = add_batch(units, name, _check_order(files, source, target))
    if as_json:
        print_json(counts)


def _are_many(paths: list[Path], format: str | None) -> bool:
    """Otherwise they are one file, or SOURCE [MT] TARGET."""
    if len(paths) > 3 or any(map(os.path.isdir, paths)):
        return True
    return len(paths) > 1 and any((format or format_of(path) or "text") != "text" for path in paths)


def _add_many(
    paths: list[Path],
    project: Project,
    reading: Reading,
    add_batch: Callable[[Iterable[Unit], str], Counts],
    as_json: bool,
) -> None:
    taken: list[Counts] = []
    failed: list[dict[str, str]] = []
    passed: list[dict[str, str]] = []

    def leave(fate: list[dict[str, str]], name: str, error: Exception) -> None:
        reason = normalize(str(as_freshmt_error(error)))
        fate.append({"name": normalize(name), "reason": reason})
        print(f"{'Failed' if fate is failed else 'Passed over'}: {reason}", file=sys.stderr)

    found = _deliveries(paths, project, reading, lambda error: leave(failed, error.filename, error))
    for delivery in found:
        name = normalize(", ".join(map(str, delivery.files)))
        try:
            taken.append({"name": name} | add_batch(delivery.units(reading, name), name))
        except InputError as error:
            # A folder may hold anything, but a file that was named was meant.
            is_other = isinstance(error, OtherFileError) and delivery.files[0] not in paths
            leave(passed if is_other else failed, name, error)
    if not taken and not failed:
        raise InputError(
            f"{', '.join(map(str, paths))}: has no file of {reading.source} and {reading.target} "
            "text. `freshmt add --help` lists the formats."
        )
    total = _summed(taken)
    if as_json:
        print_json(total | {"files": taken, "failed": failed, "passed_over": passed})
    elif taken:
        new = counted(sum(bool(each["added"]) for each in taken), "batch", "batches")
        print(f"In all: {counted(total['added'], 'pair')} added, as {new}.")
    if failed:
        names = "; ".join(each["name"] for each in failed)
        raise InputError(
            f"Could not add {names}. Mend that, and run the command again: nothing is added twice."
        )


def _deliveries(
    paths: list[Path], project: Project, reading: Reading, fail: Callable[[OSError], None]
) -> list[Delivery]:
    """In the order given; those of a folder oldest first."""
    # Each file, and the place of the path that gave it.
    places: dict[Path, int] = {}
    for place, path in enumerate(paths):
        try:
            is_folder = stat.S_ISDIR(path.stat().st_mode)
        except OSError as error:
            fail(error)
            continue
        if project.root.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path}: holds the project's own files. Name the files to add.")
        skip = [path / TAKEN, path / REJECTED] if path.resolve() == project.inbox.resolve() else []
        for file in files_in(path, skip, fail) if is_folder else [path]:
            places.setdefault(file, place)
    if reading.format in READERS:
        found = oldest_first(Delivery([file]) for file in places)
    else:
        found = oldest_first(group_files(places, reading.source, reading.target))
    return sorted(found, key=lambda each: places[each.files[0]])


def _summed(counts: list[Counts]) -> Counts:
    """No one batch holds them all."""
    total: Counts = {"batch": None, "added": 0, "duplicates": 0, "set_aside": {}, "unedited": None}
    for each in counts:
        for key, value in each.items():
            if isinstance(value, dict):
                total[key] = Counter(total.get(key)) + Counter(value)
            elif isinstance(value, int):
                total[key] = (total.get(key) or 0) + value
    return total


def _columns(text: str, of_glossary: bool) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    counts, wanted = ((1, 2), "one or two") if of_glossary else ((2, 3), "two or three")
    if len(names) in counts and len(set(names)) == len(names) and all(n.strip("0") for n in names):
        return names
    raise InputError(f"--columns: give {wanted} different headings, or numbers from 1.")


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
        lines = [f"Added {counted(batch.size - added.left_out, kind)} as batch {batch.id}."]
    else:
        lines = [
            f"Nothing to add: there {'are only duplicates' if added.duplicates else 'is no text'}."
        ]
    if added.duplicates:
        fate = "left out" if skipping else "which count once"
        lines.append(f"Duplicates: {added.duplicates:,}, {fate}.")
    if added.unedited is not None:
        lines.append(f"MT that the translator left as it was: {added.unedited:,}.")
    if added.set_aside:
        listing = f" `freshmt set-aside {batch.id}` lists them." if batch else ""
        lines.append(f"Set aside: {by_reason(added.set_aside)}.{listing}")
    return lines
