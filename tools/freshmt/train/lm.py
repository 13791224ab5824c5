"""N-gram language models: estimated from text, converted from and to ARPA, and queried."""

from collections.abc import Iterable
from pathlib import Path

from freshmt import _native
from freshmt.train.model_files import (
    check_range,
    check_resources,
    plain_copy,
    writing,
    writing_text,
)


def build_lm(
    text: Path, lm: Path, *, order: int = 5, threads: int = 1, memory_mb: int = 2000, scratch: Path
) -> int:
    """Write a mapped, interpolated modified Kneser-Ney model; return its number of n-grams."""
    check_range("order", order, 1, _native.MAX_ORDER)
    check_resources(threads, memory_mb)
    with writing(lm) as draft:
        scratch.mkdir(parents=True, exist_ok=True)
        return _native.build_lm(text, draft, order, threads, memory_mb, scratch)


def pack_lm(arpa: Path, lm: Path) -> None:
    with writing(lm) as draft, plain_copy(arpa, lm.parent) as plain:
        _native.pack_lm(plain, arpa, draft)


def write_arpa(lm: Path, arpa: Path) -> None:
    with writing_text(arpa) as draft:
        _native.write_arpa(lm, draft)


class LanguageModel:
    """A mapped model. Sentences are tokenised, and scores are log10, as in ARPA files."""

    def __init__(self, lm: Path) -> None:
        self._model = _native.LanguageModel(lm)
        self.order = self._model.order

    def word_scores(self, sentence: str) -> list[tuple[float, bool]]:
        """For each word, then for the sentence's end: its score, and whether it is unknown."""
        return self._model.score_words(sentence)

    def score(self, sentence: str) -> float:
        return sum(score for score, _ in self.word_scores(sentence))

    def perplexity(self, sentences: Iterable[str]) -> float:
        """Over all words and sentence ends, unknown words included. 1 for no sentences."""
        scores = [score for sentence in sentences for score, _ in self.word_scores(sentence)]
        return 10 ** (-sum(scores) / max(len(scores), 1))
