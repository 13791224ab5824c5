"""A translation gets its source's quotations: no more, no fewer, and in the right marks."""

from bisect import bisect_left
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

from freshmt.text.normalize import primary_language
from freshmt.text.sentences import Token
from freshmt.text.style import SPACED_MARKS, Style
from freshmt.text.tokenizer import QUOTE_ENTITIES
from freshmt.text.words import Word, slot_after, slot_before

# An opening mark, and those that may close it.
_CLOSED_BY = {'"': '"', "“": '”"“', "„": '“”"', "”": "”", "«": "»", "»": "«", "「": "」"}
_SINGLE = {"'": "'", "‘": "’", "‚": "‘’", "‹": "›", "『": "』"}
_DOUBLES = {*_CLOSED_BY, "」", *QUOTE_ENTITIES}
_SINGLES = {*_SINGLE, *"’›』"}

# Outer and inner marks, as in CLDR. Other languages have the English ones.
_MARKS = {
    language: marks
    for marks, languages in {
        "„“‚‘": "bg cs de et is ka lt mk sk sl sr hr",
        "„”«»": "hu pl ro",
        "«»“”": "ca el es fr it no nb nn pt-pt fa sq",
        "«»„“": "be ru uk",
        "””’’": "fi sv",
        "「」『』": "ja zh-hant zh-tw zh-hk",
        "«»‹›": "de-ch",
    }.items()
    for language in languages.split()
}
# In words.
_LONGEST_LABEL, _NEAR = 8, 3
# No space follows these.
_CLINGING = "([/-'’"


class _Mark(NamedTuple):
    token: int
    opens: bool
    # None where the quotation runs on into another sentence.
    partner: int | None


class Quotes:
    def __init__(self, language: str, style: Style) -> None:
        tag = "-".join(language.lower().replace("_", "-").split("-")[:2])
        marks = _MARKS.get(tag) or _MARKS.get(primary_language(tag), "“”‘’")
        self._outer = style.quotes if style.quotes != '""' else marks[:2]
        self._inner, self._style = marks[2:], style
        self._french_gap = "\xa0" * (primary_language(tag) == "fr")

    def set(self, source: list[Token], words: list[Word]) -> None:
        marks = _source_marks(source)
        found = _target_marks(source, marks, words)
        if marks:
            wanted = [(self._text(source[one.token].text, one.opens), one.opens) for one in marks]
            if not _fit(marks, found, words):
                _remove(words, found)
                found = _insert(words, marks)
        else:
            labels = _labels(source, words, found) if found and self._style.quotes_labels else []
            _remove(words, found)
            slots = [
                j - bisect_left(found, j) for label in labels for j in (label.start, label.stop)
            ]
            found = _insert_at(words, slots)
            wanted = [(self._style.quotes[n % 2], n % 2 == 0) for n in range(len(found))]
        for j, (text, opens) in zip(found, wanted, strict=True):
            words[j].text = text
            _space_outside(source, words, j + (not opens), opens)
        # Last, since the outside of one mark may be the inside of the next.
        for j, (text, opens) in zip(found, wanted, strict=True):
            if 0 < (k := j + opens) < len(words):
                words[k].gap = _copied_gap(source, words, k) or "" if text == '"' else ""
                if text == "«»"[not opens]:
                    words[k].gap = self._style.spaces.get("»", self._french_gap)

    def _text(self, written: str, opens: bool) -> str:
        if written == "'" or written in QUOTE_ENTITIES:
            return written
        if written == '"':
            return self._style.quotes[not opens]
        return (self._inner if written in _SINGLES else self._outer)[not opens]


def _source_marks(source: list[Token]) -> list[_Mark]:
    """A single mark is an apostrophe unless it has a partner."""
    marks: dict[int, _Mark] = {}
    unclosed: list[int] = []
    for i, token in enumerate(source):
        if token.kind or ((text := token.text) not in _DOUBLES and text not in _SINGLES):
            continue
        ends_word = i > 0 and not token.gap and source[i - 1].text not in ("(", "[", "=")
        starts_word = i + 1 < len(source) and not source[i + 1].gap
        in_word = ends_word and starts_word and source[i + 1].text[0].isalnum()
        if text in _DOUBLES:
            while unclosed and unclosed[-1] not in marks and ends_word:
                unclosed.pop()
        last = source[unclosed[-1]].text if unclosed else ""
        may_close = text not in "'’" or (ends_word and not in_word)
        if may_close and last and text in (_CLOSED_BY | _SINGLE).get(last, last):
            opening = unclosed.pop()
            marks[opening], marks[i] = _Mark(opening, True, i), _Mark(i, False, opening)
        elif text in _DOUBLES:
            opens = text in "„«「" or (starts_word and not ends_word) or in_word
            marks[i] = _Mark(i, opens, None)
            unclosed += [i] * opens
        elif text in _SINGLE and starts_word and not (ends_word and text == "'"):
            unclosed.append(i)
    return sorted(marks.values())


