"""From a ledger of format 1, in one transaction: a kill leaves it as it was."""

import os
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from freshmt.corpus.batches import KEYS, read_pairs
from freshmt.corpus.edits import BATCH_NAME
from freshmt.corpus.ledger import Batch, Ledger, schema
from freshmt.corpus.pairs import store_file, store_pair
from freshmt.corpus.work import record_file, record_sent
from freshmt.formats.units import Origin, Unit

_BEGIN = """
BEGIN IMMEDIATE;
DROP TRIGGER batch_moved;
DROP TRIGGER pair_retracted;
DROP TRIGGER pair_readmitted;
ALTER TABLE batches ADD COLUMN sent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE batches ADD COLUMN sealed INTEGER NOT NULL DEFAULT 1;
UPDATE batches SET sent = 1 WHERE id IN (SELECT batch FROM edits);
"""


def migrate(ledger: Ledger, store: Path) -> None:
    db = ledger.db
    with db:
        db.executescript(_BEGIN + schema())
        batches = ledger.batches()
        for batch in batches:
            ledger.log("added", batch.id)
            if batch.state != "active":
                ledger.log(batch.state, batch.id)
        latest = _move_edits(ledger)
        for place, batch in enumerate(batches):
            if (batch.domain, batch.role, batch.sent) == ("in", "train", False):
                units, moment = partial(_units, store, batch.id), _moment(batch.added, place)
                record_file(ledger, units, batch.id, batch.name, moment)
                store_file(ledger, batch.id, units(), moment)
                latest = max(latest, moment)
        ledger.set_fact("last_arrival", latest)
        ledger.set_fact("told_through", db.execute("SELECT max(number) FROM pairs").fetchone()[0])
        # Those that were replaced need no record: the newer pair shows it.
        retracted = "SELECT batch, pair FROM removed_pairs WHERE reason = 'retracted'"
        for name, row in db.execute(retracted).fetchall():
            with (store / name / KEYS).open("rb") as keys:
                keys.seek(16 * row)
                ledger.log("retracted", name, row, key=keys.read(8))
        db.execute("DROP TABLE edits")
        db.execute("DROP TABLE removed_pairs")
        db.execute("DELETE FROM facts WHERE name = 'withdrawals'")


def _units(store: Path, batch: str) -> Iterator[Unit]:
    return (Unit(*pair, line) for line, pair in enumerate(read_pairs(store, batch), 1))


def _move_edits(ledger: Ledger) -> float:
    """They keep their numbers. Those that no update has taken become the open batch."""
    waiting, rows, latest = os.urandom(8).hex(), 0, 0.0
    for edit in ledger.db.execute("SELECT * FROM edits ORDER BY id").fetchall():
        batch, row = (edit["batch"], edit["pair"]) if edit["batch"] else (waiting, rows)
        rows += batch == waiting
        latest = max(_moment(edit["received"], 0), latest + 1e-5)
        unit = Unit(edit["source"], edit["target"], row + 1, origin=Origin(segment=edit["segment"]))
        store_pair(ledger, batch, row, unit, latest, number=edit["id"])
        record_sent(ledger, [unit], batch, latest)
        if edit["set_aside"]:
            ledger.log("set_aside", batch, row, edit["set_aside"])
    if rows:
        ledger.add_batch(Batch(waiting, BATCH_NAME, "in", "train", rows, sent=True, sealed=False))
    return latest


def _moment(text: str, place: int) -> float:
    """Format 1 has whole seconds, so the order within one must be added."""
    return datetime.fromisoformat(text).timestamp() + place * 1e-5
