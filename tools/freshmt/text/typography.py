"""Sets a translated sentence as the client would: numbers, marks, spaces and capitals."""

import re
from dataclasses import replace
from itertools import pairwise

from freshmt.text.normalize import primary_language
from freshmt.text.quotes import Quotes
from freshmt.text.segmenter import UNSPACED, WIDE_MARKS, is_unspaced
from freshmt.text.sentences import Sentence, Token
from freshmt.text.spans import is_ordinal
from freshmt.text.style import Style, swap_separators
from freshmt.text.words import Word

_WIDE = {
    "ja": dict(zip(",.?!", "、。？！", strict=True)),
    "zh": dict(zip(",.?!:;", "，。？！：；", strict=True)),
}
_AMOUNT = re.compile(r"\D*(?:\d{1,3}(?:[.,]\d{3})+|\d+)(?:[.,]\d+)?\D*")
_NUMBERED = re.compile(
    r"(?:version|release|section|chapter|clause|article|paragraph|figure|table|step|item)s?", re.I
)
# A shorter word in capitals may be an abbreviation, and means something else in small letters.
_SHORTEST_WORD = 4


class Typography:
    def __init__(self, language: str, style: Style) -> None:
        self.quotes = Quotes(language, style)
        self._style, self._is_unspaced = style, is_unspaced(language)
        self._wide = _WIDE.get(primary_language(language), {})

    def set(self, sentence: Sentence, words: list[Word]) -> None:
        source = sentence.tokens
        if words and not sentence.continues and source[0].text.istitle() and not source[0].kind:
            first = words[0]
            names = (term.target for term in sentence.terms if term.is_name)
            is_name = any(re.match(rf"{re.escape(first.text)}(?!\w)", name) for name in names)
            if first.text.islower() and not first.kind and not is_name:
                first.text = first.text[0].title() + first.text[1:]
        self.quotes.set(source, words)
        style, capitals = self._style, in_capitals(source)
        has_ellipsis = any(token.text == "…" for token in source)
        for word in words:
            if word.kind and word.copy_of is not None:
                word.text = self._span(source, word.copy_of, word.text)
                continue
            if style.apostrophe and len(word.text) > 1:
                word.text = word.text.replace("'", style.apostrophe).replace("’", style.apostrophe)
            if has_ellipsis and word.text == "...":
                word.text = "…"
            if capitals and word.text[0] != "&":
                word.text = word.text.upper()
        for j, (left, right) in enumerate(pairwise(words), 2):
            ends_clause = j == len(words) or words[j].gap
            if right.text in style.spaces and right.text != "»" and ends_clause:
                right.gap = style.spaces[right.text] * (left.text not in "?!")
            if self._is_unspaced:
                self._close_up(left, right)
            if WIDE_MARKS.match(left.text[-1]) or WIDE_MARKS.match(right.text):
                right.gap = ""

    def _span(self, source: list[Token], i: int, proposed: str) -> str:
        """As in the source, unless the engine wrote the same number in the target's way."""
        written = source[i].text
        if source[i].kind != "number" or proposed == written:
            return written
        if is_ordinal(written) and is_ordinal(proposed):
            return proposed
        is_swapped = proposed.replace(" ", "") == swap_separators("".join(written.split()))
        if self._style.swaps_separators and is_swapped and _AMOUNT.fullmatch(written):
            return written if _is_label(source, i) else swap_separators(written)
        return written

    def _close_up(self, left: Word, right: Word) -> None:
        after_script = UNSPACED.match(left.text[-1])
        if after_script:
            right.text = self._wide.get(right.text, right.text)
        before_script = UNSPACED.match(right.text)
        if after_script or before_script:
            other = right if after_script else left
            is_latin = other.kind or (other.text.isascii() and other.text.isalnum())
            # Thai spaces its clauses, and foreign words.
            spaced = is_latin and (self._style.parts_scripts or not self._wide)
            right.gap = " " * bool(spaced)


def _is_label(source: list[Token], i: int) -> bool:
    """The point of `section 4.2` or `Python 3.5` is no decimal point."""
    if i == 0 or not re.fullmatch(r"\d+\.\d{1,2}", source[i].text):
        return False
    before = source[i - 1].text
    is_name = i > 1 and not before.islower() and not before.isupper() and before.isalpha()
    return is_name or _NUMBERED.fullmatch(before) is not None


def in_capitals(source: list[Token]) -> bool:
    words = [token.text for token in source if not token.kind and token.text[0] != "&"]
    return "".join(words).isupper() and max(map(len, words)) >= _SHORTEST_WORD


def in_small_letters(sentence: Sentence) -> Sentence:
    """No engine has seen much text in capitals."""
    if not in_capitals(sentence.tokens):
        return sentence
    tokens = [
        t if t.kind else replace(t, text=t.text.lower(), model_form=t.model_form.lower())
        for t in sentence.tokens
    ]
    if not tokens[0].kind:
        tokens[0].text = tokens[0].text.capitalize()
    return replace(sentence, tokens=tokens)
