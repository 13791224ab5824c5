"""What the server and a worker say to each other, over a socket that only they hold."""

import pickle
import struct
from typing import Any, NamedTuple

from freshmt.errors import FreshmtError

LENGTH = struct.Struct("!Q")


class Call(NamedTuple):
    number: int
    method: str
    arguments: tuple[Any, ...]


class Reply(NamedTuple):
    number: int
    value: Any = None
    error: FreshmtError | None = None


def framed(message: Call | Reply) -> bytes:
    body = pickle.dumps(message)
    return LENGTH.pack(len(body)) + body
