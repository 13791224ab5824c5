"""The tier: post-edits that are aligned as they come, and that the decoder can use at once."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from pathlib import Path

from freshmt import _native
from freshmt.engines.phrase.align.priors import map_priors, word_hashes

# Aligning takes the square of the length.
MAX_TOKENS = 250


class Tier:
    """One thread at a time may change it, while any number translate with `native`."""

    def __init__(self, priors: Sequence[Path], max_pairs: int) -> None:
        self.native = _native.LiveTier([map_priors(path) for path in priors])
        self.max_pairs = max_pairs
        # Those of its pairs, sorted. A newer pair has a higher one.
        self.numbers: list[int] = []

    def learn(self, number: int, source: str, target: str) -> list[tuple[int, int]]:
        """Add a pair of token lines, in place of the oldest if it is full. Returns its links."""
        self.forget(number)
        sides = [line.lower().encode().split() for line in (source, target)]
        if not all(0 < len(words) <= MAX_TOKENS for words in sides):
            return []
        # What came with the span, such as a name with a phone number, translates nothing either.
        if _native.adds_span(source, target):
            return []
        source_keys, target_keys = (word_hashes(words).tolist() for words in sides)
        links = self.native.learn(number, source, target, source_keys, target_keys)
        insort(self.numbers, number)
        if len(self.numbers) > self.max_pairs:
            self.forget(self.numbers[0])
        return links

    def forget(self, number: int) -> None:
        place = bisect_left(self.numbers, number)
        if self.numbers[place : place + 1] == [number]:
            del self.numbers[place]
            self.native.forget(number)
