"""The batches that each track's gate has blamed for a refusal."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from freshmt.store.ledger import Ledger

# By track and batch: whether a later update has gone on without it.
Refusals = dict[str, dict[str, bool]]


def read_refusals(ledger: Ledger) -> Refusals:
    refusals: Refusals = defaultdict(dict)
    for track, batch, passed in ledger.db.execute("SELECT track, batch, passed_over FROM refusals"):
        refusals[track][batch] = bool(passed)
    return dict(refusals)


def blame(ledger: Ledger, track: str, batches: Iterable[str]) -> None:
    with ledger.transaction():
        query = "INSERT OR IGNORE INTO refusals (batch, track) VALUES (?, ?)"
        ledger.db.executemany(query, [(batch, track) for batch in batches])


def pass_over(ledger: Ledger, track: str, batches: Collection[str], tracks: list[str]) -> None:
    """A batch that all the `tracks` in use have blamed leaves the server's memory too."""
    with ledger.transaction():
        query = "UPDATE refusals SET passed_over = 1 WHERE batch = ? AND track = ?"
        ledger.db.executemany(query, [(batch, track) for batch in batches])
        refusals = read_refusals(ledger)
        by_all = [b for b in batches if all(b in refusals.get(each, ()) for each in tracks)]
        ledger.move_batches(by_all, "active", "refused")


def pardon(ledger: Ledger, track: str, batches: Iterable[str]) -> None:
    blamed = read_refusals(ledger).get(track, {}).keys() & set(batches)
    query = "DELETE FROM refusals WHERE batch = ? AND track = ?"
    ledger.db.executemany(query, [(batch, track) for batch in blamed])
