"""The last check of a translated sentence, and the repair of what it finds."""

import re
from dataclasses import dataclass
from itertools import pairwise

from freshmt.text.markup import POSITIONAL, find_markup
from freshmt.text.sentences import Sentence, Term, Token
from freshmt.text.spans import Kind, kind_of_token, span_key
from freshmt.text.words import Word, insert_word, remove_word, slot_after

_LOOP = re.compile(r"(.{1,120}?)\1{3,}")
# Shorter than this, a repetition may be meant: `....`.
_LEAST_LOOP = 12
# A translation with under a third of the words has lost a clause, if the source has this many.
_LONG_ENOUGH = 12


@dataclass(frozen=True)
class Faults:
    # Source tokens, and words.
    lost: list[int]
    foreign: list[int]
    # Source tokens that are filled in by position, and have overtaken an earlier one.
    early: list[int]
    is_empty: bool
    is_short: bool
    loops: bool

    @property
    def weight(self) -> int:
        """0 for a sound translation."""
        whole = self.is_empty + self.is_short + self.loops
        return len(self.lost) + len(self.foreign) + len(self.early) + 10 * whole


def find_faults(sentence: Sentence, words: list[Word]) -> Faults:
    """The numbers of a term are the glossary's affair."""
    source, terms = sentence.tokens, sentence.terms
    copied = {word.copy_of for word in words}.union(*(range(t.start, t.end) for t in terms))
    order = [word.copy_of or 0 for word in words if _is_positional(word.text, word.kind)]
    return Faults(
        [i for i, token in enumerate(source) if token.kind and i not in copied],
        [
            j
            for j, word in enumerate(words)
            if word.copy_of is None
            and _is_protected(word.text)
            and not any(word.text in term.target for term in terms)
        ],
        [i for i, following in pairwise(order) if i > following],
        not words or (has_letters(source) and not has_letters(words)),
        len(source) >= _LONG_ENOUGH and 3 * len(words) < len(source),
        _find_loop(source, words) is not None,
    )


def repair(sentence: Sentence, words: list[Word]) -> list[str]:
    """Returns what a reader should be told."""
    source = sentence.tokens
    if find_faults(sentence, words).is_empty:
        words[:] = copy_all(source)
        return ["left a sentence untranslated"]
    notes = []
    if loop := _find_loop(source, words):
        inside = len(loop[1].rpartition(" ")[2]) * (" " in loop[1])  # of a word
        _cut(words, loop.end(1) - inside, loop.end() - inside)
        notes.append("cut a repetition short")
    faults = find_faults(sentence, words)
    notes += ["a part may be missing"] * faults.is_short
    lost, known = faults.lost, {span_key(token.text) for token in source}
    for j in reversed(faults.foreign):
        word = words[j]
        if lost:
            lost.remove(i := next((i for i in lost if i in word.sources), lost[-1]))
            words[j] = _copy(source, i, word.gap)
            notes.append(f"put {source[i].text} in place of {word.text}")
        elif len(key := span_key(word.text)) <= 2 and key.isdigit() and key not in known:
            # Mostly a number that the source spells out, so that removing it would do the harm.
            notes.append(f"{word.text} is not in the source")
        else:
            remove_word(words, j)
            notes.append(f"removed {word.text}")
    for i in lost:
        linked = next((j for j, word in enumerate(words) if i in word.sources), None)
        slot = slot_after(words, i) if linked is None else linked
        insert_word(words, slot, _copy(source, i, " "))
        notes.append(f"put back {source[i].text}")
    if find_faults(sentence, words).early:
        _keep_order(source, words)
        notes.append("the placeholders may have changed roles, as they must keep their order")
    return notes


def copy_all(source: list[Token]) -> list[Word]:
    return [_copy(source, i, token.gap) for i, token in enumerate(source)]


def put_in(term: Term, words: list[Word]) -> str:
    """In place of the words that translate it alone. Returns what a reader should be told."""
    places = range(term.start, term.end)
    own = [
        j
        for j, w in enumerate(words)
        if w.sources and not w.kind and all(i in places for i in w.sources)
    ]
    word = Word("", term.target, list(places))
    if own:
        word.gap = words[own[0]].gap
        for j in reversed(own[1:]):
            remove_word(words, j)
        words[own[0]] = word
    else:
        insert_word(words, slot_after(words, term.start - 1), word)
    return f"put in the term {term.target}"


def _keep_order(source: list[Token], words: list[Word]) -> None:
    """Of the placeholders that are filled in by position."""
    places = [j for j, word in enumerate(words) if _is_positional(word.text, word.kind)]
    tokens = (i for i, token in enumerate(source) if _is_positional(token.text, token.kind))
    for j, i in zip(places, tokens, strict=False):
        words[j] = _copy(source, i, words[j].gap)


def _copy(source: list[Token], i: int, gap: str) -> Word:
    return Word("", source[i].text, [i], i, source[i].kind, gap)


def _is_protected(text: str) -> bool:
    return not text.isalpha() and (kind_of_token(text) == "number" or bool(find_markup(text)))


def _is_positional(text: str, kind: Kind | None) -> bool:
    return kind == "placeholder" and POSITIONAL.fullmatch(text) is not None


def has_letters(items: list[Token] | list[Word]) -> bool:
    return any(not one.kind and one.text[:1].isalnum() for one in items)


def _find_loop(source: list[Token], words: list[Word]) -> re.Match[str] | None:
    """In the words, each with a space after it."""
    texts = [word.text for word in words]
    is_long = sum(map(len, texts)) > 2 * sum(len(token.text) for token in source)
    if not is_long and 3 * len(set(texts)) > 2 * len(texts):
        return None

    def first(items: list[str]) -> re.Match[str] | None:
        loops = _LOOP.finditer("".join(f"{item} " for item in items))
        return next((loop for loop in loops if len(loop[0]) >= _LEAST_LOOP), None)

    return None if first([token.text for token in source]) else first(texts)


def _cut(words: list[Word], start: int, end: int) -> None:
    """A range of the text that `_find_loop` searches. Protected spans stay."""
    offset = 0
    for word in words:
        text = word.text
        if not word.kind:
            word.text = text[: max(start - offset, 0)] + text[max(end - offset, 0) :]
        offset += len(text) + 1
    words[:] = [word for word in words if word.text]
