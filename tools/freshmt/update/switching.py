"""Changes which release is live: after an update, by `promote`, or by `rollback`."""

import time
from collections.abc import Collection
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import Any

from freshmt.corpus.imported import swap_system
from freshmt.corpus.ledger import Ledger, blame, pardon, read_refusals
from freshmt.corpus.pairs import in_force_of, newest_correction
from freshmt.corpus.project import Project
from freshmt.corpus.slices import Slice, overlap
from freshmt.engines.release import (
    Manifest,
    chosen_manifest,
    live_id,
    live_manifest,
    point,
    read_manifest,
)
from freshmt.errors import FreshmtError, InputError
from freshmt.locks import locked
from freshmt.update.handshake import await_server

LIVE_LOCK = "live"


@dataclass(frozen=True)
class RolledBack:
    undone: str
    live: str
    quarantined: list[str]
    undid_import: bool
    # How many pairs in force it took out, and the sources whose older translation is back.
    taken_out: int
    returned: list[str]


def switching(project: Project) -> AbstractContextManager[None]:
    """Held from reading the live pointer until the server has followed it."""
    return locked(project.state, LIVE_LOCK)


def probe(project: Project, release: str) -> None:
    from freshmt.translate.pipeline import open_release

    try:
        with closing(open_release(project, release)) as translator:
            translator.probe()
    except FreshmtError as error:
        raise FreshmtError(f"{release} does not translate, so it is not live: {error}") from error


def go_live(project: Project, ledger: Ledger, release: Manifest[Any]) -> None:
    """Call while `switching`. If it fails, the release is as held or as blamed as it was."""
    probe(project, release.id)
    engine, row = release.engine, ledger.release_row(release.id)
    blamed = read_refusals(ledger).get(engine, {}).keys() & set(release.used_batches)
    # Before the switch: after a crash in between, a rollback must know where it leads, and the
    # next update must not leave out what is live.
    ledger.note_going_live(release.id, engine, release.cycle, live_id(project, engine))
    pardon(ledger, engine, blamed)
    try:
        _switch(project, release)
    finally:
        if live_id(project, engine) != release.id:
            ledger.restore_release(release.id, row)
            blame(ledger, engine, blamed)


def withdrawn_batches(ledger: Ledger, batches: Collection[str]) -> list[str]:
    return [b.id for b in ledger.batches() if b.id in batches and b.state != "active"]


def retracted_in(ledger: Ledger, release: Manifest[Any], live: Manifest[Any] | None) -> list[str]:
    """The batches whose retracted text the release knows, and the live one does not."""
    pieces = [Slice(b.id, 0, b.size) for b in ledger.batches() if b.state == "retracted"]
    for batch, rows in ledger.left_out("retracted", "erased").items():
        pieces += [Slice(batch, row, row + 1) for row in rows]
    ours = release.lineage.slices() + release.lineage.replayed()
    theirs = live.lineage.slices() + live.lineage.replayed() if live else []
    return sorted({p.batch for p in pieces if overlap(ours, [p]) and not overlap(theirs, [p])})


def _refuse_retracted(ledger: Ledger, release: Manifest[Any], live: Manifest[Any] | None) -> None:
    if batches := retracted_in(ledger, release, live):
        raise InputError(
            f"{release.id} would bring back text that was retracted from batch "
            f"{', '.join(batches)}. To undo an update, `freshmt retract` its batches and run "
            "`freshmt quick`; or `freshmt readmit` that text first."
        )


def promote(project: Project, release: str) -> bool:
    """False if it was live already."""
    manifest = read_manifest(project, release)
    with project.ledger() as ledger, switching(project):
        live = live_manifest(project, manifest.engine)
        if live and live.id == release:
            return False
        brought = set(manifest.used_batches) - set(live.used_batches if live else ())
        if withdrawn := withdrawn_batches(ledger, brought):
            raise InputError(
                f"{release} was made from batches that have been taken out. "
                f"If they are sound, run `freshmt readmit {' '.join(withdrawn)}` first."
            )
        _refuse_retracted(ledger, manifest, live)
        go_live(project, ledger, manifest)
        if live:
            swap_system(ledger, live.lineage.imported_system(), manifest.lineage.imported_system())
        return True


def roll_back(project: Project, engine: str | None) -> RolledBack:
    with project.ledger() as ledger, switching(project):
        undone = chosen_manifest(project, engine, None)
        earlier = ledger.replaced_by(undone.id)
        if earlier is None or not (project.releases / earlier).is_dir():
            raise InputError(f"There is no release before {undone.id} to roll back to.")
        restored = read_manifest(project, earlier)
        _refuse_retracted(ledger, restored, undone)
        active = {batch.id for batch in ledger.batches() if batch.state == "active"}
        known = restored.used_batches
        brought = [batch for batch in undone.used_batches if batch in active and batch not in known]
        probe(project, earlier)
        taken_out = in_force_of(ledger, brought)
        # Quarantine first: after a crash in between, no update can bring the batches back.
        with ledger.transaction():
            ledger.move_batches(brought, "active", "quarantined")
            undid_import = swap_system(
                ledger, undone.lineage.imported_system(), restored.lineage.imported_system()
            )
        try:
            _switch(project, restored)
        except (FreshmtError, OSError):
            if live_id(project, undone.engine) == undone.id:
                with ledger.transaction():
                    ledger.move_batches(brought, "quarantined", "active")
                    if undid_import:
                        swap_system(
                            ledger,
                            restored.lineage.imported_system(),
                            undone.lineage.imported_system(),
                        )
            raise
        returned = {s: None for s, t in taken_out if newest_correction(ledger, s) not in (None, t)}
        return RolledBack(
            undone.id, restored.id, brought, undid_import, len(taken_out), list(returned)
        )


def _switch(project: Project, release: Manifest[Any]) -> None:
    before, since = live_id(project, release.engine), time.time()
    point(project, release.engine, release.id)
    try:
        await_server(project, release.engine, release.id, since)
    except FreshmtError as error:
        point(project, release.engine, before)
        stays = f" {before} stays live." if before else ""
        raise FreshmtError(f"{release.id} is not live: {error}.{stays}") from error
