"""A glossary's file, in any format, as one entry for each source."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from freshmt.errors import InputError
from freshmt.formats.delimited import delimited_rows
from freshmt.formats.glossary_entries import TermRow, entry_fault
from freshmt.formats.glossary_table import is_glossary_header, read_glossary_table
from freshmt.formats.tbx import read_tbx
from freshmt.formats.units import Reading, Unit
from freshmt.text.normalize import normalize
from freshmt.textfile import unpacked_name

_FORMATS = {
    **{"csv": "csv", "xlsx": "xlsx", "xlsm": "xlsx", "tbx": "tbx", "xml": "tbx"},
    **dict.fromkeys(("tsv", "tab", "txt", "text", "utf8"), "tsv"),
}


class GlossaryFile(NamedTuple):
    entries: list[Unit]
    # Each with its fault, in the order of the file.
    set_aside: list[TermRow]


def glossary_format(path: Path, reading: Reading) -> str | None:
    return _FORMATS.get(reading.format or unpacked_name(path).suffix[1:].lower())


def read_glossary(path: Path, reading: Reading) -> GlossaryFile:
    """Of two targets for one source, a preferred one wins, and otherwise the later."""
    best: dict[str, TermRow] = {}
    aside, beaten = [], []
    for raw in _rows(path, reading):
        row = raw._replace(source=normalize(raw.source), target=normalize(raw.target))
        if fault := row.fault or entry_fault(row.source, row.target):
            aside.append(row._replace(fault=fault))
        elif (rival := best.setdefault(row.source, row)) is not row:
            best[row.source], loser = (rival, row) if _rank(rival) > _rank(row) else (row, rival)
            beaten.append(loser)
    for row in beaten:
        if row.target != (winner := best[row.source]).target:
            aside.append(row._replace(fault=f"another target is used (line {winner.line})"))
    entries = [Unit(*row[:3]) for row in best.values()]
    return GlossaryFile(entries, sorted(aside, key=lambda row: row.line))


def _rank(row: TermRow) -> tuple[int, bool]:
    return row.status, bool(row.target)


def _rows(path: Path, reading: Reading) -> Iterator[TermRow]:
    match glossary_format(path, reading):
        case "tbx":
            return read_tbx(path, reading)
        case "xlsx":
            from freshmt.formats.workbook import read_sheets

            return read_sheets(path, reading, read_glossary_table)
        case "csv":
            rows = delimited_rows(path, reading, ",", is_glossary_header)
            return read_glossary_table(rows, str(path), reading)
        case "tsv":
            rows = delimited_rows(path, reading, "\t", is_glossary_header)
            return read_glossary_table(rows, str(path), reading, headerless="read")
    raise InputError(
        f"{path}: a glossary is read from CSV, TSV, xlsx or TBX. Save it as one of these; "
        "or, if it is one, pass --format."
    )
