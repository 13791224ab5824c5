"""Gets each sentence from the engine: checked, tried again if it fails, repaired, and set."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from freshmt.engines.interface import Model
from freshmt.text.check import copy_all, find_faults, has_letters, keep_order, repair, space_spans
from freshmt.text.sentences import Sentence, clause_start
from freshmt.text.spans import SpanFinder
from freshmt.text.style import Conventions
from freshmt.text.typography import Typography, in_small_letters
from freshmt.text.words import Word


class Finished(NamedTuple):
    words: list[Word]
    repairs: list[str]


class _Part(NamedTuple):
    """What the engine is given in place of a sentence, and where each token of it was."""

    sentence: Sentence
    places: Sequence[int]


class SentenceTranslator:
    def __init__(self, model: Model, language: str, conventions: Conventions) -> None:
        self._model, self._spans = model, SpanFinder(conventions.patterns)
        self._typography = Typography(language, conventions.style)

    def translate(self, sentences: list[Sentence]) -> list[Finished]:
        shown = list(map(in_small_letters, sentences))
        best = self._ask(shown)
        weights = list(map(self._weigh, shown, best))
        for way in (_with_numbers_hidden, _by_clauses):
            failed = {n: shown[n] for n, weight in enumerate(weights) if weight}
            for n, words in self._again(failed, way).items():
                if (weight := self._weigh(shown[n], words)) < weights[n]:
                    best[n], weights[n] = words, weight
        return list(map(self._finish, sentences, shown, best, weights))

    def _ask(self, sentences: list[Sentence]) -> list[list[Word]]:
        """With no word to translate, an engine could only do harm."""
        asked = [one for one in sentences if has_letters(one.tokens)]
        found = iter(self._model.translate(asked) if asked else ())
        return [next(found) if has_letters(s.tokens) else copy_all(s.tokens) for s in sentences]

    def _weigh(self, sentence: Sentence, words: list[Word]) -> int:
        return find_faults(sentence.tokens, words).weight

    def _again(
        self, failed: dict[int, Sentence], way: Callable[[Sentence], list[_Part]]
    ) -> dict[int, list[Word]]:
        parts = [(n, part) for n, sentence in failed.items() for part in way(sentence)]
        found = self._ask([part.sentence for _, part in parts])
        joined: dict[int, list[Word]] = {}
        for (n, (_, places)), words in zip(parts, found, strict=True):
            for j, word in enumerate(words):
                word.sources, word.gap = [places[i] for i in word.sources], word.gap if j else " "
                if word.copy_of is not None:
                    word.copy_of = places[word.copy_of]
                    if (token := failed[n].tokens[word.copy_of]).kind:
                        word.text, word.kind = token.text, token.kind
            joined.setdefault(n, []).extend(words)
        return joined

    def _finish(
        self, sentence: Sentence, shown: Sentence, words: list[Word], weight: int
    ) -> Finished:
        source = sentence.tokens
        if words and (weight or sentence.has_tags or self._typography.quotes.differ(source, words)):
            self._model.link(shown, words)
        repairs = repair(source, words) if weight else []
        self._typography.set(sentence, words)
        keep_order(source, words)
        space_spans(source, words, self._spans)
        return Finished(words or [Word("", "")], repairs)


def _with_numbers_hidden(sentence: Sentence) -> list[_Part]:
    """As words that no engine knows, and so copies."""
    if not any(token.kind in ("number", "symbol") for token in sentence.tokens):
        return []
    tokens = [
        replace(token, kind="code", model_form=f"_{i}_") if token.kind else token
        for i, token in enumerate(sentence.tokens)
    ]
    return [_Part(replace(sentence, tokens=tokens), range(len(tokens)))]


def _by_clauses(sentence: Sentence) -> list[_Part]:
    if not (cut := clause_start(sentence.tokens)):
        return []
    tokens = sentence.tokens
    return [
        _Part(replace(sentence, tokens=tokens[:cut]), range(cut)),
        _Part(replace(sentence, tokens=tokens[cut:], continues=True), range(cut, len(tokens))),
    ]
