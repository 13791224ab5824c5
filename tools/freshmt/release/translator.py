"""Raw text in, raw text out, through one phrase-based system."""

from collections.abc import Sequence
from copy import copy
from itertools import islice
from pathlib import Path
from typing import Self

from freshmt.decode.compose import INI
from freshmt.decode.programs import open_decoder
from freshmt.decode.results import Decoder
from freshmt.moses.tools import Toolbox
from freshmt.prepare.pipeline import TextPipeline
from freshmt.release.system import CASING_MODELS, probe_with, read_about


class Translator:
    """Several threads may translate at once. It owns the decoder."""

    def __init__(self, system: Path, decoder: Decoder) -> None:
        self.about = read_about(system)
        self.decoder = decoder
        self.text = text_pipeline(system)

    def with_decoder(self, decoder: Decoder) -> Self:
        """Another translator, which shares this one's text pipeline."""
        other = copy(self)
        other.decoder = decoder
        return other

    def translate(self, segments: Sequence[str]) -> list[str]:
        encoded = self.text.encode(segments)
        sentences = [sentence for segment in encoded for sentence in segment.sentences]
        best = ((found[0].text, found[0].links) for found in self.decoder.translate(sentences))
        return self.text.decode(encoded, [list(islice(best, len(e.sentences))) for e in encoded])

    def probe(self) -> None:
        probe_with(self.translate)

    def close(self) -> None:
        self.text.close()
        self.decoder.close()


def text_pipeline(system: Path) -> TextPipeline:
    about = read_about(system)
    source, target = (system / name for name in CASING_MODELS)
    return TextPipeline(
        about.source, about.target, about.casing, source, target, about.tokenizer_options
    )


def open_translator(system: Path, tools: Toolbox, threads: int) -> Translator:
    return Translator(
        system, open_decoder(system / INI, read_about(system).decoder, tools, threads)
    )
