"""What one alignment run learned, kept so that later runs can start from it.

A file is little-endian 64-bit integers: a header, then the arrays that `_shapes` lists. Words are
stored as sorted hashes and the lexicon row by row, so a reader touches only its own words' pages.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from freshmt.engines.phrase.align.numbered import (
    MAX_LENGTH,
    UNLINKED,
    Integers,
    NumberedText,
    TwoWayAlignment,
)
from freshmt.errors import FreshmtError
from freshmt.files import atomically

_MAGIC = int.from_bytes(b"fmtprior", "little")
_VERSION = 2
# By version, the numbers that add up to a word's tokens. Version 1 counted them by fertility.
_TOKEN_COLUMNS = {1: 8, 2: 1}
_HEADER = 5  # magic, version, source words, target words, lexicon entries
_JUMPS = 2 * MAX_LENGTH + 1

# A word pair that is this rare for both of its words is noise. Dropping it bounds the entries
# among frequent words, which every batch reads, however large the corpus was.
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class SideCounts:
    """Counts for the direction in which this side's words generate the other side's."""

    links: Integers  # [word], pruned and unread lexicon entries included
    tokens: Integers  # [word]
    jumps: Integers  # [distance + MAX_LENGTH]


class Priors:
    """Counts over two vocabularies, each given as its words' hashes."""

    def __init__(self, source: Integers, target: Integers) -> None:
        self._hashes = source, target
        self.sides = [
            SideCounts(
                np.zeros(len(words), np.int64),
                np.zeros(len(words), np.int64),
                np.zeros(_JUMPS, np.int64),
            )
            for words in self._hashes
        ]
        self._pairs = [np.empty(0, np.int64)]
        self._counts = [np.empty(0, np.int64)]

    @classmethod
    def over(cls, source: NumberedText, target: NumberedText) -> "Priors":
        return cls(word_hashes(source.words), word_hashes(target.words))

    def lexicon(self) -> tuple[Integers, Integers, Integers]:
        """Source words, target words, and how often each pair was linked."""
        pairs, places = np.unique(np.concatenate(self._pairs), return_inverse=True)
        counts = np.bincount(places, np.concatenate(self._counts)).astype(np.int64)
        return pairs >> 32, pairs & 0xFFFFFFFF, counts

    def count(self, alignment: TwoWayAlignment) -> None:
        source, target = alignment.source, alignment.target
        # Only links that both directions agree on: each then learns from the other.
        targets = np.flatnonzero(alignment.forward != UNLINKED)
        targets = targets[alignment.reverse[alignment.forward[targets]] == targets]
        source_words = source.tokens[alignment.forward[targets]].astype(np.int64)
        target_words = target.tokens[targets].astype(np.int64)
        pairs, counts = np.unique(source_words << 32 | target_words, return_counts=True)
        self._pairs.append(pairs)
        self._counts.append(counts)
        _count_side(self.sides[0], source, source_words, alignment.forward)
        _count_side(self.sides[1], target, target_words, alignment.reverse)

    def save(self, path: Path) -> None:
        sources, targets, counts = self.lexicon()
        rarer = np.minimum(self.sides[0].links[sources], self.sides[1].links[targets])
        kept = counts >= _NEGLIGIBLE * rarer
        arrays = [np.array([_MAGIC, _VERSION, *map(len, self._hashes), kept.sum()])]
        ranks = []
        for hashes, side in zip(self._hashes, self.sides, strict=True):
            order = np.argsort(hashes)
            ranks.append(np.argsort(order))
            arrays += [hashes[order], side.links[order], side.tokens[order], side.jumps]
        rows, columns = ranks[0][sources[kept]], ranks[1][targets[kept]]
        order = np.argsort(rows, kind="stable")
        row_starts = np.searchsorted(rows[order], np.arange(len(ranks[0]) + 1))
        arrays += [row_starts, columns[order], counts[kept][order]]
        with atomically(path) as draft, draft.open("wb") as file:
            for values in arrays:
                file.write(values.astype("<i8").tobytes())

    def load(self, paths: Sequence[Path]) -> None:
        """Add in what the files know about these texts' words."""
        for path in paths:
            arrays = iter(map_priors(path))
            known = []
            for wanted, side in zip(self._hashes, self.sides, strict=True):
                hashes, links, tokens, jumps = (next(arrays) for _ in range(4))
                ours, theirs = _find(wanted, hashes)
                side.links[ours] += links[theirs]
                side.tokens[ours] += tokens[theirs].sum(axis=1)
                side.jumps[:] += jumps
                known.append((ours, theirs, len(hashes)))
            row_starts, columns, counts = arrays
            (sources, rows, _), (targets, their_targets, width) = known
            sizes = row_starts[rows + 1] - row_starts[rows]
            entries = np.repeat(row_starts[rows + 1] - sizes.cumsum(), sizes)
            entries += np.arange(len(entries))
            own_target = np.full(width, UNLINKED)
            own_target[their_targets] = targets
            targets = own_target[columns[entries]]
            present = targets != UNLINKED
            self._pairs.append(np.repeat(sources, sizes)[present] << 32 | targets[present])
            self._counts.append(counts[entries[present]])


