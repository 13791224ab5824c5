"""Raw segments in, finished text out, through any engine's model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from freshmt.corpus.pairs import conventions_of
from freshmt.engines import engine_named
from freshmt.engines.interface import Model
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError
from freshmt.records import read_record
from freshmt.text.assembly import assemble, keep_well_formed
from freshmt.text.check import find_faults, keep_apart, keep_order, repair
from freshmt.text.sentences import Sentence, clauses, split_segments
from freshmt.text.spans import SpanFinder
from freshmt.text.structure import Format, parse
from freshmt.text.style import Conventions
from freshmt.text.tokenizer import Tokenizer
from freshmt.text.typography import Typography, in_small_letters
from freshmt.text.words import Word

if TYPE_CHECKING:
    from freshmt.corpus.project import Project


class Translation(NamedTuple):
    text: str
    # What the last check had to do, or could not mend.
    repairs: tuple[str, ...] = ()


class Translator:
    """Several threads may translate at once. It owns the model."""

    def __init__(self, about: About, model: Model, conventions: Conventions) -> None:
        self.model, self._language = model, about.target
        self._tokenizer = Tokenizer(about.source, about.tokenizer_options, conventions.patterns)
        self._spans = SpanFinder(conventions.patterns)
        self._typography = Typography(about.target, conventions.style)

    def translate(self, texts: Sequence[str]) -> list[str]:
        return [found.text for found in self.translations(texts)]

    def translations(self, texts: Sequence[str], format: Format | None = None) -> list[Translation]:
        documents = [parse(text, format, self._language) for text in texts]
        rest = iter(self._segments([one for document in documents for one in document.segments]))
        translations = []
        for document in documents:
            own = list(islice(rest, len(document.segments)))
            repairs = tuple(note for one in own for note in one.repairs)
            translations.append(Translation(document.render([one.text for one in own]), repairs))
        return translations

    def probe(self) -> None:
        """Translate something for real, and raise FreshmtError if that fails."""
        (segment,) = split_segments(["This is a test."], self._tokenizer)
        if not self.model.translate(segment.sentences)[0]:
            raise FreshmtError("it gave an empty translation of a test sentence")

    def close(self) -> None:
        self._tokenizer.close()
        self.model.close()

    def _segments(self, texts: Sequence[str]) -> list[Translation]:
        segments = split_segments(texts, self._tokenizer)
        rest = iter(self._sentences([one for segment in segments for one in segment.sentences]))
        translations = []
        for segment in segments:
            own = list(islice(rest, len(segment.sentences)))
            sentences = [words for words, _ in own]
            keep_well_formed(segment, sentences)
            repairs = tuple(note for _, notes in own for note in notes)
            translations.append(Translation(assemble(segment, sentences), repairs))
        return translations

    def _sentences(self, sentences: list[Sentence]) -> list[tuple[list[Word], list[str]]]:
        shown = list(map(in_small_letters, sentences))
        best = self.model.translate(shown)
        weights = [
            find_faults(s.tokens, words).weight for s, words in zip(sentences, best, strict=True)
        ]
        for way in (_with_numbers_hidden, _by_clauses):
            failed = [n for n, weight in enumerate(weights) if weight]
            for n, words in self._again({n: shown[n] for n in failed}, way).items():
                if (weight := find_faults(sentences[n].tokens, words).weight) < weights[n]:
                    best[n], weights[n] = words, weight
        finished = []
        for sentence, seen, words, weight in zip(sentences, shown, best, weights, strict=True):
            source = sentence.tokens
            if words and (
                weight or sentence.has_tags or self._typography.quotes.differ(source, words)
            ):
                self.model.link(seen, words)
            notes = repair(source, words) if weight else []
            self._typography.set(sentence, words)
            keep_order(source, words)
            keep_apart(source, words, self._spans)
            finished.append((words or [Word("", "")], notes))
        return finished

    def _again(
        self, failed: dict[int, Sentence], way: Callable[[Sentence], list[Sentence]]
    ) -> dict[int, list[Word]]:
        """Each is translated in the parts that `way` gives, which have all its tokens in order."""
        parts = {n: some for n, sentence in failed.items() if (some := way(sentence))}
        if not parts:
            return {}
        rest = iter(self.model.translate([part for some in parts.values() for part in some]))
        joined: dict[int, list[Word]] = {n: [] for n in parts}
        for n, some in parts.items():
            offset = 0
            for part, words in zip(some, rest, strict=False):
                for j, word in enumerate(words):
                    word.sources = [i + offset for i in word.sources]
                    word.gap = word.gap if j else " "
                    if word.copy_of is not None:
                        word.copy_of += offset
                        token = failed[n].tokens[word.copy_of]
                        if token.kind:
                            word.text, word.kind = token.text, token.kind
                joined[n] += words
                offset += len(part.tokens)
        return joined


def _with_numbers_hidden(sentence: Sentence) -> list[Sentence]:
    """As words that no engine knows, and so copies."""
    if not any(token.kind in ("number", "symbol") for token in sentence.tokens):
        return []
    tokens = [
        replace(token, kind="code", model_form=f"_{i}_") if token.kind else token
        for i, token in enumerate(sentence.tokens)
    ]
    return [replace(sentence, tokens=tokens)]


def _by_clauses(sentence: Sentence) -> list[Sentence]:
    first, *rest = clauses(sentence.tokens)
    parts = [replace(sentence, tokens=tokens, continues=True) for tokens in rest]
    return [replace(sentence, tokens=first), *parts] if parts else []


def open_system(system: Path, environment: Environment, conventions: Conventions) -> Translator:
    """As it was built: with no memory, and no online learning."""
    about = read_record(system / ABOUT, About)
    return Translator(about, engine_named(about.engine).load(system, environment), conventions)


def open_release(project: "Project", release: str) -> Translator:
    return open_system(project.releases / release, Environment.of(project), conventions_of(project))
