"""From the model's case to the case that a reader expects."""

from collections.abc import Mapping
from typing import NamedTuple

from freshmt.text.casing import Caser
from freshmt.text.sentences import Sentence, Token
from freshmt.text.tokenizer import unescape
from freshmt.text.words import Word


class Spelling(NamedTuple):
    """A word of a term, as the glossary writes it."""

    text: str
    # The whitespace before it, or None for the term's first word.
    gap: str | None
    is_name: bool


def recase(
    sentence: Sentence, words: list[Word], caser: Caser, terms: Mapping[int, Spelling]
) -> None:
    """`terms` go by the place of their words."""
    source = sentence.tokens
    restores_case = caser.mode == "lower" and not sentence.in_lower_case
    capitalizes = _starts_with_capital(source)
    at_start, last_copy = not sentence.continues, None
    for j, word in enumerate(words):
        i = word.copy_of
        in_run = i is not None and i - 1 == last_copy
        is_fixed = word.kind is not None
        usual = caser.usual_form(word.model_form) if restores_case and not is_fixed else None
        if usual:
            word.text = unescape(usual)
        if i is not None and not is_fixed:
            token = source[i]
            is_fixed = in_run and not token.gap
            is_known = usual is not None or caser.mode == "truecase"
            only_initial = token.at_start and token.text.istitle() and not in_run
            says_nothing = token.text.islower() or (only_initial and is_known)
            is_unchanged = caser.mode == "lower" or word.model_form == token.model_form
            if is_unchanged and not says_nothing:
                word.text = token.text
            elif "’" in token.text:
                word.text = word.text.replace("'", "’")
        if j in terms:
            word.text, is_fixed = terms[j].text, terms[j].is_name or word.kind is not None
        if _is_word(word):
            if at_start and capitalizes and not is_fixed and word.text.islower():
                word.text = word.text[0].title() + word.text[1:]
            at_start = False
        elif word.text in (".", "?", "!"):
            # Where the source goes on in lower case after this mark, so does the translation.
            at_start = i is None or i + 1 == len(source) or _starts_with_capital(source[i + 1 :])
        elif word.text == ":":
            at_start = i is not None and _starts_with_capital(source[i + 1 :])
        elif word.text == ",":
            at_start = False
        last_copy = i


def _is_word(item: Token | Word) -> bool:
    return item.kind not in (None, "symbol") or item.text[:1].isalnum()


def _starts_with_capital(source: list[Token]) -> bool:
    """A letter of a script with no case counts as one."""
    first = next((t.text[0] for t in source if _is_word(t)), "")
    return first.isalpha() and not first.islower()
