"""The text of slices, outside a job."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from freshmt.plan.slices import Slice
from freshmt.store.batchfiles import Pair, read_pairs


def pairs_in(store: Path, slices: Iterable[Slice]) -> Iterator[Pair]:
    for batch, pieces in groupby(slices, key=lambda piece: piece.batch):
        rows = {row for piece in pieces for row in piece.rows()}
        yield from (pair for row, pair in enumerate(read_pairs(store, batch)) if row in rows)
