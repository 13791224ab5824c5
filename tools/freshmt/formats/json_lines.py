"""JSON Lines: an object for each pair, with keys that are read as a table's header is."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from freshmt.errors import InputError
from freshmt.formats.columns import Columns, NotText, find_columns, is_header
from freshmt.formats.labels import best_labelled
from freshmt.formats.languages import SOURCE, TARGET, Sides
from freshmt.formats.units import OtherFileError, Reading, Unit
from freshmt.textfile import unpacked_name, user_lines


class _Object(list[tuple[str, Any]]):
    """Keeps a key that is given twice, which a dict would hide."""


def read_json_lines(path: Path, reading: Reading) -> Iterator[Unit]:
    sides = Sides(path, reading)
    decode = json.JSONDecoder(object_pairs_hook=_Object, parse_int=str, parse_float=str).decode
    number = 0

    @lru_cache(maxsize=256)
    def columns_of(keys: tuple[str, ...]) -> Columns | None:
        numbered = reading.columns and all(map(str.isdecimal, reading.columns))
        if numbered or is_header(keys, reading):
            return find_columns(keys, f"{path}, line {number}", reading, sides)
        return Columns({SOURCE: 0, TARGET: 1}, reading, sides) if keys == ("0", "1") else None

    for number, line in enumerate(user_lines(path, reading.encoding), 1):
        if not line.strip():
            continue
        try:
            record = decode(line)
            if not isinstance(record, list) or _is_whole_file(record):
                raise ValueError("not an object")
            fields = list(_flattened(record, ""))
        except (ValueError, RecursionError) as error:
            cause = "nested too deeply" if isinstance(error, RecursionError) else error
            is_plain_json = number == 1 and unpacked_name(path).suffix.lower() == ".json"
            raise (OtherFileError if is_plain_json else InputError)(
                f"{path}, line {number}: not JSON Lines ({getattr(error, 'msg', cause)}). "
                "Write one object on each line; `jq -c '.[]'` does that for a JSON array."
            ) from error
        keys, cells = tuple(key for key, _ in fields), [v for _, v in fields]
        if columns := columns_of(keys):
            yield columns.unit(cells, number)
        elif source := best_labelled(keys, reading.source, reading.target).get(SOURCE):
            yield Unit(cells[source[0]], "", number, f"no key for {reading.target}")
        else:
            yield Unit(line[:200], "", number, f"no key for {reading.source}")


def _is_whole_file(record: list[Any]) -> bool:
    return not isinstance(record, _Object) and any(isinstance(item, list) for item in record)


def _flattened(record: list[Any], prefix: str) -> Iterator[tuple[str, str]]:
    """`{"translation": {"en": ...}}` has the key `translation.en`."""
    for key, value in record if isinstance(record, _Object) else enumerate(record):
        if isinstance(value, _Object):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str | None):
            # JSON can hold half of a character, which no file can.
            yield f"{prefix}{key}", (value or "").encode(errors="ignore").decode()
        else:
            yield f"{prefix}{key}", NotText(json.dumps(value))
