"""Notices a batch whose two languages are the wrong way round, from the project's own words."""

from collections import Counter

from freshmt.store.ledger import Ledger

_SAMPLED_PAIRS = 500
_COMMON_WORDS = 50


class WordSample:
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
