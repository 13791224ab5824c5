"""Finds the tags of HTML and XML, and the elements that must be left alone.

Tree builders repair and rewrite their input, and know no `<1>`, so this scans for offsets.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from freshmt.text.markup import BLOCK_TAGS, TAG
from freshmt.text.structure.document import Span, blank_out

# `br` is left to the segment, so that a pair of tags can run across it.
BLOCKS = (BLOCK_TAGS - {"br"}) | {
    *("address", "article", "aside", "body", "button", "caption", "center", "details", "dialog"),
    *("dl", "fieldset", "figcaption", "figure", "footer", "form", "head", "header", "html"),
    *("legend", "link", "main", "meta", "nav", "noscript", "optgroup", "option", "pre", "script"),
    *("section", "select", "style", "summary", "tbody", "textarea", "tfoot", "thead"),
}
# In XLIFF and TMX these hold the original file's own codes.
NATIVE_CODES = frozenset({"bpt", "ept", "it", "ut"})
FENCE = r"^[ ]{0,3}```[^`\n]*\n(?:(?![ ]{0,3}```)[^\n]*\n)*+[ ]{0,3}```+"
# Not the `old quotes' of Unix messages.
CODE = re.compile(
    rf"{FENCE}|(?<!`)``(?!`)(?:[^`\n]|`(?!`))++``|(?<!`)`[^`\s][^`\n]*+(?<!\s)`(?![`A-Za-z0-9%])",
    re.MULTILINE,
)

_CODE_ELEMENTS = frozenset({"code", "kbd", "pre", "samp", "script", "style"}) | NATIVE_CODES
_VOID = frozenset({"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"})
_RAW_TEXT_ENDS = {
    "<!--": re.compile("-->"),
    "<![CDATA[": re.compile(r"\]\]>"),
    "script": re.compile(r"</script\s*>", re.IGNORECASE),
    "style": re.compile(r"</style\s*>", re.IGNORECASE),
}
_MARKUP = re.compile(
    rf"""(?P<raw><!--|<!\[CDATA\[) | {TAG.pattern}
    | <(?P<loose>[A-Za-z][\w:-]*+)\s  # with a `<` in a value
      (?:=\s*+"[^"]{{0,4000}}+" | =\s*+'[^']{{0,4000}}+' | [^<>"'=]++ | =){{1,100}}+>
    """,
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""(?<=[\s"'])([^\s"'=<>/]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s"'>]++)""")


@dataclass(slots=True)
class Markup:
    """A tag, a comment, or a whole element that is left alone."""

    start: int
    end: int
    name: str
    is_closing: bool = False
    is_kept: bool = False


def attributes(tag: str) -> Iterator[tuple[str, str, Span]]:
    """The name, the value, and the span of the value with its quotes."""
    for found in _ATTRIBUTE.finditer(tag):
        value = found[2][1:-1] if found[2][0] in "\"'" else found[2]
        yield found[1].lower(), value, found.span(2)


def scan(text: str, backticks: bool) -> list[Markup]:
    """With `backticks`, what stands in Markdown code is not markup."""
    if "<" not in text:
        return []
    tags = list(_tags(_without_code(text) if backticks else text))
    closing = _closing_tags(text, tags)
    found: list[Markup] = []
    for i, tag in enumerate(tags):
        if found and tag.start < found[-1].end:
            continue
        if not (tag.is_closing or tag.is_kept):
            if _is_marked(text[tag.start : tag.end]):
                tag.is_kept = True
                tag.end = tags[closing[i]].end if i in closing else _implied_end(text, tags, i)
            elif i in closing and _holds_code(text, tag):
                tag.is_kept, tag.end = True, tags[closing[i]].end
        found.append(tag)
    return found


def only_text(text: str) -> str:
    """With tags, code and kept elements blanked out."""
    return blank_out(_without_code(text), ((m.start, m.end) for m in scan(text, backticks=True)))


def _without_code(text: str) -> str:
    return blank_out(text, (code.span() for code in CODE.finditer(text))) if "`" in text else text


def _tags(text: str) -> Iterator[Markup]:
    ends, position = dict(_RAW_TEXT_ENDS), 0
    while found := _MARKUP.search(text, position):
        name = (found["name"] or found["loose"] or "").lower()
        tag = Markup(*found.span(), name, is_closing=found[0].startswith("</"))
        if (raw := found["raw"] or name) in ends and not (tag.is_closing or found[0][-2] == "/"):
            if end := ends[raw].search(text, tag.end):
                tag.end, tag.is_kept = end.end(), True
            else:
                del ends[raw]  # No later one is closed either.
        if tag.is_kept or not found["raw"]:
            yield tag
        position = tag.end


def _is_empty(text: str, tag: Markup) -> bool:
    return tag.name in _VOID or text[tag.end - 2] == "/"


def _closing_tags(text: str, tags: list[Markup]) -> dict[int, int]:
    closing, opened = {}, defaultdict[str, list[int]](list)
    for i, tag in enumerate(tags):
        if tag.is_closing and opened[tag.name]:
            closing[opened[tag.name].pop()] = i
        elif not (tag.is_closing or tag.is_kept or _is_empty(text, tag)):
            opened[tag.name].append(i)
    return closing


def _implied_end(text: str, tags: list[Markup], i: int) -> int:
    """An element with no closing tag runs up to the next block."""
    if _is_empty(text, tags[i]):
        return tags[i].end
    return next(
        (tags[j].start for j in range(i + 1, len(tags)) if tags[j].name in BLOCKS), len(text)
    )


def _is_marked(tag: str) -> bool:
    return any(
        (name in ("translate", "its:translate") and value.lower() == "no")
        or (name == "class" and "notranslate" in value.split())
        or (name, value) == ("mtype", "protected")
        for name, value, _ in attributes(tag)
    )


def _holds_code(text: str, tag: Markup) -> bool:
    if tag.name != "ph":
        return tag.name in _CODE_ELEMENTS
    # XLIFF and TMX number their `ph`. DITA's is a phrase, to be translated.
    numbers = (v for name, v, _ in attributes(text[tag.start : tag.end]) if name in ("id", "x"))
    return text.startswith(("&lt;", "\\"), tag.end) or any(map(str.isdigit, numbers))
