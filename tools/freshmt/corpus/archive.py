"""Moves a delivery out of the inbox, into a folder of its own under `taken/` or `rejected/`.

Its files move under a note, which the next run finishes if this one is killed: a side left behind
could otherwise be paired with tomorrow's file of the same name.
"""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from freshmt.corpus.deliveries import Fingerprint, fingerprint
from freshmt.files import atomically, read_json, remove, sync, write_json

TAKEN, REJECTED, REASON = "taken", "rejected", "REASON"
_NOTE = ".moving"


class ImmovableError(Exception):
    """The files cannot be moved, though there is room. They are where they were."""


def archive(inbox: Path, seen: dict[Path, Fingerprint], reason: str | None) -> Path:
    """With a reason, the files are rejected. Any that has changed since it was `seen` stays."""
    parent, today = inbox / (REJECTED if reason else TAKEN), datetime.now(UTC).date()
    with _unless_immovable():
        folder = next(f for n in count(1) if not (f := parent / f"{today}-{n}").exists())
        note = {
            "folder": str(folder.relative_to(inbox)),
            # In hexadecimal, since a file's name need not be valid text.
            "files": {bytes(file.relative_to(inbox)).hex(): was for file, was in seen.items()},
            "reason": reason,
        }
        write_json(inbox / _NOTE, note)
        _follow_note(inbox)
    return folder


def tidy_archive(inbox: Path, keep_days: float) -> None:
    """Finishes a move that was cut short, and deletes the taken files whose time is up."""
    with suppress(ImmovableError), _unless_immovable():
        for draft in inbox.glob(f".{_NOTE}.*.draft"):
            draft.unlink()
        if (inbox / _NOTE).exists():
            _follow_note(inbox)
        for folder in inbox.glob(f"{TAKEN}/????-??-??-[0-9]*/"):
            if time.time() - folder.stat().st_mtime >= keep_days * 86400:
                remove(folder)


def _follow_note(inbox: Path) -> None:
    note = read_json(inbox / _NOTE)
    folder = inbox / note["folder"]
    seen = {inbox / os.fsdecode(bytes.fromhex(name)): was for name, was in note["files"].items()}
    # One that differs is a new delivery under the old name.
    due = [file for file, was in seen.items() if was and fingerprint(file) == was]
    moved = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        sync(inbox)
        sync(folder.parent)
        if note["reason"] and len(due) == len(seen):
            (folder / REASON).write_text(note["reason"] + "\n", encoding="utf-8")
        for file in due:
            if fingerprint(file) == seen[file]:  # still, after the wait for the disk
                _move(file, folder / file.name)
                moved.append(file)
    except OSError as error:
        if not _is_full(error):
            for file in moved:
                _move(folder / file.name, file)
            (inbox / _NOTE).unlink()
            if all(fingerprint(file) == was for file, was in seen.items()):
                remove(folder)
        raise
    (inbox / _NOTE).unlink()
    sync(inbox)


def _move(file: Path, place: Path) -> None:
    try:
        file.rename(place)
    except OSError as error:
        if error.errno != errno.EXDEV:  # from a share that is mounted inside the inbox
            raise
        with atomically(place) as draft:
            shutil.copy2(file, draft)
        file.unlink()
    sync(place.parent)
    sync(file.parent)


def _is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def _unless_immovable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if _is_full(error):
            raise
        raise ImmovableError(error.strerror) from error
