"""A TMX or XLIFF segment as text, with its inline codes as the tags that all stages know."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from freshmt.text.markup import PLACEHOLDER, TAG

MEMOQ = "MQXliff}"

_STAND_INS = {"bpt": "<g>", "bx": "<g>", "sc": "<g>", "ept": "</g>", "ex": "</g>", "ec": "</g>"}
_STAND_INS |= dict.fromkeys(("ph", "x", "it", "ut"), "<x/>")
_LONGEST_CODE = 200
# Each filter that a document went through may have escaped it once more.
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")


class Piece(NamedTuple):
    text: str
    # The element that it stands for, or whose start or end tag it stands for. None for plain text.
    element: Element | None = None
    kind: Literal["text", "code", "start", "end", "protected", "marker"] = "text"


def segment_text(element: Element | None, data: Mapping[str, str] | None = None) -> str:
    """`data` is XLIFF 2's original code, by id."""
    if element is None:
        return ""
    if not len(element):
        return element.text or ""
    return "".join(piece.text for piece in pieces(element, data or {}))


def pieces(element: Element, data: Mapping[str, str]) -> Iterator[Piece]:
    yield Piece(element.text or "")
    for child in element:
        get = child.attrib.get
        if child.tag in _STAND_INS:
            code = child.text or data.get(get("dataRef", "")) or get("equiv-text") or get("equiv")
            text = _code("" if len(child) else code or "", _STAND_INS[child.tag])
            yield Piece(text, child, "code")
        elif child.tag in ("g", "pc"):
            yield Piece(_code(data.get(get("dataRefStart", ""), ""), "<g>"), child, "start")
            yield from pieces(child, data)
            yield Piece(_code(data.get(get("dataRefEnd", ""), ""), "</g>"), child, "end")
        elif child.tag == "cp":
            number = get("hex", "")
            is_space = re.fullmatch("[0-9a-fA-F]{4}", number) and chr(int(number, 16)).isspace()
            yield Piece(" " if is_space else "", child, "code")
        elif child.tag == "mrk" and (get("mtype") == "protected" or get("translate") == "no"):
            yield Piece(segment_text(child, data), child, "protected")
        elif child.tag in ("sm", "em"):
            yield Piece("", child, "marker")
        elif not _is_deleted(child):
            yield from pieces(child, data)
        yield Piece(child.tail or "")


def _code(original: str, stand_in: str) -> str:
    """The original, if it is tags, a placeholder or a character. RTF would pass for words."""
    # memoQ wraps special characters and protected text, and writes `{}` for any formatting.
    if wrapped := re.fullmatch(r'<mq:(?:ch|rxt)\b[^<]*\bval="([^"]*)"\s*/>', original):
        original = html.unescape(wrapped[1])
    if original.isspace() or original in ("'", "’"):
        return original
    if entity := _ENTITY.fullmatch(original):
        original = f"&{entity[1]}"
        # Bare, these three would be read as markup.
        if len(character := html.unescape(original)) == 1 and character not in "<>&":
            return character
    if not original or len(original) > _LONGEST_CODE or original == "{}":
        return stand_in
    is_placeholder = stand_in == "<x/>" and PLACEHOLDER.fullmatch(original)
    return original if is_placeholder or not TAG.sub("", original).strip() else stand_in


def _is_deleted(mark: Element) -> bool:
    """A tracked change, in Trados or memoQ."""
    deleted = mark.get("mtype") in ("x-sdl-deleted", "x-sdl-feedback-deleted")
    return deleted or mark.get(f"{MEMOQ}tctype") == "del"
