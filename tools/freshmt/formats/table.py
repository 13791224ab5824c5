"""Reads rows of cells as units: finds the header below any titles, or does without one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from statistics import median_low
from typing import Literal, NamedTuple

from freshmt.errors import InputError
from freshmt.formats.columns import ASK, Columns, NotText, find_columns, is_header
from freshmt.formats.labels import (
    CORRECTED,
    MT,
    SOURCE_LANGUAGE,
    TARGET_LANGUAGE,
    best_labelled,
    label_of,
)
from freshmt.formats.languages import SOURCE, TARGET, Sides, is_language
from freshmt.formats.units import Reading, Unit
from freshmt.text.normalize import normalize

SAMPLED_ROWS = 50
MAX_COLUMNS = 1000
_MOST_TITLES = 5

# What to do with two columns of text that nothing names.
Headerless = Literal["read", "warn", "refuse"]

_FLAG = re.compile(r"true|false|yes|no|[xyn]", re.IGNORECASE)
_OWN = {SOURCE_LANGUAGE, TARGET_LANGUAGE}
_WORD = re.compile(r"[^\W\d_]")


class Row(NamedTuple):
    line: int
    cells: list[str]
    # Whether a delimiter that was not quoted may have pushed the rest of the row along.
    may_spill: bool = True

    @property
    def filled(self) -> list[int]:
        return [i for i, cell in enumerate(self.cells) if cell and not cell.isspace()]


class NoColumnsError(InputError):
    """Nothing shows which columns hold the two languages."""


def read_table(
    rows: Iterable[Row], name: str, reading: Reading, *, headerless: Headerless = "warn"
) -> Iterator[Unit]:
    rows = (
        row if len(row.cells) <= MAX_COLUMNS else row._replace(cells=row.cells[:MAX_COLUMNS])
        for row in rows
        if "".join(row.cells).strip()
    )
    sample = list(islice(rows, SAMPLED_ROWS))
    if not sample:
        return
    sides = Sides(name, reading)
    header = _choose_header(sample, reading)
    if header:
        columns = find_columns(header.cells, f"{name}, line {header.line}", reading, sides)
        titles, sample = sample[: sample.index(header)], sample[sample.index(header) + 1 :]
        if sum(all(columns.unit(row.cells, 0)[:2]) for row in titles) > _MOST_TITLES:
            reading.warn(f"{name}: the rows above the header on line {header.line} are not read.")
        width = len(header.cells)
        if not reading.columns:
            _refuse_other_than_text(sample, columns, name)
    else:
        if headerless == "refuse" and not reading.columns:
            raise _no_header(sample, name, reading)
        columns = find_columns([], name, _numbered(sample, name, reading), sides)
        width = max(_usual_width(sample), max(columns.places.values()) + 1)
    usual = _usual_width(sample)
    is_guess = not header and not reading.columns and headerless == "warn"
    (reading.warn if is_guess else reading.note)(_describe(columns, header, name))
    # Where files were joined, the header comes again, maybe in another order or other words.
    repeats = {frozenset(row.cells) for row in sample if header and _is_all_labels(row, reading)}
    repeats |= {frozenset(header.cells)} if header else set()
    for row in chain(sample, rows):
        if repeats and frozenset(row.cells) in repeats:
            columns = find_columns(row.cells, f"{name}, line {row.line}", reading, sides)
            width = len(row.cells)
            continue
        spilt = row.may_spill and len(row.cells) > width and _has_spilt(row, width, usual, columns)
        yield columns.unit(row.cells, row.line, "more cells than columns" if spilt else None)


def _usual_width(sample: list[Row]) -> int:
    return median_low([len(row.cells) for row in sample if len(row.filled) > 1] or [0])


def _has_spilt(row: Row, width: int, usual: int, columns: Columns) -> bool:
    """Past the last column; or into it, if it is one for remarks. A last delimiter is harmless."""
    last = row.filled[-1]
    is_spare = last > max(columns.places[SOURCE], columns.places[TARGET])
    return last >= width or (is_spare and len(row.cells) > usual)


def _choose_header(sample: list[Row], reading: Reading) -> Row | None:
    """A title may name both languages, and so may every row of a table with columns for them."""
    headers = [row for row in sample if is_header(row.cells, reading)]
    headers = [row for row in headers if not _states_languages(row, reading)] or headers
    if headers and best_labelled(headers[0].cells, reading.source, reading.target).keys() & _OWN:
        return headers[0]
    return max(headers, key=lambda row: len(row.filled), default=None)


def _states_languages(row: Row, reading: Reading) -> bool:
    """As in `Source language | English` or `From: | en`."""
    cells = [row.cells[i].strip() for i in row.filled]
    labels = [label_of(cell, reading.source, reading.target) for cell in cells]
    return any(
        after and after.tag and (cell.endswith(":") or (label and label.holds in _OWN))
        for cell, label, after in zip(cells, labels, labels[1:], strict=False)
    )


def _is_all_labels(row: Row, reading: Reading) -> bool:
    labels = (label_of(row.cells[i], reading.source, reading.target) for i in row.filled)
    return len(row.filled) <= 3 and all(labels) and is_header(row.cells, reading)


def _text_columns(sample: list[Row]) -> list[int]:
    """Those that hold words in most rows that are not titles; so not numbers, nor flags."""
    rows = [row for row in sample if len(row.filled) > 1]
    columns = sorted({i for row in rows for i in row.filled})
    return [i for i in columns if _is_text([row.cells[i] for row in rows if i in row.filled])]


def _is_text(cells: list[str]) -> bool:
    words = [cell for cell in cells if _WORD.search(cell) and not isinstance(cell, NotText)]
    return bool(words) and not (len(cells) > 2 and all(_FLAG.fullmatch(w.strip()) for w in words))


def _numbered(sample: list[Row], name: str, reading: Reading) -> Reading:
    """With no header, only two columns of text can mean but one thing."""
    if reading.columns:
        numbers = [int(column) for column in reading.columns if column.isdecimal()]
        if len(numbers) < len(reading.columns) or max(numbers) > max(len(r.cells) for r in sample):
            wanted = ", ".join(reading.columns)
            raise NoColumnsError(f"{name}: has no columns {wanted}. {_first(sample)} {ASK}")
        return reading
    full = [row for row in sample if len(row.filled) > 1]
    # A stray delimiter in one row does not make a column.
    usual = [i for i in _text_columns(sample) if 2 * sum(i in r.filled for r in full) >= len(full)]
    if len(usual) != 2 or _may_be_header([full[0].cells[i] for i in full[0].filled], reading):
        raise _no_header(sample, name, reading)
    return replace(reading, columns=tuple(str(i + 1) for i in usual))


def _may_be_header(cells: list[str], reading: Reading) -> bool:
    labels = [label_of(cell, reading.source, reading.target) for cell in cells]
    if len(labels) == 2 and labels[0] and labels[1] and labels[0].holds == labels[1].holds:
        return False  # `English` and its translation
    return any(labels) or all(is_language(cell) for cell in cells if _WORD.search(cell))


def _no_header(sample: list[Row], name: str, reading: Reading) -> InputError:
    languages = reading.source, reading.target
    labels = (label_of(cell, *languages) for row in sample[:5] for cell in row.cells)
    raw = any(label and label.holds == MT for label in labels)
    return NoColumnsError(
        f"{name}: no header names both {' and '.join(languages)}, or source and target. "
        f"{_first(sample)} {'Raw MT is not learnt from. ' * raw}{ASK}"
    )


def _first(sample: list[Row]) -> str:
    row = next((row for row in sample if len(row.filled) > 1), sample[0])
    cells = " | ".join(f"{normalize(cell):.30}" for cell in row.cells[:10])
    return f"Line {row.line} has: {cells}."


def _refuse_other_than_text(sample: list[Row], columns: Columns, name: str) -> None:
    """A column `post_edited` may hold only yes and no, and a column `target` only numbers."""
    places = columns.places[SOURCE], columns.places[TARGET]
    cells = [[row.cells[i] for row in sample if i in row.filled] for i in places]
    languages = columns.reading.source, columns.reading.target
    if (other_place := columns.places.get(CORRECTED)) is not None:
        texts = [row.cells[other_place] for row in sample if other_place in row.filled]
        if _is_text(texts) and not all(_FLAG.fullmatch(text.strip()) for text in texts):
            raise InputError(
                f"{name}: column {other_place + 1} may hold corrections of "
                f"column {places[1] + 1}. {ASK}"
            )
    for place, own, other in zip(places, cells, reversed(cells), strict=True):
        only_labels = (
            len(own) > 1 and len(set(own)) <= 2 and all(label_of(c, *languages) for c in own)
        )
        if only_labels or (len(own) > 1 and not _is_text(own) and _is_text(other)):
            raise InputError(f"{name}: column {place + 1} holds no text, but {own[0]:.30}. {ASK}")


def _describe(columns: Columns, header: Row | None, name: str) -> str:
    kinds = {SOURCE: columns.reading.source, MT: "MT", TARGET: columns.reading.target}
    told = ", ".join(
        f"{kind} from column {columns.places[holds] + 1}"
        for holds, kind in kinds.items()
        if holds in columns.places
    )
    start = f"below the header on line {header.line}" if header else "with no header"
    return f"Read {name} {start}: {told}."
