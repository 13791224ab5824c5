"""Which pairs are for training, and which for dev, gate and test."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from freshmt.plan.lineage import Sample
from freshmt.plan.slices import Slice
from freshmt.store.ledger import Batch
from freshmt.store.snapshot import Keys, Snapshot

PAIR_KEY, TARGET_KEY = 0, 1


def whole(batches: Iterable[Batch]) -> list[Slice]:
    return [Slice(batch.id, 0, batch.size, tuple(sorted(batch.removed))) for batch in batches]


def keys_in(snapshot: Snapshot, slices: Iterable[Slice]) -> Keys:
    pieces = [
        np.delete(
            snapshot.keys(piece.batch)[piece.start : piece.stop],
            np.array(piece.skip, dtype=np.intp) - piece.start,
            axis=0,
        )
        for piece in slices
    ]
    return np.concatenate([np.empty((0, 2), np.uint64), *pieces])


class Selection:
    def __init__(self, snapshot: Snapshot, sample: Sample) -> None:
        self.snapshot = snapshot
        self.sample = sample
        self._batches = {batch.id: batch for batch in snapshot.batches}
        held_out = [piece for role in ("dev", "gate", "test") for piece in self.held_out(role)]
        self._held_out_keys = keys_in(snapshot, held_out)

    def held_out(self, role: str) -> list[Slice]:
        """The user's own set for the role, or else the sample."""
        if given := self.snapshot.active(role):
            return whole(given)
        rows = defaultdict(set)
        for batch, row in getattr(self.sample, role, []):
            rows[batch].add(row)
        runs = [Slice(batch, row, row + 1) for batch in sorted(rows) for row in sorted(rows[batch])]
        return self.still_there(runs)

    def trainable(self, slices: Iterable[Slice]) -> list[Slice]:
        """Less what was retracted, replaced or quarantined, and what equals a held-out pair."""
        return self._unlike(self.still_there(slices), self._held_out_keys)

    def unlike(self, slices: Iterable[Slice], others: Iterable[Slice]) -> list[Slice]:
        """Less the pairs that equal one of `others`."""
        return self._unlike(slices, keys_in(self.snapshot, self.parallel(others)))

    def parallel(self, slices: Iterable[Slice]) -> list[Slice]:
        return [piece for piece in slices if self._batches[piece.batch].role != "mono"]

    def still_there(self, slices: Iterable[Slice]) -> list[Slice]:
        left = [
            piece.without(batch.removed)
            for piece in slices
            if (batch := self._batches[piece.batch]).state == "active"
        ]
        return [piece for piece in left if piece.size]

    def _unlike(self, slices: Iterable[Slice], keys: Keys) -> list[Slice]:
        unwanted = np.sort(keys, axis=0)
        left = []
        for piece in slices:
            column = TARGET_KEY if self._batches[piece.batch].role == "mono" else PAIR_KEY
            own = self.snapshot.keys(piece.batch)[piece.start : piece.stop, column]
            known = unwanted[:, column]
            equal = np.searchsorted(known, own, "right") > np.searchsorted(known, own, "left")
            left.append(piece.without((np.flatnonzero(equal) + piece.start).tolist()))
        return [piece for piece in left if piece.size]
