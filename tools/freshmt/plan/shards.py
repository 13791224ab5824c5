"""Cuts a large corpus into shards of equal size."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

from freshmt.plan.slices import Slice, size_of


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
