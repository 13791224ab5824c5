"""Takes the files in `inbox/` into the store, and moves each to `taken/` or `rejected/`.

A file moves only after its batch is in the ledger, and adding it again changes nothing, so a run
may be killed at any point. Files that belong together move under a note, which the next run
finishes: a side left behind could otherwise be paired with tomorrow's file of the same name.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from freshmt.errors import InputError
from freshmt.files import read_json, remove, sync, write_json
from freshmt.store.deliveries import Delivery, find_deliveries, fingerprint, reason_to_wait
from freshmt.store.folder import Folder
from freshmt.store.formats.reading import read_units
from freshmt.store.formats.units import Reading, Unit
from freshmt.store.intake import add_pairs
from freshmt.store.locks import locked
from freshmt.store.normalize import normalize
from freshmt.store.project import Project

TAKEN, REJECTED, REASON = "taken", "rejected", "REASON"
_NOTE = ".moving"

Report = dict[str, list[dict[str, Any]]]
Warn = Callable[[str], None]


class _ChangedError(Exception):
    pass


def take_inbox(project: Project, report: Report, warn: Warn) -> None:
    """Fills `report` as it goes, so that it is true even if the disk fills halfway."""
    inbox = project.inbox
    if not inbox.is_dir():
        return
    with locked(project.state, "inbox"):
        with suppress(PermissionError):
            _finish_move(inbox)
            _expire(inbox / TAKEN, project.settings.inbox.keep_days)
        for delivery in find_deliveries(inbox, [inbox / TAKEN, inbox / REJECTED], project.settings):
            names = [normalize(str(file.relative_to(inbox))) for file in delivery.files]
            warnings: list[str] = []
            try:
                fate, entry = _settle(project, delivery, ", ".join(names), warnings.append)
            except (_ChangedError, FileNotFoundError):
                fate, entry = "waiting", {"reason": "It changed while it was being read."}
            except PermissionError as error:
                reason = f"It cannot be moved ({error.strerror}). Let this user write to {inbox}."
                warnings.append(f"{', '.join(names)}: {reason}")
                fate, entry = "waiting", {"reason": reason}
            report[fate].append({"files": names, "warnings": warnings} | entry)
            for warning in warnings:
                warn(warning)


def rejected_folders(project: Folder) -> list[Path]:
    """They stay until the user mends or deletes them."""
    folders = sorted((project.inbox / REJECTED).glob("*/"))
    return [folder for folder in folders if any(f.name != REASON for f in folder.glob("*"))]


def _settle(
    project: Project, delivery: Delivery, name: str, warn: Warn
) -> tuple[str, dict[str, Any]]:
    seen = {file: fingerprint(file) for file in delivery.files}
    if waiting := reason_to_wait(delivery, project.settings):
        return "waiting", {"reason": waiting}

    def check_unchanged() -> None:
        if any(not before or fingerprint(file) != before for file, before in seen.items()):
            raise _ChangedError

    def pairs() -> Iterator[Unit]:
        if delivery.fault:
            raise InputError(f"{name}: {delivery.fault}")
        settings = project.settings
        drafts = settings.inbox.unconfirmed
        reading = Reading(settings.source, settings.target, warn, unconfirmed=drafts)
        try:
            yield from read_units(delivery.files, reading)
        except (InputError, ImportError, MemoryError):
            raise
        except Exception as error:  # One odd file must not stop every night from now on.
            raise InputError(f"{name}: cannot be read: {error!r}.") from error
        check_unchanged()

    try:
        added = add_pairs(project, pairs(), name, "in", "train")
    except InputError as error:
        check_unchanged()
        reason = normalize(str(error).replace(f"{project.inbox}/", ""))
        return REJECTED, {"moved_to": _move(project.inbox, seen, reason), "reason": reason}
    for warning in added.warnings(name):
        warn(warning)
    return TAKEN, {"moved_to": _move(project.inbox, seen, None)} | added.counts()


def _move(inbox: Path, seen: dict[Path, list[int] | None], reason: str | None) -> str:
    shelf = inbox / (REJECTED if reason else TAKEN)
    today = datetime.now(UTC).date()
    folder = next(f for n in count(1) if not (f := shelf / f"{today}-{n}").exists())
    note = {
        "folder": str(folder.relative_to(inbox)),
        # In hexadecimal, since a file's name need not be valid text.
        "files": {bytes(file.relative_to(inbox)).hex(): was for file, was in seen.items()},
        "reason": reason,
    }
    write_json(inbox / _NOTE, note)
    _finish_move(inbox)
    return str(folder.relative_to(inbox.parent))


def _finish_move(inbox: Path) -> None:
    for draft in inbox.glob(f".{_NOTE}.*.draft"):
        draft.unlink()
    if not (inbox / _NOTE).exists():
        return
    note = read_json(inbox / _NOTE)
    folder = inbox / note["folder"]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        sync(inbox)
        sync(folder.parent)
        if note["reason"]:
            (folder / REASON).write_text(note["reason"] + "\n", encoding="utf-8")
        for name, was in note["files"].items():
            file = inbox / os.fsdecode(bytes.fromhex(name))
            # One that differs is a new delivery under the old name.
            if was and fingerprint(file) == was:
                file.rename(folder / file.name)
                sync(folder)
                sync(file.parent)
    except PermissionError:
        (inbox / _NOTE).unlink()
        if all(file.name == REASON for file in folder.glob("*")):
            remove(folder)
        raise
    (inbox / _NOTE).unlink()
    sync(inbox)


def _expire(taken: Path, days: float) -> None:
    """Only folders that `_move` made: anything else there is the user's."""
    for folder in taken.glob("????-??-??-[0-9]*/"):
        if time.time() - folder.stat().st_mtime >= days * 86400:
            remove(folder)
