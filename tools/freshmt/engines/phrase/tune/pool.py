"""The n-best lists of all tuning iterations, merged, with each hypothesis's BLEU statistics."""

from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from freshmt.engines.phrase.decode.results import NBestLists
from freshmt.errors import FreshmtError

ORDER = 4
# As in Moses's score files: matches and total of each n-gram order, then the reference's length.
STATISTICS = 2 * ORDER + 1
HYPOTHESIS_LENGTH = 1
REFERENCE_LENGTH = 2 * ORDER

# One weight for each column of the pool's features.
Vector = NDArray[np.float64]
# (pool, weights to start from, seed) -> better weights, at any scale.
Optimizer = Callable[["Pool", Vector, int], Vector]


class Pool:
    """`features[s]` and `statistics[s]` have a row for each distinct hypothesis of sentence s."""

    def __init__(self, references: Sequence[str], columns: dict[str, int]) -> None:
        self.columns = columns
        width = sum(columns.values())
        self.features = [np.empty((0, width), np.float32) for _ in references]
        self.statistics = [np.empty((0, STATISTICS), np.float32) for _ in references]
        self._references = [_Reference(reference) for reference in references]
        self._seen: list[set[int]] = [set() for _ in references]

    def __len__(self) -> int:
        return sum(map(len, self.features))

    def add(self, lists: NBestLists) -> int:
        """Merge one decode's lists in, and return how many hypotheses were new."""
        before = len(self)
        # One derivation's values can differ in their last bits from one decode to the next.
        rounded = np.rint(lists.features * 1000).astype(np.int64)
        for sentence, rows in enumerate(self._rows_by_sentence(lists)):
            seen, new = self._seen[sentence], []
            for row in rows.tolist():
                key = hash((lists.texts[row], rounded[row].tobytes()))
                if key not in seen:
                    seen.add(key)
                    new.append(row)
            if new:
                statistics = self._references[sentence].match([lists.texts[row] for row in new])
                self.statistics[sentence] = np.vstack([self.statistics[sentence], statistics])
                self.features[sentence] = np.vstack([self.features[sentence], lists.features[new]])
        return len(self) - before

    def decoded_bleu(self, lists: NBestLists) -> float:
        """BLEU of what the decoder itself ranked first."""
        pairs = zip(self._references, self._rows_by_sentence(lists), strict=True)
        firsts = [reference.match([lists.texts[rows[0]]])[0] for reference, rows in pairs]
        return corpus_bleu(np.sum(firsts, axis=0, dtype=np.float64))

    def bleu(self, weights: Vector) -> float:
        """BLEU of the hypotheses that these weights rank first."""
        single = weights.astype(np.float32)
        pairs = zip(self.features, self.statistics, strict=True)
        firsts = [statistics[features.dot(single).argmax()] for features, statistics in pairs]
        return corpus_bleu(np.sum(firsts, axis=0, dtype=np.float64))

    def _rows_by_sentence(self, lists: NBestLists) -> list[NDArray[np.intp]]:
        sizes = np.bincount(lists.sentence, minlength=len(self._references))
        if len(sizes) != len(self._references) or not sizes.all():
            raise FreshmtError(
                f"The decoder's n-best lists do not match the dev set: {np.count_nonzero(sizes)} "
                f"lists for {len(self._references)} sentences."
            )
        if list(lists.columns.items()) != list(self.columns.items()):
            raise FreshmtError("The decoder's features changed between tuning iterations.")
        return np.split(np.argsort(lists.sentence, kind="stable"), np.cumsum(sizes)[:-1])


def corpus_bleu(statistics: NDArray[np.float64]) -> float:
    """BLEU, 0 to 100. An order with no match is floored, so a tiny dev set still ranks weights."""
    matches, totals = statistics[:REFERENCE_LENGTH].reshape(ORDER, 2).T
    if not matches[0]:
        return 0.0
    precisions = np.maximum(matches, 0.1)[totals > 0] / totals[totals > 0]
    brevity = min(0.0, 1 - statistics[REFERENCE_LENGTH] / statistics[HYPOTHESIS_LENGTH])
    return float(100 * np.exp(np.log(precisions).mean() + brevity))


class _Reference:
    """A reference's n-grams, numbered from 1 within each order. 0 stands for any other n-gram."""

    def __init__(self, text: str) -> None:
        self._words: dict[str, int] = {}
        words = [self._words.setdefault(word, len(self._words) + 1) for word in text.split()]
        self._length = len(words)
        # For each order: [n-gram less its last word, last word] -> n-gram, and each one's count.
        self._orders = []
        grams = [1] * len(words)
        for order in range(ORDER):
            numbers: dict[tuple[int, int], int] = {}
            steps = zip(grams, words[order:], strict=False)
            grams = [numbers.setdefault(step, len(numbers) + 1) for step in steps]
            extend = np.zeros((len(words) + 2, len(self._words) + 1), np.intp)
            for step, number in numbers.items():
                extend[step] = number
            self._orders.append((extend, np.bincount(np.array(grams, np.intp), minlength=1)))

    def match(self, hypotheses: list[str]) -> NDArray[np.float32]:
        tokens: list[str] = []
        ends = []
        for hypothesis in hypotheses:
            tokens += hypothesis.split()
            tokens.append("")  # matches nothing, so no n-gram spans two hypotheses
            ends.append(len(tokens))
        words = np.fromiter(map(self._words.get, tokens, repeat(0)), np.intp, len(tokens))
        spans = np.diff(ends, prepend=0)
        rows = np.repeat(np.arange(len(hypotheses)), spans)
        statistics = np.empty((len(hypotheses), STATISTICS), np.float32)
        grams = np.ones_like(words)
        for order, (extend, allowed) in enumerate(self._orders):
            last_words = words[order:]
            grams = extend[grams[: len(last_words)], last_words]
            cells = rows[order:] * len(allowed) + grams
            counts = np.bincount(cells, minlength=len(hypotheses) * len(allowed))
            statistics[:, 2 * order] = np.minimum(counts.reshape(-1, len(allowed)), allowed).sum(1)
            statistics[:, 2 * order + 1] = np.maximum(spans - 1 - order, 0)
        statistics[:, REFERENCE_LENGTH] = self._length
        return statistics
