"""A PO file as its entries, each with the lines that it was written in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polib
import webencodings

from freshmt.errors import InputError
from freshmt.textfile import MAX_LINE, user_lines

CHARSET = re.compile(rb'"Content-Type:[^"]*charset=([\w-]+)')

_LINE = re.compile(
    r'(?:(msgctxt|msgid(?:_plural)?|msgstr(?:\[\d{1,2}\])?)\s*)?((?:"(?:[^"\\]|\\.)*+"\s*)*+)'
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_KEYWORDS = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d+\])+)")
_ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|x([0-9a-fA-F]{1,2})|.)")
# In Shift JIS and its like, a character's later bytes may be ASCII.
_BYTES = re.compile("[\udc80-\udcff][\udc80-\udcff!-~]*")


@dataclass
class Entry:
    # Of its first line that is not blank.
    line: int = 0
    # With the blank lines and obsolete entries before it.
    lines: list[str] = field(default_factory=list)
    # Among those lines: its first, and that of each keyword.
    first: int = 0
    places: dict[str, int] = field(default_factory=dict)
    # Each keyword's text. The lines after a file's last entry have none.
    texts: dict[str, str] = field(default_factory=dict)
    charset: str = "utf-8"
    has_bad_escapes: bool = False

    @property
    def comments(self) -> list[str]:
        own = self.lines[self.first : min(self.places.values(), default=0)]
        return [line.strip() for line in own]

    @property
    def is_fuzzy(self) -> bool:
        return any(c.startswith("#,") and "fuzzy" in re.split(r"[,\s]+", c) for c in self.comments)

    @property
    def is_header(self) -> bool:
        return self.texts.get("msgid") == "" and "msgctxt" not in self.texts

    def strings(self) -> dict[str, list[str]]:
        """Each keyword's lines."""
        ends = [*self.places.values(), len(self.lines)][1:]
        return {k: self.lines[a:b] for (k, a), b in zip(self.places.items(), ends, strict=True)}

    def fields(self) -> dict[str, str]:
        """Of a header."""
        lines = (line.partition(":") for line in self.texts.get("msgstr", "").split("\n"))
        return {name.strip(): value.strip() for name, colon, value in lines if colon}


def po_entries(path: Path, encoding: str | None = None) -> Iterator[Entry]:
    charset, has_header = _codec(encoding or ""), False
    for entry in _entries(path, encoding):
        if entry.places and not _KEYWORDS.fullmatch(" ".join(entry.places)):
            raise _not_po(path, entry.line + len(entry.lines) - entry.first - 1)
        for keyword, lines in entry.strings().items():
            entry.texts[keyword] = "".join(
                unquoted(one) for one in lines if one.lstrip()[:1] != "#"
            )
        if entry.is_header:
            if has_header and "Language" in entry.fields():
                raise InputError(f"{path}: has a second header. Give each catalogue by itself.")
            stated = entry.fields().get("Content-Type", "").partition("charset=")[2]
            charset, has_header = _codec(encoding or stated), True
        for keyword, raw in entry.texts.items():
            entry.texts[keyword] = text = _decoded(raw, charset)
            entry.has_bad_escapes |= text.count("\ufffd") > raw.count("\ufffd")
        entry.charset = charset
        yield entry


def quoted(text: str) -> str:
    return f'"{polib.escape(text)}"'


def unquoted(strings: str) -> str:
    """A byte that is given by number stays a surrogate: the rest of its character may follow."""
    return "".join(_ESCAPE.sub(_unescaped, string) for string in _STRING.findall(strings))


def _entries(path: Path, encoding: str | None) -> Iterator[Entry]:
    entry, keyword, size = Entry(), "", 0
    blank: list[str] = []
    for number, raw in enumerate(user_lines(path, encoding, CHARSET, whole=True), 1):
        line = raw.removeprefix("\ufeff").strip()
        if (size := size + len(raw)) > 5 * MAX_LINE:
            raise InputError(f"{path}, line {number}: an entry is too long. Shorten it.")
        if not line or line.startswith("domain "):
            blank.append(raw)
            continue
        found = None if line[0] == "#" else _LINE.fullmatch(line)
        starts = line[0] == "#" or (found and found[1] in ("msgctxt", "msgid"))
        if starts and keyword.startswith("msgstr"):
            yield entry
            entry, keyword, size = Entry(), "", 0
        entry.lines += blank
        if not entry.line:
            entry.line, entry.first = number, len(entry.lines)
        blank.clear()
        entry.lines.append(raw)
        if found and found[1] and found[1] not in entry.places:
            keyword = found[1]
            entry.places[keyword] = len(entry.lines) - 1
        elif line[0] != "#" and not (found and keyword and not found[1]):
            raise _not_po(path, number)
        elif line.startswith("#~") and not keyword:
            # The comments before an obsolete entry are its own.
            yield entry
            entry, size = Entry(), 0
    yield entry
    yield Entry(lines=blank)


def _unescaped(found: re.Match[str]) -> str:
    if not found.lastindex:
        return str(polib.unescape(found[0]))
    byte = bytes([int(found[1], 8) if found[1] else int(found[2], 16)])
    return byte.decode("ascii", "surrogateescape")


def _decoded(text: str, charset: str) -> str:
    return _BYTES.sub(
        lambda run: run[0].encode("ascii", "surrogateescape").decode(charset, "replace"), text
    )


def _codec(label: str) -> str:
    known = webencodings.lookup(label)
    # No escape stands for half of a UTF-16 unit. The other two are no codecs of Python's.
    if not known or known.name.startswith(("utf-16", "x-user", "replacement")):
        return "utf-8"
    return str(known.codec_info.name)


def _not_po(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not valid PO, or cut short. `msgfmt -c` says more.")
