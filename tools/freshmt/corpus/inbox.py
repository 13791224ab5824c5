"""Takes the files in `inbox/` into the store, and moves each to `taken/` or `rejected/`.

A file moves only after its batch is in the ledger, and adding it again changes nothing, so a run
may be killed at any point.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from freshmt.config.folder import Folder
from freshmt.corpus.archive import REASON, REJECTED, TAKEN, ImmovableError, archive, tidy_archive
from freshmt.corpus.deliveries import Delivery, find_deliveries, fingerprint, reason_to_wait
from freshmt.corpus.intake import Screen, add_pairs
from freshmt.corpus.project import Project
from freshmt.errors import InputError
from freshmt.formats.units import Reading, Unit
from freshmt.locks import locked
from freshmt.text.normalize import normalize

Report = dict[str, list[dict[str, Any]]]
Warn = Callable[[str], None]


class _ChangedError(Exception):
    pass


def take_inbox(project: Project, report: Report, warn: Warn, screen: Screen | None = None) -> None:
    """Fills `report` as it goes, so that it is true even if the disk fills halfway."""
    inbox = project.inbox
    if not inbox.is_dir():
        return
    with locked(project.state, "inbox"):
        tidy_archive(inbox, project.settings.inbox.keep_days)
        archives = [inbox / TAKEN, inbox / REJECTED]
        for delivery in find_deliveries(inbox, archives, project.settings, warn):
            names = [normalize(str(file.relative_to(inbox))) for file in delivery.files]
            warnings: list[str] = []
            try:
                fate, entry = _settle(project, delivery, ", ".join(names), warnings.append, screen)
            except _ChangedError:
                fate, entry = "waiting", {"reason": "It changed while it was being read."}
            except ImmovableError as error:
                reason = f"It cannot be moved ({error}). Let this user write to {inbox}."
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
    project: Project, delivery: Delivery, name: str, warn: Warn, screen: Screen | None
) -> tuple[str, dict[str, Any]]:
    seen = {file: fingerprint(file) for file in delivery.files}
    if waiting := reason_to_wait(delivery, project.settings):
        return "waiting", {"reason": waiting}

    def check_unchanged() -> None:
        if any(not before or fingerprint(file) != before for file, before in seen.items()):
            raise _ChangedError

    def move(reason: str | None) -> str:
        return str(archive(project.inbox, seen, reason).relative_to(project.root))

    def pairs() -> Iterator[Unit]:
        settings = project.settings
        drafts = settings.inbox.unconfirmed
        reading = Reading(settings.source, settings.target, warn, unconfirmed=drafts)
        yield from delivery.units(reading, name)
        check_unchanged()

    try:
        added = add_pairs(project, pairs(), name, "in", "train", screen)
    except InputError as error:
        check_unchanged()
        reason = normalize(str(error).replace(f"{project.inbox}/", ""))
        return REJECTED, {"moved_to": move(reason), "reason": reason}
    for warning in added.warnings(name):
        warn(warning)
    return TAKEN, {"moved_to": move(None)} | added.counts()
