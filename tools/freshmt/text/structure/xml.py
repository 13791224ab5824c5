"""XML as segments, where the sender says which elements to keep and where sentences end."""

import re
from collections.abc import Collection
from html import escape, unescape
from itertools import pairwise
from typing import NamedTuple

from freshmt.text.markup import TAG
from freshmt.text.structure.document import (
    ENTITY,
    Document,
    Parser,
    StandIns,
    embed,
    plain,
    prose,
    splice,
)
from freshmt.text.structure.elements import scan
from freshmt.text.structure.html import INLINE, escaping

_SPELT = r"&(?:quot|apos|gt|\#3[49]|\#x2[27]);"
_SPELT_OR_TAG = re.compile(rf"{TAG.pattern}|(?P<spelt>{_SPELT})", re.VERBOSE)
_SPELT_OR_ESCAPED = re.compile(rf"{_SPELT}|&(?:amp|lt);")
_ROOT = -1


class Outline(NamedTuple):
    """Names are in lower case."""

    splitting: Collection[str] = ()
    non_splitting: Collection[str] = ()
    # Whether elements with no text beside them are taken for blocks too.
    is_detected: bool = True


def ignoring(text: str, names: Collection[str], parse: Parser) -> Document:
    """Elements of these names are placeholders, whatever they hold."""
    stand_ins, changes = StandIns(text), []
    name, start, depth = "", 0, 0
    for tag in scan(text, backticks=False) if names else ():
        if not depth and tag.name in names and not tag.is_closing:
            name, start = tag.name, tag.start
        elif not depth or tag.name != name:
            continue
        if not (tag.is_kept or text[tag.end - 2] == "/"):
            depth += -1 if tag.is_closing else 1
        if not depth:
            changes.append((start, tag.end, stand_ins.placeholder(text[start : tag.end])))
    return stand_ins.restoring(parse(splice(text, changes)))


def blocks(text: str, outline: Outline, parse: Parser = plain) -> Document:
    runs = []
    for (_, start), (end, _) in pairwise([(0, 0), *_cuts(text, outline), (len(text), 0)]):
        if prose(run := text[start:end].strip()).segments:
            start = text.index(run[0], start)
            runs.append((start, start + len(run), _run(run, parse)))
    return embed(text, runs)


def _cuts(text: str, outline: Outline) -> list[tuple[int, int]]:
    tags = scan(text, backticks=False)
    # Elements go by the place of their opening tag. A mixed one holds a sentence.
    opened, parents, mixed, done = [_ROOT], [], set(), 0
    for n, tag in enumerate(tags):
        if prose(text[done : tag.start]).segments:
            mixed.add(opened[-1])
        if tag.is_closing and len(opened) > 1 and tags[opened[-1]].name == tag.name:
            opened.pop()
        parents.append(opened[-1])
        if tag.name in INLINE or tag.name in outline.non_splitting:
            mixed.add(opened[-1])
        if tag.name and not (tag.is_closing or tag.is_kept or text[tag.end - 2] == "/"):
            opened.append(n)
        done = tag.end
    if prose(text[done:]).segments:
        mixed.add(opened[-1])
    cuts = {_ROOT: (0, 0)}
    for n, (tag, parent) in enumerate(zip(tags, parents, strict=True)):
        is_block = outline.is_detected and parent in cuts and parent not in mixed
        if is_block or tag.name in outline.splitting:
            cuts[n] = tag.start, tag.end
    return list(cuts.values())


def _run(run: str, parse: Parser) -> Document:
    """Unescaped as far as that can be undone, since the memory holds what people read."""
    bare = _SPELT_OR_ESCAPED.sub("", run)
    if not ("<" in bare or ENTITY.search(bare)):
        text = _SPELT_OR_ESCAPED.sub(lambda found: unescape(found[0]), run)
        return parse(text).then(lambda translation: escape(translation, quote=False))
    if "<!" not in run:
        run = _SPELT_OR_TAG.sub(lambda m: unescape(m[0]) if m["spelt"] else m[0], run)
    return escaping(parse(run), run)
