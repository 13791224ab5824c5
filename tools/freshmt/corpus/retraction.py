"""Takes single pairs out by their text, and lets them back. No text is ever deleted."""

from collections.abc import Iterator
from dataclasses import dataclass

from freshmt.corpus.batches import read_pairs
from freshmt.corpus.edits import seal_edits, unsealed_edits
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.formats.units import Pair
from freshmt.text.normalize import normalize


@dataclass(frozen=True)
class StoredPair:
    batch: str
    row: int
    source: str
    target: str


class Wanted:
    """Whole segments, whatever their letter case and spacing. None stands for any text."""

    def __init__(self, source: str | None, target: str | None) -> None:
        self._sides = [
            (side, _folded(text)) for side, text in enumerate((source, target)) if text is not None
        ]

    def matches(self, pair: Pair) -> bool:
        return all(_folded(pair[side]) == text for side, text in self._sides)


def retract_pairs(
    project: Project, ledger: Ledger, wanted: Wanted, batches: list[str]
) -> list[StoredPair]:
    """Looks in the `batches`, or else everywhere. Pairs retracted earlier are returned too."""
    if not batches and any(map(wanted.matches, unsealed_edits(ledger).values())):
        seal_edits(project, ledger)
    found = [
        pair
        for batch in batches or [batch.id for batch in ledger.batches()]
        for pair in _stored(project, batch)
        if wanted.matches((pair.source, pair.target))
    ]
    with ledger.transaction():
        ledger.db.executemany(
            "INSERT OR IGNORE INTO removed_pairs VALUES (?, ?, 'retracted')",
            [(pair.batch, pair.row) for pair in found],
        )
    return found


def retracted(project: Project, ledger: Ledger) -> Iterator[StoredPair]:
    for batch, rows in ledger.retracted_pairs().items():
        yield from (pair for pair in _stored(project, batch) if pair.row in rows)


def readmit_pairs(
    project: Project, ledger: Ledger, wanted: Wanted, batches: list[str]
) -> list[StoredPair]:
    found = [
        pair
        for pair in retracted(project, ledger)
        if wanted.matches((pair.source, pair.target)) and (not batches or pair.batch in batches)
    ]
    places = [(pair.batch, pair.row) for pair in found]
    with ledger.transaction():
        ledger.db.executemany("DELETE FROM removed_pairs WHERE batch = ? AND pair = ?", places)
        # A post-edit that a later one has replaced meanwhile stays out.
        ledger.db.executemany(
            "INSERT INTO removed_pairs SELECT batch, pair, 'replaced' FROM edits "
            "WHERE batch = ? AND pair = ? AND replaced",
            places,
        )
    return found


def _stored(project: Project, batch: str) -> Iterator[StoredPair]:
    for row, (source, target) in enumerate(read_pairs(project.store, batch)):
        yield StoredPair(batch, row, source, target)


def _folded(text: str) -> str:
    return normalize(text).casefold()
