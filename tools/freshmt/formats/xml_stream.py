"""Streams the units of an XML file. Nothing outside a unit is kept, however large.

Trados puts the whole original document in one text node, which a parser that builds a tree must
either hold or refuse; so this uses expat's events.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from freshmt.errors import InputError
from freshmt.textfile import MAX_LINE, user_text

_MAX_DEPTH = 200
DECLARED = re.compile(rb"""\A\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""")
# XML 1.0 forbids control characters, but translation tools write them, bare or by number.
_CONTROL = re.compile(
    r"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:x0*(?:[0-8bcef]|1[0-9a-f]|fff[ef])|0*(?:[0-8]|1[124-9]|2\d|3[01]));",
    re.IGNORECASE,
)
_UNFINISHED_REFERENCE = re.compile(r"&[#\w]{0,10}\Z")

# Each name, without its namespace, and its attributes. One in a namespace is `uri}name`.
Ancestors = list[tuple[str, dict[str, str]]]


class Found(NamedTuple):
    element: Element
    line: int
    ancestors: Ancestors
    # The attributes of the last <header> before it.
    header: dict[str, str]


def xml_units(path: Path, names: Collection[str], encoding: str | None) -> Iterator[Found]:
    stream = Stream(path, names)
    for text, last in whole_references(path, encoding):
        yield from stream.feed(text, last)


def whole_references(path: Path, encoding: str | None) -> Iterator[tuple[str, bool]]:
    """The text in pieces that cut no character reference, and whether each is the last."""
    held = ""
    for chunk in user_text(path, encoding, DECLARED):
        text, held = held + chunk, ""
        if end := _UNFINISHED_REFERENCE.search(text, max(len(text) - 12, 0)):
            text, held = text[: end.start()], end[0]
        yield text, False
    yield held, True


class Stream:
    def __init__(self, path: Path, names: Collection[str]) -> None:
        self._lines_before = 0
        self._path, self._names = path, names
        self._ancestors: Ancestors = []
        self._header: dict[str, str] = {}
        self._found: list[Found] = []
        self._builder = TreeBuilder()
        self._depth = self._line = self._start_byte = self._bytes = 0
        self._parser = parser = expat.ParserCreate("utf-8", "}")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def feed(self, text: str, last: bool) -> list[Found]:
        if not self._bytes:  # XML allows no blank line before its declaration.
            body = text.lstrip()
            self._lines_before += text.count("\n", 0, len(text) - len(body))
            text = body
        data, parser = _CONTROL.sub(self._as_normalized, text).encode(), self._parser
        try:
            parser.Parse(data, last)
        except expat.ExpatError as error:
            cause = "it ends too soon" if last else expat.ErrorString(error.code)
            raise self._error(f"not well-formed XML: {cause}. Export it again") from error
        self._bytes += len(data)
        # Outside a unit, what expat has not consumed is one tag or comment.
        if self._bytes - (self._start_byte if self._depth else parser.CurrentByteIndex) > MAX_LINE:
            raise self._error(f"a unit or tag is longer than {MAX_LINE:,} bytes. Take it out")
        found, self._found = self._found, []
        return found

    def _as_normalized(self, control: re.Match[str]) -> str:
        number = control[0].strip("&#;").lower()
        if control[0].startswith("&"):
            return " " * chr(int(number[1:], 16) if "x" in number else int(number)).isspace()
        return " " * control[0].isspace()

    def _start(self, name: str, attributes: dict[str, str]) -> Element | None:
        """The new element, if it is part of a unit."""
        name = name.rpartition("}")[2]
        if self._depth + len(self._ancestors) >= _MAX_DEPTH:
            raise self._error(f"elements nest over {_MAX_DEPTH} deep. Export it again")
        if not self._depth:
            if name not in self._names:
                self._ancestors = [*self._ancestors, (name, attributes)]
                if name == "header":
                    self._header = attributes
                return None
            parser, self._builder = self._parser, TreeBuilder()
            self._line = parser.CurrentLineNumber + self._lines_before
            self._start_byte = parser.CurrentByteIndex
            parser.CharacterDataHandler = self._builder.data
        self._depth += 1
        return self._builder.start(name, attributes)

    def _end(self, name: str) -> Element | None:
        if not self._depth:
            self._ancestors = self._ancestors[:-1]
            return None
        element = self._builder.end(name)
        self._depth -= 1
        if not self._depth:
            self._parser.CharacterDataHandler = None
            self._found.append(Found(element, self._line, self._ancestors, self._header))
        return element

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._error(f"the entity &{name:.40}; is not expanded. Write its text in its place")

    def _error(self, message: str) -> InputError:
        line = self._parser.CurrentLineNumber + self._lines_before
        return InputError(f"{self._path}, line {line}: {message}.")
