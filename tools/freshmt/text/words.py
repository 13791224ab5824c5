"""The words of one translated sentence: what each translates, and which repeat the source."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from freshmt.text.sentences import Token
from freshmt.text.spans import Kind, span_key
from freshmt.text.tokenizer import token_text

_TOKEN = re.compile(r"[^ \t\r\n]+")


@dataclass(slots=True)
class Word:
    model_form: str
    text: str
    # The source tokens that it translates, and the one that it repeats.
    sources: list[int] = field(default_factory=list)
    copy_of: int | None = None
    # That of the protected span which it repeats.
    kind: Kind | None = None
    # The whitespace before it.
    gap: str = " "


def read_words(
    source: list[Token], translation: str, links: Sequence[tuple[int, int]]
) -> list[Word]:
    """Of a decoder's line of tokens."""
    words = [Word(form, token_text(form)) for form in _TOKEN.findall(translation)]
    for i, j in links:
        if 0 <= i < len(source) and 0 <= j < len(words):
            words[j].sources.append(i)
    find_copies(source, [token_text(token.model_form) for token in source], words)
    if not links:
        guess_links(len(source), words)
    return words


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


def find_copies(source: list[Token], shown: list[str], words: list[Word]) -> None:
    """Pair words with the tokens as the engine saw them: linked ones first, then those in a run."""
    theirs, ours = list(map(span_key, shown)), [span_key(word.text) for word in words]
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
                    (
                        shown[i] == word.text,
                        i - 1 == last,
                        theirs[i + 1 : i + 2] == ours[j + 1 : j + 2],
                        -i,
                    )
                    for i in choices
                )[-1]
                free[ours[j]].remove(word.copy_of)
                word.kind = source[word.copy_of].kind
    _uncross_repeated_marks(words)


def _uncross_repeated_marks(words: list[Word]) -> None:
    """An aligner links the marks of `|||` in any order, but their spacing follows the source's."""
    for text, run in groupby(words, lambda word: word.text):
        if len(text) == 1 and not text.isalnum():
            copies = [word for word in run if word.copy_of is not None]
            for word, i in zip(copies, sorted(word.copy_of or 0 for word in copies), strict=True):
                word.copy_of = i


def guess_links(source_length: int, words: list[Word]) -> None:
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


def insert_word(words: list[Word], slot: int, word: Word) -> None:
    """Between spaces, unless a mark follows."""
    if slot < len(words) and (slot == 0 or words[slot].text[:1].isalnum()):
        words[slot].gap = " "
    words.insert(slot, word)


def remove_word(words: list[Word], j: int) -> None:
    gone = words.pop(j)
    if j < len(words) and (words[j].text[:1].isalnum() or words[j].kind):
        words[j].gap = words[j].gap or gone.gap
