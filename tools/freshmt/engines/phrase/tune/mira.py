"""Batch k-best MIRA (Cherry and Foster 2012). Its steps are in tools/native/tune/."""

import numpy as np

from freshmt import _native
from freshmt.engines.phrase.tune.pool import Pool, Vector, corpus_bleu

EPOCHS = 60


def batch_mira(pool: Pool, start: Vector, seed: int) -> Vector:
    """The averaged weights of the epoch that scores best on the pool."""
    random = np.random.default_rng(seed)
    sentences = [
        (np.ascontiguousarray(features.T), np.ascontiguousarray(statistics.T))
        for features, statistics in zip(pool.features, pool.statistics, strict=True)
    ]
    orders = [random.permutation(len(sentences)).tolist() for _ in range(EPOCHS)]
    epochs = _native.run_mira(sentences, start.tolist(), orders)
    weights, _ = max(epochs, key=lambda epoch: corpus_bleu(np.array(epoch[1])))
    return np.array(weights)
