"""Raw segments in, finished text out, through any engine's model."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice, starmap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from freshmt.corpus.glossary import Glossary
from freshmt.corpus.pairs import conventions_of
from freshmt.engines import engine_named
from freshmt.engines.interface import Model
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError
from freshmt.records import read_record
from freshmt.text.assembly import assemble, keep_well_formed
from freshmt.text.sentences import Segment, split_segments
from freshmt.text.structure import Document, Format, parse
from freshmt.text.structure.written import as_written, with_stand_ins
from freshmt.text.style import Conventions
from freshmt.text.terms import Entry, Lookup, lookup_in, mark_terms
from freshmt.text.tokenizer import Tokenizer
from freshmt.text.words import Word
from freshmt.translate.sentences import AppliedTerm, Finished, SentenceTranslator

if TYPE_CHECKING:
    from freshmt.corpus.project import Project

# The translations of those texts that the memory has.
Recall = Callable[[list[str]], dict[str, str]]


class Extras(NamedTuple):
    """What a client may want beside the text."""

    alternatives: int = 0
    links: bool = False


class Links(NamedTuple):
    """The words of both sides, each with the whitespace before it, and which translates which."""

    source: list[str]
    target: list[str]
    pairs: list[tuple[int, int]]


class Translation(NamedTuple):
    text: str
    # What the last check had to do, or could not mend.
    repairs: tuple[str, ...] = ()
    terms: tuple[AppliedTerm, ...] = ()
    alternatives: tuple[str, ...] = ()
    # Only of text with no markup, from an engine that has links.
    links: Links | None = None
    # Of a document: whether the memory had every one of its segments.
    from_memory: bool = False


class Translator:
    """Several threads may translate at once. It owns the model."""

    def __init__(
        self, about: About, model: Model, conventions: Conventions, glossary: Lookup | None = None
    ) -> None:
        self.model, self._about, self._glossary = model, about, glossary
        # Asked only for the segments of HTML and Markdown, which a caller cannot see.
        self.recall: Recall | None = None
        self._tokenizer = Tokenizer(about.source, about.tokenizer_options, conventions.patterns)
        self._conventions = conventions
        self._sentences = SentenceTranslator(model, about.source, about.target, conventions)

    def translate(self, texts: Sequence[str]) -> list[str]:
        return [found.text for found in self.translations(texts)]

    def translations(
        self,
        texts: Sequence[str],
        format: Format | None = None,
        terms: Mapping[str, str] | Lookup | None = None,
        extras: Extras | None = None,
    ) -> list[Translation]:
        """`terms` come before the glossary's."""
        if isinstance(terms, Mapping):
            terms = lookup_in(starmap(Entry, terms.items()), self._about.source) if terms else None
        lookups = [lookup for lookup in (terms, self._glossary) if lookup]
        documents = [parse(text, format, self._about.target) for text in texts]
        count, wants_links = extras or Extras()
        known = self._recalled(documents, format)
        documents = list(map(Document.given, documents, known))
        found = self._documents(documents, lookups, self._sentences, wants_links)
        for n, document in enumerate(documents):
            if known[n] and not document.segments:
                found[n] = found[n]._replace(from_memory=True)
        for model in filter(None, map(self.model.runner_up, range(1, count + 1))):
            engine = SentenceTranslator(
                model, self._about.source, self._about.target, self._conventions
            )
            for n, other in enumerate(self._documents(documents, lookups, engine, False)):
                if not other.repairs and other.text not in (found[n].text, *found[n].alternatives):
                    found[n] = found[n]._replace(alternatives=(*found[n].alternatives, other.text))
        return found

    def probe(self) -> None:
        """Translate something for real, and raise FreshmtError if that fails."""
        (segment,) = split_segments(["This is a test."], self._tokenizer)
        if not self.model.translate(segment.sentences)[0]:
            raise FreshmtError("it gave an empty translation of a test sentence")

    def close(self) -> None:
        self._tokenizer.close()
        self.model.close()

    def _recalled(self, documents: list[Document], format: Format | None) -> list[dict[int, str]]:
        """For each document, the memory's translations, by the numbers of their segments."""
        known: list[dict[int, str]] = [{} for _ in documents]
        if not self.recall or not format or format == "text":
            return known
        written = list(map(as_written, documents))
        found = self.recall([source for own in written for source in own])
        for document, sources, own in zip(documents, written, known, strict=True):
            for n, (source, segment) in enumerate(zip(sources, document.segments, strict=True)):
                if source in found and (
                    text := with_stand_ins(found[source], segment, format, self._about.target)
                ):
                    own[n] = text
        return known

    def _documents(
        self,
        documents: list[Document],
        lookups: list[Lookup],
        engine: SentenceTranslator,
        wants_links: bool,
    ) -> list[Translation]:
        texts = [one for document in documents for one in document.segments]
        rest = iter(self._segments(texts, lookups, engine, wants_links and self.model.has_links))
        translations = []
        for document in documents:
            own = list(islice(rest, len(document.segments)))
            whole = _joined(document.render([one.text for one in own]), own)
            is_plain = len(own) == 1 and own[0].text == whole.text
            translations.append(own[0] if is_plain else whole)
        return translations

    def _segments(
        self, texts: Sequence[str], lookups: list[Lookup], engine: SentenceTranslator, link: bool
    ) -> list[Translation]:
        segments = split_segments(texts, self._tokenizer)
        names = [
            mark_terms(one, self._about.source, lookups) if lookups else [] for one in segments
        ]
        for n in (n for n, own in enumerate(names) if own):
            (segments[n],) = split_segments(
                [texts[n]], self._tokenizer, [t.target for t in names[n]]
            )
            mark_terms(segments[n], self._about.source, lookups)
        rest = iter(engine.translate([s for one in segments for s in one.sentences]))
        translations = []
        for segment, kept in zip(segments, names, strict=True):
            own = list(islice(rest, len(segment.sentences)))
            words = [one.words for one in own]
            keep_well_formed(segment, words)
            text = assemble(segment, words)
            applied = tuple(AppliedTerm(t.source, t.target, t.target in text, False) for t in kept)
            whole = _joined(text, [*own, Translation("", terms=applied)])
            translations.append(
                whole._replace(links=_links(segment, words, text) if link else None)
            )
        return translations


