"""A pair that was retracted stays out when a later batch brings it again."""

import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from freshmt.store.batchfiles import KEYS
from freshmt.store.ledger import Ledger

# A row of KEYS: the pair's hash, then its target's.
_ROW = struct.Struct("8s8x")
_BLOCK_BYTES = _ROW.size << 16


def retract_again(store: Path, ledger: Ledger, batch: str) -> None:
    """Call in the transaction that adds the batch."""
    unwanted = set()
    for earlier, rows in ledger.retracted_pairs().items():
        with (store / earlier / KEYS).open("rb") as file:
            for row in rows:
                file.seek(row * _ROW.size)
                unwanted.add(_ROW.unpack(file.read(_ROW.size)))
    if unwanted:
        ledger.db.executemany(
            "INSERT OR IGNORE INTO removed_pairs VALUES (?, ?, 'retracted')",
            ((batch, row) for row, key in enumerate(_keys(store / batch)) if key in unwanted),
        )


def _keys(folder: Path) -> Iterator[tuple[bytes]]:
    with (folder / KEYS).open("rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            yield from _ROW.iter_unpack(block)
