"""Reads line-aligned text files as pairs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, zip_longest
from pathlib import Path

from freshmt.errors import InputError, counted
from freshmt.formats.units import Pair
from freshmt.textfile import user_lines


def read_aligned(source: Path, target: Path, warn: Callable[[str], None]) -> Iterator[Pair]:
    return ((lines[0], lines[1]) for lines in aligned_lines([source, target], warn))


def aligned_lines(
    files: Sequence[Path], warn: Callable[[str], None], encoding: str | None = None
) -> Iterator[tuple[str, ...]]:
    """Blank lines at the end of a file do not count towards its length."""
    for one, other in combinations(files, 2):
        if one.resolve() == other.resolve():
            raise InputError(f"{one} is given twice. Give the source text, then its translation.")
    lengths = [0] * len(files)
    uneven = False
    for number, lines in enumerate(zip_longest(*(user_lines(f, encoding) for f in files)), 1):
        for side, line in enumerate(lines):
            if line and not line.isspace():
                lengths[side] = number
                uneven = uneven or None in lines
        if None not in lines:
            yield lines
    odd = next((side for side, length in enumerate(lengths) if length != lengths[0]), 0)
    if uneven:
        raise InputError(
            f"{files[0]} has {counted(lengths[0], 'line')}, but {files[odd]} has {lengths[odd]:,}. "
            "Each line of one must be the translation of the same line of the other."
        )
    if odd:
        warn(
            f"The text of {files[0]} ends at line {lengths[0]:,}, and that of {files[odd]} at line "
            f"{lengths[odd]:,}. If a line is missing higher up, the pairs after it are misaligned."
        )
