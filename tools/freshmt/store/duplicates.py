"""Finds the pairs of a new batch that came earlier in it, or in another, in little memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

_HASHES_AT_ONCE = 100_000
_MOST_PASSES = 32


def duplicate_rows(hashes: Path, earlier: Iterable[Path]) -> bytearray:
    """1 for each duplicate. Each file has 8 bytes for a pair. A pass holds a share of them."""
    earlier, flags = list(earlier), bytearray(hashes.stat().st_size // 8)
    passes = min(-(-len(flags) // _HASHES_AT_ONCE), _MOST_PASSES)
    for share in range(passes):
        first: dict[int, int] = {}
        for row, value in enumerate(value for block in _blocks(hashes) for value in block):
            if value % passes == share and first.setdefault(value, row) != row:
                flags[row] = 1
        for block in (block for file in earlier for block in _blocks(file)):
            for value in first.keys() & block:
                flags[first[value]] = 1
    return flags


def _blocks(file: Path) -> Iterator[memoryview]:
    # A damaged batch is for `doctor` to report. It must not keep new text out.
    if file.exists():
        with file.open("rb") as stream:
            while block := stream.read(1 << 16):
                yield memoryview(block[: len(block) // 8 * 8]).cast("Q")
