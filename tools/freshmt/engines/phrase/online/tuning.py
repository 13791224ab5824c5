"""Tunes the tier's weights on a replayed stream. The release's own weights stay as they are."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from freshmt.engines.phrase.decode.embedded import LIVE, EmbeddedDecoder
from freshmt.engines.phrase.decode.ini import MosesIni
from freshmt.engines.phrase.decode.results import NBestLists, Weights
from freshmt.engines.phrase.online.tier import Tier
from freshmt.engines.phrase.online.weights import DEFAULT_WEIGHTS, TierWeights, unit_of
from freshmt.engines.phrase.tune import loop
from freshmt.engines.phrase.tune.mira import batch_mira

# The release's whole score, as one feature.
_RELEASE = "Release"


def tune_tier(
    decoder: EmbeddedDecoder,
    ini: MosesIni,
    priors: Sequence[Path],
    pairs: Sequence[tuple[str, str]],
    *,
    nbest: int,
    threads: int,
    max_iterations: int,
    seed: int,
    report: Callable[[str], None],
) -> TierWeights:
    """The tier's weights in the units of the decoder's `ini`, and each replay's BLEU."""
    unit = unit_of(ini)
    start = [unit * weight for weight in DEFAULT_WEIGHTS]
    columns = decoder.nbest_lists([], {}, 1).columns
    release = np.array([value for name in columns for value in ini.weights[name]], np.float32)
    # As a unit vector, it moves as fast under the optimiser as its parts would.
    scale = math.hypot(*release.tolist()) or 1.0

    def of_tier(tried: Weights) -> list[float]:
        return [value * scale / max(tried[_RELEASE][0], 1e-3) for value in tried[LIVE]]

    def decode(tried: Weights) -> NBestLists:
        lists = _replay(decoder, of_tier(tried), priors, pairs, nbest, threads)
        own, live = np.hsplit(np.vstack([one.features for one in lists]), [len(release)])
        return NBestLists(
            {_RELEASE: 1, LIVE: len(start)},
            np.repeat(np.arange(len(lists), dtype=np.int32), [len(one.texts) for one in lists]),
            [text for one in lists for text in one.texts],
            # Not by `@`, whose last bits vary with the processor and the threads.
            np.column_stack([(own * release).sum(axis=1) / scale, live]),
        )

    tuned = loop.tune(
        decode,
        [target for _, target in pairs],
        {_RELEASE: [scale], LIVE: start},
        optimizer=batch_mira,
        max_iterations=max_iterations,
        seed=seed,
        report=report,
    )
    # A dev set is small, and fills the tier less than use will. So the defaults keep half the say.
    halfway = np.mean([of_tier(tuned.weights), start], axis=0) / unit
    return TierWeights(halfway.tolist(), tuned.history)


def _replay(
    decoder: EmbeddedDecoder,
    weights: list[float],
    priors: Sequence[Path],
    pairs: Sequence[tuple[str, str]],
    nbest: int,
    threads: int,
) -> list[NBestLists]:
    """Each pair's list, made before it is learnt. Learning is cheap, so each thread does it all."""

    def share(thread: int) -> list[NBestLists]:
        tier = Tier(priors, len(pairs))
        learning, lists = decoder.with_tier(tier.native, weights), []
        for number, (source, target) in enumerate(pairs):
            if number % threads == thread:
                lists.append(learning.nbest_lists([source], {}, nbest))
            tier.learn(number, source, target)
        return lists

    with ThreadPoolExecutor(threads) as pool:
        shares = list(pool.map(share, range(threads)))
    return [shares[number % threads][number // threads] for number in range(len(pairs))]
