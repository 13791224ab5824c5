"""Reads rows of cells as a glossary. Unlike a table of pairs, it may have few targets, or none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from statistics import median_low

from freshmt.formats.columns import Columns, find_columns, is_header
from freshmt.formats.glossary_entries import NOT_TO_BE_USED, Status, TermRow, status_of
from freshmt.formats.labels import SOURCE_LANGUAGE, TARGET_LANGUAGE, best_labelled, label_of
from freshmt.formats.languages import SOURCE, TARGET, Sides, is_language, words_of
from freshmt.formats.table import SAMPLED_ROWS, Headerless, NoColumnsError, Row
from freshmt.formats.units import Reading
from freshmt.text.normalize import normalize

_ASK = "Name the columns, by heading or number: --columns SOURCE,TARGET, or one of names to keep."
_TERM = re.compile(
    r"(?<![^\W_])(?:(?:preferred|approved) )?"
    r"(?:term(?:s|es?|inus)?|términos?|begriffe?|benennung)(?![^\W_])",
    re.IGNORECASE,
)
_NAMES = re.compile(r"(?:(?:product|brand) )?names?|products?|brands?")
# Headings of other columns.
_STATUS = re.compile(r".*\bstatus\b.*|usage|flags?|state")
_KEEP = re.compile(r"do ?n.?t translate|dnt|(?:un|non ?)translatable|read ?only")
_YES = re.compile(r"true|yes|ja|oui|s[ií]|wahr|vrai|[xy1✓✔]", re.IGNORECASE)
_CODE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?", re.IGNORECASE)
_SYNONYMS = re.compile(r"\||;\s")


def is_glossary_header(cells: Sequence[str], reading: Reading) -> bool:
    return is_header(_headings(cells, reading), reading)


def read_glossary_table(
    rows: Iterable[Row], name: str, reading: Reading, *, headerless: Headerless = "warn"
) -> Iterator[TermRow]:
    rows = (row for row in rows if row.filled and not _is_comment(row))
    if not (sample := list(islice(rows, SAMPLED_ROWS))):
        return
    header, columns = _layout(sample, name, reading, headerless)
    sample = sample[sample.index(header) + 1 :] if header else sample
    headings = [" ".join(words_of(cell)) for cell in header.cells] if header else []
    told = f"{reading.source} from column {columns.places[SOURCE] + 1}, " + (
        f"{reading.target} from column {columns.places[TARGET] + 1}"
        if TARGET in columns.places
        else "all to be left untranslated"
    )
    start = f"below the header on line {header.line}" if header else "with no header"
    (reading.note if header or reading.columns else reading.warn)(f"Read {name} {start}: {told}.")
    usual = len(headings) or median_low(len(row.cells) for row in sample)
    width = max(usual, max(columns.places.values()) + 1)
    # A comma that was not quoted pushes the row along. After a tab, OmegaT has a remark.
    may_spill = headerless != "read"
    for row in chain(sample, rows):
        if not header or row.cells != header.cells:
            spilt = may_spill and row.may_spill and row.filled[-1] >= width
            fault = "more cells than columns" if spilt else None
            yield from _entries(row, columns, headings, fault)


def _is_comment(row: Row) -> bool:
    """As OmegaT starts its glossaries."""
    return row.filled == [0] and row.cells[0].startswith("# ")


def _entries(
    row: Row, columns: Columns, headings: list[str], fault: str | None
) -> Iterator[TermRow]:
    source, target, _, fault, *_ = columns.unit(row.cells, row.line, fault)
    statuses, reading = [], columns.reading
    for i, (heading, cell) in enumerate(zip(headings, row.cells, strict=False)):
        if i in columns.places.values():
            continue
        if _YES.fullmatch(cell.strip()):
            statuses.append(heading)
            target = "" if _KEEP.fullmatch(heading) else target
        elif len(cell.split()) <= 3 and _is_targets_status(heading, reading.source, reading.target):
            statuses.append(cell)
            target = "" if _KEEP.fullmatch(" ".join(words_of(cell))) else target
    if (status := status_of(" ".join(statuses))) == Status.FORBIDDEN:
        fault = fault or NOT_TO_BE_USED
    sources, targets = _synonyms(source), _synonyms(target)
    if len(sources + targets) > 2:
        columns.sides.warn_once(
            "`|` and `; ` are taken to part synonyms. The first target is used."
        )
    for one in sources:
        yield TermRow(one, one if source == target else targets[0], row.line, fault, status)


def _synonyms(cell: str) -> list[str]:
    return [part for part in _SYNONYMS.split(cell.strip()) if part.strip()] or [cell]


@lru_cache(256)
def _is_targets_status(heading: str, source: str, target: str) -> bool:
    """That of the source, or of another language, says nothing of the target."""
    if not _STATUS.fullmatch(heading):
        return False
    rest = _TERM.sub("", heading).replace("status", "").strip()
    if label := label_of(rest, source, target):
        return label.holds == TARGET
    return not (rest and is_language(rest))


def _headings(cells: Sequence[str], reading: Reading) -> list[str]:
    """`Source term` as `Source`; and a bare `Term` too, if nothing else is the source."""
    if not all(map(str.isdecimal, reading.columns)):
        return list(cells)
    spaced = [re.sub(r"(?<=[a-z])(?=Term)", " ", cell) for cell in cells]
    plain = [_TERM.sub(" ", cell).strip(" _-:()") for cell in spaced]
    found = best_labelled(plain, reading.source, reading.target)
    bare = [i for i, cell in enumerate(cells) if not plain[i] and _TERM.search(cell)]
    if len(bare) == 1 and SOURCE not in found:
        plain[bare[0]] = "source"
    return plain


def _layout(
    sample: list[Row], name: str, reading: Reading, headerless: Headerless
) -> tuple[Row | None, Columns]:
    sides, first = Sides(name, reading), sample[0]
    if not reading.columns and all(map(_states_languages, sample)):
        kinds = SOURCE, TARGET, SOURCE_LANGUAGE, TARGET_LANGUAGE
        return None, Columns({kind: i for i, kind in enumerate(kinds)}, reading, sides)
    headers = [row for row in sample if is_glossary_header(row.cells, reading)]
    # A title may name both languages too.
    header = max(headers, key=lambda row: len(row.filled), default=None)
    numbers = [int(column) - 1 for column in reading.columns if column.isdecimal()]
    if header and len(reading.columns) == 1:
        folded = [normalize(cell).casefold() for cell in header.cells]
        place = numbers[0] if numbers else folded.index(normalize(reading.columns[0]).casefold())
        return header, Columns({SOURCE: place}, reading, sides)
    if header:
        headings = _headings(header.cells, reading)
        columns = find_columns(headings, f"{name}, line {header.line}", reading, sides)
        return header, replace(columns, origin_places=())
    used = sorted({i for row in sample for i in row.filled})
    if reading.columns:
        if len(numbers) < len(reading.columns) or max(numbers) >= max(len(r.cells) for r in sample):
            raise _no_columns(f"has no columns {', '.join(reading.columns)}", first, name)
        return None, Columns(dict(enumerate(numbers)), reading, sides)
    if len(used) == 1:
        if 2 * sum(bool(re.search("[,;=]", row.cells[used[0]])) for row in sample) > len(sample):
            cause = "is read as one column, but may have more; see --delimiter"
            raise _no_columns(cause, first, name)
        titles = (row for row in sample[:3] if _heads_names(row.cells[used[0]], reading))
        if (header := next(titles, None)) or headerless != "refuse":
            return header, Columns({SOURCE: used[0]}, reading, sides)
    first = next((row for row in sample if len(row.filled) > 1), first)
    if headerless == "refuse" or _may_be_header(first, reading):
        cause = f"no header names both {reading.source} and {reading.target}, or source and target"
        raise _no_columns(cause, first, name)
    places = [i for i in used if _holds_terms(sample, i)]
    places = places if len(places) > 1 or len(used) > 2 else used
    # After an empty column, there may as well be remarks on names as targets.
    if len(places) < 2 or places[0] + 1 not in used:
        raise _no_columns("has no header, and nothing shows which are the targets", first, name)
    return None, Columns({SOURCE: places[0], TARGET: places[1]}, reading, sides)


def _heads_names(cell: str, reading: Reading) -> bool:
    words = " ".join(words_of(cell))
    label = label_of(_headings([cell], reading)[0], reading.source, reading.target)
    return bool(
        _NAMES.fullmatch(words) or _KEEP.fullmatch(words) or (label and label.holds == SOURCE)
    )


def _may_be_header(row: Row, reading: Reading) -> bool:
    cells = [row.cells[i].strip() for i in row.filled]
    labels = [label_of(cell, reading.source, reading.target) for cell in _headings(cells, reading)]
    if len(labels) > 1 and labels[0] and labels[1] and labels[0].holds == labels[1].holds:
        return False  # `source` and its translation
    return any(labels) or all(map(is_language, cells))


def _states_languages(row: Row) -> bool:
    """As in DeepL's `layer,Ebene,EN,DE`."""
    return len(row.cells) == 4 and all(_CODE.fullmatch(cell.strip()) for cell in row.cells[2:])


def _holds_terms(sample: list[Row], place: int) -> bool:
    """Rather than numbers, dates or ids."""
    return any(not re.search(r"\d", row.cells[place]) for row in sample if place in row.filled)


def _no_columns(cause: str, row: Row, name: str) -> NoColumnsError:
    cells = " | ".join(f"{normalize(cell):.30}" for cell in row.cells[:10])
    return NoColumnsError(f"{name}: {cause}. Line {row.line} has: {cells}. {_ASK}")
