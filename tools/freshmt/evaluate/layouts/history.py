"""Cuts the store in two: as it stood at an earlier slow update, and with what came since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

from freshmt.config.settings import HeldOut
from freshmt.corpus.ledger import Batch
from freshmt.corpus.sampling import MIN_DEV, MIN_GATE, renew_sample
from freshmt.corpus.selection import Selection, keys_in, whole
from freshmt.corpus.slices import Sample, Slice, joined, size_of, split_newest
from freshmt.corpus.snapshot import Keys, Snapshot
from freshmt.errors import InputError
from freshmt.records import content_name

Basis = Literal["gate", "newest", "dev"]

_MOST_NEWEST = 1000
# Shares of the in-domain pairs that count as new: the aim, and how far a batch's border may be.
_AIM, _LEAST, _MOST = 1 / 4, 1 / 10, 2 / 3


@dataclass(frozen=True)
class History:
    earlier: Snapshot
    later: Snapshot
    # Batches that exist only in the replay, and the stored pairs that each is made of.
    excerpts: dict[str, list[Slice]]
    dev: list[Slice]
    test: list[Slice]
    # The pairs that the recommendation rests on. None of them is a test pair.
    deciding: list[Slice]
    basis: Basis

    @property
    def out_only(self) -> Snapshot:
        in_domain = self.earlier.active("train", "mono", domain="in")
        return replace(
            self.earlier, batches=[b for b in self.earlier.batches if b not in in_domain]
        )

    @property
    def sizes(self) -> dict[str, int]:
        earlier, later = (_pairs(snapshot, "in") for snapshot in (self.earlier, self.later))
        out, dev = _pairs(self.later, "out"), size_of(self.dev)
        return {"out": out, "earlier": earlier, "new": later - earlier, "dev": dev}


def split_history(
    snapshot: Snapshot, limits: HeldOut, since: str | None = None, new_pairs: int | None = None
) -> History:
    """What is new starts at the batch `since`, or is `new_pairs` long; by default, a quarter."""
    in_domain = joined(whole(snapshot.active("train", domain="in")))
    count = min(_MOST_NEWEST, size_of(in_domain) // 10)
    if snapshot.active("gate") or not limits.gate or count < MIN_GATE:
        count = 0
    trained, newest = split_newest(in_domain, count)
    older, new = split_newest(trained, _new_pairs(trained, since, new_pairs))

    store = _Excerpts(snapshot)
    order = [batch.id for batch in snapshot.batches]
    mono = snapshot.active("mono", domain="in")
    late_mono = [batch for batch in mono if order.index(batch.id) > order.index(new[0].batch)]
    left_out = {batch.id for batch in late_mono + snapshot.active("train", domain="in")}
    first = [batch for batch in snapshot.batches if batch.id not in left_out]
    first += map(store.beginning, older)
    # Drawn once, here: the planner would draw another sample for each row that has other data.
    if not snapshot.active("dev"):
        sample = renew_sample(store.holding(first), limits.model_copy(update={"gate": 0}), Sample())
        if sampled := Selection(store.holding(first), sample).held_out("dev"):
            first.append(store.excerpt(sampled, "dev"))
    arrivals = [store.arrival(piece) for piece in new] + late_mono
    earlier, later = store.holding(first), store.holding(first + arrivals)

    selection = Selection(store.holding([*snapshot.batches, *store.batches]), Sample())
    test = selection.held_out("test")
    dev = selection.unlike(selection.held_out("dev"), test)
    if not dev:
        raise InputError(
            "There are no dev pairs to tune on, and untuned layouts cannot be compared. Add some "
            f"with `freshmt add --role dev`, or have {10 * MIN_DEV} in-domain pairs before the new "
            "ones. Pairs that were also added with `--domain out` cannot be held out."
        )
    # Training leaves out the equals of gate pairs, but not those of the newest pairs.
    seen = whole(later.active("train", "mono")) if newest else []
    deciding = selection.unlike(newest or selection.held_out("gate"), seen + dev + test)
    basis: Basis = "newest" if newest else "gate"
    if size_of(deciding) < MIN_GATE:
        deciding, basis = dev, "dev"
    return History(earlier, later, store.slices, dev, test, deciding, basis)


def _new_pairs(trained: Sequence[Slice], since: str | None, asked: int | None) -> int:
    total = size_of(trained)
    if total < 2:
        raise InputError("There are no in-domain pairs to replay. Add some with `freshmt add`.")
    sizes = accumulate(piece.size for piece in reversed(trained))
    borders = {piece.batch: size for piece, size in zip(reversed(trained), sizes, strict=True)}
    if since is not None:
        if borders.get(since, total) == total:
            names = [piece.batch for piece in trained[1:]]
            span = f"a batch from {names[0]} to {names[-1]}" if names else "`--new PAIRS` instead"
            raise InputError(
                f"--since {since}: the replay needs in-domain training pairs both before this "
                f"batch and in it, besides those held out. Give {span}."
            )
        return borders[since]
    if asked is not None:
        if not 0 < asked < total:
            raise InputError(f"--new {asked}: give 1 to {total - 1}, so that some come before.")
        return asked
    near = [size for size in borders.values() if _LEAST <= size / total <= _MOST]
    return min(near, key=lambda size: abs(size / total - _AIM), default=max(1, int(total * _AIM)))


def _pairs(snapshot: Snapshot, domain: str) -> int:
    batches = whole(snapshot.active("train", domain=domain))
    return size_of(Selection(snapshot, Sample()).trainable(batches))


class _Excerpts:
    """Parts of batches as batches of their own, since only whole ones are tokenised and aligned."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._stored = {batch.id: batch for batch in snapshot.batches}
        self._keys: dict[str, Keys] = {}
        self.batches: list[Batch] = []
        self.slices: dict[str, list[Slice]] = {}

    def beginning(self, piece: Slice) -> Batch:
        """A batch that ends early needs no copy."""
        return replace(self._stored[piece.batch], size=piece.stop, removed=frozenset(piece.skip))

    def arrival(self, piece: Slice) -> Batch:
        batch = self._stored[piece.batch]
        return batch if piece.size == batch.pairs else self.excerpt([piece], "train")

    def excerpt(self, slices: list[Slice], role: str) -> Batch:
        name = "sampled dev pairs" if role == "dev" else f"part of batch {slices[0].batch}"
        batch = Batch(content_name(slices), name, "in", role, size_of(slices))
        self._keys[batch.id] = keys_in(self._snapshot, slices)
        self.slices[batch.id] = slices
        self.batches.append(batch)
        return batch

    def holding(self, batches: list[Batch]) -> Snapshot:
        def keys(batch: str) -> Keys:
            return self._keys[batch] if batch in self._keys else self._snapshot.keys(batch)

        return replace(self._snapshot, batches=list(batches), keys=keys)
