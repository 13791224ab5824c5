"""Reads the memory's index for the few sources that a segment need be compared with."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.sources import NUMBER_BITS, NUMBER_MASK

# It bounds a lookup in a memory whose sources are all alike. The likeliest are kept.
_MOST = 20_000
# Comparing a source takes as long as reading so many postings.
_POSTINGS_PER_SOURCE = 30
_SAMPLE = 32

_POSTINGS = "SELECT rowid FROM source_words WHERE source_words MATCH ? AND rowid BETWEEN ? AND ?"


def candidates(ledger: Ledger, words: list[str], min_score: int) -> list[int]:
    """The entries that may reach `min_score`, going by their length and the words they lack.

    A match at 75% lacks at most a quarter of the words, so it has one of any that make up more
    than a quarter. The rarest are read first. Those after them only strike candidates out, and
    are read while that is cheaper than comparing the candidates.
    """
    size, counts = len(words), Counter(words)
    shortest, longest = -(-size * min_score // 100), size * 100 // min_score
    span = shortest << NUMBER_BITS, longest << NUMBER_BITS | NUMBER_MASK
    rarest = iter(_by_rarity(ledger, list(counts), span))

    lists, weights = [], []
    for word in rarest:
        lists.append(_postings(ledger, word, span))
        weights.append(counts[word])
        if size - sum(weights) < shortest:
            break
    entries, places = np.unique(np.concatenate(lists), return_inverse=True)
    held = np.bincount(places, np.repeat(weights, list(map(len, lists)))).astype(np.int64)
    shared, last = size - sum(weights) + held, lists[-1]

    while True:
        lengths = entries >> NUMBER_BITS
        at_most = 100 * np.minimum(shared, lengths) // np.maximum(size, lengths)
        entries, shared, at_most = (one[at_most >= min_score] for one in (entries, shared, at_most))
        if len(entries) * _POSTINGS_PER_SOURCE <= len(last) or not (word := next(rarest, "")):
            best = np.lexsort((entries & NUMBER_MASK, at_most))[-_MOST:]
            return sorted(entries[best].tolist())
        last = _postings(ledger, word, (int(entries[0]), int(entries[-1])))
        shared -= counts[word] * ~np.isin(entries, last, assume_unique=True)


def _by_rarity(ledger: Ledger, words: list[str], span: tuple[int, int]) -> list[str]:
    """FTS5 reads a whole list to count it. How far the first few postings reach tells enough."""

    def density(word: str) -> tuple[int, int]:
        query = f"SELECT count(*), max(rowid) FROM ({_POSTINGS} LIMIT {_SAMPLE})"
        count, reach = ledger.db.execute(query, (f'"{word}"', *span)).fetchone()
        return count, -(reach or 0)

    return sorted(words, key=density)


def _postings(ledger: Ledger, word: str, span: tuple[int, int]) -> NDArray[np.int64]:
    """As one text, which is several times as fast as a row for each."""
    query = f"SELECT group_concat(rowid, ' ') FROM ({_POSTINGS})"
    (text,) = ledger.db.execute(query, (f'"{word}"', *span)).fetchone()
    return np.fromstring(text or "", np.int64, sep=" ")
