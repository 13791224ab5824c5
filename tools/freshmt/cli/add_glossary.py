"""`freshmt add --role glossary`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from freshmt.cli.common import print_json, warn
from freshmt.corpus.deliveries import files_in
from freshmt.corpus.glossary import add_terms
from freshmt.corpus.project import Project
from freshmt.errors import InputError, counted
from freshmt.formats.glossary import GlossaryFile, glossary_format, read_glossary
from freshmt.formats.units import Reading
from freshmt.text.normalize import normalize
from freshmt.textfile import EncodingError

_MOST_WARNINGS = 10
_STATUSES = ("added", "replaced", "unchanged", "overruled", "erased")


def add_glossary(project: Project, paths: list[Path], reading: Reading, as_json: bool) -> None:
    """If one file cannot be read, none is added."""
    reading = reading if as_json else replace(reading, note=print)
    read = [(normalize(file.name), _read(file, reading)) for file in _files(paths, reading)]
    with project.ledger() as ledger, ledger.transaction():
        counts = [add_terms(ledger, project.settings.source, n, one.entries) for n, one in read]
    if as_json:
        files = [
            {"name": name, **{status: count[status] for status in _STATUSES}}
            | {"set_aside": [_aside(*row[:4]) for row in one.set_aside]}
            for (name, one), count in zip(read, counts, strict=True)
        ]
        print_json(
            {key: sum(count[key] for count in counts) for key in _STATUSES} | {"files": files}
        )
        return
    for (name, one), count in zip(read, counts, strict=True):
        print(*_summary(name, one, count), sep="\n")


def _aside(source: str, target: str, line: int, reason: str | None) -> dict[str, object]:
    return {"line": line, "source": source, "target": target, "reason": reason}


def _files(paths: list[Path], reading: Reading) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := [f for f in sorted(files_in(path)) if glossary_format(f, reading)]:
            yield from found
        else:
            raise InputError(f"{path}: has no CSV, TSV, xlsx or TBX file.")


def _read(file: Path, reading: Reading) -> GlossaryFile:
    try:
        found = read_glossary(file, reading)
    except EncodingError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding windows-1252.") from error
    for row in found.set_aside[:_MOST_WARNINGS]:
        warn(f"{file}, line {row.line}: left out '{row.source or row.target:.40}': {row.fault}.")
    if len(found.set_aside) > _MOST_WARNINGS:
        warn(f"{file}: {len(found.set_aside):,} are left out in all. --json lists them.")
    if not found.entries:
        raise InputError(f"{file}: has no term that can be used.")
    return found


def _summary(name: str, file: GlossaryFile, counts: Counter[str]) -> Iterator[str]:
    yield (
        f"{name}: {counted(counts['added'], 'term')} added, {counts['replaced']:,} changed, "
        f"{counts['unchanged']:,} there already."
    )
    if names := sum(not entry.target for entry in file.entries):
        yield f"With no target, and so to be left untranslated: {names:,}."
    if counts["overruled"]:
        yield (
            f"Changed or removed since this file gave them, and left so: {counts['overruled']:,}. "
            "`freshmt glossary history SOURCE` shows by whom."
        )
    if counts["erased"]:
        yield f"Erased before, and kept out: {counts['erased']:,}."
