"""A segment as the memory compares it: its fixed text, and the placeables that stand in it.

The ledger's index is made from these, so a change to what they give needs a migration.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from freshmt.text.markup import TAG, may_hold_placeholder
from freshmt.text.normalize import normalize

# What stands for each kind of placeable. `normalize` takes these characters out of any text.
NUMBER, PLACEHOLDER, OPENING, CLOSING, EMPTY = "\x80\x81\x82\x83\x84"
TAGS = OPENING + CLOSING + EMPTY

# A unit, a sign or an ending is fixed text: `5 MB` may be `5 Mo`, and `4th` may be `4.`.
_FIGURES = re.compile(r"\d{1,3}(?:[ \xa0\u202f]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,:]\d+)*")
_DIGIT = re.compile(r"\d")
# Thai, Lao, Burmese, Khmer, kana and Han put no space between words.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
# `\w` lacks the combining marks, without which a word of Hindi or Arabic falls apart.
_COMBINING = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]++|[{_COMBINING}{NUMBER}])++|[^\W_]|{PLACEHOLDER}")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")


class Placeable(NamedTuple):
    start: int
    end: int
    kind: str
    text: str


class Template(NamedTuple):
    # Normalised, and with each placeable's kind in its place.
    fixed: str
    placeables: list[Placeable]

    def words(self) -> list[str]:
        """A number or a placeholder counts as a word. A tag does not."""
        return (_ASCII_WORD if self.fixed.isascii() else _WORD).findall(self.fixed)

    def folded_words(self) -> str:
        return " ".join(self.words()).casefold()

    def punctuation(self) -> str:
        return re.sub(f"[ {TAGS}]", "", _WORD.sub("", self.fixed))

    def texts(self, kinds: str) -> list[str]:
        return [one.text for one in self.placeables if one.kind in kinds]


def template_of(segment: str) -> Template:
    text = normalize(segment)
    placeables, pieces, done = find_placeables(text), [], 0
    for one in placeables:
        pieces += [text[done : one.start], one.kind]
        done = one.end
    return Template("".join(pieces) + text[done:], placeables)


def find_placeables(text: str) -> list[Placeable]:
    """Its tags, placeholders and numbers, in order."""
    found = list(_in_spans(text)) if _DIGIT.search(text) or may_hold_placeholder(text) else []
    for tag in TAG.finditer(text) if "<" in text else ():
        is_empty = not tag["name"] or tag[0].endswith("/>")
        kind = EMPTY if is_empty else CLOSING if tag[0][1] == "/" else OPENING
        found.append(Placeable(*tag.span(), kind, tag[0]))
    return sorted(found)


def _in_spans(text: str) -> Iterator[Placeable]:
    # Its patterns take long to compile, and every command imports this module.
    from freshmt.text.spans import SpanFinder

    # The user's own patterns may change, and the index must not depend on them.
    for start, end, kind in SpanFinder().find(text):
        if kind == "number":
            for figures in _FIGURES.finditer(text, start, end):
                yield Placeable(*figures.span(), NUMBER, figures[0])
        # An entity or `%%` only spells a character.
        elif kind == "placeholder" and not text.startswith(("&", "%%"), start):
            yield Placeable(start, end, PLACEHOLDER, text[start:end])
