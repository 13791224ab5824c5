"""Frees the space of old releases, and of what only they needed. It never touches the store."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from freshmt.cycle.frozen import BUILT
from freshmt.files import read_json
from freshmt.release.handshake import server_state
from freshmt.release.manifest import MANIFEST, release_ids
from freshmt.release.pointer import TRACKS, live_id
from freshmt.release.switching import switching
from freshmt.store.locks import locked
from freshmt.store.project import Project

_REF = re.compile(r'"([a-z]+/[0-9a-f]{16})"')
_LOGGED_CYCLES = 60


def collect_garbage(project: Project, keep: int, dry_run: bool) -> list[Path]:
    """Keep each track's newest releases, the live one, the one before it, and any being served."""
    with ExitStack() as locks:
        locks.enter_context(locked(project.state, "gc"))
        for kind in ("slow", "quick", "tune"):
            locks.enter_context(locked(project.state, kind, f"`{kind}` is running. Try gc later."))
        locks.enter_context(switching(project))
        kept = _kept_releases(project, keep)
        cycles = sorted((project.root / "cycles").glob("[0-9]*"), key=lambda path: int(path.name))
        garbage = [
            *(project.releases / name for name in release_ids(project) if name not in kept),
            *_unneeded_models(project, kept),
            *cycles[:-_LOGGED_CYCLES],
        ]
        if not dry_run:
            # Moved out first, so that a half-deleted folder is never taken for a whole one.
            trash = project.root / "cycles/trash"
            trash.mkdir(parents=True, exist_ok=True)
            for path in garbage:
                path.rename(Path(tempfile.mkdtemp(dir=trash), path.name))
            shutil.rmtree(trash)
        return garbage


def _kept_releases(project: Project, keep: int) -> set[str]:
    server, releases = server_state(project), release_ids(project)
    kept = set(server["serving"].values()) if server else set()
    with project.ledger() as ledger:
        for track in TRACKS:
            kept.update([name for name in reversed(releases) if name.startswith(track)][:keep])
            if live := live_id(project, track):
                kept |= {live, ledger.replaced_by(live)}
    return kept & set(releases)


def _unneeded_models(project: Project, releases: set[str]) -> Iterator[Path]:
    manifests = ((project.releases / name / MANIFEST).read_text("utf-8") for name in releases)
    needed = {ref for manifest in manifests for ref in _REF.findall(manifest)}
    for folder in project.models.glob("*/*"):
        stage = folder.parent.name
        # Tokens stay, as each batch is tokenised once; so do the kept releases' translations.
        if stage == "tokenize" or f"{stage}/{folder.name}" in needed:
            continue
        if (
            stage != "translate"
            or read_json(folder / BUILT)["step"]["needs"]["system"] not in needed
        ):
            yield folder
