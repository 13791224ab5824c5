"""Frees the space of old releases, and of what only they needed. It never touches the store."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from freshmt.cycle.frozen import BUILT
from freshmt.cycle.leftovers import sweep, wanted_files
from freshmt.cycle.planning import refs_in
from freshmt.files import read_json, remove, sync
from freshmt.release.handshake import server_state
from freshmt.release.manifest import MANIFEST, release_ids
from freshmt.release.pointer import TRACKS, live_id
from freshmt.release.switching import LIVE_LOCK, switching
from freshmt.store.ledger import Ledger
from freshmt.store.locks import locked
from freshmt.store.project import Project

_BUILDERS = ("slow", "quick", "tune", "compare")
_LOGGED_CYCLES = 60
_TRASH = ".trash-"


def collect_garbage(project: Project, keep: int, dry_run: bool) -> list[Path]:
    with ExitStack() as locks:
        locks.enter_context(locked(project.state, "gc"))
        for kind in _BUILDERS:
            locks.enter_context(locked(project.state, kind, f"`{kind}` is running. Try gc later."))
        locks.enter_context(switching(project))
        if not dry_run:
            sweep(project, (*_BUILDERS, LIVE_LOCK))
        kept = _kept_releases(project, keep)
        wanted = wanted_files(project)
        cycles = map(project.cycle, project.cycle_numbers()[:-_LOGGED_CYCLES])
        garbage = [
            *(project.releases / name for name in release_ids(project) if name not in kept),
            *_unneeded_models(project, kept, wanted),
            *(cycle for cycle in cycles if cycle not in [file.parent for file in wanted]),
        ]
        if not dry_run:
            _delete(project, garbage)
        return garbage


def _delete(project: Project, garbage: list[Path]) -> None:
    """Each is renamed first, so that a half-deleted folder is never taken for a whole one."""
    for folder in (project.releases, project.cycles, *project.models.glob("*")):
        for trash in folder.glob(f"{_TRASH}*"):
            remove(trash)
    for path in garbage:
        trash = path.rename(path.with_name(_TRASH + path.name))
        sync(path.parent)
        remove(trash)
    for log in sorted(project.root.glob(".snakemake/log/*"))[:-_LOGGED_CYCLES]:
        remove(log)
    remove(project.root / ".snakemake/incomplete")


def _kept_releases(project: Project, keep: int) -> set[str]:
    try:
        with project.ledger() as ledger:
            return _kept(project, ledger, keep)
    except sqlite3.OperationalError:
        # SQLite needs a little free space even to read, and gc is the way out of a full disk.
        if (wal := Path(f"{project.ledger_file}-wal")).exists() and wal.stat().st_size:
            raise
        with closing(Ledger(project.ledger_file, immutable=True)) as ledger:
            return _kept(project, ledger, keep)


def _kept(project: Project, ledger: Ledger, keep: int) -> set[str]:
    """Of each track: the newest, the live one, the one before it, the last held, any served."""
    server, releases, held = server_state(project), release_ids(project), ledger.held_releases()
    kept = set(server["serving"].values()) if server else set()
    for track in TRACKS:
        newest = [name for name in reversed(releases) if name.startswith(track)]
        kept.update(newest[:keep], [name for name in newest if name in held][:1])
        if live := live_id(project, track):
            kept |= {live, ledger.replaced_by(live)}
    return kept & set(releases)


def _unneeded_models(project: Project, releases: set[str], wanted: list[Path]) -> Iterator[Path]:
    files = [project.releases / name / MANIFEST for name in releases] + wanted
    needed = {ref for file in files for ref in refs_in(file.read_text("utf-8"))}
    for folder in project.models.glob("*/[!.]*"):
        stage = folder.parent.name
        # Tokens stay, as each batch is tokenised once; so do the kept releases' translations.
        if stage == "tokenize" or f"{stage}/{folder.name}" in needed:
            continue
        if stage != "translate" or _translator_of(folder) not in needed:
            yield folder


def _translator_of(translation: Path) -> str | None:
    try:
        return str(read_json(translation / BUILT)["step"]["needs"]["system"])
    except (OSError, ValueError, KeyError):
        return None
