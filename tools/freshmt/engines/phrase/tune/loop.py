"""Tuning's outer loop: decode, merge the n-best lists, optimise, and again."""

from collections.abc import Callable, Sequence

import numpy as np

from freshmt.engines.phrase.decode.results import NBestLists, Weights
from freshmt.engines.phrase.system import FoundWeights
from freshmt.engines.phrase.tune.pool import Optimizer, Pool, Vector
from freshmt.errors import FreshmtError, InputError

_FEW_NEW = 0.01  # of the hypotheses in one decode
_STILL = 1e-5  # the largest change in a weight
_FLAT_BLEU = 0.1
_FLAT_DECODES = 3


def tune(
    decode: Callable[[Weights], NBestLists],
    references: Sequence[str],
    initial: Weights,
    *,
    optimizer: Optimizer,
    max_iterations: int,
    seed: int,
    report: Callable[[str], None],
) -> FoundWeights:
    """The weights that decoded best: `initial`, or those of one of the iterations after it."""
    if not references:
        raise InputError("The dev set is empty. Add pairs with `freshmt add --role dev`.")
    lists = decode(initial)
    pool = Pool(references, lists.columns)
    vector = _flatten(initial, pool.columns)
    tried, history = [initial], []
    while True:
        new = pool.add(lists)
        history.append(pool.decoded_bleu(lists))
        iteration = len(history) - 1
        report(f"iteration {iteration}: dev BLEU {history[-1]:.2f}, {new:,} new hypotheses")
        if iteration >= max_iterations or new < _FEW_NEW * len(lists.texts) or _is_flat(history):
            break
        previous, vector = vector, _normalize(optimizer(pool, vector, seed + iteration))
        if np.abs(vector - _normalize(previous)).max() < _STILL:
            break
        tried.append(initial | _unflatten(vector, pool.columns))
        lists = decode(tried[-1])
    # Among equals the latest wins: it was fitted to the most hypotheses.
    best = max(range(len(history)), key=lambda index: (history[index], index))
    return FoundWeights(tried[best], history[best], history)


def _is_flat(history: list[float]) -> bool:
    """Level with the best. A level stretch below it is MIRA recovering from an early overshoot."""
    recent = history[-_FLAT_DECODES:]
    return len(recent) == _FLAT_DECODES and max(history) - min(recent) < _FLAT_BLEU


def _normalize(vector: Vector) -> Vector:
    """Absolute values sum to 1, as in mert-moses.pl: beam widths and step sizes assume a scale."""
    return vector / (float(np.abs(vector).sum()) or 1.0)


def _flatten(weights: Weights, columns: dict[str, int]) -> Vector:
    for name, width in columns.items():
        if len(weights.get(name, ())) != width:
            raise FreshmtError(
                f"The decoder gives {width} values for {name}, "
                f"which has {len(weights.get(name, ()))} weights."
            )
    return np.array([value for name in columns for value in weights[name]], np.float64)


def _unflatten(vector: Vector, columns: dict[str, int]) -> Weights:
    values = iter(vector.tolist())
    return {name: [next(values) for _ in range(width)] for name, width in columns.items()}
