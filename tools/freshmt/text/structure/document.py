"""A text as the segments to translate, and the way back from their translations."""

import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import itemgetter

from freshmt.text.markup import TAG

ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});")

_NOT_WORDS = re.compile(rf"{TAG.pattern}|{ENTITY.pattern}|\{{\w+\}}", re.VERBOSE)
_NAME = re.compile(r"[xgn]\d+")
STAND_IN = re.compile(r"(\{[xn]\d+\}|<x\d+/>|</?g\d+>)")
_NUMBER_ARGUMENT = re.compile(r"\{\s*\w+\s*,\s*number")
_FIRST = itemgetter(0)


@dataclass(slots=True)
class Document:
    # Text, tags and {placeholders}.
    segments: list[str]
    # Takes one translation for each segment.
    render: Callable[[Sequence[str]], str]

    def then(self, finish: Callable[[str], str]) -> "Document":
        return Document(self.segments, lambda translations: finish(self.render(translations)))

    def given(self, known: Mapping[int, str]) -> "Document":
        """Less the segments of these numbers, which get these translations."""
        parts = (known[n] if n in known else plain(one) for n, one in enumerate(self.segments))
        return join(parts, self.render) if known else self


Parser = Callable[[str], Document]
Span = tuple[int, int]


def plain(text: str) -> Document:
    return Document([text], _FIRST)


def verbatim(text: str) -> Document:
    return Document([], lambda _: text)


def prose(text: str) -> Document:
    """One segment, unless there is no word to translate."""
    return plain(text) if any(map(str.isalpha, _NOT_WORDS.sub("", text))) else verbatim(text)


def join(parts: Iterable[str | Document], write: Callable[[list[str]], str] = "".join) -> Document:
    """`write` gets the rendered parts. A string is rendered as it is."""
    documents = [verbatim(part) if isinstance(part, str) else part for part in parts]
    bounds = list(pairwise(accumulate((len(d.segments) for d in documents), initial=0)))

    def render(translations: Sequence[str]) -> str:
        owned = zip(documents, bounds, strict=True)
        return write([d.render(translations[start:end]) for d, (start, end) in owned])

    return Document([segment for d in documents for segment in d.segments], render)


def splice(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Replace spans, given in order."""
    pieces, done = [], 0
    for start, end, new in changes:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def embed(text: str, parts: Iterable[tuple[int, int, Document]]) -> Document:
    """Only these spans, given in order, are translated."""
    pieces: list[str | Document] = []
    done = 0
    for start, end, part in parts:
        pieces += [text[done:start], part]
        done = end
    return join([*pieces, text[done:]])


def blank_out(text: str, spans: Iterable[Span]) -> str:
    """Hide spans from a parser. All offsets stay, and the spans still count as punctuation."""
    return splice(text, ((start, end, "." * (end - start)) for start, end in spans))


@dataclass(frozen=True, slots=True)
class Pair:
    """Marks that stand round words."""

    opening: str
    closing: str | Document
    # From the rendered opening, words and closing, and whether a letter touches the marks.
    write: Callable[[str, str, str, bool], str] = lambda opening, words, closing, _: (
        opening + words + closing
    )


class StandIns:
    """Tags and placeholders that take the place of markup while a text is translated.

    Names come from content, so the same code has the same name in a source and in its target.
    """

    def __init__(self, text: str) -> None:
        self._taken = set(_NAME.findall(text))
        self._names: dict[tuple[str, str], str] = {}
        self._parts: dict[str, str | Document] = {}
        self._pairs: dict[str, Pair] = {}

    def placeholder(self, source: str, part: Document | None = None, key: str = "") -> str:
        """Acts as a word. It is named after `key`, and comes back as `part` or as `source`."""
        # An engine takes {n1} for a count.
        letter = "n" if _NUMBER_ARGUMENT.match(source) else "x"
        stand_in = f"{{{self._name(letter, source, key or source)}}}"
        self._parts[stand_in] = part or source
        return stand_in

    def tag(self, source: str, part: Document | None = None) -> str:
        stand_in = f"<{self._name('x', source, source)}/>"
        self._parts[stand_in] = part or source
        return stand_in

    def pair(self, source: str, pair: Pair) -> tuple[str, str]:
        name = self._name("g", source, source)
        self._parts[f"<{name}>"], self._parts[f"</{name}>"] = pair.opening, pair.closing
        self._pairs[name] = pair
        return f"<{name}>", f"</{name}>"

    def restoring(self, document: Document) -> Document:
        return join([document, *self._parts.values()], self._restore) if self._parts else document

    def _name(self, letter: str, source: str, key: str) -> str:
        if (letter, source) not in self._names:
            number = zlib.crc32(key.encode(errors="replace")) % 10**6
            if f"{letter}{number}" in self._taken:
                number = 10**6 + len(self._taken)
            while (name := f"{letter}{number}") in self._taken:
                number += 1
            self._taken.add(name)
            self._names[letter, source] = name
        return self._names[letter, source]

    def _restore(self, rendered: list[str]) -> str:
        parts = dict(zip(self._parts, rendered[1:], strict=True))
        pieces = STAND_IN.split(rendered[0])
        written: list[str] = []
        opened: list[tuple[str, int]] = []
        for i, piece in enumerate(pieces):
            if piece[1:-1] in self._pairs and piece in parts:
                opened.append((piece[1:-1], len(written)))
            elif opened and piece == f"</{opened[-1][0]}>":
                name, start = opened.pop()
                opening, words = written[start], "".join(written[start + 1 :])
                touches = written[start - 1][-1:].isalnum() or pieces[i + 1][:1].isalnum()
                written[start:] = [self._pairs[name].write(opening, words, parts[piece], touches)]
                continue
            written.append(parts.get(piece, piece))
        return "".join(written)
