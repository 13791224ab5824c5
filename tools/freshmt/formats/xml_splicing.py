"""An XML file as stretches that add up to its text, so that a unit can be changed in place."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from freshmt.formats.xml_stream import Found, Stream, whole_references

# It fills the place of a control character that XML forbids, so that no offset shifts.
FILLER = "\x7f"

_START_TAG = re.compile(rb"""<[^\s/>]++(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_NAME = re.compile(r"<([^\s/>]+)")


class Stretch:
    """A unit, or a start tag, as it was written; and the changes to it."""

    def __init__(self, found: Found, raw: bytes, offsets: dict[Element, tuple[int, int]]) -> None:
        self.found, self.raw, self._offsets = found, raw, offsets
        self._changes: list[tuple[int, int, str]] = []

    def start_tag(self, element: Element) -> str:
        start, content, _, _ = self._span(element)
        return self.raw[start:content].decode()

    def content(self, element: Element) -> str:
        _, content, close, _ = self._span(element)
        return self.raw[content:close].decode()

    def whole(self, element: Element) -> str:
        start, _, _, end = self._span(element)
        return self.raw[start:end].decode()

    def prefix(self, element: Element) -> str:
        """Of its name, with the colon."""
        return "".join(name_in(self.start_tag(element)).rpartition(":")[:2])

    def indent(self, element: Element) -> str:
        """The line break and spaces before it, if it starts a line."""
        start = self._span(element)[0]
        found = re.search(rb"\r?\n[ \t]*\Z", self.raw[max(start - 200, 0) : start])
        return found[0].decode() if found else ""

    def content_with(self, element: Element, new: dict[Element, str]) -> str:
        """With other markup in the place of these descendants, given in order."""
        _, done, close, _ = self._span(element)
        pieces = []
        for child, markup in new.items():
            start, _, _, end = self._span(child)
            pieces += [self.raw[done:start].decode(), markup]
            done = end
        return "".join(pieces) + self.raw[done:close].decode()

    def replace(self, element: Element, markup: str) -> None:
        start, _, _, end = self._span(element)
        self._changes.append((start, end, markup))

    def before(self, element: Element, markup: str) -> None:
        start = self._span(element)[0]
        self._changes.append((start, start, markup + self.indent(element)))

    def after(self, element: Element, markup: str) -> None:
        end = self._span(element)[3]
        self._changes.append((end, end, self.indent(element) + markup))

    def set(self, element: Element, attributes: dict[str, str | None]) -> None:
        start, content, _, _ = self._span(element)
        self._changes.append((start, content, with_attributes(self.start_tag(element), attributes)))

    def changed(self) -> str:
        pieces, done = [], 0
        for start, end, markup in sorted(self._changes, key=lambda change: change[:2]):
            pieces += [self.raw[done:start].decode(), markup]
            done = end
        return "".join(pieces) + self.raw[done:].decode()

    def _span(self, element: Element) -> tuple[int, int, int, int]:
        """Where it starts, where its content starts and ends, and where it ends."""
        start, close = self._offsets[element]
        content, end = _ends(self.raw, start, close)
        return start, content, max(close, content) if end > content else content, end


def with_attributes(tag: str, attributes: dict[str, str | None]) -> str:
    """None takes one out. Those that the tag lacks come last."""
    left = dict(attributes)

    def written(name: str) -> str:
        value = left.pop(name)
        return "" if value is None else f' {name}="{escape(value, {chr(34): "&quot;"})}"'

    tag = _ATTRIBUTE.sub(lambda found: written(found[1]) if found[1] in left else found[0], tag)
    end = len(tag[:-1].removesuffix("/").rstrip())
    return tag[:end] + "".join(map(written, list(left))) + tag[end:]


def element_of(tag: str, content: str, attributes: dict[str, str | None] | None = None) -> str:
    """From a start tag, which may have been an empty element's."""
    opening = re.sub(r"\s*/>\Z", ">", with_attributes(tag, attributes or {}))
    return f"{opening}{content}</{name_in(tag)}>"


def name_in(tag: str) -> str:
    found = _NAME.match(tag)
    return found[1] if found else ""


def stretches(path: Path, units: Collection[str], tags: Collection[str]) -> Iterator[str | Stretch]:
    """The elements named in `units`, the start tags named in `tags`, and the text between them."""
    stream = _Keeping(path, units, tags)
    for text, last in whole_references(path, None):
        yield from stream.cut(text, last)


def _ends(raw: bytes | bytearray, start: int, close: int) -> tuple[int, int]:
    """Of an element's start tag, and of all of it. `close` is 0 for a start tag alone."""
    tag = _START_TAG.match(raw, start)
    assert tag
    is_all = tag[0].endswith(b"/>") or close <= start
    return tag.end(), tag.end() if is_all else raw.index(b">", close) + 1


class _Keeping(Stream):
    def __init__(self, path: Path, units: Collection[str], tags: Collection[str]) -> None:
        super().__init__(path, units)
        self._tags = tags
        # What has not been given out yet, and its offset.
        self._raw, self._given = bytearray(), 0
        self._offsets: dict[Element, tuple[int, int]] = {}
        self._ready: deque[tuple[Found, int, dict[Element, tuple[int, int]]]] = deque()

    def cut(self, text: str, last: bool) -> Iterator[str | Stretch]:
        body = text if self._bytes else text.lstrip()
        yield text[: len(text) - len(body)]
        self._raw += body.encode()
        self.feed(text, last)
        while self._ready:
            found, start, offsets = self._ready.popleft()
            yield self._take(start - self._given).decode()
            yield Stretch(found, self._take(_ends(self._raw, *offsets[found.element])[1]), offsets)
        safe = self._start_byte if self._depth else self._parser.CurrentByteIndex
        yield self._take(len(self._raw) if last else max(safe - self._given, 0)).decode()

    def _take(self, size: int) -> bytes:
        taken = bytes(self._raw[:size])
        del self._raw[:size]
        self._given += size
        return taken

    def _as_normalized(self, control: re.Match[str]) -> str:
        return super()._as_normalized(control).ljust(len(control[0].encode()), FILLER)

    def _start(self, name: str, attributes: dict[str, str]) -> Element | None:
        at, parser = self._parser.CurrentByteIndex, self._parser
        if (element := super()._start(name, attributes)) is not None:
            self._offsets[element] = (at - self._start_byte, 0)
        elif self._ancestors[-1][0] in self._tags:
            tag = Element(self._ancestors[-1][0], attributes)
            found = Found(tag, parser.CurrentLineNumber, self._ancestors[:-1], {})
            self._ready.append((found, at, {tag: (0, 0)}))
        return element

    def _end(self, name: str) -> Element | None:
        if (element := super()._end(name)) is not None:
            close = self._parser.CurrentByteIndex - self._start_byte
            self._offsets[element] = (self._offsets[element][0], close)
            if not self._depth:
                self._ready.append((self._found[-1], self._start_byte, self._offsets))
                self._offsets = {}
        return element
