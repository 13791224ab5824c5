"""What each pair says about its languages, and about how well its sides fit.

Evidence is roughly the log of how much likelier a pair is with a fault than without it. Text that
is too short or too new to tell gives about none.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from math import log
from typing import NamedTuple

import pycld2

from freshmt.formats.units import Pair
from freshmt.text.markup import PLACEHOLDER, may_hold_placeholder, spell_out, without_tags
from freshmt.text.normalize import primary_language

Counts = Mapping[str, int]


class WordCounts(NamedTuple):
    """A lexicon's counts for some lower-case words. Those that it lacks are left out."""

    source: Counts
    target: Counts
    # How often a source word was linked to a target word.
    links: Mapping[str, Counts]
    # The tokens in one side of its corpus.
    size: int


Lexicon = Callable[[Sequence[str]], WordCounts]


class Evidence(NamedTuple):
    """For each fault that a pair can have. Those of language come first."""

    untranslated: float
    source_translated: float
    swapped: float
    foreign_source: float
    foreign_target: float
    misfit: float


def weigh(pairs: Sequence[Pair], tags: tuple[str, str], lexicon: Lexicon | None) -> list[Evidence]:
    rows = list(map(_sides, pairs))
    words = list({word for row in rows for side in row for word in side.words})
    counts = lexicon(words) if lexicon else WordCounts({}, {}, {}, 0)
    first, second = map(_code, tags)
    found = []
    for (text, _), (source, target) in zip(pairs, rows, strict=True):
        translated, foreign_source = _language(source, first, second, counts.source, counts.target)
        copied, foreign_target = _language(target, second, first, counts.target, counts.source)
        if source.words == target.words and first != second:
            # A term is often left as it is, and a sentence hardly ever.
            copied = max(copied, len(target.prose) * (4.5 if text.endswith(_STOPS) else 1))
        fit = _misfit(source.words, target.words, counts)
        swapped = copied + translated
        found.append(Evidence(copied, translated, swapped, foreign_source, foreign_target, fit))
    return found


# Not `\w`, which leaves out the vowel signs of Indic scripts.
LETTERS = r"[^\s\x00-/:-@\[-`{-¿\u2000-\u2bff\u3000-\u303f\uff00-\uff0f\uff1a-\uff20]+"
_WORD = re.compile(rf"{LETTERS}(?:[._]{LETTERS})*")
_CODE = re.compile(r" --?[a-z]| [=|] |\w\(\)|/\w+/|\);")
_STOPS = (".", "!", "?", "。")


class _Side(NamedTuple):
    # In lower case, without markup.
    words: list[str]
    # The same, less the names and code that both sides have: those are in no language.
    prose: list[str]


def _sides(pair: Pair) -> list[_Side]:
    cased = list(map(_words, pair))
    lower = [[word.lower() for word in words] for words in cased]
    if cased[0] == cased[1] and _CODE.search(without_tags(pair[0])):
        return [_Side(words, []) for words in lower]
    shared = set(lower[0]).intersection(lower[1])
    return [
        _Side(words, [w.lower() for w in written if not (w.lower() in shared and _is_name(w))])
        for words, written in zip(lower, cased, strict=True)
    ]


def _words(text: str) -> list[str]:
    text = without_tags(spell_out(text))
    return _WORD.findall(PLACEHOLDER.sub(" ", text) if may_hold_placeholder(text) else text)


def _is_name(word: str) -> bool:
    return word[0].isupper() or (word.isascii() and not (word.isalpha() and word.islower()))


def _language(
    side: _Side, ours: str, theirs: str, own: Counts, other: Counts
) -> tuple[float, float]:
    """The evidence that a side is in the other side's language, and that it is in a third."""
    language, weight = _identify(" ".join(side.prose), ours)
    crossed, foreign = (weight if language == theirs else -weight), -weight
    for word in side.prose:
        crossed += _clip(log((other.get(word, 0) + 2) / (own.get(word, 0) + 2)) / 2, -1.5, 1.5)
    if language not in (ours, theirs):
        # With so many to choose from, one may fit by chance. New words bear it out.
        foreign = weight / 2
        if own or other:
            foreign += sum(1 - log(own.get(word, 0) + 1) / 2 for word in side.prose)
    return (0 if ours == theirs else crossed), foreign


_DETECTED = frozenset(pycld2.DETECTED_LANGUAGES)
_KNOWN = {primary_language(code) for name, code in pycld2.LANGUAGES if name in _DETECTED}
_CLD2_CODES = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl"}
# CLD2 scores most text at about 1,000. The further under that, the more bytes it takes to convince.
_SURE_SCORE, _BYTES_PER_POINT, _MOST_BYTES_DOUBTED = 1000, 0.12, 35
_BYTES_PER_UNIT = 4


def _code(tag: str) -> str:
    """As CLD2 has it. It knows most languages in only one script, so it is spared the others."""
    language = primary_language(tag)
    if re.search(r"[-_][a-z]{4}(?![a-z])", tag.lower()) and language not in ("sr", "zh"):
        return tag
    return _CLD2_CODES.get(language, language)


def _identify(text: str, expected: str) -> tuple[str, float]:
    """The likeliest language, and the evidence for it. A close call goes to the expected one."""
    if expected not in _KNOWN:  # It would be taken for some other language.
        return expected, 0
    hint = "zh,zh-Hant" if expected == "zh" else expected
    try:
        _, size, found = pycld2.detect(
            text, isPlainText=True, hintLanguageHTTPHeaders=hint, bestEffort=True
        )
    except pycld2.error:  # It refuses some unassigned characters.
        return expected, 0
    name, code, percent, score = found[0]
    if name not in _DETECTED:
        return expected, 0
    language, size = primary_language(code), size * percent / 100
    if language != expected:
        size -= _clip((_SURE_SCORE - score) * _BYTES_PER_POINT, 0, _MOST_BYTES_DOUBTED)
    return language, max(size, 0) / _BYTES_PER_UNIT


def _clip(value: float, least: float, most: float) -> float:
    return max(least, min(value, most))


# How often a translation holds a known rendering of a word, when all the words are well known.
_RENDERED = 0.75
# A word is half known when it was seen this often.
_HALF_KNOWN = 3
# Rows from one document share rare words, so no one word proves much.
_MOST_LIFT = 50
# Words that begin alike are taken for a name, a number or a cognate.
_STEM = 4


def _misfit(source: list[str], target: list[str], counts: WordCounts) -> float:
    """The evidence that the sides are unrelated: IBM Model 1 against chance, in both directions."""
    if not (source and target and counts.size):
        return 0
    # How many of each word the other side leads one to expect.
    sources, targets = (
        {word: float(word[:_STEM] in stems) for word in words}
        for words, others in ((source, target), (target, source))
        for stems in [{other[:_STEM] for other in others}]
    )
    for word in sources:
        links = counts.links.get(word, {})
        for other in links.keys() & targets.keys():
            sources[word] += links[other] / counts.target[other]
            targets[other] += links[other] / counts.source[word]
    total = 0.0
    for expected, seen, others, others_seen in (
        (sources, counts.source, targets, counts.target),
        (targets, counts.target, sources, counts.source),
    ):
        # A new word may be the translation of anything.
        trust = _RENDERED * sum(_known(others_seen.get(other, 0)) for other in others) / len(others)
        for word, number in expected.items():
            count = seen.get(word, 0)
            lift = number * counts.size / (len(others) * max(count, 1))
            total -= log(min(1 - trust * _known(count) + lift / 2, _MOST_LIFT))
    return total / 2


def _known(count: int) -> float:
    return count / (count + _HALF_KNOWN)
