"""A batch on disk: `store/<id>/`, holding the user's own text and a key for each pair."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from freshmt.files import read_lines
from freshmt.store.normalize import normalize

Pair = tuple[str, str]

PAIRS = "pairs.jsonl"
SET_ASIDE = "set-aside.jsonl"
KEYS = "keys.bin"
# Unlike the keys, these tell pairs apart that differ only in letter case.
EXACT_KEYS = "exact-keys.bin"


def read_pairs(store: Path, batch: str) -> Iterator[Pair]:
    for line in read_lines(store / batch / PAIRS):
        source, target = json.loads(line)
        yield source, target


def read_set_aside(store: Path, batch: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, read_lines(store / batch / SET_ASIDE))


def pair_keys(clean_source: str, clean_target: str) -> bytes:
    """Two 8-byte hashes, of the pair and of its target, that ignore letter case."""
    texts = f"{clean_source}\t{clean_target}", clean_target
    return b"".join(hashlib.blake2b(t.casefold().encode(), digest_size=8).digest() for t in texts)


def keys_of(pairs: Iterable[Pair]) -> bytes:
    return b"".join(pair_keys(normalize(source), normalize(target)) for source, target in pairs)
