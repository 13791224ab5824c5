"""Finds where a pair puts one word for another, by the lexicon of a release.

This is the one definition of a corrected term. docs/online-learning.md gives it in words.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from freshmt._native import is_near_miss
from freshmt.corpus.evidence import LETTERS, Counts, Lexicon, WordCounts
from freshmt.corpus.learnt_terms import Correction
from freshmt.text.markup import without_tags
from freshmt.text.normalize import normalize
from freshmt.text.segmenter import UNSPACED, is_unspaced, segment
from freshmt.text.spans import SpanFinder
from freshmt.text.terms import term_key

# For each source word, the words that a release may give for it.
Translations = Callable[[Sequence[str]], Mapping[str, Sequence[str]]]

# Shares of all tokens. A domain's main terms are common too, but seldom as short or as frequent.
_FUNCTION_WORD, _COMMON, _SHORT_BYTES = 0.004, 0.0005, 5
# In little text, a word that has come a few times is not yet a common one.
_LEAST_COMMON = 20
# A link is usual if it has this share of its source word's tokens, or that of its target word's.
_USUAL_FORWARD, _USUAL_BACK = 0.05, 0.3
# An article or a preposition has many translations, each with a small share.
_USUAL_FUNCTION = 0.01
# A settled translation has this many links, and these shares of a word's links and its tokens.
_SETTLED_LINKS, _SETTLED_SHARE, _SETTLED_TOKENS = 3, 0.8, 0.25
# In bytes. A shorter word is inside another by chance.
_LEAST_PART = 4
_LEAST_WORD = 3
# Up to this many tokens, as in a label, the one unexplained word on each side may stand anywhere.
_SHORT_EDIT = 10
_LONGEST_ENDING = 2

_TOKEN, _WORD = re.compile(rf"{LETTERS}|\S"), re.compile(LETTERS)
_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"') | {"’": "'"})
_SPAN, _EDGE = "0", "."


class Edit(NamedTuple):
    """Each side's words and marks, from `Splitter`."""

    source: list[str]
    target: list[str]
    # Empty if it is not known.
    mt: list[str]

    def in_small_letters(self) -> "Edit":
        return Edit(*([word.lower() for word in side] for side in self))


class Splitter:
    """Far quicker than the tokeniser, and near enough to it for looking up words."""

    def __init__(self, language: str, patterns: Sequence[str]) -> None:
        self._language, self._spans = language, SpanFinder(patterns)
        self._is_unspaced = is_unspaced(language)

    def __call__(self, raw: str) -> list[str]:
        """All protected spans become the same mark, and a full stop stands at each end."""
        text = normalize(without_tags(raw))
        for start, end, _ in reversed(self._spans.find(text)):
            text = f"{text[:start]} {_SPAN} {text[end:]}"
        if self._is_unspaced:
            text = UNSPACED.sub(lambda run: f" {' '.join(segment(run[0], self._language))} ", text)
        return [_EDGE, *_TOKEN.findall(text if text.isascii() else text.translate(_QUOTES)), _EDGE]


def is_form(word: str, other: str, language: str) -> bool:
    is_near = abs(len(word) - len(other)) <= _LONGEST_ENDING
    return is_near and term_key(word, language) == term_key(other, language)


def holds(word: str, term: str, language: str) -> bool:
    """With any ending, or as part of a compound."""
    word, term = word.lower(), term.lower()
    is_part = term in word and len(term.encode()) >= _LEAST_PART
    return is_part or (
        word[:1] == term[:1] and term_key(word, language) == term_key(term, language)
    )


class _Place(NamedTuple):
    edit: int
    source: int
    target: int


def find_corrections(
    edits: Sequence[Edit], lexicon: Lexicon, translations: Translations, language: str
) -> list[list[Correction]]:
    """Those of each edit. `language` is the target's."""
    small = [edit.in_small_letters() for edit in edits]
    counts = lexicon(list({word for edit in small for side in edit for word in side}))
    links = _Links(counts)
    places = [_Place(n, *place) for n, edit in enumerate(small) for place in links.places(edit)]
    found: list[list[Correction]] = [[] for _ in edits]
    if not places:
        return found
    sources = [_as_entry(edits[place.edit].source[place.source]) for place in places]
    options = translations(list(set(sources)))
    counts = lexicon(list({w.lower() for one, own in options.items() for w in (one, *own)}))
    usuals = {one: _usual(one.lower(), own, counts, language) for one, own in options.items()}
    for place, source in zip(places, sources, strict=True):
        usual, is_settled = usuals[source]
        if usual and _is_function_word(source.lower(), usual, counts):
            continue
        if correction := _judge(edits[place.edit], place, source, usual, is_settled, language):
            found[place.edit].append(correction)
    return found


