"""Tuning by Moses's own kbmira, run on the pool of n-best lists.

kbmira's duplicate filter compares a hypothesis with itself, so it drops any whose hash falls in
a bucket that is taken. With Boost 1.74 it keeps 16 for a sentence, the earliest it reads. So it is
run in rounds, each reading first the hypotheses that matter at the weights found so far.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from freshmt.engines.phrase.moses.process import run, workspace
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tune.mira import EPOCHS
from freshmt.engines.phrase.tune.pool import (
    HYPOTHESIS_LENGTH,
    ORDER,
    REFERENCE_LENGTH,
    Optimizer,
    Pool,
    Vector,
)
from freshmt.errors import FreshmtError
from freshmt.files import read_lines, write_lines

_ROUNDS = 6
_MOST_HYPOTHESES = 40
# Times the logarithms of the statistics: log(mean precision * reference length).
_LOG_BLEU = np.array([1 / ORDER, -1 / ORDER] * ORDER + [1], np.float32)


def kbmira_optimizer(tools: Toolbox, scratch: Path) -> Optimizer:
    program = tools.find("kbmira")

    def one_round(pool: Pool, found: list[Vector], seed: int) -> Vector:
        start, chosen = found[-1], list(_most_telling(pool, found))
        with workspace(scratch) as work:
            write_lines(work / "features", _blocks("FEATURES", pool.features, chosen))
            write_lines(work / "scores", _blocks("SCORES", pool.statistics, chosen))
            write_lines(work / "start", (f"w{n}= {value:.8g}" for n, value in enumerate(start)))
            options = f"-F features -S scores -d start -o tuned -J {EPOCHS // _ROUNDS}"
            run([program, *options.split(), "-r", str(seed % 2**31)], work)
            # It writes nothing, and exits 0, when no epoch scores above zero.
            if not (work / "tuned").exists():
                return start
            tuned = np.array([float(line.split()[1]) for line in read_lines(work / "tuned")])
        if tuned.shape != start.shape or not np.isfinite(tuned).all():
            raise FreshmtError(f"kbmira did not give {len(start)} finite weights. See the log.")
        return tuned

    def optimize(pool: Pool, start: Vector, seed: int) -> Vector:
        found = [start]
        for _ in range(_ROUNDS):
            found.append(one_round(pool, found, seed))
        return max(found[1:], key=pool.bleu)

    return optimize


def _most_telling(pool: Pool, found: list[Vector]) -> Iterator[list[int]]:
    """For each sentence, the hopes and fears of all these weights, then the runners-up."""
    weights = np.array(found[::-1], np.float32)
    # MIRA's background is the decayed sum of about a thousand sentences.
    background = 1000 * np.mean([statistics[0] for statistics in pool.statistics], axis=0) + 1
    for features, statistics in zip(pool.features, pool.statistics, strict=True):
        scores = weights.dot(features.T)
        gains = _gains((statistics + background).T)
        rankings = np.argsort(-np.stack([scores + gains, scores - gains], axis=1))
        rows = rankings.transpose(2, 0, 1)[:_MOST_HYPOTHESES].ravel().tolist()
        yield list(dict.fromkeys(rows))[:_MOST_HYPOTHESES]


def _gains(statistics: NDArray[np.float32]) -> NDArray[np.float32]:
    """BLEU of each column, scaled by its reference length (Chiang et al. 2008)."""
    brevity = np.minimum(1 - statistics[REFERENCE_LENGTH] / statistics[HYPOTHESIS_LENGTH], 0)
    gains: NDArray[np.float32] = np.exp(_LOG_BLEU.dot(np.log(statistics)) + brevity)
    return gains


def _blocks(
    kind: str, matrices: list[NDArray[np.float32]], chosen: list[list[int]]
) -> Iterator[str]:
    """The text format of Moses's `extractor`: a block for each sentence."""
    for sentence, (matrix, rows) in enumerate(zip(matrices, chosen, strict=True)):
        columns = matrix.shape[1]
        yield f"{kind}_TXT_BEGIN_0 {sentence} {len(rows)} {columns} dense"
        template = " ".join(["%.7g"] * columns)
        yield from (template % tuple(row) for row in matrix[rows].tolist())
        yield f"{kind}_TXT_END_0"
