"""The inline marks of Markdown as tags and placeholders."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from freshmt.text.markup import TAG
from freshmt.text.structure.document import (
    Document,
    Pair,
    Parser,
    StandIns,
    blank_out,
    embed,
    join,
    prose,
    splice,
    verbatim,
)
from freshmt.text.structure.elements import CODE

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

Rule = Callable[["StateInline", bool], bool]
Change = tuple[int, int, str]

SIGN = re.compile(r"`[^`]*`|\*[^*\s][^*]*\*|\]\(|~~|(?<!\w)_[^_\s][^_]*_(?!\w)|__\w[^_]*? [^_]*__")
_MARK = re.compile(r"[*_`~\[\\<]")
_ESCAPED = re.compile(r"(?<!\w)\w++(?:(?:\\_)++\w++)++|(?:\\[!-/:-@\[-`{-~])++")
_TITLE = re.compile(r"""\s(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'|\(([^()]*+)\))\s*+\)\Z""")
_IN_NAME = re.compile(r"[A-Za-z0-9À-ž/\\]")
_STARTS_PHRASE = re.compile(r"[\w{%$<`*~\[(\"'“„‘«¿¡「#@]")
_ROLE = re.compile(r"(?<![A-Za-z0-9:`]):(?:[a-z][a-z0-9.+-]*:)+\Z")
_LINK_END = re.compile(r"__?(?!\w)")
_ADDRESS = re.compile(r"[./#:%{$]")


@cache
def parser() -> "MarkdownIt":
    """Parses blocks only. Its inline rules note where in the source each token stands."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"])
    markdown.core.ruler.disable(["inline", "text_join"])
    rules = markdown.inline.ruler
    for name, rule in zip(rules.get_active_rules(), rules.getRules(""), strict=True):
        if name in ("backticks", "strikethrough", "emphasis", "link", "image", "autolink"):
            rules.at(name, partial(_locate, rule))
    return markdown


def _locate(rule: Rule, state: "StateInline", silent: bool) -> bool:
    start, count = state.pos, len(state.tokens)
    if not rule(state, silent):
        return False
    new = state.tokens[count:]
    # The text before a mark becomes a token only now.
    if state.src[start] in "*_~":
        at = state.pos
        for token in reversed(new):
            if at > start:
                at -= len(token.content)
                token.meta["start"] = at
    elif new := [token for token in new if token.type != "text"]:
        new[0].meta.update(start=start, end=state.pos)
        if state.src[start] in "[!":
            bracket = state.src.index("[", start)
            new[0].meta["label"] = (bracket + 1, state.md.helpers.parseLinkLabel(state, bracket))
    return True


def inline(text: str, parse: Parser, definitions: dict[str, Any] | None = None) -> Document:
    """With no `definitions` the text is not known to be Markdown, and doubtful marks are prose."""
    is_guess = definitions is None
    if not (SIGN if is_guess else _MARK).search(text):
        return parse(text)
    stand_ins = StandIns(text)
    changes = sorted(_Reader(text, stand_ins, definitions).changes())
    if not is_guess:
        rest = blank_out(_without_tags(text), (change[:2] for change in changes))
        escaped = (found.span() for found in _ESCAPED.finditer(rest))
        changes += [(start, end, stand_ins.placeholder(text[start:end])) for start, end in escaped]
    document = parse(splice(text, sorted(changes)))
    if is_guess and changes and not ("&amp;" in text or "&lt;" in text or "</" in text):
        # The stand-ins made plain text look like XML to the translator.
        document = document.then(lambda t: t.replace("&lt;", "<").replace("&amp;", "&"))
    return stand_ins.restoring(document)


def _without_tags(text: str) -> str:
    tags = (tag.span() for tag in TAG.finditer(text) if "`" not in tag[0])
    return blank_out(text, (span for span in tags if not text.endswith("\\", 0, span[0])))


class _Reader:
    def __init__(self, text: str, stand_ins: StandIns, definitions: dict[str, Any] | None) -> None:
        self._text, self._stand_ins, self._definitions = text, stand_ins, definitions
        self._is_guess = definitions is None

    def changes(self) -> Iterator[Change]:
        markdown, text = parser(), _without_tags(self._text)
        if self._is_guess:
            code = {i for found in CODE.finditer(text) for i in range(*found.span())}
            text = re.sub(r"[`\\]", lambda c: c[0] if c.start() in code else ".", text)
        opened: list[int] = []
        tokens = markdown.inline.parse(text, markdown, self._definitions or {}, [])
        for token, after in zip_longest(tokens, tokens[1:]):
            if "label" in token.meta:
                yield from self._link(token)
            elif "end" in token.meta:
                start, end = token.meta["start"], token.meta["end"]
                if self._is_guess and token.type == "code_inline":
                    # reStructuredText's :ref:`label` and `link`_, as in Sphinx's catalogues.
                    role = _ROLE.search(text, max(start - 80, 0), start)
                    link = after and after.type == "text" and _LINK_END.match(after.content)
                    start, end = role.start() if role else start, end + (link.end() if link else 0)
                yield start, end, self._stand_ins.placeholder(self._text[start:end])
            elif token.nesting > 0:
                opened.append(token.meta["start"] - (token.tag == "strong"))
            elif token.nesting < 0 and token.tag != "a":
                yield from self._emphasis(opened.pop(), token.meta["start"], token.markup)

    def _emphasis(self, start: int, closing: int, mark: str) -> Iterator[Change]:
        text, end = self._text, closing + len(mark)
        words = text[start + len(mark) : closing]
        outside = text[start - 1 : start] + text[end : end + 1]
        is_prose = self._is_guess and (
            _IN_NAME.search(outside)
            or not _STARTS_PHRASE.match(words)
            or "\n" in words
            or (mark == "__" and " " not in words)
        )
        if not (is_prose or (mark[0] == "_" and "/" in outside)):
            tags = self._stand_ins.pair(mark, Pair(mark, mark, _write_emphasis))
            yield from ((start, start + len(mark), tags[0]), (closing, end, tags[1]))

    def _link(self, token: "Token") -> Iterator[Change]:
        text, start, end = self._text, token.meta["start"], token.meta["end"]
        first, last = token.meta["label"]
        label, target = text[first:last], text[last:end]
        if self._is_guess and not _ADDRESS.search(target):
            return
        closing = _with_title(target) if "title" in token.attrs else verbatim(target)
        # `[name]` and `[name][]` find their definition by their text.
        by_name = label if target in ("]", "][]") else None
        if token.type == "image":
            alt = prose(label).then(lambda new: _escape(new, label, "[]"))
            image = join(["![", alt, closing], lambda parts: _write_link(by_name, *parts))
            address = str(token.attrs["src"])
            yield start, end, self._stand_ins.placeholder(text[start:end], image, address)
        else:
            pair = Pair("[", closing, lambda *parts: _write_link(by_name, *parts[:3]))
            tags = self._stand_ins.pair((by_name or "") + target, pair)
            yield from ((start, first, tags[0]), (last, end, tags[1]))


def _with_title(target: str) -> Document:
    if not (found := _TITLE.search(target)):
        return verbatim(target)
    group = found.lastindex or 0
    title, span = found[group], found.span(group)
    quotes = target[span[0] - 1] + target[span[1]]
    return embed(target, [(*span, prose(title).then(lambda new: _escape(new, title, quotes)))])


def _escape(translation: str, source: str, marks: str) -> str:
    if translation == source:
        return source
    return re.sub(rf"(?<!\\)[{re.escape(marks)}]", r"\\\g<0>", translation)


def _write_link(name: str | None, opening: str, words: str, closing: str) -> str:
    return opening + words + (closing if name in (None, words) else f"][{name}]")


def _write_emphasis(opening: str, words: str, closing: str, touches_word: bool) -> str:
    """Marks count only if they hug their words, and `_` not at all inside a word."""
    if not (core := words.strip()):
        return words
    mark = opening.replace("_", "*") if touches_word else opening
    before, _, after = words.partition(core)
    return before + mark + core + mark + after
