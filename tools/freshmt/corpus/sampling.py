"""Draws the dev and gate pairs where the user gives none."""

from collections.abc import Sequence

import numpy as np

from freshmt.config.settings import HeldOut
from freshmt.corpus.selection import PAIR_KEY, TARGET_KEY, Selection, keys_in, whole
from freshmt.corpus.slices import Sample, Slice, size_of
from freshmt.corpus.snapshot import Snapshot
from freshmt.records import content_name

# Fewer pairs than these are worth more as training data.
MIN_DEV = 20
MIN_GATE = 50


def renew_sample(snapshot: Snapshot, limits: HeldOut, old: Sample) -> Sample:
    """The sample of a slow update: the same for the same data, and new for new data."""
    batches = snapshot.active("train", "dev", "gate", "test", "mono")
    occasion = content_name([whole(batches), limits.model_dump()])
    if occasion == old.drawn_for:
        return old
    in_domain = whole(snapshot.active("train", domain="in"))
    dev_size, gate_size = _sizes(snapshot, limits, size_of(in_domain))
    # The live release has trained on nearly any fresh pair, and would win on it unfairly. So most
    # of the old gate pairs stay out, and judge this update. Only the oldest fifth makes way.
    kept = {(piece.batch, piece.start) for piece in Selection(snapshot, old).held_out("gate")}
    carried = [pair for pair in old.gate if pair in kept]
    carried = carried[: min(gate_size, max(gate_size * 4 // 5, MIN_GATE))]
    fresh = _draw(snapshot, in_domain, old)[: dev_size + gate_size - len(carried)]
    return Sample(drawn_for=occasion, dev=fresh[:dev_size], gate=fresh[dev_size:] + carried)


def first_sample(
    snapshot: Snapshot, limits: HeldOut, old: Sample, arrivals: Sequence[Slice]
) -> Sample:
    """For a quick update that must tune, when the last slow update had too little to hold out."""
    dev_size, gate_size = _sizes(snapshot, limits, size_of(arrivals))
    if not dev_size:
        return old
    fresh = _draw(snapshot, arrivals, old)
    return Sample(dev=fresh[:dev_size], gate=old.gate or fresh[dev_size : dev_size + gate_size])


def _sizes(snapshot: Snapshot, limits: HeldOut, pairs: int) -> tuple[int, int]:
    budget = pairs // 10
    dev_limit = 0 if snapshot.active("dev") or budget < MIN_DEV else limits.dev
    gate_limit = 0 if snapshot.active("gate") else limits.gate
    gate = min(gate_limit, max(budget // 3, MIN_GATE, budget - dev_limit))
    if budget - gate < min(dev_limit, MIN_DEV):
        gate = 0
    return min(dev_limit, budget - gate), gate


def _draw(snapshot: Snapshot, slices: Sequence[Slice], old: Sample) -> list[tuple[str, int]]:
    """Distinct pairs in a seeded order, those that occur once first."""
    pairs = [(piece.batch, row) for piece in slices for row in piece.rows()]
    keys = keys_in(snapshot, slices)
    # A pair that is also out-of-domain would change that component, which is costly to rebuild.
    elsewhere = [
        *whole(snapshot.active("train", domain="out") + snapshot.active("dev", "gate", "test")),
        *(Slice(batch, row, row + 1) for batch, row in old.dev + old.gate),
    ]
    out_mono = whole(snapshot.active("mono", domain="out"))
    _, first, count = np.unique(keys[:, PAIR_KEY], return_index=True, return_counts=True)
    taken = np.isin(keys[first, PAIR_KEY], keys_in(snapshot, elsewhere)[:, PAIR_KEY])
    taken |= np.isin(keys[first, TARGET_KEY], keys_in(snapshot, out_mono)[:, TARGET_KEY])
    # By the text, since a batch of post-edits has a random id.
    seed = np.bitwise_xor.reduce(keys[first, PAIR_KEY])
    shuffled = (keys[first, PAIR_KEY] ^ seed) * np.uint64(0x9E3779B97F4A7C15)
    order = np.lexsort((shuffled, count > 1))
    return [pairs[first[index]] for index in order if not taken[index]]
