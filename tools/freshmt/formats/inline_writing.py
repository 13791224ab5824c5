"""Puts a source segment's own inline elements into its translation."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from freshmt.formats.drafts import Blank, UnfitError, Written
from freshmt.formats.inline import Piece, pieces
from freshmt.formats.xml_splicing import FILLER, Stretch, name_in
from freshmt.text.markup import TAG
from freshmt.text.normalize import clean
from freshmt.textfile import Encoding

_STAND_INS = ("<g>", "</g>", "<x/>")
# The pipeline would translate these, and a code must come back as it went.
_WORDS = re.compile(r"""\s(?:alt|title|placeholder)\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_BREAK = re.compile(r"[\n\t]|<br", re.I)


@dataclass(eq=False)
class _Code:
    # As the memory and an engine see it, and as the file has it.
    text: str
    shown: str
    markup: str
    # For one that closes: the one that opens. XML itself wants some pairs to nest.
    opening: "_Code | None" = None
    nests: bool = False


class Inline(Blank):
    def __init__(
        self,
        unit: Stretch,
        source: Element,
        data: Mapping[str, str],
        encoding: Encoding,
        markers: Collection[str] = (),
    ) -> None:
        """`markers` are those of `open_markers` for this source."""
        found = [p._replace(text=p.text.replace(FILLER, "")) for p in pieces(source, data)]
        super().__init__("".join(piece.text for piece in found), unit.found.line)
        self._encoding = encoding
        self._pieces: list[str | _Code] = []
        opened: dict[object, _Code] = {}
        fixed = set(markers)
        for piece in found:
            if piece.element is None:
                self._add_text(piece.text, bool(fixed))
                continue
            if piece.kind == "marker":
                _follow(piece.element, fixed)
                continue
            get, tag = piece.element.get, piece.element.tag
            nests = piece.kind in ("start", "end")
            pair = piece.element if nests else get("rid") or get("startRef") or get("id")
            opens = piece.kind == "start" or tag in ("bpt", "bx", "sc")
            closes = piece.kind == "end" or tag in ("ept", "ex", "ec")
            opening = opened.pop(pair, None) if closes else None
            shown = _shown(piece, len(self._pieces), opening, opens)
            code = _Code(piece.text, shown, _markup(unit, piece), opening, nests)
            if opens:
                opened[pair] = code
            self._pieces.append(code)

    def _add_text(self, text: str, is_fixed: bool) -> None:
        if not is_fixed or not (words := text.strip()):
            self._pieces.append(text)
            return
        before, _, after = text.partition(words)
        code = _Code(words, f"{{x{len(self._pieces)}}}", escaped(words, self._encoding))
        self._pieces += [before, code, after]

    @property
    def for_engine(self) -> str:
        return "".join(one if isinstance(one, str) else one.shown for one in self._pieces)

    def write(self, translation: str, from_engine: bool) -> Written:
        codes = [one for one in self._pieces if isinstance(one, _Code)]
        forms = {code: code.shown if from_engine else code.text for code in codes}
        names = sorted({*filter(None, forms.values()), *_STAND_INS}, key=len, reverse=True)
        pattern = re.compile(f"({'|'.join(map(re.escape, names))})")
        # In the source's order, with None where its text only looks like a code.
        free: defaultdict[str, deque[_Code | None]] = defaultdict(deque)
        for one in self._pieces:
            for form in pattern.findall(one) if isinstance(one, str) else [forms[one]]:
                free[form].append(None if isinstance(one, str) else one)
        text, markup = [], []
        opened: list[_Code] = []
        for n, piece in enumerate(pattern.split(clean(translation))):
            if n % 2 and not free[piece] and (piece in _STAND_INS or TAG.match(piece)):
                raise UnfitError("its translation has a code that its source lacks")
            code = _next_code(free[piece], opened) if n % 2 and free[piece] else None
            text.append(code.text if code else piece)
            markup.append(code.markup if code else escaped(piece, self._encoding))
        left = (code for queue in free.values() for code in queue if code)
        # A code for one character goes if the translation has no such character, but no break does.
        if any(c.nests or len(forms[c]) > 1 or _BREAK.match(forms[c]) for c in left):
            raise UnfitError("its translation has lost a code")
        return Written("".join(text), "".join(markup))


def open_markers(unit: Element) -> dict[Element, frozenset[str]]:
    """For each source of an XLIFF 2 unit, each `<sm translate="no">` that is open at its start."""
    fixed: set[str] = set()
    found = {}
    for source in unit.findall("*/source"):
        found[source] = frozenset(fixed)
        for element in source.iter():
            _follow(element, fixed)
    return found


def _follow(marker: Element, fixed: set[str]) -> None:
    if marker.tag == "sm" and marker.get("translate") == "no":
        fixed.add(marker.get("id", ""))
    elif marker.tag == "em":
        fixed.discard(marker.get("startRef", ""))


def escaped(text: str, encoding: Encoding) -> str:
    markup = escape(text, {"\r": "&#13;"})
    return markup if encoding.has(markup) else markup.encode("ascii", "xmlcharrefreplace").decode()


def _next_code(free: "deque[_Code | None]", opened: list[_Code]) -> _Code | None:
    """Of codes that look alike: that which closes the innermost pair, or else the first."""
    closing = {code.opening: code for code in free if code and code.opening}
    code = next((closing[one] for one in reversed(opened) if one in closing), free[0])
    free.remove(code)
    if code and code.opening:
        innermost = next((one for one in reversed(opened) if one.nests), None)
        if code.opening not in opened or (code.nests and code.opening is not innermost):
            raise UnfitError("its translation has codes out of order")
        opened.remove(code.opening)
    elif code:
        opened.append(code)
    return code


def _shown(piece: Piece, number: int, opening: _Code | None, opens: bool) -> str:
    """What an engine sees: one tag, with a number that tells it from those that look alike."""
    text, tag = piece.text, TAG.fullmatch(piece.text)
    if opening:
        return f"</{name_in(opening.shown)}>"
    if piece.kind == "protected":
        return f"{{x{number}}}"
    if tag and text[1].isalpha():
        return re.sub(r"(?=/?>\Z)", f' id="{number}"', _WORDS.sub("", text), count=1)
    if opens:
        return f'<g id="{number}">'
    if text.strip() and not TAG.match(text):
        return text
    return f'<{"br" if _BREAK.search(text) else "x"} id="{number}"/>'


def _markup(unit: Stretch, piece: Piece) -> str:
    assert piece.element is not None
    if piece.kind not in ("start", "end"):
        return unit.whole(piece.element)
    tag = unit.start_tag(piece.element)
    return re.sub(r"/>\Z", ">", tag) if piece.kind == "start" else f"</{name_in(tag)}>"
