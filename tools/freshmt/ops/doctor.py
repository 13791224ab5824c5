"""The checks of `freshmt doctor`."""

import shlex
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from freshmt.checksums import Digests, damaged_files, digests_of
from freshmt.corpus.project import Project
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines import all_engines
from freshmt.engines.phrase.moses.tools import programs_for, toolbox
from freshmt.engines.release import live_id, live_manifests, release_ids
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError, as_freshmt_error, counted
from freshmt.records import content_name
from freshmt.text.perl import find_perl
from freshmt.update.plan import require_known_batches
from freshmt.update.switching import probe

_NETWORKED = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "fuse.")


@dataclass(frozen=True)
class Check:
    name: str
    # "note" is worth knowing, but stops no update.
    state: Literal["ok", "note", "fault"]
    found: str
    advice: str = ""


def examine(project: Project) -> list[Check]:
    return [
        _attempt("perl", find_perl),
        _attempt("state folder", lambda: _local_disk(project.state)),
        _privacy(project),
        _attempt("ledger", lambda: _ledger(project)),
        _attempt("checksums", lambda: _checksums(project)),
        _attempt("live releases", lambda: _live(project)),
        *_programs(project),
    ]


def _attempt(name: str, check: Callable[[], object]) -> Check:
    try:
        return Check(name, "ok", str(check()))
    except (FreshmtError, OSError, sqlite3.Error) as error:
        return Check(name, "fault", "", str(as_freshmt_error(error)))


def _privacy(project: Project) -> Check:
    outside = [] if project.state.resolve().is_relative_to(project.root) else [project.state]
    folders = (folder for folder in (project.root, *outside) if folder.exists())
    if exposed := [shlex.quote(str(f)) for f in folders if f.stat().st_mode & 0o005]:
        cure = f"Run: chmod o-rwx {' '.join(exposed)}"
        return Check("privacy", "note", "any user here can read its keys and text", cure)
    return Check("privacy", "ok", "closed to other users")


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
    live = live_manifests(project)
    with project.ledger() as ledger:
        if (verdict := ledger.db.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            raise FreshmtError(f"The ledger is damaged ({verdict}). Restore it from a copy.")
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
    for release in live:
        require_known_batches(snapshot, release)
    batches = snapshot.batches
    if lost := [batch.id for batch in batches if not (project.store / batch.id).is_dir()]:
        raise FreshmtError(f"{project.store} has lost {', '.join(lost)}. Restore it from a copy.")
    return counted(len(batches), "batch", "batches")


def _checksums(project: Project) -> str:
    """Of the store, the releases and the models. A file with several hard links is read once."""
    known: Digests = {}
    imported = sorted(project.store.glob("imported-*"))
    damaged = [f for f in imported if f.name != f"imported-{content_name(digests_of(f, known))}"]
    for folder in (
        *(path for path in sorted(project.store.glob("[!.]*/")) if path not in imported),
        *(project.releases / release for release in release_ids(project)),
        *sorted(project.models.glob("*/[!.]*/")),
    ):
        # gc may have taken the folder meanwhile.
        damaged += [file for file in list(damaged_files(folder, known)) if folder.exists()]
    for live in live_manifests(project):
        needed = map(project.output, live.lineage.steps())
        damaged += [folder for folder in needed if not folder.is_dir()]
    if damaged:
        names = ", ".join(str(path.relative_to(project.root)) for path in damaged)
        raise FreshmtError(
            f"Missing or changed: {names}. Restore these from a copy. If none is under store/, "
            "you can instead delete those folders under models/, "
            "and run `freshmt slow --full --no-gate`."
        )
    return f"{len(known):,} files"


def _live(project: Project) -> str:
    releases = [release for engine in all_engines() if (release := live_id(project, engine))]
    for release in releases:
        probe(project, release)
    return ", ".join(releases) or "none yet"


def _programs(project: Project) -> Iterator[Check]:
    needed = programs_for(project.settings)
    for tool in toolbox(Environment.of(project)).survey():
        built = f" (with {', '.join(tool.built_with)})" if tool.built_with else ""
        if tool.path:
            yield Check(
                tool.name, "note" if tool.advice else "ok", f"{tool.path}{built}", tool.advice
            )
        elif tool.name in needed:
            yield Check(tool.name, "fault", "", tool.advice)
        else:
            yield Check(tool.name, "note", f"absent, and not needed to update ({tool.purpose})")
