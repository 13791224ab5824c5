"""The store at one moment, as the planner sees it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from freshmt.corpus.batches import KEYS, keys_of
from freshmt.corpus.edits import stored_pairs
from freshmt.corpus.imported import ImportedSystem, system_in_use
from freshmt.corpus.ledger import Batch, Ledger, Refusals, read_refusals
from freshmt.corpus.pairs import client_style
from freshmt.corpus.project import Project
from freshmt.corpus.slices import Slice
from freshmt.text.style import Style

Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Snapshot:
    # Oldest first, whatever their state.
    batches: list[Batch]
    # A batch's keys, one row a pair: column 0 for the pair, column 1 for its target.
    keys: Callable[[str], Keys]
    # An existing Moses system that serves as the out-of-domain component.
    imported: ImportedSystem | None = None
    # The rows that were retracted singly, by batch. A batch's `removed` covers them too.
    retracted: dict[str, set[int]] = field(default_factory=dict)
    refusals: Refusals = field(default_factory=dict)
    style: Style = field(default_factory=Style)

    def active(self, *roles: str, domain: str | None = None) -> list[Batch]:
        return [
            batch
            for batch in self.batches
            if batch.state == "active" and batch.role in roles and domain in (None, batch.domain)
        ]

    def nightly(self) -> list[Batch]:
        """Those of the kind that a quick update takes in."""
        return self.active("train", "mono", domain="in")

    def withdrawn(self) -> list[Slice]:
        """The batches that are not active, and the pairs that were retracted singly."""
        return [
            *(Slice(b.id, 0, b.size) for b in self.batches if b.state != "active"),
            *(Slice(b, row, row + 1) for b, rows in self.retracted.items() for row in rows),
        ]

    def without(self, refused: Collection[str]) -> "Snapshot":
        batches = [replace(b, state="refused") if b.id in refused else b for b in self.batches]
        return replace(self, batches=batches)


def take_snapshot(project: Project, ledger: Ledger, *, with_unsealed: bool) -> Snapshot:
    """The batch that is still open can be counted, but not built on."""
    with ledger.transaction("DEFERRED"):
        batches = [batch for batch in ledger.batches_in_force() if batch.sealed or with_unsealed]
        unsealed = {
            b.id: keys_of(stored_pairs(project, ledger, b)) for b in batches if not b.sealed
        }
        imported = system_in_use(ledger)
        retracted, refusals = ledger.left_out("retracted", "erased"), read_refusals(ledger)
        style = client_style(ledger)

    @cache
    def keys(batch: str) -> Keys:
        raw = unsealed.get(batch) or (project.store / batch / KEYS).read_bytes()
        return np.frombuffer(raw, dtype="<u8").reshape(-1, 2)

    return Snapshot(batches, keys, imported, retracted, refusals, style)


def before_batches(project: Project, snapshot: Snapshot, absent: Collection[str]) -> Snapshot:
    """As if these batches had never come: the pairs that they replaced are back."""
    kept = {batch.id for batch in snapshot.batches} - set(absent)
    with project.ledger() as ledger, ledger.transaction():
        ledger.move_batches({b.id for b in ledger.batches()} - kept, "active", "refused")
        removed = {batch.id: batch.removed for batch in ledger.batches_in_force()}
        ledger.db.rollback()
    batches = [replace(batch, removed=removed[batch.id]) for batch in snapshot.batches]
    return replace(snapshot, batches=batches).without(absent)
