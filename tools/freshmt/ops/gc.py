"""Frees the space of old releases, and of what only they needed. It never touches the store."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.engines import all_engines
from freshmt.engines.release import live_id, read_manifest, release_ids
from freshmt.engines.steps import CHECKPOINT, read_built
from freshmt.files import read_json, remove, sync
from freshmt.locks import locked
from freshmt.update.handshake import server_state
from freshmt.update.recovery import remove_dangling_links, sweep, wanted_files
from freshmt.update.switching import LIVE_LOCK, switching

_BUILDERS = ("slow", "quick", "tune", "compare")
_LOGGED_CYCLES = 60
_TRASH = ".trash-"


@contextmanager
def alone(project: Project) -> Iterator[None]:
    """No update, comparison or switch runs meanwhile."""
    with ExitStack() as locks:
        locks.enter_context(locked(project.state, "gc"))
        for kind in _BUILDERS:
            locks.enter_context(
                locked(project.state, kind, f"`{kind}` is running. Try again later.")
            )
        locks.enter_context(switching(project))
        yield


def collect_garbage(project: Project, keep: int, dry_run: bool) -> list[Path]:
    with alone(project):
        if not dry_run:
            sweep(project, (*_BUILDERS, LIVE_LOCK))
        garbage = _garbage(project, _kept_releases(project, keep))
        if not dry_run:
            _delete(project, garbage)
        return garbage


def keep_only(project: Project, releases: set[str], also_delete: Iterable[Path]) -> None:
    """Call while `alone`. Nothing stays for an unfinished update."""
    sweep(project, (*_BUILDERS, LIVE_LOCK))
    for file in wanted_files(project):
        file.unlink()
    _delete(project, list(dict.fromkeys([*_garbage(project, releases), *also_delete])))


def _garbage(project: Project, kept: set[str]) -> list[Path]:
    wanted = wanted_files(project)
    cycles = map(project.cycle, project.cycle_numbers()[:-_LOGGED_CYCLES])
    return [
        *(project.releases / name for name in release_ids(project) if name not in kept),
        *_unneeded_models(project, kept, wanted),
        *(cycle for cycle in cycles if cycle not in [file.parent for file in wanted]),
    ]


def _delete(project: Project, garbage: list[Path]) -> None:
    """Each is renamed first, so that a half-deleted folder is never taken for a whole one."""
    for folder in (project.releases, project.cycles, *project.models.glob("*")):
        for trash in folder.glob(f"{_TRASH}*"):
            remove(trash)
    for path in garbage:
        trash = path.rename(path.with_name(_TRASH + path.name))
        sync(path.parent)
        remove(trash)
    remove_dangling_links(project)
    # Snakemake's own records go with the cycles that they are of.
    logs = project.cycles.glob("*/plan.json")
    oldest = min((file.stat().st_mtime for file in logs), default=math.inf)
    for record in project.root.glob(".snakemake/*/*"):
        if record.parent.name in ("log", "metadata") and record.stat().st_mtime < oldest:
            remove(record)
    for leftover in ("incomplete", "tmp*"):
        for path in project.root.glob(f".snakemake/{leftover}"):
            remove(path)


def _kept_releases(project: Project, keep: int) -> set[str]:
    # gc is the way out of a full disk.
    with project.ledger_to_read() as ledger:
        return _kept(project, ledger, keep)


def _kept(project: Project, ledger: Ledger, keep: int) -> set[str]:
    """Of each engine: the newest, the live one, the one before it, the last held, any served."""
    server, releases, held = server_state(project), release_ids(project), ledger.held_releases()
    kept = set(server["serving"].values()) if server else set()
    for engine in all_engines():
        newest = [name for name in reversed(releases) if name.startswith(f"{engine}-")]
        kept.update(newest[:keep], [name for name in newest if name in held][:1])
        if live := live_id(project, engine):
            kept |= {live, ledger.replaced_by(live)}
    return kept & set(releases)


def _unneeded_models(project: Project, releases: set[str], wanted: list[Path]) -> Iterator[Path]:
    needed = {ref for file in wanted for ref in read_json(file)}
    needed |= {ref + CHECKPOINT for ref in needed}
    for manifest in (read_manifest(project, release) for release in releases):
        needed |= {manifest.system, *manifest.lineage.steps()}
    lasting = {stage for engine in all_engines().values() for stage in engine.lasting_stages}
    for folder in project.models.glob("*/[!.]*"):
        stage = folder.parent.name
        if stage in lasting or f"{stage}/{folder.name}" in needed:
            continue
        # A kept release's translations spare the next gate half its work.
        if stage != "translate" or _translator_of(folder) not in needed:
            yield folder


def _translator_of(translation: Path) -> str | None:
    try:
        return read_built(translation).step.needs["system"]
    except (OSError, msgspec.DecodeError):
        return None
