"""TMX and XLIFF are told apart by their root element, whatever the file is called."""

from collections.abc import Iterator
from pathlib import Path

from freshmt.errors import InputError
from freshmt.formats.languages import Sides
from freshmt.formats.tmx import tmx_units
from freshmt.formats.units import OtherFileError, Reading, Unit
from freshmt.formats.xliff import xliff_units
from freshmt.formats.xml_stream import xml_units
from freshmt.textfile import unpacked_name


def read_xml(path: Path, reading: Reading) -> Iterator[Unit]:
    sides, any_unit = Sides(path, reading), False
    for found in xml_units(path, ("tu", "trans-unit", "unit"), reading.encoding):
        root = found.ancestors[0][0].lower() if found.ancestors else None
        if (root, found.element.tag) == ("tmx", "tu"):
            units = tmx_units(found, path, reading, sides)
        elif root == "xliff" and found.element.tag != "tu":
            units = xliff_units(found, reading, sides)
        else:
            continue
        for unit in units:
            any_unit = any_unit or bool(unit.source or unit.target)
            yield unit
    if not any_unit:
        kind = OtherFileError if unpacked_name(path).suffix.lower() == ".xml" else InputError
        raise kind(f"{path}: has no TMX or XLIFF unit with text. Export it again.")
