"""Detokenising: which whitespace goes before each word of a translation."""

from collections.abc import Sequence
from itertools import pairwise

from freshmt.text.normalize import primary_language
from freshmt.text.perl import PerlFilter
from freshmt.text.segmenter import is_unspaced
from freshmt.text.sentences import Token, is_joined
from freshmt.text.tokenizer import HYPHEN, escape
from freshmt.text.words import Word

# Moses's detokeniser puts spaces round these, whatever the source did.
_SYMBOLS = frozenset("/\\_|+=*#@~^&<>…–—×")
_SPACED_IN_FRENCH = frozenset("?!:;")


class Detokenizer:
    def __init__(self, source_language: str, target_language: str) -> None:
        self._script = PerlFilter("detokenizer.perl", target_language)
        self._copies_spacing = not is_unspaced(source_language)
        self._marks_differ = (primary_language(source_language) == "fr") != (
            primary_language(target_language) == "fr"
        )

    def space(self, sentences: Sequence[tuple[list[Token], list[Word]]]) -> None:
        """Set each word's gap: by the target language's rules, or for copies by the source."""
        shown = [["x" if w.kind else w.text for w in words] for _, words in sentences]
        answers = self._script.run([escape(" ".join(texts)) for texts in shown])
        for (source, words), texts, answer in zip(sentences, shown, answers, strict=True):
            offset = 0
            for word, text in zip(words, texts, strict=True):
                word.gap = " " if answer.startswith(" ", offset) else ""
                offset += len(word.gap) + len(text)
            for left, right in pairwise(words):
                right.gap = self._gap(source, left, right)

    def close(self) -> None:
        self._script.close()

    def _gap(self, source: list[Token], left: Word, right: Word) -> str:
        i, k = left.copy_of, right.copy_of
        if not self._copies_spacing:
            i = k = None
        if i is not None and k == i + 1:
            ends_clause = right.text in _SPACED_IN_FRENCH and (left.kind or left.text[-1].isalnum())
            if self._marks_differ and ends_clause and not is_joined(source, k + 1):
                return right.gap
            return source[k].gap or (" " if source[k].before and _would_fuse(left, right) else "")
        if HYPHEN in (left.model_form, right.model_form):
            return ""
        if i is not None and left.text in _SYMBOLS and right.text[0].isalnum():
            return "" if is_joined(source, i + 1) else " "
        if k is not None and right.text in _SYMBOLS and left.text[-1].isalnum():
            return "" if is_joined(source, k) else " "
        return right.gap


def _would_fuse(left: Word, right: Word) -> bool:
    """Only a tag parted these two in the source, and it may go elsewhere."""
    return left.text[-1].isalnum() and right.text[0].isalnum()