def _as_entry(word: str) -> str:
    return word.lower() if word[1:].islower() else word


def _usual(
    source: str, options: Sequence[str], counts: WordCounts, language: str
) -> tuple[str | None, bool]:
    """A word's commonest translation, and whether it has hardly any other."""
    links = counts.links.get(source, {})
    known = [word for word in options if word.lower() in links and _WORD.fullmatch(word)]
    linked = {word.lower(): links[word.lower()] for word in known}
    if not known:
        return None, False
    usual = max(known, key=lambda word: linked[word.lower()])
    own = sum(n for word, n in linked.items() if holds(word, usual, language))
    least = _SETTLED_SHARE * sum(linked.values()), _SETTLED_TOKENS * counts.source[source]
    return usual, own >= max(_SETTLED_LINKS, *least)


def _is_function_word(source: str, usual: str, counts: WordCounts) -> bool:
    """By its translation too, for its own count has shown only that it is not very frequent."""
    is_short = max(len(source.encode()), len(usual.encode())) <= _SHORT_BYTES
    share = _COMMON if is_short and not usual[0].isupper() else _FUNCTION_WORD
    most = max(counts.source[source], counts.target[usual.lower()])
    return most > _LEAST_COMMON + share * counts.size


def _judge(
    edit: Edit, place: _Place, source: str, old: str | None, is_settled: bool, language: str
) -> Correction | None:
    """None if the word only has another ending."""
    new = edit.target[place.target]
    if not old:
        return Correction(source, new, None, is_plain=False)
    if edit.target[place.target - 1] in ".!?:" and old[0].islower():
        new = new[0].lower() + new[1:] if new[1:].islower() else new
    if term_key(new, language) == (stem := term_key(old, language)):
        return None
    is_plain = (
        is_settled
        # A capital marks another part of speech, or a name.
        and new[0].isupper() == old[0].isupper()
        and new.isupper() == old.isupper()
        and not is_near_miss(new.lower(), old.lower())
        and not holds(old, new, language)
        and not any(
            holds(word, old, language) or holds(word, stem, language) for word in edit.target
        )
    )
    return Correction(source, new, old, is_plain)


class _Links:
    """It takes words in small letters."""

    def __init__(self, counts: WordCounts) -> None:
        self._counts = counts
        self._frequent = [_over(side, _FUNCTION_WORD, counts.size) for side in counts[:2]]
        self._common_targets = _over(counts.target, _COMMON, counts.size)
        self._usual = {
            source: {
                target
                for target, n in links.items()
                if n >= _USUAL_FORWARD * counts.source[source]
                or n >= _USUAL_BACK * counts.target[target]
            }
            for source, links in counts.links.items()
        }

    def places(self, edit: Edit) -> Iterator[tuple[int, int]]:
        """Where one target word stands for one source word, and is not what was to be expected."""
        source, target, mt = edit
        made = set(target) - self._frequent[1]
        expected = set(source).union(*(self._usual.get(word, ()) for word in source))
        sources = [
            i
            for i in self._content(source, 0)
            if source[i] not in made and made.isdisjoint(self._usual.get(source[i], ()))
        ]
        targets = [j for j in self._content(target, 1) if target[j] not in expected]
        is_alone = len(sources) == len(targets) == 1 and len(source) <= _SHORT_EDIT
        for i, j in product(sources, targets):
            is_placed = is_alone or (
                self._fits(source[i - 1], target[j - 1])
                and self._fits(source[i + 1], target[j + 1])
            )
            is_short = len(target[j].encode()) <= _SHORT_BYTES
            is_function_word = is_short and target[j] in self._common_targets
            if is_placed and not is_function_word and target[j] not in mt:
                yield i, j

    def _content(self, words: list[str], side: int) -> list[int]:
        frequent = self._frequent[side]
        return [
            i
            for i, word in enumerate(words)
            if word not in frequent and len(word.encode()) >= _LEAST_WORD and _WORD.fullmatch(word)
        ]

    def _fits(self, source: str, target: str) -> bool:
        if source == target or target in self._usual.get(source, ()):
            return True
        if source not in self._frequent[0] or target not in self._frequent[1]:
            return False
        links = self._counts.links.get(source, {}).get(target, 0)
        return links >= _USUAL_FUNCTION * self._counts.source[source]


def _over(counts: Counts, share: float, size: int) -> set[str]:
    return {word for word, n in counts.items() if n > _LEAST_COMMON + share * size}