def merge_priors(paths: Sequence[Path], merged: Path) -> None:
    """One file with the sum of the files' counts."""
    files = list(map(map_priors, paths))
    priors = Priors(*(np.unique(np.concatenate([file[at] for file in files])) for at in (0, 4)))
    priors.load(paths)
    priors.save(merged)


def _count_side(side: SideCounts, text: NumberedText, linked: Integers, links: Integers) -> None:
    """`links` holds the token of `text` that each token of the other side came from."""
    links = links[links != UNLINKED]
    np.add.at(side.links, linked, 1)
    np.add.at(side.tokens, text.tokens, 1)

    # A sentence's path starts just before its first token and ends just after its last.
    sentences = text.sentence_of_tokens()[links]
    first = np.diff(sentences, prepend=-1) != 0
    last = np.diff(sentences, append=-1) != 0
    previous = np.where(first, text.starts[sentences] - 1, np.roll(links, 1))
    np.add.at(side.jumps, links - previous + MAX_LENGTH, 1)
    np.add.at(side.jumps, text.starts[sentences[last] + 1] - links[last] + MAX_LENGTH, 1)


def word_hashes(words: list[bytes]) -> Integers:
    digests = b"".join(hashlib.blake2b(word, digest_size=8).digest() for word in words)
    return np.frombuffer(digests, "<i8")


def _find(wanted: Integers, stored: Integers) -> tuple[Integers, Integers]:
    """The places, in each array, of the values that are in both. `stored` is sorted."""
    places = np.searchsorted(stored, wanted)
    ours = np.flatnonzero(places < len(stored))
    ours = ours[stored[places[ours]] == wanted[ours]]
    return ours, places[ours]


def _shapes(version: int, sources: int, targets: int, entries: int) -> list[tuple[int, ...]]:
    shapes: list[tuple[int, ...]] = []
    for words in (sources, targets):
        shapes += [(words,), (words,), (words, _TOKEN_COLUMNS[version]), (_JUMPS,)]
    return [*shapes, (sources + 1,), (entries,), (entries,)]


def map_priors(path: Path) -> list[Integers]:
    try:
        values = np.asarray(np.memmap(path, "<i8", mode="r"))
        magic, version, *sizes = values[:_HEADER].tolist()
        if (magic, len(sizes)) != (_MAGIC, _HEADER - 2) or version not in _TOKEN_COLUMNS:
            raise ValueError("not a known version of the format")
        shapes = _shapes(version, *sizes)
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        parts = np.split(values[_HEADER:], ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
    except (OSError, ValueError) as error:
        raise FreshmtError(
            f"{path}: cannot be read as alignment priors: {error}. "
            "Rebuild them with `freshmt slow --full`."
        ) from error
