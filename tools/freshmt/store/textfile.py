"""The one place where a user's text file is opened."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from freshmt.errors import InputError

MAX_LINE_BYTES = 1_000_000

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


def user_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, plain, .gz or .xz."""
    try:
        with _OPENERS.get(path.suffix.lower(), io.open)(path, "rb") as file:
            yield from stream_lines(file, str(path))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}. Check the path and file.") from error


def stream_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Only a line feed ends a line, so a stray CR or U+2028 never shifts a parallel text."""
    for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        if len(raw) > MAX_LINE_BYTES:
            raise InputError(
                f"{name}, line {number}: longer than {MAX_LINE_BYTES:,} bytes. "
                "Save the text with one segment on each line."
            )
        try:
            line = raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{name}, line {number}: not UTF-8 (byte 0x{raw[error.start]:02x}). "
                "Save the file as UTF-8."
            ) from error
        if "\0" in line:
            raise InputError(
                f"{name}, line {number}: has a NUL byte, as UTF-16 and binary files do. "
                "Save the file as UTF-8 text."
            )
        yield line.removesuffix("\n").removesuffix("\r")
