"""Excel's .xlsx."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from freshmt.errors import InputError
from freshmt.formats.columns import NotText
from freshmt.formats.table import MAX_COLUMNS, NoColumnsError, Row, read_table
from freshmt.formats.units import Reading, Unit
from freshmt.textfile import MAX_LINE, check_expansion, unpacked_name, user_bytes, user_chunks

# openpyxl holds a workbook's strings in memory.
_MAX_BYTES = 500_000_000
_MAX_ROWS = 1_048_576

T = TypeVar("T")


def read_workbook(path: Path, reading: Reading) -> Iterator[Unit]:
    return read_sheets(path, reading, read_table)


def read_sheets(path: Path, reading: Reading, read: Callable[..., Iterator[T]]) -> Iterator[T]:
    """Every visible sheet that has the two languages. `read` is called as `read_table` is."""
    with _unpacked(path) as file, _explained(path):
        with zipfile.ZipFile(file) as archive:
            _refuse_oversize(archive, path)
        with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if reading.sheet:
                sheets = [s for s in book.worksheets if s.title.lower() == reading.sheet.lower()]
                if not sheets:
                    names = ", ".join(book.sheetnames)
                    raise InputError(f"{path}: has no sheet {reading.sheet}, but {names}.")
            yield from _read_sheets([s for s in sheets if _has_text(s)], path, reading, read)


def _unpacked(path: Path) -> AbstractContextManager[IO[bytes]]:
    if unpacked_name(path) == path:
        return user_bytes(path)
    file = io.BytesIO()
    for chunk in user_chunks(path):
        file.write(chunk)
        _refuse_size(file.tell(), path)
    return file


def _read_sheets(
    sheets: list[Any], path: Path, reading: Reading, read: Callable[..., Iterator[T]]
) -> Iterator[T]:
    several, passed = len(sheets) > 1, []
    if several and reading.columns and all(map(str.isdecimal, reading.columns)):
        names = ", ".join(sheet.title for sheet in sheets)
        raise InputError(f"{path}: has the sheets {names}. Choose one with --sheet.")
    for sheet in sheets:
        name = f"{path}, sheet {sheet.title}" if several else str(path)
        try:
            # Two columns on one sheet of many may as well be a list of contacts.
            yield from read(_rows(sheet), name, reading, headerless="refuse" if several else "warn")
        except NoColumnsError as error:
            passed.append((name, error))
    if passed and len(passed) == len(sheets):
        raise InputError(f"{passed[0][1]}{' Choose a sheet with --sheet.' * several}")
    for name, _ in passed:
        reading.warn(f"{name}: not read, as no header names both languages.")


def _has_text(sheet: Any) -> bool:
    return any(row.filled for row in _rows(sheet))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # which many programs state wrongly
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _MAX_ROWS:
            raise ValueError(f"a sheet has over {_MAX_ROWS:,} rows")
        yield Row(number, [_text(cell) for cell in cells[:MAX_COLUMNS]], may_spill=False)


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value or "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if type(value) is int and cell.number_format in ("General", "0", "@"):
        return str(value)
    return NotText(value)


def _refuse_oversize(archive: zipfile.ZipFile, path: Path) -> None:
    """zipfile gives no more of a part than the size that the archive states."""
    parts = [part for part in archive.infolist() if "/media/" not in part.filename]
    for part in parts:
        check_expansion(path, part.compress_size, part.file_size)
    size = sum(part.file_size for part in parts)
    check_expansion(path, path.stat().st_size, size)
    _refuse_size(size, path)
    for part in (part for part in parts if part.filename.endswith((".xml", ".rels"))):
        with archive.open(part) as xml:
            while chunk := xml.read(MAX_LINE):
                if len(chunk) == MAX_LINE and b"<" not in chunk:
                    raise InputError(f"{path}: has a cell of over {MAX_LINE:,} bytes. Shorten it.")


def _refuse_size(size: int, path: Path) -> None:
    if size > _MAX_BYTES:
        raise InputError(f"{path}: unpacks to over {_MAX_BYTES:,} bytes. Save it as CSV.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """A damaged workbook fails in openpyxl with any kind of exception."""
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and other parts not needed
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: not a readable workbook ({error.__cause__ or error}). "
            "Save it again as .xlsx, with no password."
        ) from error
