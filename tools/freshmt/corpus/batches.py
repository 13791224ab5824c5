"""A batch on disk: `store/<id>/`, holding the user's own text and a key for each pair."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from freshmt.files import read_lines
from freshmt.formats.units import Pair
from freshmt.text.normalize import normalize

PAIRS = "pairs.jsonl"
SET_ASIDE = "set-aside.jsonl"
KEYS = "keys.bin"
# Unlike the keys, these tell pairs apart that differ only in letter case.
EXACT_KEYS = "exact-keys.bin"


_to_json = json.JSONEncoder(ensure_ascii=False).encode


def pair_line(source: str, target: str) -> str:
    return f"[{_to_json(source)}, {_to_json(target)}]"


def exact_key(clean_source: str, clean_target: str) -> bytes:
    return hashlib.blake2b(f"{clean_source}\t{clean_target}\n".encode(), digest_size=8).digest()


def read_pairs(store: Path, batch: str, start: int = 0, stop: int | None = None) -> Iterator[Pair]:
    for line in islice(read_lines(store / batch / PAIRS), start, stop):
        source, target = json.loads(line)
        yield source, target


def read_set_aside(store: Path, batch: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, read_lines(store / batch / SET_ASIDE))


def pair_keys(clean_source: str, clean_target: str) -> bytes:
    """Two 8-byte hashes, of the pair and of its target, that ignore letter case."""
    texts = f"{clean_source}\t{clean_target}", clean_target
    return b"".join(hashlib.blake2b(t.casefold().encode(), digest_size=8).digest() for t in texts)


def folded_key(source: str, target: str) -> bytes:
    """By which a retracted or erased pair is known when it comes again."""
    return pair_keys(normalize(source), normalize(target))[:8]


def keys_of(pairs: Iterable[Pair]) -> bytes:
    return b"".join(pair_keys(normalize(source), normalize(target)) for source, target in pairs)


_HASHES_AT_ONCE = 100_000
_MOST_PASSES = 32


def duplicate_rows(hashes: Path, earlier: Iterable[Path]) -> bytearray:
    """1 for each pair that came earlier in the batch, or in another.

    Each file has 8 bytes for a pair. To bound memory, a pass holds only a share of them.
    """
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
