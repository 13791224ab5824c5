"""A translation gets its source's quotations: no more, no fewer, and in the right marks."""

from typing import NamedTuple

from freshmt.text.normalize import primary_language
from freshmt.text.sentences import Token
from freshmt.text.style import Style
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
_LONGEST_LABEL = 8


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

    def differ(self, source: list[Token], words: list[Word]) -> bool:
        """If so, `set` goes by the words' links."""
        marks = _source_marks(source)
        return bool(marks) and len(marks) != len(_target_marks(source, marks, words))

    def set(self, source: list[Token], words: list[Word]) -> None:
        marks = _source_marks(source)
        found = _target_marks(source, marks, words)
        if not marks:
            kept = self._round_labels(source, words, found) if found else []
            wanted = [(self._style.quotes[n % 2], n % 2 == 0) for n in range(len(kept))]
            _remove(words, found, kept)
        else:
            kept = found
            if len(found) != len(marks):
                _remove(words, found, [])
                kept = _insert(words, marks)
            wanted = [
                (self._text(source[mark.token].text, mark.opens), mark.opens) for mark in marks
            ]
        places = {id(word): j for j, word in enumerate(words)} if kept else {}
        for word, (text, _) in zip(kept, wanted, strict=True):
            word.text = text
        for word, (_, opens) in zip(kept, wanted, strict=True):
            self._space(source, words, places[id(word)], opens)
        for word, (_, opens) in zip(kept, wanted, strict=True):
            # Inside the marks, last, since the next mark may be there.
            inside = words[places[id(word)] + opens :][:1]
            for one in inside:
                one.gap = self._style.spaces.get("»", self._french_gap) * (
                    word.text == "«»"[not opens]
                )

    def _text(self, written: str, opens: bool) -> str:
        if written == "'" or written in QUOTE_ENTITIES:
            return written
        if written == '"':
            return self._style.quotes[not opens]
        return (self._inner if written in _SINGLES else self._outer)[not opens]

    def _round_labels(
        self, source: list[Token], words: list[Word], found: list[Word]
    ) -> list[Word]:
        """Of marks that the source lacks, those that the client would have added."""
        if not self._style.quotes_labels or not any(t.text[0].isupper() for t in source[1:]):
            return []
        places = [j for j, word in enumerate(words) if any(word is mark for mark in found)]
        kept: list[Word] = []
        # With an odd number of marks, two that are far apart may not belong together.
        longest = _LONGEST_LABEL // (1 + len(places) % 2)
        while len(places) > 1:
            label = words[places[0] + 1 : places[1]]
            first = label[0].text[0] if 0 < len(label) <= longest else "."
            if first.isalnum() and not first.islower():
                kept += words[places.pop(0)], words[places[0]]
            del places[0]
        return kept

    @staticmethod
    def _space(source: list[Token], words: list[Word], j: int, opens: bool) -> None:
        """Outside the mark."""
        k = j if opens else j + 1
        if not 0 < k < len(words):
            return
        left, right = words[k - 1], words[k]
        if right.copy_of is not None and left.copy_of == right.copy_of - 1:
            if right.text not in "?!:;":
                right.gap = source[right.copy_of].gap
        elif opens:
            right.gap = " " * (left.text[-1] not in "([/-'’")
        elif right.kind or right.text[0].isalnum() or right.text in ("(", "["):
            right.gap = " "
        elif right.text in (".", ",", ")", "]"):
            right.gap = ""


def _source_marks(source: list[Token]) -> list[_Mark]:
    marks: dict[int, _Mark] = {}
    unclosed: list[int] = []
    for i, token in enumerate(source):
        if (text := token.text) not in _DOUBLES and text not in _SINGLES:
            continue
        ends_word = i > 0 and not token.gap and source[i - 1].text not in ("(", "[", "=")
        starts_word = i + 1 < len(source) and not source[i + 1].gap
        in_word = ends_word and starts_word and source[i + 1].text[0].isalnum()
        last = source[unclosed[-1]].text if unclosed else None
        if (
            last
            and text in (_CLOSED_BY | _SINGLE).get(last, last)
            and not (text in "'’" and (in_word or not ends_word))
        ):
            opening = unclosed.pop()
            marks[opening], marks[i] = _Mark(opening, True, i), _Mark(i, False, opening)
        elif text in _DOUBLES:
            opens = text in "„«「" or (starts_word and not ends_word) or in_word
            marks[i] = _Mark(i, opens, None)
            unclosed = (
                [*(k for k in unclosed if k in marks), *([i] * opens)]
                if not opens
                else [*unclosed, i]
            )
        elif text in _SINGLE and starts_word and (not ends_word or text not in "'"):
            unclosed.append(i)  # An apostrophe, unless it is closed.
    return sorted(marks.values())


def _target_marks(source: list[Token], marks: list[_Mark], words: list[Word]) -> list[Word]:
    has_singles = any(source[mark.token].text in _SINGLES for mark in marks)

    def is_apostrophe(j: int) -> bool:
        if (i := words[j].copy_of) is not None and source[i].text in _SINGLES:
            return all(mark.token != i for mark in marks)
        return not words[j].gap and words[j + 1 : j + 2] != [] and words[j + 1].text == "s"

    return [
        word
        for j, word in enumerate(words)
        if word.text in _DOUBLES or (has_singles and word.text in _SINGLES and not is_apostrophe(j))
    ]


def _remove(words: list[Word], found: list[Word], kept: list[Word]) -> None:
    gone = set(map(id, found)) - set(map(id, kept))
    for j in reversed(range(len(words) if gone else 0)):
        if id(words[j]) in gone:
            del words[j]
            if j < len(words) and (words[j].kind or words[j].text[0].isalnum()):
                words[j].gap = " " * (j > 0 and words[j - 1].text[-1] not in "([/-'’")


def _insert(words: list[Word], marks: list[_Mark]) -> list[Word]:
    """Round the words that are linked into each quotation. Returns the new marks, in order."""
    slots = []
    for i, opens, partner in marks:
        first, last = sorted((i, i if partner is None else partner))
        inside = [j for j, w in enumerate(words) if any(first < k < last for k in w.sources)]
        if inside:
            slots.append(inside[0] if opens else inside[-1] + 1)
        else:
            slots.append(
                slot_before(words, first) if opens or partner is not None else slot_after(words, i)
            )
    added = [Word("", '"', gap="") for _ in marks]
    for slot, word in reversed(list(zip(sorted(slots), added, strict=True))):
        words.insert(slot, word)
    return added
