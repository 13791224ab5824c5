"""Finds where one side has slipped against the other, by the lengths of the segments.

The gate can miss this: the phrases of such pairs are noise, which hurts only at the next tuning.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import log1p
from statistics import StatisticsError, correlation

from freshmt.store.formats.units import Unit

SLIPPED = "lines out of step"

_STRETCH = 50
_SHIFTS = (1, -1, 2, -2, 3, -3)
# Translations' lengths correlate at over 0.9, and those of neighbouring sentences at about 0.2.
_MATCHING, _BETTER_BY = 0.8, 0.25


def marking_slips(units: Iterable[Unit]) -> Iterator[Unit]:
    """The same units, with a fault on each stretch whose sides match only when shifted."""
    units = iter(units)
    stretch = list(islice(units, _STRETCH))
    while stretch:
        following = list(islice(units, _STRETCH))
        if len(following) < _STRETCH:  # Too short to judge by itself.
            stretch, following = stretch + following, []
        slipped = _has_slipped([unit for unit in stretch if not unit.fault])
        yield from (u._replace(fault=u.fault or SLIPPED) if slipped else u for u in stretch)
        stretch = following


def _has_slipped(units: list[Unit]) -> bool:
    if len(units) < _STRETCH // 2:
        return False
    sources = [_size(unit.source) for unit in units]
    targets = [_size(unit.target) for unit in units]

    def match(shift: int) -> float:
        rows = range(max(0, -shift), min(len(units), len(units) - shift))
        try:
            return correlation([sources[r] for r in rows], [targets[r + shift] for r in rows])
        except StatisticsError:  # One side's lengths are all equal.
            return 0

    needed = max(_MATCHING, match(0) + _BETTER_BY)
    return needed < 1 and max(map(match, _SHIFTS)) > needed


def _size(text: str) -> int:
    """A logarithm, so that no one segment decides; whole, so that equal sizes have no variance."""
    return round(100 * log1p(len(text)))
