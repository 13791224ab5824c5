"""The blocks of Markdown: which stretches of which lines hold prose."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from freshmt.text.structure import html, icu, marks
from freshmt.text.structure.document import Document, Parser, Span, embed, verbatim
from freshmt.text.structure.elements import FENCE

_NEWLINE = re.compile(r"\r\n?|\n")
_FRONT_MATTER = re.compile(r"\ufeff?(?:(---|\+\+\+)\r?\n(?=\S).*?\n\1[ \t]*(?=[\r\n]|\Z))?", re.S)
_PREFIX = r"[ \t]*+(?:(?:>+|[-*+]|\#{1,6}|\d{1,3}[.)])[ ]++)++(?:\[[ xX]\][ ])?"
_PREFIX_OR_FENCE = re.compile(rf"{FENCE}|^{_PREFIX}", re.MULTILINE)
# A task's box, or the kind of a GitHub alert.
_LABEL = re.compile(r"\[[ xX]\][ ]+(?=\S)|\[![A-Z]+\]$")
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
        spans: list[Span] = []
        for number, line in enumerate(token.content.split("\n"), first):
            if line := (line.replace("|", "\\|") if is_cell else line).strip(" \t"):
                at = find(line, max(done, starts[number]), starts[number + 1])
                if at >= 0:
                    done = at + len(line)
                    label = None if spans else _LABEL.match(line)
                    spans += [(at + (label.end() if label else 0), done)]
        if spans := [(start, end) for start, end in spans if start < end]:
            document = _paragraph(text, spans, parse, wraps=token.type == "inline", is_cell=is_cell)
            yield spans[0][0], spans[-1][1], document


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

    document = parse(source)
    return document.then(write) if document.segments else verbatim(text[spans[0][0] : spans[-1][1]])
