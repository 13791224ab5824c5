"""Protected spans: what a translation must carry over unchanged.

Every built-in pattern takes linear time: each scan is bounded, or cannot start inside another.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple, cast

from freshmt.text.markup import AT_WORD_START, LATIN, PLACEHOLDER, TAG

# An engine is shown a number or a symbol as it is, for the sake of the grammar round it.
Kind = Literal["number", "symbol", "placeholder", "code"]


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind


_W, _SPACE = f"[{LATIN}]", "[ \xa0\u202f]"
_RAISED = "[²³¹¼-¾⁰-₉⅐-⅞]"
_UNIT = (
    r"%|‰|°[CF]?|[$€£¥]|(?:[kKMGT]i?B|[kMG]?Hz|[kMG]?bps|[kM]?Pa|[mkM]?Wh?|[km]?V|mAh|mA|dB|[dp]pi"
    rf"|fps|px|pt|[kcmµn]?m|[km]?g|m[lLs]){_RAISED}?(?:/[sh])?"
)
# Of an identifier such as ISO-8859-1 or 1.2.3-rc1.
_WITH_DIGIT = r"(?=[A-Za-z]{0,40}+\d)[A-Za-z\d]++"
_PART = rf"(?:{_WITH_DIGIT}|[A-Z]++(?![a-z]))"
_MEASURE = rf"""(?:{_SPACE}?(?:{_UNIT})|['"′″])(?!{_W})"""
# A hyphen, as it is typed or typeset; an en dash; a minus sign.
_DASHES = "-\u2010\u2011–−"
_AS_HYPHEN = str.maketrans(dict.fromkeys(_DASHES, "-"))
_NUMBER = rf"""
    (?: [<>≤≥≈]=?\ ?(?=[{_DASHES}]?\d++(?!{_W})) )?
    (?: (?:{AT_WORD_START}|(?<==))[{_DASHES}+±](?=\d) )? (?: [$€£¥](?=\d) | \# )?
    (?: (?<=\+)\d++(?:[{_DASHES} ](?:\(\d++\)\d*+|\d++))+ | 0\d++(?:\ \d++)+  # telephone numbers
      | {AT_WORD_START}\.\d++(?![.,]\d) (?:{_MEASURE})?
      | \d{{1,3}}(?:{_SPACE}\d{{3}}(?!\d))+(?:[.,]\d++)? (?:{_MEASURE})?
      | (?: {_PART}(?:[{_DASHES}./:×]|(?<=\d),(?=\d)) ){{0,12}}
        (?: \d++{_RAISED}*+{_MEASURE} | {_WITH_DIGIT}{_RAISED}*+ ) )
"""
# Bounded, since a scan can start again after each dot or mark.
_NAME = rf"[{LATIN}$~*-]{{1,255}}+"
_DOTTED = rf"\.?{_NAME}(?:\.{_NAME}){{0,20}}+"
# Before a small letter it may start a folder's name, but not in a sentence that goes on.
_JOINING_WORD = (
    "a|an|and|are|as|at|be|because|but|by|can|for|from|has|have|if|in|is|it|not|of|on|or|so|than"
    "|that|the|this|to|was|were|when|which|will|with|you|your"
)
_ESCAPE = (
    rf"\\[nrt](?![a-z]) | \\n(?=(?:{_JOINING_WORD})(?![\w.\\-]))"
    r"| (?:(?<=[,!?])|(?<=\\[nr])|(?<=\w\w[.:]))\\n"
)
_CODE = rf"""
      (?:[A-Za-z]:|\\|\.\.?|{_DOTTED}(?!{_ESCAPE}))?  # Windows paths
      (?: \\ (?:{_DOTTED}(?:\ [\w()]++){{1,3}}(?=\\)|{_DOTTED}) )++ \\?
    | (?:{AT_WORD_START}|(?<==)) (?:~|\.\.?)? (?:/{_DOTTED})++ /?
    | (?:{AT_WORD_START}|(?<=[|/])) --[A-Za-z][{LATIN}-]*+(?:=[^\s<]*{_W})?  # options
    | (?:{AT_WORD_START}|(?<=\|)) -[A-Za-z]{{1,2}}(?![{LATIN}-])
    | {AT_WORD_START} @{_W}++
    | (?:src|usr|bin|lib|etc|var|tmp|opt)(?:/{_DOTTED})++ /?  # other words may be and/or
    | [A-Z][A-Z\d_]++(?==(?![A-Z]{{2}})\S)  # a setting, but not KEY=VALUE
      (?: =(?=[A-Za-z]){_DOTTED}(?![/\\:@]\S) )?
    | (?<![./-]) (?:{_NAME}/){{0,20}} (?:{_NAME}(?:\.|::)){{0,20}}  # dotted names, but not e.g.
      (?: (?<=\.)(?:(?<={_W}{{3}}\.)[a-z]|[a-z]{_W})(?:{_W}++)? (?:/{_DOTTED})*+
        | (?<=::){_W}++ ) (?:\(\))?
    | (?<![.]) \*?\.(?:[a-z]{_W}++|[A-Z]{{2,4}}(?!{_W}))(?:\.[a-z]++)*+   # a file's ending
    | (?:{_W}++\.){{0,20}}{_W}++\(\)
    | (?: [a-z]++\d*+(?:_|[A-Z]) | [A-Z]{{2,40}}\d*+_ | __ | (?:[^\W_]{{1,80}}+_){{2}} ) {_W}++
    | {AT_WORD_START} \|[A-Za-z][{LATIN}.-]{{0,80}}+\| (?![\w|])  # Sphinx's substitution
    | C\+\+ | [CF]\#(?!{_W}) | (?!\d){_W}*+{_RAISED}++{_W}*+
"""
# With its modifiers and joiners.
_EMOJI = (
    "[☀-➿\U0001f000-\U0001faff](?:[\ufe0f\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]|\u200d.)+"
)
_ARROW = r"(?<!\S)[-=]>(?!\S)"

_BUILT_IN = (
    f"(?i:(?P<placeholder>{PLACEHOLDER.pattern}|(?-i:{_ESCAPE})))"
    rf"|(?<!{_W})(?:(?P<code>{_CODE})|(?P<number>{_NUMBER}))|(?P<symbol>{_EMOJI}|{_ARROW})"
)
# A quick look that spares most text the full pattern.
_SIGN = re.compile(
    rf"[\d%{{&@|/\\_$\[#+=\ufe0f\u200d\U0001f1e6-\U0001f3ff]|{_RAISED}|[.:][^\s.]|\(\)|-(?<!\w-)|[A-Z](?<=[a-z].)"
)
_OPENING_QUOTE = re.compile(r"(?<![\w.,!?)]).(?=\S)")

_DIGIT = re.compile(r"\d")
_ORDINAL = re.compile(r"(\d+)(?:\.|st|nd|rd|th|s|e|es|er|re|ème|ern?|en|te[nrsm]?|[ºª])?")
_SEPARATOR = re.compile(r"[.,\s]")


class SpanFinder:
    """`patterns` are the user's own, and come first."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._own = [re.compile(pattern) for pattern in patterns]

    def find(self, text: str) -> list[Span]:
        """In order. None overlaps another, or a tag."""
        spans = _built_in(text) if _SIGN.search(text) else []
        for pattern in reversed(self._own):
            for found in pattern.finditer(text):
                spans = _with_own(text, spans, *found.span())
        return spans


@cache
def _span_or_tag() -> re.Pattern[str]:
    """Slow to compile, and most processes never need it."""
    return re.compile(f"(?P<tag>{TAG.pattern})|{_BUILT_IN}", re.VERBOSE)


def _built_in(text: str) -> list[Span]:
    spans = []
    for found in _span_or_tag().finditer(text):
        kind, (start, end) = found.lastgroup, found.span()
        if kind == "number" and (mark := text[end - 1]) in "'\"":
            # It ends a quotation, and does not stand for feet or inches.
            last = text.rfind(mark, 0, start)
            end -= last >= 0 and _OPENING_QUOTE.match(text, last) is not None
        if kind != "tag":
            spans.append(Span(start, end, cast(Kind, kind)))
    return spans


def _with_own(text: str, spans: list[Span], start: int, end: int) -> list[Span]:
    """It takes in the spans that it touches."""
    match = text[start:end]
    start, end = end - len(match.lstrip()), start + len(match.rstrip())
    if start >= end or any(t.start() < end and start < t.end() for t in TAG.finditer(text)):
        return spans
    touched = [span for span in spans if span.start < end and start < span.end]
    if touched:
        start, end = min(start, touched[0].start), max(end, touched[-1].end)
    return sorted(
        {*spans, Span(start, end, "code")}.difference(set(touched) - {(start, end, "code")})
    )


def kind_of_token(text: str) -> Kind | None:
    """Of what needs no help to stay in one piece: `31`, `MP3`, `→`."""
    if text.isalpha():
        return None
    if len(text) == 1 and (text == "*" or unicodedata.category(text) in ("Sc", "Sm", "So")):
        return "symbol"
    return "number" if _DIGIT.search(text) else None


def span_key(text: str) -> str:
    """Equal for two ways of writing one span: `1,000.5` and `1.000,5`, or `1st` and `1.`."""
    if text.isalpha() or not _DIGIT.search(text):
        return text.lower()
    if ordinal := _ORDINAL.fullmatch(text):
        return ordinal[1]
    return _SEPARATOR.sub("", text).translate(_AS_HYPHEN).lower()


def is_ordinal(text: str) -> bool:
    """Or a whole number. Its ending belongs to the language."""
    return _ORDINAL.fullmatch(text) is not None
