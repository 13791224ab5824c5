"""Data as lists of batch slices: cut, joined, sharded and read."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, groupby, pairwise
from math import ceil
from pathlib import Path
from typing import NamedTuple, TypeVar

from freshmt.corpus.batches import read_pairs
from freshmt.formats.units import Pair
from freshmt.records import Record
from freshmt.text.normalize import normalize

T = TypeVar("T")


class Slice(NamedTuple):
    """Pairs `start` up to `stop` of a batch, less those in `skip`, which is sorted."""

    batch: str
    start: int
    stop: int
    skip: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return self.stop - self.start - len(self.skip)

    def rows(self) -> list[int]:
        skip = set(self.skip)
        return [row for row in range(self.start, self.stop) if row not in skip]

    def cut(self, start: int, stop: int) -> "Slice":
        skip = self.skip[bisect_left(self.skip, start) : bisect_left(self.skip, stop)]
        return Slice(self.batch, start, stop, skip)

    def without(self, rows: Iterable[int]) -> "Slice":
        return self._replace(skip=tuple(sorted({*self.skip, *rows}))).cut(self.start, self.stop)


class Sample(Record, frozen=True):
    """In-domain pairs held out of training, as (batch, row). Gate pairs are newest first."""

    drawn_for: str = ""
    dev: list[tuple[str, int]] = []
    gate: list[tuple[str, int]] = []


def size_of(slices: Iterable[Slice]) -> int:
    return sum(piece.size for piece in slices)


def overlap(trained: Iterable[Slice], runs: Sequence[Slice]) -> bool:
    return any(
        piece.cut(max(piece.start, run.start), min(piece.stop, run.stop)).size > 0
        for piece in trained
        for run in runs
        if run.batch == piece.batch
    )


def joined(slices: Iterable[Slice]) -> list[Slice]:
    """The shortest form, so that equal data gets an equal name however it was cut."""
    whole: list[Slice] = []
    for piece in slices:
        last = whole[-1] if whole else None
        if last and (last.batch, last.stop) == (piece.batch, piece.start):
            whole[-1] = last._replace(stop=piece.stop, skip=last.skip + piece.skip)
        else:
            whole.append(piece)
    return [piece for piece in whole if piece.size]


def split_newest(slices: Sequence[Slice], count: int) -> tuple[list[Slice], list[Slice]]:
    """The slices without their last `count` pairs, and those pairs."""
    older, newest = list(slices), list[Slice]()
    while count and older:
        piece = older.pop()
        if piece.size > count:
            border = piece.rows()[-count]
            older.append(piece.cut(piece.start, border))
            piece = piece.cut(border, piece.stop)
        newest.insert(0, piece)
        count -= piece.size
    return older, newest


def shard_bounds(size: int, most: int) -> list[tuple[int, int]]:
    count = max(1, ceil(size / most))
    return list(pairwise(size * number // count for number in range(count + 1)))


def shards_of(data: Sequence[Slice], most: int) -> list[list[Slice]]:
    """In order, they hold each pair once."""
    left, shards = list(reversed(data)), []
    for start, stop in shard_bounds(size_of(data), most):
        shard: list[Slice] = []
        while lacking := stop - start - size_of(shard):
            piece = left.pop()
            if piece.size > lacking:
                border = piece.start + lacking
                for row in piece.skip:
                    border += row < border
                left.append(piece.cut(border, piece.stop))
                piece = piece.cut(piece.start, border)
            shard.append(piece)
        shards.append(shard)
    return shards


def select(slices: Iterable[Slice], read_batch: Callable[[str], Iterator[T]]) -> Iterator[T]:
    """The slices' items, reading a batch once for all its adjacent slices."""
    for batch, group in groupby(slices, key=lambda piece: piece.batch):
        pieces = list(group)
        wanted = bytearray(max(piece.stop for piece in pieces))
        for piece in pieces:
            wanted[piece.start : piece.stop] = b"\1" * (piece.stop - piece.start)
            for row in piece.skip:
                wanted[row] = 0
        yield from compress(read_batch(batch), wanted)


def pairs_in(store: Path, slices: Iterable[Slice]) -> Iterator[Pair]:
    """As raw text, under the whitespace rule."""
    for source, target in select(slices, partial(read_pairs, store)):
        yield normalize(source), normalize(target)
