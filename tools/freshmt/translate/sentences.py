"""Gets each sentence from the engine: checked, tried again if it fails, repaired, and set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from freshmt.engines.interface import Model
from freshmt.text.check import (
    copy_all,
    find_faults,
    has_letters,
    put_in,
    repair,
)
from freshmt.text.normalize import primary_language
from freshmt.text.sentences import Sentence, Term, Token, clause_start, phrase_start
from freshmt.text.span_spacing import space_spans
from freshmt.text.spans import SpanFinder
from freshmt.text.style import Conventions
from freshmt.text.terms import missing_terms
from freshmt.text.times import protect_periods
from freshmt.text.typography import Typography, in_small_letters
from freshmt.text.words import Word


class AppliedTerm(NamedTuple):
    source: str
    target: str
    applied: bool
    learnt: bool


class Finished(NamedTuple):
    words: list[Word]
    repairs: list[str]
    terms: list[AppliedTerm]


class _Part(NamedTuple):
    """What the engine is given in place of a sentence, and where each token of it was."""

    sentence: Sentence
    places: Sequence[int]


class SentenceTranslator:
    def __init__(self, model: Model, source: str, language: str, conventions: Conventions) -> None:
        self._model, self._spans = model, SpanFinder(conventions.patterns)
        self._language, self._is_from_english = language, primary_language(source) == "en"
        self._typography = Typography(language, conventions.style)

    def translate(self, sentences: list[Sentence]) -> list[Finished]:
        sentences, shown = sentences.copy(), list(map(in_small_letters, sentences))
        best = self._ask(shown)
        for n, sentence in enumerate(sentences if self._is_from_english else ()):
            if (marked := protect_periods(sentence, best[n], self._language)) is not sentence:
                sentences[n], shown[n] = marked, in_small_letters(marked)
        weights = list(map(self._weigh, shown, best))
        for way in (self._with_base_forms, self._hiding_what_failed, _by_clauses):
            parts = [
                (n, part)
                for n, weight in enumerate(weights)
                if weight
                for part in way(shown[n], best[n])
            ]
            for n, words in self._again(shown, parts).items():
                if (weight := self._weigh(shown[n], words)) < weights[n]:
                    best[n], weights[n] = words, weight
        return list(map(self._finish, sentences, best, weights))

    def _ask(self, sentences: list[Sentence]) -> list[list[Word]]:
        """With no word to translate, an engine could only do harm."""
        asked = [one for one in sentences if has_letters(one.tokens)]
        found = iter(self._model.translate(asked) if asked else ())
        return [next(found) if has_letters(s.tokens) else copy_all(s.tokens) for s in sentences]

    def _weigh(self, sentence: Sentence, words: list[Word]) -> int:
        missing = missing_terms(sentence.terms, words, self._language)
        return find_faults(sentence, words).weight + len(missing)

    def _with_base_forms(self, sentence: Sentence, words: list[Word]) -> list[_Part]:
        """An inflected term that is missing is asked for as the glossary has it."""
        missing = missing_terms(sentence.terms, words, self._language)
        lacking = {term.target for term in missing if term.is_inflected}
        terms = [
            replace(t, is_inflected=False) if t.target in lacking else t for t in sentence.terms
        ]
        return [_Part(replace(sentence, terms=terms), range(len(sentence.tokens)))] * bool(lacking)

    def _hiding_what_failed(self, sentence: Sentence, words: list[Word]) -> list[_Part]:
        """Numbers and terms become words that no engine knows, and so copies."""
        # Of two uses of one term, it is not known which is missing.
        lacking = {term.target for term in missing_terms(sentence.terms, words, self._language)}
        missing = [term for term in sentence.terms if term.target in lacking]
        hides_numbers = find_faults(sentence, words).weight > 0
        hidden = {i: t for t in sentence.terms if t in missing for i in range(t.start, t.end)}
        kept = {i for t in sentence.terms for i in range(t.start, t.end)}
        tokens, places = [], []
        for i, token in enumerate(sentence.tokens):
            term, shown = hidden.get(i), token
            if term and i > term.start:
                continue
            if term or (hides_numbers and token.kind in ("number", "symbol") and i not in kept):
                text = term.target if term else token.text
                shown = replace(token, text=text, kind="code", model_form=f"_{i}_")
            tokens.append(shown)
            places.append(i)
        return [_part(sentence, tokens, places, missing)] if tokens != sentence.tokens else []

    def _again(
        self, sentences: list[Sentence], parts: list[tuple[int, _Part]]
    ) -> dict[int, list[Word]]:
        found = self._ask([part.sentence for _, part in parts])
        joined: dict[int, list[Word]] = {}
        for (n, (part, places)), words in zip(parts, found, strict=True):
            terms = {term.start: term for term in sentences[n].terms}
            for j, word in enumerate(words):
                word.sources, word.gap = [places[i] for i in word.sources], word.gap if j else " "
                if (i := word.copy_of) is None:
                    continue
                word.copy_of, word.kind = places[i], sentences[n].tokens[places[i]].kind
                if part.tokens[i].kind == "code":
                    word.text = part.tokens[i].text
                    if term := terms.get(places[i]):
                        word.sources = list(range(term.start, term.end))
                        word.copy_of = word.kind = None
            joined.setdefault(n, []).extend(words)
        return joined

    def _finish(self, sentence: Sentence, words: list[Word], weight: int) -> Finished:
        source = sentence.tokens
        repairs = repair(sentence, words) if weight else []
        if weight:
            repairs += [
                put_in(t, words) for t in missing_terms(sentence.terms, words, self._language)
            ]
        self._typography.set(sentence, words)
        space_spans(source, words, self._spans)
        missing = missing_terms(sentence.terms, words, self._language)
        terms = [
            AppliedTerm(t.source, t.target, t not in missing, t.is_learnt) for t in sentence.terms
        ]
        return Finished(words or [Word("", "")], repairs, terms)


def _part(
    sentence: Sentence, tokens: list[Token], places: Sequence[int], without: Sequence[Term] = ()
) -> _Part:
    terms = [
        replace(term, start=places.index(term.start), end=places.index(term.end - 1) + 1)
        for term in sentence.terms
        if term not in without and term.start in places and term.end - 1 in places
    ]
    continues = sentence.continues or places[0] > 0
    return _Part(replace(sentence, tokens=tokens, terms=terms, continues=continues), places)


def _by_clauses(sentence: Sentence, words: list[Word]) -> list[_Part]:
    tokens, early = sentence.tokens, find_faults(sentence, words).early
    cut = phrase_start(tokens, early[0]) if early else clause_start(tokens)
    halves = (range(cut), range(cut, len(tokens))) if cut else ()
    return [_part(sentence, tokens[half.start : half.stop], half) for half in halves]
