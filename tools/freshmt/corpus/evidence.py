"""What one pair says about its languages, and about how well its sides fit.

Evidence is a log-likelihood ratio, in nats. Text that is too short or too new to tell gives none.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from math import log
from typing import NamedTuple

import pycld2

from freshmt.text.markup import PLACEHOLDER, may_hold_placeholder, spell_out, without_tags
from freshmt.text.normalize import primary_language


class WordCounts(NamedTuple):
    """A lexicon's counts for some lower-case words. Those that it lacks are left out."""

    source: Mapping[str, int]
    target: Mapping[str, int]
    # How often a source word was linked to a target word.
    links: Mapping[str, Mapping[str, int]]
    # The tokens of one side of its corpus.
    size: int


# Given source words and target words.
Lexicon = Callable[[Sequence[str], Sequence[str]], WordCounts]

# Not `\w`, which leaves out the vowel signs of Indic scripts.
_WORD = re.compile(r"[^\s\x00-/:-@\[-`{-¿\u2000-\u2bff\u3000-\u303f\uff00-\uff0f\uff1a-\uff20]+")


def words_of(text: str) -> list[str]:
    text = without_tags(spell_out(text))
    return _WORD.findall(
        (PLACEHOLDER.sub(" ", text) if may_hold_placeholder(text) else text).lower()
    )


_NAMES = {
    code: name.title() for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES
}


def known_language(tag: str) -> str | None:
    code = primary_language(tag)
    return code if code in _NAMES else None


def identify(words: list[str], expected: str) -> str | None:
    try:
        found = pycld2.detect(" ".join(words), True, hintLanguage=expected, bestEffort=True)
    except pycld2.error:
        return None
    code: str = found[2][0][1]
    return code if code in _NAMES else None


def misfit(source: list[str], target: list[str], counts: WordCounts) -> float:
    sources, targets = dict.fromkeys(source, 0.0), dict.fromkeys(target, 0.0)
    for word in sources:
        if links := counts.links.get(word):
            for other in links.keys() & targets.keys():
                sources[word] += links[other] / counts.target[other]
                targets[other] += links[other] / counts.source[word]
    total = 0.0
    for own, other, seen in (sources, targets, counts.source), (targets, sources, counts.target):
        for word, expected in own.items():
            count = seen.get(word, 0)
            trust = 0.6 * count / (count + 5)
            lift = 20 if word in other else expected * counts.size / len(other) / max(count, 1)
            total -= log(1 - trust + max(trust, 0.2) * min(lift, 20))
    return total / 2
