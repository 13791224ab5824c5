"""The one place where a user's file is opened, unpacked and decoded."""

import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Thread
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import webencodings

from freshmt.errors import InputError

MAX_LINE = 1_000_000

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_CHUNK = 1 << 16
# Text packs to a fifth or so, and the most repetitive TMX to a fiftieth.
_MAX_EXPANSION = 200
_ANY_EXPANSION_UP_TO = 2_000_000


class EncodingError(InputError):
    """A file in an 8-bit encoding does not say which."""


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_ANY_EXPANSION_UP_TO, _MAX_EXPANSION * packed):
        raise InputError(
            f"{path}: unpacks to over {_MAX_EXPANSION} times its size, as no real text does. "
            "If you trust it, give its text unpacked."
        )


@contextmanager
def user_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file, as it is on the disk."""
    try:
        with path.open("rb") as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}. Check the path and file.") from error


def user_chunks(path: Path) -> Iterator[bytes]:
    with user_bytes(path) as file:
        if not (opener := _OPENERS.get(path.suffix.lower())):
            yield from iter(lambda: file.read(_CHUNK), b"")
            return
        # In small steps, so that the file's position shows what each block was packed to.
        with opener(SimpleNamespace(read=lambda size: file.read(min(size, 2048)))) as unpacked:
            start = 0
            # Far ahead of the reader, so that a bomb is refused before its lines are gone through.
            while block := unpacked.read(_ANY_EXPANSION_UP_TO + _CHUNK):
                check_expansion(path, file.tell() - start, len(block))
                start = file.tell()
                yield from (block[i : i + _CHUNK] for i in range(0, len(block), _CHUNK))


def user_text(
    path: Path, encoding: str | None = None, declared: re.Pattern[bytes] | None = None
) -> Iterator[str]:
    """In pieces. A byte-order mark decides; then `encoding`; then what the file has `declared`."""
    chunks = user_chunks(path)
    first = next(chunks, b"")
    label = encoding or _declared_label(first, declared)
    if not webencodings.lookup(label):
        raise InputError(f"{label} is not a known encoding. Try windows-1252 or utf-16le.")
    decoder = webencodings.IncrementalDecoder(label, "strict")
    return _decoded(chain([first], chunks), decoder.decode, str(path))


def _declared_label(start: bytes, declared: re.Pattern[bytes] | None) -> str:
    stated = declared and declared.search(start)
    own = webencodings.lookup(stated[1].decode()) if stated else None
    # A file whose declaration could be read as ASCII is not in UTF-16, whatever it says.
    return stated[1].decode() if stated and own and "utf-16" not in own.name else "utf-8"


class Encoding(NamedTuple):
    """How to write back what `user_text` has read."""

    label: str
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        """What the encoding lacks becomes a character reference."""
        return bytes(webencodings.encode(text, self.label, "xmlcharrefreplace"))

    def has(self, text: str) -> bool:
        """ISO-8859-1 is read as windows-1252, but other programs take it at its word."""
        try:
            return bool(text.encode(self.label) or not text)
        except (UnicodeError, LookupError):
            return text.isascii()


def encoding_of(path: Path, declared: re.Pattern[bytes] | None = None) -> Encoding:
    start = next(user_chunks(path), b"")
    marked = (Encoding(name, "\ufeff".encode(name)) for name in ("utf-8", "utf-16le", "utf-16be"))
    return next(
        (one for one in marked if start.startswith(one.bom)),
        Encoding(_declared_label(start, declared)),
    )


def user_lines(
    path: Path,
    encoding: str | None = None,
    declared: re.Pattern[bytes] | None = None,
    *,
    whole: bool = False,
) -> Iterator[str]:
    """The lines of a text file, plain, .gz or .xz. `whole` ones add up to its text."""
    pieces = user_text(path, encoding, declared)
    first = next(pieces)
    # Excel for the Mac ends its lines with CR alone.
    ending = "\r" if "\r" in first[:-1] and "\n" not in first else "\n"
    yield from _lines(chain([first], pieces), str(path), ending, whole)


def stream_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Of UTF-8, each as soon as it has come."""
    chunks = iter(lambda: stream.readline(_CHUNK), b"")
    return _lines(
        _decoded(chunks, codecs.getincrementaldecoder("utf-8")().decode, name), name, "\n"
    )


def _decoded(
    chunks: Iterable[bytes], decode: Callable[[bytes, bool], str], name: str
) -> Iterator[str]:
    line = 1
    for chunk in chain(chunks, [b""]):
        try:
            text = decode(chunk, not chunk)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            expected = error.encoding.upper() if "utf" in error.encoding else "in that encoding"
            raise EncodingError(
                f"{name}, line {line}: not {expected} "
                f"(byte 0x{error.object[error.start]:02x}). Save the file as UTF-8."
            ) from error
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise EncodingError(
                f"{name}, line {line}: has a NUL byte, as binary files do, and UTF-16 with no "
                "byte-order mark. Save the file as UTF-8 text."
            )
        line += text.count("\n")
        yield text


def _lines(pieces: Iterable[str], name: str, ending: str, whole: bool = False) -> Iterator[str]:
    """Nothing but `ending` ends a line, so a stray CR or U+2028 never shifts a parallel text."""
    number, rest = 1, ""
    for piece in pieces:
        lines = (rest + piece).split(ending)
        if len(lines[0]) > MAX_LINE:
            raise InputError(
                f"{name}, line {number}: longer than {MAX_LINE:,} characters. "
                "Save the text with one segment on each line."
            )
        rest = lines.pop()
        number += len(lines)
        for line in lines:
            yield line + ending if whole else line.removeprefix("\ufeff").rstrip("\r")
    if rest := rest if whole else rest.removeprefix("\ufeff"):
        yield rest if whole else rest.rstrip("\r")


_MOST_LINES = 2000


def line_groups(descriptor: int, name: str) -> Iterator[list[str]]:
    """A stream's lines: many where they are at hand, one where a pipe awaits each answer."""
    queue: Queue[str | InputError | None] = Queue(_MOST_LINES)

    def read() -> None:
        # Not sys.stdin: Python aborts at exit if a thread is still blocked reading that.
        try:
            with open(descriptor, "rb", closefd=False) as stream:
                for line in stream_lines(stream, name):
                    queue.put(line)
            queue.put(None)
        except InputError as error:
            queue.put(error)
        except OSError as error:
            queue.put(InputError(f"{name} cannot be read: {error.strerror}."))

    Thread(target=read, daemon=True).start()
    while True:
        items = [queue.get()]
        items += [queue.get() for _ in range(queue.qsize())]
        if lines := [item for item in items if isinstance(item, str)]:
            yield lines
        if isinstance(items[-1], InputError):
            raise items[-1]
        if items[-1] is None:
            return
