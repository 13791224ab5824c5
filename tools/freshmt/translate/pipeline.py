"""Raw segments in, finished text out, through any engine's model."""

from collections.abc import Sequence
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
from freshmt.text.sentences import split_segments
from freshmt.text.structure import Format, parse
from freshmt.text.style import Conventions
from freshmt.text.tokenizer import Tokenizer
from freshmt.translate.sentences import SentenceTranslator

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
        self._sentences = SentenceTranslator(model, about.target, conventions)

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
        rest = iter(
            self._sentences.translate([one for segment in segments for one in segment.sentences])
        )
        translations = []
        for segment in segments:
            own = list(islice(rest, len(segment.sentences)))
            sentences = [words for words, _ in own]
            keep_well_formed(segment, sentences)
            repairs = tuple(note for _, notes in own for note in notes)
            translations.append(Translation(assemble(segment, sentences), repairs))
        return translations


def open_system(system: Path, environment: Environment, conventions: Conventions) -> Translator:
    """As it was built: with no memory, and no online learning."""
    about = read_record(system / ABOUT, About)
    return Translator(about, engine_named(about.engine).load(system, environment), conventions)


def open_release(project: "Project", release: str) -> Translator:
    return open_system(project.releases / release, Environment.of(project), conventions_of(project))
