"""What a protected span touches in a translation."""

import re
from itertools import pairwise

from freshmt.text.markup import LATIN
from freshmt.text.sentences import Token, is_joined
from freshmt.text.spans import SpanFinder
from freshmt.text.words import Word

_LATIN_WORD = re.compile(f"[{LATIN}]+")


def space_spans(source: list[Token], words: list[Word], finder: SpanFinder) -> None:
    """Next to what it stood next to in the source, a span is spaced as it was there."""
    _drop_doubled_marks(words)
    _drop_false_hyphens(source, words)
    joined = set()
    for j, (left, right) in enumerate(pairwise(words), 1):
        i, k = left.copy_of, right.copy_of
        if k is not None and i == k - 1:
            if (left.kind or right.kind) and all(
                w.kind or w.text[0].isalnum() for w in (left, right)
            ):
                right.gap = source[k].gap or " " * bool(source[k].before and right.gap)
            if not source[k].before:
                joined.add(j)
        elif _clings(source, right, left, -1) or _clings(source, left, right, 1):
            right.gap = ""
    while _part_accidents(words, joined, finder):
        pass


def _clings(source: list[Token], span: Word, other: Word, side: int) -> bool:
    """To what its neighbour before (-1) or after (1) became: `Adobe®`, `&lt;name&gt;`, `file%s`."""
    i = span.copy_of
    if not span.kind or i is None or not is_joined(source, max(i, i + side)):
        return False
    token = source[i + side]
    if _is_sign(span):
        return bool(token.kind or token.text[0].isalnum())
    is_ending = side < 0 and span.kind == "placeholder" and _LATIN_WORD.fullmatch(token.text)
    return bool(is_ending) and i + side in other.sources and other.text.isalpha()


def _is_sign(word: Word) -> bool:
    has_no_letter = word.kind != "placeholder" and not any(map(str.isalnum, word.text))
    return bool(word.kind) and (word.text[0] == "&" or has_no_letter)


def _drop_doubled_marks(words: list[Word]) -> None:
    """Behind a stand-in, an engine could not see that `8-` or `p.m.` has its mark already."""
    for j in reversed(range(1, len(words))):
        span, mark = words[j - 1 : j + 1]
        if span.kind and span.text[-1] in "-." and mark.gap + mark.text == span.text[-1]:
            del words[j]


def _is_noun(source: list[Token], i: int) -> bool:
    """As in `the ⌘ key`."""
    return i > 0 and source[i - 1].text.lower() in ("the", "a", "an")


def _drop_false_hyphens(source: list[Token], words: list[Word]) -> None:
    """An engine takes a sign's stand-in for a name, and makes a compound: `Ansicht >-Raster`."""
    for j in reversed(range(1, len(words) - 1)):
        left, hyphen, right = words[j - 1 : j + 2]
        if hyphen.text != "-" or hyphen.gap:
            continue
        i = left.copy_of or 0
        if _is_sign(left) and [token.text for token in source[i + 1 : i + 2]] != ["-"]:
            is_alone = not is_joined(source, i) and left.model_form != left.text
            is_false = (is_alone and not _is_noun(source, i)) or _clings(source, left, right, 1)
            right.gap = right.gap or " " * is_false
        else:
            is_false = _is_sign(right) and _clings(source, right, left, -1)
        if is_false:
            del words[j]


def _part_accidents(words: list[Word], joined: set[int], finder: SpanFinder) -> bool:
    """Joining must not make a span (`1`, `,`, `2`), nor lengthen one (a URL and a hyphen)."""
    text, starts, parted = "", {}, False
    for j, word in enumerate(words):
        if j not in joined and not word.gap:
            starts[len(text)] = j
        text += word.gap + word.text
    for start, end, kind in finder.find(text):
        for j in (starts[place] for place in range(start + 1, end) if place in starts):
            if kind in ("placeholder", "number") or words[j].kind or words[j - 1].kind:
                words[j].gap, parted = " ", True
    return parted