def _target_marks(source: list[Token], marks: list[_Mark], words: list[Word]) -> list[int]:
    has_singles = any(source[mark.token].text in _SINGLES for mark in marks)

    def is_apostrophe(j: int) -> bool:
        if (i := words[j].copy_of) is not None:
            return all(mark.token != i for mark in marks)
        return not words[j].gap and [word.text for word in words[j + 1 : j + 2]] == ["s"]

    return [
        j
        for j, word in enumerate(words)
        if not word.kind
        and (
            word.text in _DOUBLES
            or (has_singles and word.text in _SINGLES and not is_apostrophe(j))
        )
    ]


def _fit(marks: list[_Mark], found: list[int], words: list[Word]) -> bool:
    """There are as many marks, and each pair holds something, its protected spans included."""
    if len(found) != len(marks):
        return False
    place = {mark.token: j for mark, j in zip(marks, found, strict=True)}
    for first, opens, last in marks:
        if opens and last is not None and last > first + 1:
            inside = range(place[first] + 1, place[last])
            spans = (j for j, w in enumerate(words) if w.kind and first < (w.copy_of or 0) < last)
            if not inside or any(j not in inside for j in spans):
                return False
    return True


def _labels(source: list[Token], words: list[Word], found: list[int]) -> list[range]:
    """The words that the engine meant to quote, where the source has a label with no quotes."""
    runs = groupby(range(1, len(source)), lambda i: source[i].text[0].isupper())
    names = [set(run) for has_capitals, run in runs if has_capitals]
    # With an odd number of marks, two that are far apart may not belong together.
    longest = _LONGEST_LABEL // (1 + len(found) % 2)
    labels, stray = [], set(found)
    for start, end in pairwise(found) if names else ():
        first = words[start + 1].text[0]
        if (
            start in stray
            and end - start - 1 <= longest
            and first.isalnum()
            and not first.islower()
        ):
            labels.append(range(start + 1, end))
            stray -= {start, end}
    for name in names:
        own = [j for j, word in enumerate(words) if j not in found and name & set(word.sources)]
        if not (own := list(dropwhile(lambda j: words[j].text[0].islower(), own))):
            continue
        label = range(own[0], own[-1] + 1)
        is_free = all(label.stop <= one.start or one.stop <= label.start for one in labels)
        is_near = any(label.start - _NEAR <= j < label.stop + _NEAR for j in stray)
        if is_free and is_near and len(label) <= len(name) + _NEAR:
            labels.append(label)
    return labels


def _copied_gap(source: list[Token], words: list[Word], k: int) -> str | None:
    """The source's, if this word and the one before it are a copied run."""
    i = words[k].copy_of
    return source[i].gap if i is not None and words[k - 1].copy_of == i - 1 else None


def _space_outside(source: list[Token], words: list[Word], k: int, opens: bool) -> None:
    """Sets the gap before word `k`."""
    if not 0 < k < len(words):
        return
    left, right = words[k - 1], words[k]
    if (copied := _copied_gap(source, words, k)) is not None and right.text not in SPACED_MARKS:
        right.gap = copied
    elif opens:
        right.gap = " " * (left.text[-1] not in _CLINGING)
    elif right.kind or right.text[0].isalnum() or right.text in ("(", "["):
        right.gap = " "
    elif right.text in (".", ",", ")", "]"):
        right.gap = ""


def _remove(words: list[Word], places: list[int]) -> None:
    for j in reversed(places):
        del words[j]
        if j < len(words) and (words[j].kind or words[j].text[0].isalnum() or words[j].text == "("):
            words[j].gap = " " * (j > 0 and words[j - 1].text[-1] not in _CLINGING)


def _insert(words: list[Word], marks: list[_Mark]) -> list[int]:
    """Round the words that are linked into each quotation. Returns the places of the new marks."""
    slots = []
    for i, opens, partner in marks:
        first, last = sorted((i, i if partner is None else partner))
        inside = [j for j, w in enumerate(words) if any(first < k < last for k in w.sources)]
        if inside:
            slots.append(inside[0] if opens else inside[-1] + 1)
        elif opens or partner is not None:
            slots.append(slot_before(words, first))
        else:
            slots.append(slot_after(words, i))
    return _insert_at(words, slots)


def _insert_at(words: list[Word], slots: list[int]) -> list[int]:
    places = [slot + n for n, slot in enumerate(sorted(slots))]
    for place in places:
        words.insert(place, Word("", '"', gap=""))
    return places
