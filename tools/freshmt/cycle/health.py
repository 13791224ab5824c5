"""The checks of `freshmt doctor`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from freshmt.cycle.planning import programs_for
from freshmt.errors import FreshmtError
from freshmt.prepare.perl import find_perl
from freshmt.release.engines import project_tools
from freshmt.release.pointer import TRACKS, live_id
from freshmt.release.switching import probe
from freshmt.store.project import Project

_NETWORKED = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "fuse.")


@dataclass(frozen=True)
class Check:
    name: str
    # "note" is something missing that these settings do not use.
    state: Literal["ok", "note", "fault"]
    found: str
    advice: str = ""


def examine(project: Project) -> list[Check]:
    return [
        _attempt("perl", find_perl),
        _attempt("state folder", lambda: _local_disk(project.state)),
        _attempt("ledger", lambda: _ledger(project)),
        _attempt("live releases", lambda: _live(project)),
        *_programs(project),
    ]


def _attempt(name: str, check: Callable[[], object]) -> Check:
    try:
        return Check(name, "ok", str(check()))
    except FreshmtError as error:
        return Check(name, "fault", "", str(error))


def _local_disk(folder: Path) -> str:
    mounts = [
        m for m in psutil.disk_partitions(True) if folder.resolve().is_relative_to(m.mountpoint)
    ]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype
    if kind.startswith(_NETWORKED):
        raise FreshmtError(
            f"{folder} is on {kind}, where SQLite and locks are not safe. "
            "Move it to a local disk, and set `state_dir` in config.yaml."
        )
    return f"{folder} ({kind})"


def _ledger(project: Project) -> str:
    with project.ledger() as ledger:
        verdict = ledger.db.execute("PRAGMA quick_check").fetchone()[0]
        batches = ledger.batches()
    if verdict != "ok":
        raise FreshmtError(f"The ledger is damaged ({verdict}). Restore it from a copy.")
    if lost := [batch.id for batch in batches if not (project.store / batch.id).is_dir()]:
        raise FreshmtError(f"{project.store} has lost {', '.join(lost)}. Restore it from a copy.")
    return f"{len(batches)} batches"


def _live(project: Project) -> str:
    releases = [release for track in TRACKS if (release := live_id(project, track))]
    for release in releases:
        probe(project, release)
    return ", ".join(releases) or "none yet"


def _programs(project: Project) -> Iterator[Check]:
    needed = programs_for(project.settings)
    for tool in project_tools(project).survey():
        built = f" (with {', '.join(tool.built_with)})" if tool.built_with else ""
        if tool.path:
            yield Check(
                tool.name, "note" if tool.advice else "ok", f"{tool.path}{built}", tool.advice
            )
        elif tool.name in needed:
            yield Check(tool.name, "fault", "", tool.advice)
        else:
            yield Check(tool.name, "note", f"absent, and not needed to update ({tool.purpose})")
