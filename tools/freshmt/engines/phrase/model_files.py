"""A model's two forms, Moses's text and the mapped file, and how they get in and out."""

import gzip
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from freshmt.engines.steps import read_facts
from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically, write_lines
from freshmt.records import Record
from freshmt.textfile import user_lines

MAPPED = "model.bin"
TEXT = {"table": "phrase-table.gz", "reordering": "reordering-table.gz", "lm": "model.arpa"}
# What moses.ini calls each role, in either form.
KINDS = {"table": "PhraseDictionaryMemory", "reordering": "LexicalReordering", "lm": "KENLM"}


class ModelFile(Record, frozen=True):
    # The feature's kind in moses.ini, and its path inside the folder named for its role.
    kind: str
    path: str


class ModelFiles(Record, frozen=True, omit_defaults=True):
    """What a stage that makes models returns."""

    table: ModelFile | None = None
    reordering: ModelFile | None = None
    lm: ModelFile | None = None


def model_in(output: Path, role: str) -> ModelFile:
    file: ModelFile = getattr(read_facts(output, ModelFiles), role)
    return file


def files_in(output: Path) -> ModelFiles:
    """Of a step that has written each model as text or mapped."""
    found = (file for role in KINDS for file in output.glob(f"{role}/*"))
    return ModelFiles(**{f.parent.name: ModelFile(KINDS[f.parent.name], f.name) for f in found})


def to_mapped(role: str, text: Path, mapped: Path) -> None:
    from freshmt.engines.phrase.lm import pack_lm
    from freshmt.engines.phrase.tables.embedded import pack_table

    return pack_lm(text, mapped) if role == "lm" else pack_table(text, mapped, role)


def to_text(role: str, mapped: Path, text: Path) -> None:
    from freshmt.engines.phrase.lm import write_arpa
    from freshmt.engines.phrase.tables.embedded import write_table_text

    return write_arpa(mapped, text) if role == "lm" else write_table_text(mapped, text, role)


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
