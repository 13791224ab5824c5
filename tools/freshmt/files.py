"""Reading and writing freshmt's own files: UTF-8, and only a line feed ends a line."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec


def read_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line.removesuffix("\n")


def write_lines(path: Path, lines: Iterable[str]) -> int:
    """Write the lines, and return how many there were."""
    count = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for line in lines:
            file.write(line + "\n")
            count += 1
    return count


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, default=msgspec.to_builtins)
    with atomically(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def draft_of(path: Path, drafts: Path | None = None) -> Path:
    """A new name, of the kind that is cleared away after a kill."""
    return (drafts or path.parent) / f".{path.name}.{os.urandom(4).hex()}.draft"


@contextmanager
def atomically(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """Yield a draft path. The file, folder or link made there appears at `path` whole, or never."""
    _make_folder(path.parent)
    draft = draft_of(path, drafts)
    try:
        yield draft
        if not draft.is_symlink():
            for written in [*draft.rglob("*"), draft]:
                sync(written)
        draft.replace(path)
        sync(path.parent)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """A file, a link or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def share(original: Path, twin: Path) -> None:
    """Give a finished file or folder a second name, at no cost in disk space."""
    twin.parent.mkdir(parents=True, exist_ok=True)
    if original.is_dir():
        shutil.copytree(original, twin, copy_function=os.link)
    else:
        twin.hardlink_to(original)


def _make_folder(folder: Path) -> None:
    """A new folder's own name must outlast a power cut too, or all that it holds is lost."""
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
