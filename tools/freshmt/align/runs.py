"""Linking a repeated token, as in `= = =`, whose copies no word model can tell apart."""

from collections import defaultdict

import numpy as np

from freshmt.align.numbered import NumberedText
from freshmt.align.symmetrize import TwoWayAlignment


def link_copied_runs(alignment: TwoWayAlignment) -> None:
    """Link token to token the runs that both sides of a pair have equally often."""
    target_runs = _runs(alignment.target)
    for (sentence, word, length), sources in _runs(alignment.source).items():
        targets = target_runs.get((sentence, word, length), [])
        if len(sources) == len(targets):
            for source, target in zip(sources, targets, strict=True):
                alignment.forward[target : target + length] = range(source, source + length)
                alignment.reverse[source : source + length] = range(target, target + length)


def _runs(text: NumberedText) -> dict[tuple[int, bytes, int], list[int]]:
    """The first tokens of the runs of each sentence, word and length."""
    sentences = text.sentence_of_tokens()
    repeats = (np.diff(text.tokens) == 0) & (np.diff(sentences) == 0)
    edges = np.flatnonzero(np.diff(repeats, prepend=False, append=False))
    runs = defaultdict(list)
    for first, last in edges.reshape(-1, 2).tolist():
        runs[int(sentences[first]), text.words[text.tokens[first]], last - first + 1].append(first)
    return runs
