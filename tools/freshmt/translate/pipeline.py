"""Raw segments in, finished text out, through any engine's model."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from freshmt.engines import engine_named
from freshmt.engines.interface import Model
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError
from freshmt.records import read_record
from freshmt.text.assembly import assemble, join_sentences, keep_well_formed
from freshmt.text.sentences import split_segments
from freshmt.text.spacing import Detokenizer
from freshmt.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from freshmt.corpus.project import Project


class Translator:
    """Several threads may translate at once. It owns the model."""

    def __init__(self, about: About, model: Model) -> None:
        self.model = model
        self._tokenizer = Tokenizer(about.source, about.tokenizer_options)
        self._detokenizer = Detokenizer(about.source, about.target)

    def translate(self, texts: Sequence[str]) -> list[str]:
        segments = split_segments(texts, self._tokenizer)
        sentences = [sentence for segment in segments for sentence in segment.sentences]
        found: list[Any] = self.model.translate(sentences)
        rest = iter(found)
        by_segment = [list(islice(rest, len(segment.sentences))) for segment in segments]
        if not found or isinstance(found[0], str):
            return list(map(join_sentences, segments, by_segment))
        for segment, words in zip(segments, by_segment, strict=True):
            keep_well_formed(segment, words)
        self._detokenizer.space([(s.tokens, w) for s, w in zip(sentences, found, strict=True)])
        return list(map(assemble, segments, by_segment))

    def probe(self) -> None:
        """Translate something for real, and raise FreshmtError if that fails."""
        if not self.translate(["This is a test."])[0].strip():
            raise FreshmtError("it gave an empty translation of a test sentence")

    def close(self) -> None:
        self._tokenizer.close()
        self._detokenizer.close()
        self.model.close()


def open_system(system: Path, environment: Environment) -> Translator:
    """As it was built: with no memory, and no online learning."""
    about = read_record(system / ABOUT, About)
    return Translator(about, engine_named(about.engine).load(system, environment))


def open_release(project: "Project", release: str) -> Translator:
    return open_system(project.releases / release, Environment.of(project))
