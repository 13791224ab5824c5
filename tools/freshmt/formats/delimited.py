"""CSV and TSV, whichever delimiter they have."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from freshmt.errors import InputError
from freshmt.formats.columns import is_header
from freshmt.formats.table import SAMPLED_ROWS, Row, read_table
from freshmt.formats.units import Reading, Unit
from freshmt.textfile import MAX_LINE, user_lines

_DELIMITERS = "\t,;|"
_SAMPLED_LINES = 2000
_OPEN_CELL = re.compile(r'"(?:[^"]|"")*+')
_CELL = re.compile(rf'({_OPEN_CELL.pattern}"|[^"\t\n]*)[\t\n]')

_IsHeader = Callable[[Sequence[str], Reading], bool]


def read_csv(path: Path, reading: Reading) -> Iterator[Unit]:
    return _read(path, reading, ",")


def read_tsv(path: Path, reading: Reading) -> Iterator[Unit]:
    return _read(path, reading, "\t")


def _read(path: Path, reading: Reading, usual: str) -> Iterator[Unit]:
    rows = delimited_rows(path, reading, usual, is_header)
    # Corpora come as bare TSV. A spreadsheet with no known header may be about anything.
    return read_table(rows, str(path), reading, headerless="read" if usual == "\t" else "warn")


def delimited_rows(path: Path, reading: Reading, usual: str, heads: _IsHeader) -> Iterator[Row]:
    lines = user_lines(path, reading.encoding)
    head, delimiter = _head(lines), reading.delimiter
    if head and (stated := re.fullmatch(r'"?sep=(.)"?\1*', head[0], re.IGNORECASE)):  # Excel's
        head[0], delimiter = "", delimiter or stated[1]
    delimiter = delimiter or _find_delimiter(head, path, reading, usual, heads)
    return _rows(chain(head, lines), delimiter, path, reading)


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, _SAMPLED_LINES):
        head.append(line)
        if (size := size + len(line)) > MAX_LINE:
            break
    return head


def _find_delimiter(
    head: list[str], path: Path, reading: Reading, usual: str, heads: _IsHeader
) -> str:
    """The one that gives a header, or else the one that splits most rows."""
    splits = {}
    for delimiter in sorted(_DELIMITERS, key=lambda each: each != usual):
        rows: list[Row] = []
        with suppress(InputError):
            found = _rows(iter(head), delimiter, path, reading)
            rows.extend(islice((row for row in found if row.filled), SAMPLED_ROWS))
        if any(len(row.cells) > 1 and heads(row.cells, reading) for row in rows):
            return delimiter
        splits[delimiter] = [len(row.cells) for row in rows if len(row.cells) > 1]
    # Sentences have commas, so a .tsv or .txt with no header is split at nothing else.
    if usual == "\t" or not any(splits.values()):
        return usual
    regular = {d: max(map(widths.count, widths), default=0) for d, widths in splits.items()}
    best = [d for d in splits if regular[d] == max(regular.values())]
    if len(best) > 1 and "\t" not in best:
        raise InputError(
            f"{path}: has no header, and both `{best[0]}` and `{best[1]}` split its lines. "
            "Add a header, or pass --delimiter."
        )
    return "\t" if "\t" in best else best[0]


def _rows(lines: Iterator[str], delimiter: str, path: Path, reading: Reading) -> Iterator[Row]:
    """Quotes are CSV's, except that between tabs they may as well be part of the text."""
    number, quotes = 0, reading.quotes or (None if delimiter == "\t" else "csv")
    width = 0
    for line in lines:
        if quotes != "text" and '"' in line:
            head = [line, *_head(lines)]
            lines = chain(head, lines)
            quotes = quotes or ("csv" if _is_quoted(head, width) else "text")
            break
        number, cells = number + 1, line.split(delimiter)
        width = max(width, len(cells))
        yield Row(number, cells)
    if quotes == "csv":
        yield from _quoted_rows(lines, delimiter, path, number)
    else:
        yield from (Row(n, line.split(delimiter)) for n, line in enumerate(lines, number + 1))


def _is_quoted(lines: list[str], width: int) -> bool:
    """Whether a spreadsheet wrote these lines. It doubles each quote, and adds none needlessly."""
    text = "".join(f"{line}\n" for line in lines)
    cells, position = [], 0
    while cell := _CELL.match(text, position):
        cells.append(cell[1])
        position = cell.end()
    # Unless the sample stops inside a cell.
    is_whole = len(lines) < _SAMPLED_LINES and len(text) < MAX_LINE
    if text[position:] and (is_whole or not _OPEN_CELL.fullmatch(text, position)):
        return False
    quoted = [cell[1:-1] for cell in cells if cell.startswith('"')]
    if any('""' in cell for cell in quoted):
        return True
    if any("\n" in cell or "\t" in cell for cell in quoted):
        # A quotation that runs over several segments leaves every line with all its cells.
        widths = {line.count("\t") + 1 for line in lines if line.count('"') % 2 or '\t"' in line}
        return widths != {width or lines[-1].count("\t") + 1}
    bare = [cell for cell in cells if not cell.startswith('"') and re.search(r"[^\W\d]", cell)]
    # Some programs quote all text, and Excel quotes text that has a comma.
    for_commas = all(re.search("[,;]", cell) for cell in quoted) and "," not in "".join(bare)
    return bool(quoted) and (for_commas or not bare)


def _quoted_rows(lines: Iterable[str], delimiter: str, path: Path, before: int) -> Iterator[Row]:
    start, size = before + 1, 0

    def fed() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + len(line)) > MAX_LINE:
                raise csv.Error(f"the row is longer than {MAX_LINE:,} characters")
            # To the csv module, a stray CR would end the row.
            yield line.replace("\r", " ") + "\n"

    csv.field_size_limit(2 * MAX_LINE)
    reader = csv.reader(fed(), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for cells in reader:
            yield Row(start, cells)
            start, size = before + reader.line_num + 1, 0
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start}: a quoted cell does not end as it should ({error}). "
            "Double each quote inside a cell; or, if no cell is quoted, pass --quotes text."
        ) from error
