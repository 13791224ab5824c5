"""Which pairs are for training, and which for dev, gate and test."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from freshmt.corpus.ledger import Batch
from freshmt.corpus.slices import Sample, Slice
from freshmt.corpus.snapshot import Keys, Snapshot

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
        self._held_out_keys = np.sort(keys_in(snapshot, held_out), axis=0)

    def held_out(self, role: str) -> list[Slice]:
        """The user's own set for the role, or else the sample.

        A sampled pair stays when it is replaced, or a bad file could do away with its own judges.
        """
        if given := self.snapshot.active(role):
            return whole(given)
        rows = defaultdict(set)
        for batch, row in getattr(self.sample, role, []):
            rows[batch].add(row)
        # Oldest first, not by id: tuning depends on the order, and some ids are random.
        return [
            Slice(batch, row, row + 1)
            for batch in self._batches
            if batch in rows and self._batches[batch].state == "active"
            for row in sorted(rows[batch].difference(self.snapshot.retracted.get(batch, ())))
        ]

    def trainable(self, slices: Iterable[Slice]) -> list[Slice]:
        """Less what was retracted, replaced or quarantined, and what equals a held-out pair."""
        left = []
        for piece in self.still_there(slices):
            column = TARGET_KEY if self._is_mono(piece) else PAIR_KEY
            left.append(self._without(piece, column, self._held_out_keys[:, column]))
        return [piece for piece in left if piece.size]

    def arrivals(self, trained: Iterable[Slice]) -> list[Slice]:
        """The in-domain text that a quick update would add to what is `trained` on."""
        # By row, not by batch: the reserve splits one, and only that half is lost to a retraction.
        known = {piece.batch: piece.stop for piece in sorted(trained)}
        batches = whole(self.snapshot.nightly())
        return self.trainable(piece.cut(known.get(piece.batch, 0), piece.stop) for piece in batches)

    def unlike(self, slices: Sequence[Slice], others: Sequence[Slice]) -> list[Slice]:
        """Less the pairs that are among `others`, or whose target is, as target-only text."""
        if not slices:
            return []
        own = np.sort(keys_in(self.snapshot, slices), axis=0)
        mono = [piece for piece in others if self._is_mono(piece)]
        for column, group in ((PAIR_KEY, self.parallel(others)), (TARGET_KEY, mono)):
            found = [np.empty(0, np.uint64)]
            for piece in group:
                theirs = self.snapshot.keys(piece.batch)[piece.start : piece.stop, column]
                rows = _rows_among(theirs, own[:, column])
                found.append(theirs[rows[~np.isin(rows + piece.start, piece.skip)]])
            shared = np.sort(np.concatenate(found))
            slices = [self._without(piece, column, shared) for piece in slices]
        return [piece for piece in slices if piece.size]

    def parallel(self, slices: Iterable[Slice]) -> list[Slice]:
        return [piece for piece in slices if not self._is_mono(piece)]

    def still_there(self, slices: Iterable[Slice]) -> list[Slice]:
        left = [
            piece.without(batch.removed)
            for piece in slices
            if (batch := self._batches[piece.batch]).state == "active"
        ]
        return [piece for piece in left if piece.size]

    def _is_mono(self, piece: Slice) -> bool:
        return self._batches[piece.batch].role == "mono"

    def _without(self, piece: Slice, column: int, sorted_keys: Keys) -> Slice:
        own = self.snapshot.keys(piece.batch)[piece.start : piece.stop, column]
        return piece.without((_rows_among(own, sorted_keys) + piece.start).tolist())


def _rows_among(keys: Keys, sorted_keys: Keys) -> NDArray[np.intp]:
    """There may be millions of `keys`. Their first 16 bits rule out most without a search."""
    possible = np.zeros(1 << 16, np.bool_)
    possible[sorted_keys >> 48] = True
    rows = np.flatnonzero(possible[keys >> 48])
    first, last = (sorted_keys.searchsorted(keys[rows], side) for side in ("left", "right"))
    return rows[last > first]
