"""Scores of detokenised text against one reference, all by sacrebleu."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from freshmt.errors import InputError
from freshmt.text.normalize import primary_language

if TYPE_CHECKING:
    from freshmt.engines.release import Metrics

# sacrebleu's own choice for Japanese and Korean needs MeCab; characters are the usual stand-in.
# The others here are written without spaces between words.
_TOKENIZERS = {"zh": "zh"} | dict.fromkeys(["ja", "ko", "th", "lo", "km", "my"], "char")


def evaluate(
    hypotheses: Sequence[str], references: Sequence[str], *, lowercase: bool, language: str
) -> "Metrics":
    """BLEU, chrF, TER and mean smoothed sentence BLEU, 0 to 100, and BLEU's signature.

    `lowercase` applies to BLEU and chrF. TER ignores case, as it does by default in sacrebleu.
    """
    metric = bleu_metric(lowercase=lowercase, language=language)
    segments = segment_statistics(metric, hypotheses, references)
    # BLEU+1 (Lin and Och 2004).
    smoothed = BLEU(smooth_method="add-k", smooth_value=1, effective_order=True)
    sentence_scores = [smoothed._compute_score_from_stats(list(row)).score for row in segments]
    return {
        "bleu": metric._aggregate_and_compute(segments).score,
        "chrf": CHRF(lowercase=lowercase).corpus_score(hypotheses, [references]).score,
        "ter": ter_metric(language).corpus_score(hypotheses, [references]).score,
        "sentence_bleu": sum(sentence_scores) / len(sentence_scores),
        "signature": str(metric.get_signature()),
    }


def bleu(
    hypotheses: Sequence[str], references: Sequence[str], *, lowercase: bool, language: str
) -> float:
    metric = bleu_metric(lowercase=lowercase, language=language)
    return metric._aggregate_and_compute(segment_statistics(metric, hypotheses, references)).score


def bleu_metric(*, lowercase: bool, language: str) -> BLEU:
    # `force` only silences a warning about lines that end in " .".
    return BLEU(lowercase=lowercase, tokenize=_tokenizer(language), force=True)


def ter_metric(language: str) -> TER:
    unspaced = _tokenizer(language) != "13a"
    return TER(normalized=unspaced, asian_support=unspaced)


def segment_statistics(
    metric: BLEU, hypotheses: Sequence[str], references: Sequence[str]
) -> list[list[int]]:
    """For each segment: the two lengths, the matches of each order, the totals of each order."""
    if len(hypotheses) != len(references):
        raise InputError(
            f"{len(hypotheses):,} translations but {len(references):,} references. "
            "Give one reference line for each source line."
        )
    if not references:
        raise InputError("There is nothing to score. Give at least one line and its reference.")
    statistics: list[list[int]] = metric._extract_corpus_statistics(hypotheses, [references])
    return statistics


def _tokenizer(language: str) -> str:
    return _TOKENIZERS.get(primary_language(language), "13a")
