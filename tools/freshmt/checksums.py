"""Each batch, model and release carries the SHA-256 of its files, taken once, when it is made."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from freshmt.files import read_json, write_json
from freshmt.records import FORMAT

CHECKSUMS = "checksums.json"

# By device, inode and time of writing, so that a file with many hard links is read once.
Digests = dict[tuple[int, int, int], str]


def record_checksums(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """A hard link to a file of one of the `inputs` takes over its checksum, unread."""
    known: Digests = {}
    if any(file.stat().st_nlink > 1 for file in _files(folder)):
        for other in inputs:
            if (other / CHECKSUMS).exists():
                listed = read_json(other / CHECKSUMS)["sha256"]
                known |= {_identity(other / name): digest for name, digest in listed.items()}
    write_json(folder / CHECKSUMS, {"format": FORMAT, "sha256": digests_of(folder, known)})


def digests_of(folder: Path, known: Digests) -> dict[str, str]:
    return {str(file.relative_to(folder)): file_digest(file, known) for file in _files(folder)}


def damaged_files(folder: Path, known: Digests) -> Iterator[Path]:
    """Those that are missing, cannot be read, or have changed."""
    try:
        listed = dict(read_json(folder / CHECKSUMS)["sha256"])
    except (OSError, ValueError, TypeError, KeyError):
        yield folder / CHECKSUMS
        return
    for name, digest in listed.items():
        try:
            if file_digest(folder / name, known) != digest:
                yield folder / name
        except OSError:
            yield folder / name


def _files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.is_file() and p != folder / CHECKSUMS)


def _identity(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns


def file_digest(file: Path, known: Digests) -> str:
    identity = _identity(file)
    if identity not in known:
        with file.open("rb") as content:
            known[identity] = hashlib.file_digest(content, "sha256").hexdigest()
    return known[identity]
