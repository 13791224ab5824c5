"""Chooses the reader for a delivery. Each is imported only when a file needs it."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from freshmt.errors import InputError
from freshmt.formats.aligned_text import aligned_lines
from freshmt.formats.units import CREDITS, OtherFileError, Reading, Unit
from freshmt.textfile import unpacked_name, user_lines

READERS = {
    "tmx": ("bilingual_xml", "read_xml"),
    "xliff": ("bilingual_xml", "read_xml"),
    "po": ("po", "read_po"),
    "csv": ("delimited", "read_csv"),
    "tsv": ("delimited", "read_tsv"),
    "xlsx": ("workbook", "read_workbook"),
    "jsonl": ("json_lines", "read_json_lines"),
}
_FORMATS = {name: name for name in READERS} | {
    **dict.fromkeys(("xlf", "xlf2", "sdlxliff", "mqxliff", "mxliff", "txlf", "xml"), "xliff"),
    **{"tab": "tsv", "xlsm": "xlsx", "ndjson": "jsonl", "json": "jsonl"},
}
_CURES = {
    **dict.fromkeys(("xls", "xlsb", "ods", "numbers"), "Save it as .xlsx or .csv."),
    **dict.fromkeys(
        ("zip", "7z", "rar", "tar", "tgz", "bz2", "zst", "mqxlz", "sdlppx", "sdlrpx"),
        "Unpack it, and add the files in it.",
    ),
    **dict.fromkeys(("sdltm", "doc", "docx", "rtf", "pdf"), "Export the text as TMX or XLIFF."),
    **dict.fromkeys(("mo", "pot"), "Add the translated .po file."),
}


def format_of(file: Path) -> str | None:
    """None for what may be plain text."""
    ending = unpacked_name(file).suffix[1:].lower()
    return _FORMATS.get(ending, ending if ending in _CURES else None)


def read_units(files: Sequence[Path], reading: Reading, *, mono: bool = False) -> Iterator[Unit]:
    """One file of both languages; or text files: source, any MT, and the translation."""
    formats = [reading.format or format_of(file) or "text" for file in files]
    for file, name in zip(files, formats, strict=True):
        if name in _CURES:
            raise OtherFileError(f"{file}: freshmt does not read .{name} files. {_CURES[name]}")
        if name != "text" and len(files) > 1:
            raise InputError(
                f"{file} should hold both languages, so add it by itself. "
                "If it is plain text, with one segment on each line, pass --format text."
            )
    file, name = files[0], formats[0]
    if mono and len(files) > 1:
        raise InputError("--role mono takes one file, in the target language.")
    if len(files) > 1:
        texts = enumerate(aligned_lines(files, reading.warn, reading.encoding), 1)
        return (Unit(t[0], t[-1], line, None, t[1] if len(t) > 2 else None) for line, t in texts)
    if mono and name == "text":
        lines = enumerate(user_lines(file, reading.encoding), 1)
        return (Unit("", text, line) for line, text in lines)
    if name == "text":
        return _lone_text(file, reading)
    units = _read(name, file, reading)
    # Half of a pair must not replace the whole.
    return (_without_id(unit)._replace(source="") for unit in units) if mono else units


def _read(name: str, file: Path, reading: Reading) -> Iterator[Unit]:
    module, function = READERS[name]
    places: set[int] = set()
    for unit in getattr(import_module(f"{__package__}.{module}"), function)(file, reading):
        if unit.source in CREDITS or unit.target in CREDITS:
            continue
        if unit.origin.document and unit.origin.segment:
            # An id that comes twice must not make one pair of a file replace another.
            if (place := hash(unit.origin[:2])) in places:
                unit = _without_id(unit)
            places.add(place)
        yield unit


def _without_id(unit: Unit) -> Unit:
    return unit._replace(origin=unit.origin._replace(segment=None))


def _lone_text(file: Path, reading: Reading) -> Iterator[Unit]:
    """Excel calls its tab-separated files .txt."""
    from freshmt.formats.table import NoColumnsError

    advice = "If it is in one language, give the file of its translations too, or pass --role mono."
    if reading.format or unpacked_name(file).suffix.lower() != ".txt":
        raise OtherFileError(
            f"{file}: its name shows no format of two languages; see --format. {advice}"
        )
    try:
        yield from _read("tsv", file, reading)
    except NoColumnsError as error:
        raise OtherFileError(f"{error} {advice}") from error
