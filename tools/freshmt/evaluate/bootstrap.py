"""Paired bootstrap resampling (Koehn 2004): is one system's BLEU really below another's?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from freshmt.evaluate.metrics import bleu_metric, segment_statistics

# Resamples are drawn in blocks of about this many segments, which bounds the memory.
_BLOCK = 1_000_000
_SAMPLES = 1000


@dataclass(frozen=True)
class Comparison:
    candidate_bleu: float
    baseline_bleu: float
    # One-sided p-values: a small `p_worse` means that the candidate is significantly worse.
    p_worse: float
    p_better: float

    @property
    def drop(self) -> float:
        return self.baseline_bleu - self.candidate_bleu

    def is_worse(self, significance: float, tolerance: float) -> bool:
        """Both significantly and materially: chance alone often gives one of the two."""
        return self.p_worse < significance and self.drop > tolerance


def compare(
    candidate: Sequence[str],
    baseline: Sequence[str],
    references: Sequence[str],
    *,
    lowercase: bool,
    language: str,
    seed: int,
    samples: int = _SAMPLES,
) -> Comparison:
    """A tie counts against both claims, so identical outputs get p-values of 1."""
    metric = bleu_metric(lowercase=lowercase, language=language)
    systems = [segment_statistics(metric, output, references) for output in (candidate, baseline)]
    return resample(metric, np.array(systems, float), seed, samples)


def resample(metric: BLEU, systems: np.ndarray, seed: int, samples: int = _SAMPLES) -> Comparison:
    """`systems` holds the candidate's `segment_statistics`, then the baseline's."""

    def scores(totals: np.ndarray) -> np.ndarray:
        rows = totals.astype(int).tolist()
        return np.array([metric._compute_score_from_stats(row).score for row in rows])

    random = np.random.default_rng(seed)
    size = systems.shape[1]
    block = max(1, _BLOCK // size)
    not_worse = not_better = 1  # the observed sample counts too, so no p-value is 0
    for done in range(0, samples, block):
        picks = random.integers(size, size=(min(block, samples - done), size))
        picks += size * np.arange(len(picks))[:, None]
        times_drawn = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        ours, theirs = map(scores, times_drawn @ systems)
        not_worse += int((ours >= theirs).sum())
        not_better += int((ours <= theirs).sum())
    candidate_bleu, baseline_bleu = scores(systems.sum(axis=1)).tolist()
    return Comparison(
        candidate_bleu, baseline_bleu, not_worse / (samples + 1), not_better / (samples + 1)
    )
