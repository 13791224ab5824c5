"""Raw segments in, finished text out, through any engine's model."""

from collections.abc import Mapping, Sequence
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
from freshmt.text.sentences import split_segments
from freshmt.text.structure import Format, parse
from freshmt.text.style import Conventions
from freshmt.text.terms import Entry, Lookup, lookup_in, mark_terms
from freshmt.text.tokenizer import Tokenizer
from freshmt.translate.sentences import AppliedTerm, Finished, SentenceTranslator

if TYPE_CHECKING:
    from freshmt.corpus.project import Project


class Translation(NamedTuple):
    text: str
    # What the last check had to do, or could not mend.
    repairs: tuple[str, ...] = ()
    terms: tuple[AppliedTerm, ...] = ()


class Translator:
    """Several threads may translate at once. It owns the model."""

    def __init__(
        self, about: About, model: Model, conventions: Conventions, glossary: Lookup | None = None
    ) -> None:
        self.model, self._about, self._glossary = model, about, glossary
        self._tokenizer = Tokenizer(about.source, about.tokenizer_options, conventions.patterns)
        self._sentences = SentenceTranslator(model, about.target, conventions)

    def translate(self, texts: Sequence[str]) -> list[str]:
        return [found.text for found in self.translations(texts)]

    def translations(
        self,
        texts: Sequence[str],
        format: Format | None = None,
        terms: Mapping[str, str] | None = None,
    ) -> list[Translation]:
        """`terms` come before the glossary's."""
        own_terms = terms and lookup_in(starmap(Entry, terms.items()), self._about.source)
        lookups = [lookup for lookup in (own_terms, self._glossary) if lookup]
        documents = [parse(text, format, self._about.target) for text in texts]
        rest = iter(
            self._segments([one for document in documents for one in document.segments], lookups)
        )
        translations = []
        for document in documents:
            own = list(islice(rest, len(document.segments)))
            translations.append(_joined(document.render([one.text for one in own]), own))
        return translations

    def probe(self) -> None:
        """Translate something for real, and raise FreshmtError if that fails."""
        (segment,) = split_segments(["This is a test."], self._tokenizer)
        if not self.model.translate(segment.sentences)[0]:
            raise FreshmtError("it gave an empty translation of a test sentence")

    def close(self) -> None:
        self._tokenizer.close()
        self.model.close()

    def _segments(self, texts: Sequence[str], lookups: list[Lookup]) -> list[Translation]:
        segments = split_segments(texts, self._tokenizer)
        names = [
            mark_terms(one, self._about.source, lookups) if lookups else [] for one in segments
        ]
        for n in (n for n, own in enumerate(names) if own):
            (segments[n],) = split_segments(
                [texts[n]], self._tokenizer, [t.target for t in names[n]]
            )
            mark_terms(segments[n], self._about.source, lookups)
        rest = iter(self._sentences.translate([s for one in segments for s in one.sentences]))
        translations = []
        for segment, kept in zip(segments, names, strict=True):
            own = list(islice(rest, len(segment.sentences)))
            words = [one.words for one in own]
            keep_well_formed(segment, words)
            text = assemble(segment, words)
            applied = tuple(AppliedTerm(t.source, t.target, t.target in text, False) for t in kept)
            translations.append(_joined(text, [*own, Translation("", terms=applied)]))
        return translations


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
