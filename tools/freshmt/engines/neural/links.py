"""Word links between a sentence and its translation, from the attention that the search returns."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

# A word's range of characters.
Span = tuple[int, int]
Matrix = NDArray[np.float32]

_IDENTICAL_FACTOR = 2
_LEAST_ATTENTION = 0.1
# A word's further links need this share of the attention in its first. The bar is higher for a
# source word: an article or a preposition with no source of its own attends to its noun's.
_FURTHER_TARGET, _FURTHER_SOURCE = 0.8, 0.4

_CHARACTER = re.compile(r"&#?\w+;|[^▁]")


class Attention(NamedTuple):
    source_pieces: list[str]
    target_pieces: list[str]
    # Target by source. What goes to the prefix and the end token is left out: a head with nothing
    # to say rests there.
    weights: Matrix


def word_links(
    attention: Attention,
    source: str,
    source_words: Sequence[Span],
    target: str,
    target_words: Sequence[Span],
) -> list[tuple[int, int]]:
    """Sorted (source word, target word) pairs."""
    if not (source_words and target_words):
        return []
    theirs = membership(attention.source_pieces, source, source_words)
    ours = membership(attention.target_pieces, target, target_words)
    weights = ours / ours.sum(1, keepdims=True).clip(min=1) @ attention.weights @ theirs.T
    # Models differ in how many of their heads rest.
    weights /= max(weights.sum(1).mean(), 1e-9)
    sources = np.array([source[start:end].casefold() for start, end in source_words])
    targets = np.array([target[start:end].casefold() for start, end in target_words])
    weights[targets[:, None] == sources] *= _IDENTICAL_FACTOR
    return _competitive_links(weights)


def _competitive_links(weights: Matrix) -> list[tuple[int, int]]:
    """The strongest first. Each link has at least one word that had none before (Melamed 2000)."""
    strong = weights > _LEAST_ATTENTION
    candidates = zip(weights[strong].tolist(), np.argwhere(strong).tolist(), strict=True)
    of_source: dict[int, float] = {}
    of_target: dict[int, float] = {}
    links = []
    for weight, (j, i) in sorted(candidates, key=lambda candidate: -candidate[0]):
        if i in of_source and j in of_target:
            continue
        bar = max(_FURTHER_TARGET * of_source.get(i, 0), _FURTHER_SOURCE * of_target.get(j, 0))
        if weight >= bar:
            of_source.setdefault(i, weight)
            of_target.setdefault(j, weight)
            links.append((i, j))
    return sorted(links)


def membership(pieces: list[str], text: str, words: Sequence[Span]) -> Matrix:
    """Word by subword: 1 where they share a character. The two may be spelled differently."""
    owners = [n for n, piece in enumerate(pieces) for _ in piece]
    found = list(_CHARACTER.finditer("".join(pieces)))
    places = [place for place, character in enumerate(text) if not character.isspace()]
    spelled, written = [html.unescape(one[0]) for one in found], [text[n] for n in places]
    covers = np.zeros((len(text), len(pieces)), np.float32)
    for _, a, a_end, b, b_end in Levenshtein.opcodes(spelled, written).as_list():
        if a < a_end and b < b_end:
            for character, place in zip(found[a:a_end], places[b:b_end], strict=True):
                covers[place, owners[character.start()] : owners[character.end() - 1] + 1] = 1
    return np.array([covers[start:end].any(0) for start, end in words], np.float32)
