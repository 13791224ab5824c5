"""Detokenising: which whitespace goes before each word of a translation."""

from collections.abc import Sequence
from itertools import pairwise

from freshmt.text.markup import PLACEHOLDER, find_markup
from freshmt.text.normalize import primary_language
from freshmt.text.perl import PerlFilter
from freshmt.text.sentences import Token
from freshmt.text.tokenizer import HYPHEN, escape
from freshmt.text.words import Word

# Moses's detokeniser puts spaces round these, whatever the source did.
_SYMBOLS = frozenset("/\\_|+=*#@~^&<>…–—×")
_SPACED_IN_FRENCH = frozenset("?!:;")


class Detokenizer:
    def __init__(self, source_language: str, target_language: str) -> None:
        self._script = PerlFilter("detokenizer.perl", target_language)
        self._marks_differ = (primary_language(source_language) == "fr") != (
            primary_language(target_language) == "fr"
        )

    def space(self, sentences: Sequence[tuple[list[Token], list[Word]]]) -> None:
        """Set each word's gap: by the target language's rules, or for copies by the source."""
        shown = [["x" if w.is_placeholder else w.text for w in words] for _, words in sentences]
        answers = self._script.run([escape(" ".join(texts)) for texts in shown])
        for (source, words), texts, answer in zip(sentences, shown, answers, strict=True):
            offset = 0
            for word, text in zip(words, texts, strict=True):
                word.gap = " " if answer.startswith(" ", offset) else ""
                offset += len(word.gap) + len(text)
            _space_curly_quotes(words)
            for left, right in pairwise(words):
                right.gap = self._gap(source, left, right)
            _keep_markup_apart(words)

    def close(self) -> None:
        self._script.close()

    def _gap(self, source: list[Token], left: Word, right: Word) -> str:
        i, k = left.copy_of, right.copy_of
        if i is not None and k == i + 1:
            ends_clause = right.text in _SPACED_IN_FRENCH and left.text[-1].isalnum()
            if self._marks_differ and ends_clause and not _is_joined(source, k + 1):
                return right.gap
            return source[k].gap or (" " if source[k].before and _would_fuse(left, right) else "")
        if HYPHEN in (left.model_form, right.model_form):
            return ""
        if i is not None and left.text in _SYMBOLS and right.text[0].isalnum():
            return "" if _is_joined(source, i + 1) else " "
        if k is not None and right.text in _SYMBOLS and left.text[-1].isalnum():
            return "" if _is_joined(source, k) else " "
        return right.gap


def _is_joined(source: list[Token], i: int) -> bool:
    return 0 < i < len(source) and not source[i].before


def _would_fuse(left: Word, right: Word) -> bool:
    """Only a tag parted these two in the source, and it may go elsewhere."""
    return left.text[-1].isalnum() and right.text[0].isalnum()


def _space_curly_quotes(words: list[Word]) -> None:
    """The script knows „ and “, but not the marks that close English quotations."""
    opened = ""
    for j, word in enumerate(words):
        if word.text not in ("„", "‚", "“", "‘", "”", "’"):
            continue
        if word.text == "’" and opened != "‘":
            continue  # An apostrophe: nothing says which word it belongs to.
        closes = word.text in "”’" or opened + word.text in ("„“", "‚‘")
        opened = "" if closes else word.text
        following = words[j + 1] if j + 1 < len(words) else None
        if closes:
            word.gap = ""
            if following and (following.is_placeholder or following.text[0].isalnum()):
                following.gap = " "
        else:
            if j and words[j - 1].text not in "([„“":
                word.gap = " "
            if following:
                following.gap = ""


def _keep_markup_apart(words: list[Word]) -> None:
    """Joining must not make a placeholder (`{`, `a`, `}`) or lengthen one (a URL and a hyphen)."""
    expected = [word.text for word in words if word.is_placeholder]
    text = "".join(word.gap + word.text for word in words)
    if _holds_only(text, expected):
        return
    inside = {
        i for found in PLACEHOLDER.finditer(text) for i in range(found.start() + 1, found.end())
    }
    offset = 0
    for word in words:
        is_inside = offset in inside
        offset += len(word.gap) + len(word.text)
        word.gap = word.gap or (" " if is_inside else "")
    if not _holds_only("".join(word.gap + word.text for word in words), expected):
        for word in words:
            word.gap = word.gap or " "


def _holds_only(text: str, placeholders: list[str]) -> bool:
    """Entities apart, since those are also added to keep XML well formed."""
    found = [item for item in find_markup(text) if not item.startswith("&")]
    return found == [item for item in placeholders if not item.startswith("&")]
