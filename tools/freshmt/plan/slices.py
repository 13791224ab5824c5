"""Data as lists of batch slices."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Slice(NamedTuple):
    """Pairs `start` up to `stop` of a batch, less those in `skip`."""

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
        return Slice(self.batch, start, stop, tuple(r for r in self.skip if start <= r < stop))

    def without(self, rows: Iterable[int]) -> "Slice":
        return self._replace(skip=tuple(sorted({*self.skip, *rows}))).cut(self.start, self.stop)


def size_of(slices: Iterable[Slice]) -> int:
    return sum(piece.size for piece in slices)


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
