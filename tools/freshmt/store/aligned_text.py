"""Reads line-aligned text files as pairs."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path

from freshmt.errors import InputError
from freshmt.store.batchfiles import Pair
from freshmt.store.textfile import user_lines


def read_aligned(source: Path, target: Path, warn: Callable[[str], None]) -> Iterator[Pair]:
    """Blank lines at the end of a file do not count towards its length."""
    if source.resolve() == target.resolve():
        raise InputError(f"{source} is given twice. Give the source text, then its translation.")
    sides = zip_longest(user_lines(source), user_lines(target))
    lengths = [0, 0]
    uneven = False
    for number, lines in enumerate(sides, 1):
        for side, line in enumerate(lines):
            if line and not line.isspace():
                lengths[side] = number
                uneven = uneven or None in lines
        if None not in lines:
            yield lines
    if uneven:
        raise InputError(
            f"{source} has {lengths[0]:,} lines, but {target} has {lengths[1]:,}. "
            "Each line of one must be the translation of the same line of the other."
        )
    if lengths[0] != lengths[1]:
        warn(
            f"The text of {source} ends at line {lengths[0]:,}, and that of {target} at line "
            f"{lengths[1]:,}. If a line is missing higher up, the pairs after it are misaligned."
        )
