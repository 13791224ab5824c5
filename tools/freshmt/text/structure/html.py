"""HTML and XML as segments: blocks, kept elements, attributes, and tags inside words."""

import re
from collections.abc import Iterator
from itertools import pairwise

from freshmt.text.markup import BLOCK_TAGS, TAG
from freshmt.text.structure.document import (
    ENTITY,
    Document,
    Pair,
    Parser,
    StandIns,
    blank_out,
    embed,
    join,
    prose,
    splice,
)
from freshmt.text.structure.elements import BLOCKS, NATIVE_CODES, Markup, attributes, scan

_TRANSLATED = frozenset({"alt", "placeholder", "title"})
INLINE = frozenset(
    {"a", "abbr", "b", "big", "cite", "code", "del", "dfn", "em", "font", "g", "i", "img", "ins"}
    | {"kbd", "mark", "mrk", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "tt", "u"}
    | {"var", "x", "ph", *NATIVE_CODES}
)
_NEVER_IN_WORD = BLOCK_TAGS | {"sub", "sup", "rt"}
_WRAP = re.compile(r"(?<![ \t\r\n])[ \t]*+[\r\n][ \t\r\n]*+")
_BARE = re.compile(rf"{TAG.pattern}|{ENTITY.pattern}|(?P<bare>[&<])", re.VERBOSE)
_ESCAPES = {"&": "&amp;", "<": "&lt;", '"': "&quot;", "'": "&#39;"}
_LETTERS = r"[^\W\d_]++"
_TAGGED_WORD = re.compile(rf"(?<![\w\\]){_LETTERS}(?:(?:<[^<>]++>){{1,8}}+{_LETTERS})++")
_INITIAL = re.compile(r"(?<!\w)(<[^<>/][^<>]*+>)[^\W\d_](</[^<>]++>)[^\W\d_]")


def blocks(text: str, parse: Parser, is_html: bool) -> Document:
    """Parse the runs between blocks. Other text is cut only at the blocks that are kept."""
    found = scan(text, backticks=not is_html)
    cuts = [(m.start, m.end) for m in found if m.name in BLOCKS and (is_html or m.is_kept)]
    if is_html:
        cuts += [(a.end, b.start) for a, b in pairwise(found) if _are_fields(text, a, b)]
    elif not cuts:
        return parse(text)
    runs = []
    for (_, start), (end, _) in pairwise([(0, 0), *sorted(cuts), (len(text), 0)]):
        if run := text[start:end].strip():
            start = text.index(run[0], start)
            runs.append((start, start + len(run), parse(run)))
    if is_html:
        runs += [
            (m.start, m.end, _tag(text[m.start : m.end]))
            for m in found
            if m.name in BLOCKS and not m.is_kept
        ]
    return embed(text, sorted(runs, key=lambda run: run[0]))


def _are_fields(text: str, first: Markup, second: Markup) -> bool:
    """In XML, a line break between two elements does not wrap a sentence."""
    gap = text[first.end : second.start]
    return "\n" in gap and gap.isspace() and not {first.name, second.name} & INLINE


def inline(text: str, parse: Parser, backticks: bool = True) -> Document:
    """Put stand-ins for kept elements. Ordinary tags stay as they are."""
    if not (found := scan(text, backticks)):
        return parse(text)
    stand_ins, changes = StandIns(text), list[tuple[int, int, str]]()
    tags: dict[str, Document] = {}
    begun: list[int] = []
    for markup in found:
        source = new = text[markup.start : markup.end]
        if not markup.is_kept:
            if not TAG.fullmatch(source):
                new = stand_ins.tag(source, _tag(source))
            elif (tag := _tag(source)).segments:
                tags[source] = tag
        elif markup.name == "ept" and begun:
            start, end, _ = changes[first := begun.pop()]
            opening, new = stand_ins.pair(text[start:end] + source, Pair(text[start:end], source))
            changes[first] = (start, end, opening)
        elif markup.name in NATIVE_CODES or source.startswith("<!--"):
            begun += [len(changes)] * (markup.name == "bpt")
            new = stand_ins.tag(source)
        else:
            new = stand_ins.placeholder(source, key=TAG.sub("", source))
        changes.append((markup.start, markup.end, new))
    return stand_ins.restoring(_with_attributes(parse(splice(text, changes)), tags))


def _with_attributes(document: Document, tags: dict[str, Document]) -> Document:
    def write(rendered: list[str]) -> str:
        new = dict(zip(tags, rendered[1:], strict=True))
        return TAG.sub(lambda tag: new.get(tag[0], tag[0]), rendered[0])

    return join([document, *tags.values()], write) if tags else document


def _tag(tag: str) -> Document:
    values = (
        (start, end, _value(value, tag[start]))
        for name, value, (start, end) in attributes(tag)
        if name in _TRANSLATED
    )
    return embed(tag, values)


def _value(value: str, first: str) -> Document:
    quote = first if first in "\"'" else ""

    def write(translation: str) -> str:
        mark = quote or '"' * (translation != value)
        return mark + (translation.replace(mark, _ESCAPES[mark]) if mark else value) + mark

    return escaping(prose(value), value).then(write)


def unwrapped(text: str) -> Document:
    """A run of HTML, in which a line break is a space."""
    outside_tags = blank_out(text, (tag.span() for tag in TAG.finditer(text)))
    line = splice(text, ((*wrap.span(), " ") for wrap in _WRAP.finditer(outside_tags)))
    document = whole_words(line)
    return escaping(document, line) if document.segments else prose(text)


def escaping(document: Document, source: str) -> Document:
    """Escape `&` and `<`, but for those that the source itself leaves bare."""
    bare = {found["bare"] for found in _BARE.finditer(source)} | {None}

    def escape(found: re.Match[str]) -> str:
        return found[0] if found["bare"] in bare else _ESCAPES[found[0]]

    return document.then(lambda translation: _BARE.sub(escape, translation))


def whole_words(text: str) -> Document:
    """Move tags that stand inside a word to its ends."""
    if "</" not in text or not (changes := list(_widened(text))):
        return prose(text)
    # A marked initial, such as an access key, goes back to being an initial.
    initials = [pair for pair in _INITIAL.findall(text)[:10] if text.count(pair[0]) == 1]

    def narrow(translation: str) -> str:
        for opening, closing in initials:
            word = rf"({re.escape(opening)}[^\W\d_])([^<]*)({re.escape(closing)})"
            translation = re.sub(word, r"\1\3\2", translation)
        return translation

    return prose(splice(text, changes)).then(narrow)


def _widened(text: str) -> Iterator[tuple[int, int, str]]:
    tags = list(TAG.finditer(text))
    paired = {(tag["name"] or "").lower() for tag in tags if tag[0][1] == "/"} - _NEVER_IN_WORD
    inside = {i for tag in tags for i in range(tag.start() + 1, tag.end())}
    for found in _TAGGED_WORD.finditer(text):
        own, word = list(TAG.finditer(found[0])), TAG.sub("", found[0])
        closes = [tag[0][1] == "/" for tag in own]
        # Scripts with no case have no spaces either, and `FileOpen` is two words.
        is_word = all(c.lower() != c.upper() for c in word) and (
            word[1:].islower() or word.isupper()
        )
        can_move = all((t["name"] or "").lower() in paired and t[0][-2] != "/" for t in own)
        if is_word and can_move and closes == sorted(closes) and found.start() not in inside:
            marks, middle = [tag[0] for tag in own], closes.count(False)
            yield *found.span(), "".join([*marks[:middle], word, *marks[middle:]])
