"""Typed records, as they pass between stages and lie in a project folder.

They are msgspec's, because every job is a new process and it loads in a fraction of pydantic's
time. pydantic is for what users write: settings and requests.
"""

import hashlib
import json
from pathlib import Path
from typing import TypeVar

import msgspec

from freshmt.errors import FreshmtError
from freshmt.files import write_json

FORMAT = 1

T = TypeVar("T")


class Record(msgspec.Struct, frozen=True):
    pass


class _Versioned(Record, frozen=True):
    format: int


def content_name(value: object) -> str:
    """A short name that changes whenever any part of a record or JSON value does."""
    text = json.dumps(value, sort_keys=True, default=msgspec.to_builtins)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write_record(path: Path, record: Record) -> None:
    write_json(path, {"format": FORMAT, **msgspec.to_builtins(record)})


def read_record(path: Path, kind: type[T], cure: str = "Restore it from a copy.") -> T:
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Versioned).format > FORMAT:
            raise FreshmtError(f"{path} was written by a newer freshmt. Upgrade freshmt.")
        return msgspec.json.decode(content, type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise FreshmtError(f"{path} is damaged ({error}). {cure}") from error
