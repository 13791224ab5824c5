"""A system's alignment priors, read as the lexicon that screening asks for."""

from collections.abc import Sequence
from pathlib import Path

from freshmt.corpus.evidence import WordCounts
from freshmt.engines.phrase.align.priors import Priors, word_hashes


def count_words(files: Sequence[Path], source: Sequence[str], target: Sequence[str]) -> WordCounts:
    priors = Priors(*(word_hashes([word.encode() for word in side]) for side in (source, target)))
    priors.load(files)
    # Each token has one fertility.
    source_counts, target_counts = (
        {w: n for w, n in zip(words, side.fertilities.sum(axis=1).tolist(), strict=True) if n}
        for words, side in zip((source, target), priors.sides, strict=True)
    )
    links: dict[str, dict[str, int]] = {}
    for row, column, count in zip(*(part.tolist() for part in priors.lexicon()), strict=True):
        if source[row] in source_counts and target[column] in target_counts:
            links.setdefault(source[row], {})[target[column]] = count
    # There is about one jump for each token.
    return WordCounts(source_counts, target_counts, links, int(priors.sides[0].jumps.sum()))
