"""Puts a fuzzy match to the last check that a translation must pass. None is repaired."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from freshmt.text.check import find_faults
from freshmt.text.markup import POSITIONAL
from freshmt.text.sentences import Segment, Sentence, Token, split_segments
from freshmt.text.terms import Lookup, find_terms, missing_terms
from freshmt.text.tokenizer import Tokenizer
from freshmt.text.words import Word, find_copies


class FuzzyCheck:
    def __init__(
        self, languages: tuple[str, str], patterns: Sequence[str], lookups: Sequence[Lookup]
    ) -> None:
        self._languages, self._patterns, self._lookups = languages, patterns, lookups
        self._tokenizers: list[Tokenizer] = []

    def passes(self, source: str, target: str) -> bool:
        """Whether `target` has just the numbers, placeholders, tags and terms of `source`."""
        if not self._tokenizers:
            self._tokenizers = [Tokenizer(one, [], self._patterns) for one in self._languages]
        (ours,), (theirs,) = map(split_segments, ([source], [target]), self._tokenizers)
        tokens, others = _tokens(ours), _tokens(theirs)
        if _tags(ours) != _tags(theirs) or _by_place(tokens) != _by_place(others):
            return False
        terms = find_terms(tokens, self._languages[0], self._lookups)
        words = [Word(token.model_form, token.text, gap=token.gap) for token in others]
        find_copies(tokens, [token.text for token in tokens], words)
        # A path or a name of the match's own source, which no engine would have written.
        both = zip(others, words, strict=True)
        if any(token.kind == "code" and word.copy_of is None for token, word in both):
            return False
        faults = find_faults(Sentence(tokens, False, False, terms=terms), words)
        # `_by_place` has checked the order. With no links, which `%s` is which is only a guess.
        is_sound = not replace(faults, early=[]).weight
        return is_sound and not missing_terms(terms, words, self._languages[1])

    def close(self) -> None:
        for tokenizer in self._tokenizers:
            tokenizer.close()


def _tokens(segment: Segment) -> list[Token]:
    return [token for sentence in segment.sentences for token in sentence.tokens]


def _tags(segment: Segment) -> Counter[str]:
    return Counter(tag.text for tag in segment.tags)


def _by_place(tokens: list[Token]) -> list[str]:
    return [t.text for t in tokens if t.kind == "placeholder" and POSITIONAL.fullmatch(t.text)]
