"""Tuning by Moses's own kbmira, run on the pool of n-best lists."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from freshmt.errors import FreshmtError
from freshmt.files import read_lines, write_lines
from freshmt.moses.process import run, workspace
from freshmt.moses.tools import Toolbox
from freshmt.tune.pool import Optimizer, Pool, Vector


def kbmira_optimizer(tools: Toolbox, scratch: Path) -> Optimizer:
    program = tools.find("kbmira")

    def optimize(pool: Pool, start: Vector, seed: int) -> Vector:
        with workspace(scratch) as work:
            write_lines(work / "features", _blocks("FEATURES", pool.features))
            write_lines(work / "scores", _blocks("SCORES", pool.statistics))
            write_lines(work / "start", (f"w{n}= {value:.8g}" for n, value in enumerate(start)))
            options = f"-F features -S scores -d start -o tuned -r {seed % 2**31}"
            run([program, *options.split()], work)
            # It writes nothing, and exits 0, when no epoch scores above zero.
            if not (work / "tuned").exists():
                return start
            tuned = np.array([float(line.split()[1]) for line in read_lines(work / "tuned")])
        if tuned.shape != start.shape or not np.isfinite(tuned).all():
            raise FreshmtError(f"kbmira did not give {len(start)} finite weights. See the log.")
        return tuned

    return optimize


def _blocks(kind: str, matrices: list[NDArray[np.float32]]) -> Iterator[str]:
    """The text format of Moses's `extractor`: a block for each sentence."""
    for sentence, matrix in enumerate(matrices):
        rows, columns = matrix.shape
        yield f"{kind}_TXT_BEGIN_0 {sentence} {rows} {columns} dense"
        template = " ".join(["%.7g"] * columns)
        yield from (template % tuple(row) for row in matrix.tolist())
        yield f"{kind}_TXT_END_0"
