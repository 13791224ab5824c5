"""Batch k-best MIRA (Cherry and Foster 2012), with the settings of Moses's kbmira."""

import numpy as np
from numpy.typing import NDArray

from freshmt.engines.phrase.tune.pool import (
    HYPOTHESIS_LENGTH,
    ORDER,
    REFERENCE_LENGTH,
    STATISTICS,
    Pool,
    Vector,
)

_MAX_STEP = 0.01
_BACKGROUND_DECAY = 0.999
EPOCHS = 60

# Times the logarithms of the statistics: log(mean precision * reference length).
_LOG_BLEU = np.array([1 / ORDER, -1 / ORDER] * ORDER + [1], np.float32)


def batch_mira(pool: Pool, start: Vector, seed: int) -> Vector:
    """The averaged weights of the epoch that scores best on the pool."""
    random = np.random.default_rng(seed)
    # Hypotheses run along the rows here, which is the direction that NumPy is fast in.
    sentences = [
        (np.ascontiguousarray(features.T), np.ascontiguousarray(statistics.T))
        for features, statistics in zip(pool.features, pool.statistics, strict=True)
    ]
    weights = start.astype(np.float32)
    background = np.ones((STATISTICS, 1), np.float32)
    total = start.astype(np.float64)
    updates = 1
    best, best_bleu = start, -1.0
    for _ in range(EPOCHS):
        for sentence in random.permutation(len(sentences)).tolist():
            features, statistics = sentences[sentence]
            scores = weights.dot(features)
            gains = background_bleu(statistics + background)
            hope, fear = (scores + gains).argmax(), (scores - gains).argmax()
            margin = gains.item(hope) - gains.item(fear)
            if margin <= 0:
                continue
            loss = margin - (scores.item(hope) - scores.item(fear))
            difference = features[:, hope] - features[:, fear]
            norm = float(difference.dot(difference))
            if loss > 0 and norm > 0:
                weights += min(_MAX_STEP, loss / norm) * difference
                total += weights
                updates += 1
            background *= _BACKGROUND_DECAY
            background += statistics[:, hope, None]
            # An order that never matches would decay to nothing, and its logarithm with it.
            np.maximum(background, 1e-3, out=background)
        averaged = total / updates
        bleu = pool.bleu(averaged)
        if bleu > best_bleu:
            best, best_bleu = averaged, bleu
    return best


def background_bleu(statistics: NDArray[np.float32]) -> NDArray[np.float32]:
    """BLEU of each column, scaled by its reference length (Chiang et al. 2008)."""
    brevity = np.minimum(1 - statistics[REFERENCE_LENGTH] / statistics[HYPOTHESIS_LENGTH], 0)
    gains: NDArray[np.float32] = np.exp(_LOG_BLEU.dot(np.log(statistics)) + brevity)
    return gains