def _links(segment: Segment, sentences: list[list[Word]], text: str) -> Links | None:
    if segment.tags or not sentences:
        return None
    links, done = Links([], [], []), 0
    for sentence, words in zip(segment.sentences, sentences, strict=True):
        for word in words:
            links.pairs.extend((len(links.source) + i, len(links.target)) for i in word.sources)
            end = text.index(word.text, done) + len(word.text)
            links.target.append(text[done:end])
            done = end
        links.source.extend(token.gap + token.text for token in sentence.tokens)
    links.target[-1] += text[done:]
    return links


def _joined(text: str, parts: Sequence[Translation | Finished]) -> Translation:
    repairs = tuple(note for part in parts for note in part.repairs)
    return Translation(text, repairs, tuple(dict.fromkeys(t for part in parts for t in part.terms)))


def open_system(
    system: Path, environment: Environment, conventions: Conventions, glossary: Lookup | None = None
) -> Translator:
    """As it was built: with no memory, and no online learning."""
    about = read_record(system / ABOUT, About)
    model = engine_named(about.engine).load(system, environment)
    return Translator(about, model, conventions, glossary)


def open_release(project: "Project", release: str, *, learnt: bool = False) -> Translator:
    """With the project's glossary. A score should leave out the `learnt` terms."""
    system, environment = project.releases / release, Environment.of(project)
    return open_system(
        system, environment, conventions_of(project), Glossary(project, learnt=learnt)
    )
