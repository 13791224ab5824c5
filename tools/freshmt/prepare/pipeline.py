"""Raw segments to decoder input, and decoder output to finished text."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, Self

from freshmt.prepare.assembly import assemble, keep_well_formed
from freshmt.prepare.casing import Caser, Casing
from freshmt.prepare.recasing import is_lower_case, recase
from freshmt.prepare.segment import Encoded, clean, hard_lines, take_apart
from freshmt.prepare.spacing import Detokenizer
from freshmt.prepare.tokenizer import Tokenizer
from freshmt.prepare.words import Word, read_words
from freshmt.store.markup import spell_out
from freshmt.store.normalize import normalize

__all__ = ["Encoded", "TextPipeline", "Translation"]

# A sentence's target tokens, and its (source token, target token) links if the decoder gave any.
Translation = tuple[str, list[tuple[int, int]]]


class TextPipeline:
    """Several threads may use it at once. Its Perl processes start when first needed."""

    def __init__(
        self,
        source_language: str,
        target_language: str,
        casing: Casing,
        source_model: Path | None,
        target_model: Path | None,
        options: Sequence[str] = ("-a",),
    ) -> None:
        self._tokenizers = {
            "source": Tokenizer(source_language, options),
            "target": Tokenizer(target_language, options),
        }
        self._casers = {
            "source": Caser(casing, source_model),
            "target": Caser(casing, target_model),
        }
        self._detokenizer = Detokenizer(source_language, target_language)

    def model_lines(self, lines: Sequence[str], side: Literal["source", "target"]) -> list[str]:
        """Raw lines as training text is prepared: line for line, not split into sentences."""
        token_lines = self._tokenizers[side].tokenize(
            [spell_out(normalize(line)) for line in lines]
        )
        return [self._casers[side].apply(line) for line in token_lines]

    def encode(self, segments: Sequence[str]) -> list[Encoded]:
        texts = [spell_out(clean(segment)) for segment in segments]
        lines = [hard_lines(text) for text in texts]
        tokenized = iter(self._tokenizers["source"].tokenize([one for own in lines for one in own]))
        return [
            take_apart(text, list(islice(tokenized, len(own))), self._casers["source"])
            for text, own in zip(texts, lines, strict=True)
        ]

    def decode(
        self, encoded: Sequence[Encoded], translations: Sequence[Sequence[Translation]]
    ) -> list[str]:
        """The text of each segment, given a translation for each of its `sentences`."""
        segments = [
            (segment, self._target_words(segment, own))
            for segment, own in zip(encoded, translations, strict=True)
        ]
        self._detokenizer.space(
            [
                (part.tokens, words)
                for segment, sentences in segments
                for part, words in zip(segment.parts, sentences, strict=True)
            ]
        )
        return [assemble(segment, sentences) for segment, sentences in segments]

    def close(self) -> None:
        for tokenizer in self._tokenizers.values():
            tokenizer.close()
        self._detokenizer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _target_words(
        self, segment: Encoded, translations: Sequence[Translation]
    ) -> list[list[Word]]:
        sentences = []
        lower_case_source = is_lower_case(segment)
        for part, (translation, links) in zip(segment.parts, translations, strict=True):
            sentences.append(read_words(part.tokens, translation, links))
            recase(part, sentences[-1], self._casers["target"], lower_case_source)
        keep_well_formed(segment, sentences)
        return sentences
