"""The words of one translated sentence: which copy the source, and which are placeholders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from freshmt.text.markup import POSITIONAL, find_markup
from freshmt.text.sentences import Token
from freshmt.text.tokenizer import token_text

_TOKEN = re.compile(r"[^ \t\r\n]+")


@dataclass(slots=True)
class Word:
    model_form: str
    text: str
    # The source tokens that it translates, and the one that it repeats.
    sources: list[int] = field(default_factory=list)
    copy_of: int | None = None
    is_placeholder: bool = False
    # The whitespace before it.
    gap: str = " "


def read_words(
    source: list[Token], translation: str, links: Sequence[tuple[int, int]]
) -> list[Word]:
    """The decoder's words, with exactly the source's placeholders among them."""
    words = [Word(form, token_text(form)) for form in _TOKEN.findall(translation)]
    for i, j in links:
        if 0 <= i < len(source) and 0 <= j < len(words):
            words[j].sources.append(i)
    _find_copies(source, words)
    _uncross_repeated_marks(words)
    if not links:
        _guess_links(len(source), words)
    words = _mend_placeholders(source, words)
    # An empty word keeps the place of a sentence that the decoder dropped.
    return words or [Word("", "")]


def slot_before(words: list[Word], i: int) -> int:
    """Where something goes that stood before source token `i`."""
    linked = [(source, j) for j, word in enumerate(words) for source in word.sources]
    following = [link for link in linked if link[0] >= i]
    return min(following)[1] if following else len(words)


def slot_after(words: list[Word], i: int) -> int:
    """Where something goes that stood after source token `i`."""
    linked = [(source, j) for j, word in enumerate(words) for source in word.sources]
    preceding = [link for link in linked if link[0] <= i]
    return max(preceding)[1] + 1 if preceding else 0


def _find_copies(source: list[Token], words: list[Word]) -> None:
    """Pair equal tokens one to one: linked ones first, then those that make a run."""
    theirs = [token.model_form.lower() for token in source]
    ours = [word.model_form.lower() for word in words]
    free: defaultdict[str, list[int]] = defaultdict(list)
    for i, form in enumerate(theirs):
        free[form].append(i)
    for linked_only in (True, False):
        for j, word in enumerate(words):
            if word.copy_of is not None or ours[j] not in free:
                continue
            choices = [i for i in free[ours[j]] if not linked_only or i in word.sources]
            if choices:
                last = words[j - 1].copy_of if j else None
                word.copy_of = -max(
                    (i - 1 == last, theirs[i + 1 : i + 2] == ours[j + 1 : j + 2], -i)
                    for i in choices
                )[2]
                free[ours[j]].remove(word.copy_of)


def _uncross_repeated_marks(words: list[Word]) -> None:
    """An aligner links the marks of `|||` in any order, but their spacing follows the source's."""
    for text, run in groupby(words, lambda word: word.text):
        if len(text) == 1 and not text.isalnum():
            copies = [word for word in run if word.copy_of is not None]
            for word, i in zip(copies, sorted(word.copy_of or 0 for word in copies), strict=True):
                word.copy_of = i


def _guess_links(source_length: int, words: list[Word]) -> None:
    """Link each copy to its original, and spread the words between two copies evenly."""
    copies = [(j, word.copy_of) for j, word in enumerate(words) if word.copy_of is not None]
    copied = {i for _, i in copies}
    last_j, last_i = -1, -1
    for next_j, next_i in [*copies, (len(words), source_length)]:
        between = [i for i in range(last_i + 1, next_i) if i not in copied]
        run = words[last_j + 1 : next_j]
        for k, word in enumerate(run):
            first = k * len(between) // len(run)
            word.sources = between[first : max((k + 1) * len(between) // len(run), first + 1)]
        last_j, last_i = next_j, next_i
    for j, i in copies:
        words[j].sources = [i]


def _mend_placeholders(source: list[Token], words: list[Word]) -> list[Word]:
    """A phrase table can drop a placeholder, double it, or bring another from its training text."""
    copied = {word.copy_of for word in words}
    lost = [i for i, token in enumerate(source) if token.is_placeholder and i not in copied]
    kept = []
    for word in words:
        if word.copy_of is not None:
            kept.append(
                _placeholder(source, word.copy_of) if source[word.copy_of].is_placeholder else word
            )
        elif word.text.isalnum() or not find_markup(word.text):
            kept.append(word)
        elif lost:
            meant = next((i for i in lost if i in word.sources), lost[0])
            lost.remove(meant)
            kept.append(_placeholder(source, meant))
    for i in lost:
        linked = next((j for j, word in enumerate(kept) if i in word.sources), None)
        slot = slot_after(kept, i) if linked is None else linked
        kept.insert(slot, _placeholder(source, i))
    in_order = (i for i, token in enumerate(source) if _is_positional(token))
    return [_placeholder(source, next(in_order)) if _is_positional(word) else word for word in kept]


def _placeholder(source: list[Token], i: int) -> Word:
    return Word(source[i].model_form, source[i].text, [i], i, is_placeholder=True)


def _is_positional(item: Token | Word) -> bool:
    return item.is_placeholder and POSITIONAL.fullmatch(item.text) is not None
