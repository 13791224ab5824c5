"""Which pairs are fit to train on: by their length, their neighbours and their languages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from math import log1p
from statistics import StatisticsError, correlation

from freshmt.config.settings import Cleaning
from freshmt.corpus.ledger import Ledger
from freshmt.formats.units import Unit
from freshmt.text.markup import without_tags

# Close to the tokeniser's count, but cheap enough to answer while `add` or a client waits.
_TOKEN = re.compile(r"\w+(?:[.,]\d+)*|['’]\w+|\S")
MAX_CHARACTERS = 4000
_MAX_WITH_TAGS = 4 * MAX_CHARACTERS


def fault(source: str | None, target: str, limits: Cleaning) -> str | None:
    """Why normalised text is set aside, if it is. Target-only text has no source."""
    sides = [target] if source is None else [source, target]
    if not all(sides):
        return "empty target" if source else "empty source"
    if "<" in "".join(sides) and max(map(len, sides)) <= _MAX_WITH_TAGS:
        # Training never sees a tag.
        bare = [without_tags(side).strip() for side in sides]
        if any(bare) and not all(bare):
            return "only tags in the " + ("target" if bare[0] else "source")
        sides = bare if all(bare) else sides
    if max(map(len, sides)) > MAX_CHARACTERS:
        return f"over {MAX_CHARACTERS} characters"
    if source is None:
        return None
    shorter, longer = sorted(len(_TOKEN.findall(side)) for side in sides)
    if longer > limits.max_tokens:
        return f"over {limits.max_tokens} tokens"
    if longer > limits.max_ratio * shorter:
        return f"length ratio over {limits.max_ratio:g}"
    return None


SLIPPED = "lines out of step"

_STRETCH = 50
_SHIFTS = (1, -1, 2, -2, 3, -3)
# Translations' lengths correlate at over 0.9, and those of neighbouring sentences at about 0.2.
_MATCHING, _BETTER_BY = 0.8, 0.25


def marking_slips(units: Iterable[Unit]) -> Iterator[Unit]:
    """The same units, with a fault on each stretch whose sides match only when shifted.

    The gate can miss this: the phrases of such pairs are noise, which hurts only after tuning.
    """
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


_SAMPLED_PAIRS = 500
_COMMON_WORDS = 50


class WordSample:
    """Notices a batch whose languages are the wrong way round, by the project's own words."""

    def __init__(self) -> None:
        self._source: Counter[str] = Counter()
        self._target: Counter[str] = Counter()
        self._pairs = 0

    def see(self, source: str, target: str) -> None:
        if self._pairs < _SAMPLED_PAIRS:
            self._pairs += 1
            self._source.update(source.lower().split())
            self._target.update(target.lower().split())

    def contradicts(self, ledger: Ledger) -> bool:
        """Compare with the commonest words of the project's first batch of any size."""
        known = ledger.fact("common_words")
        if known is None:
            if self._pairs >= _COMMON_WORDS:
                sides = self._source, self._target
                common = [[word for word, _ in side.most_common(_COMMON_WORDS)] for side in sides]
                ledger.set_fact("common_words", common)
            return False

        def hits(source_words: list[str], target_words: list[str]) -> int:
            return sum(self._source[w] for w in source_words) + sum(
                self._target[w] for w in target_words
            )

        return hits(known[1], known[0]) > 2 * hits(known[0], known[1]) + 2
