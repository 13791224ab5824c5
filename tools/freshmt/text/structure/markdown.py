"""The blocks of Markdown: which stretches of which lines hold prose."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from freshmt.text.structure import html, icu, marks
from freshmt.text.structure.document import Document, Parser, Span, StandIns, embed, verbatim
from freshmt.text.structure.elements import FENCE

_NEWLINE = re.compile(r"\r\n?|\n")
_FRONT_MATTER = re.compile(r"\ufeff?(?:(---|\+\+\+)\r?\n(?=\S).*?\n\1[ \t]*(?=[\r\n]|\Z))?", re.S)
_PREFIX = r"[ \t]*+(?:(?:>+|[-*+]|\#{1,6}|\d{1,3}[.)])[ ]++)++(?:\[[ xX]\][ ])?"
_PREFIX_OR_FENCE = re.compile(rf"{FENCE}|^{_PREFIX}", re.MULTILINE)
# A task's box, the kind of a GitHub alert, or a footnote's name.
_LABEL = re.compile(r"\[[ xX]\][ ]+(?=\S)|\[![A-Z]+\]$|(?P<note>\[\^[^\s\[\]]+\]:[ ]*)")
# What site generators add to CommonMark. A line of its own: an admonition's fence, a tab, a tag.
_SHORTCODE = r"\{\{[<%][^{}]{0,500}[>%]\}\}"
_DIRECTIVE = re.compile(
    rf""":::.*|(?:!!!|\?\?\?\+?)[ ]\w.*|===[ ]".*|\[TOC\]|{_SHORTCODE}|\{{%[^{{}}]*%\}}"""
)
_ANCHOR = re.compile(r"[ ]\{:?[ ]?\#[^{}]{1,200}\}\Z")
_IN_LINE = re.compile(rf"{_SHORTCODE}|(?P<note>\[\^[^\s\[\]]{{1,100}}\](?!\())")
_STARTS_BLOCK = re.compile(r"\A(\d{1,9}(?=[.)] )|(?=>|[-*+] |#{1,6} ))")
_BARE_PIPE = re.compile(r"(?<!\\)\|")


def has_prefix(text: str) -> bool:
    return _PREFIX_OR_FENCE.search(text) is not None


def lines(text: str, parse: Parser) -> Document:
    """For text of no stated format: fences, and the marks that begin a line, stay in place."""
    kept = [(0, 0), *(found.span() for found in _PREFIX_OR_FENCE.finditer(text)), (len(text), 0)]
    return embed(text, ((a, b, parse(text[a:b])) for (_, a), (b, _) in pairwise(kept)))


def blocks(text: str, language: str, parse_html: Parser) -> Document:
    front = _FRONT_MATTER.match(text)
    start = front.end() if front else 0
    body = text[start:]
    return embed(
        text, ((start + a, start + b, d) for a, b, d in _prose(body, language, parse_html))
    )


def _prose(text: str, language: str, parse_html: Parser) -> Iterator[tuple[int, int, Document]]:
    starts = [0, *(newline.end() for newline in _NEWLINE.finditer(text)), len(text)]
    definitions: dict[str, Any] = {}
    tokens = marks.parser().parse(text, definitions)
    with_marks = partial(marks.inline, parse=html.whole_words, definitions=definitions)
    parse = partial(icu.message, language=language, parse=partial(html.inline, parse=with_marks))
    # The parser gives lines but no columns, so its content is looked for in those lines.
    searched, done = text.replace("\0", "\ufffd"), 0
    for i, token in enumerate(tokens):
        if token.type not in ("inline", "html_block") or not token.map:
            continue
        first, last = token.map
        if token.type == "html_block" and token.level == 0:
            yield starts[first], starts[last], parse_html(text[starts[first] : starts[last]])
            continue
        is_cell = token.type == "inline" and tokens[i - 1].tag in ("td", "th")
        find = searched.find if is_cell else searched.rfind
        runs: list[list[Span]] = [[]]
        for number, line in enumerate(token.content.split("\n"), first):
            if line := (line.replace("|", "\\|") if is_cell else line).strip(" \t"):
                at = find(line, max(done, starts[number]), starts[number + 1])
                if at >= 0:
                    done = at + len(line)
                    _add_line(runs, line, at)
        for spans in () if token.content.startswith("$$") else filter(None, runs):
            document = _paragraph(text, spans, parse, wraps=token.type == "inline", is_cell=is_cell)
            yield spans[0][0], spans[-1][1], document


def _add_line(runs: list[list[Span]], line: str, at: int) -> None:
    """Each run of lines is a paragraph."""
    label, anchor = _LABEL.match(line), _ANCHOR.search(line)
    if (is_directive := _DIRECTIVE.fullmatch(line)) or (label and label["note"]):
        runs.append([])
    start = label.end() if label and not runs[-1] else 0
    if not is_directive and start < (end := anchor.start() if anchor else len(line)):
        runs[-1].append((at + start, at + end))
    if anchor:
        runs.append([])


def _paragraph(text: str, spans: list[Span], parse: Parser, wraps: bool, is_cell: bool) -> Document:
    """Join wrapped lines. A hard break comes back with the prefix of the line after it."""
    pieces, breaks = [], []
    for (start, end), (following, _) in pairwise(spans):
        end -= (backslash := (end - start - len(text[start:end].rstrip("\\"))) % 2)
        is_hard = backslash or text.startswith("  ", end) or not wraps
        pieces += [text[start:end], "\n" if is_hard else " "]
        breaks += [text[end:following]] if is_hard else []
    source = "".join(pieces) + text[slice(*spans[-1])]

    def write(translation: str) -> str:
        if is_cell:
            translation = _BARE_PIPE.sub(r"\\|", translation)
        elif not _STARTS_BLOCK.match(source):
            # "1. Mai" would begin a list.
            translation = _STARTS_BLOCK.sub(r"\1\\", translation)
        remaining = iter(breaks)
        return re.sub("\n", lambda _: next(remaining, " "), translation)

    stand_ins = StandIns(source)

    def hidden(found: re.Match[str]) -> str:
        return (stand_ins.tag if found["note"] else stand_ins.placeholder)(found[0])

    document = stand_ins.restoring(parse(_IN_LINE.sub(hidden, source)))
    return document.then(write) if document.segments else verbatim(text[spans[0][0] : spans[-1][1]])
