"""How the native kernels' files get in and out: whole or not at all, and through gzip."""

import gzip
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically, write_lines
from freshmt.store.textfile import user_lines


def check_range(setting: str, value: int, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{setting} is {value}. Use a value from {lowest} to {highest:,}.")


def check_resources(threads: int, memory_mb: int = 0) -> None:
    check_range("threads", threads, 1, 4096)
    check_range("memory_mb", memory_mb, 0, 10**9)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a draft that becomes `path` once whole."""
    try:
        with atomically(path) as draft:
            yield draft
    except OSError as error:
        raise FreshmtError(
            f"{error.filename or path}: cannot be written: {error.strerror}. "
            "Check the folder and its free space."
        ) from error


@contextmanager
def writing_text(path: Path) -> Iterator[Path]:
    """Yield a draft for plain text, which is then compressed if `path` ends in .gz."""
    with writing(path) as draft:
        if path.suffix != ".gz":
            yield draft
            return
        with tempfile.NamedTemporaryFile(dir=path.parent) as plain:
            yield Path(plain.name)
            # No name or time in the header, so that equal models give equal files.
            with draft.open("wb") as file, gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                shutil.copyfileobj(plain, packed)


@contextmanager
def plain_copy(text: Path, folder: Path) -> Iterator[Path]:
    """Yield a user's text file uncompressed and checked, where a kernel can map it."""
    with tempfile.NamedTemporaryFile(dir=folder) as plain:
        write_lines(Path(plain.name), user_lines(text))
        yield Path(plain.name)
