"""The process that learns post-edits for a served release. `serving.NeuralLearner` is its caller.

Calls come on its standard input, and it ends when that closes.
"""

import os
import pickle
import sys
from contextlib import closing, suppress
from pathlib import Path

from freshmt.corpus.project import Project
from freshmt.engines.neural.stages import QUANTIZED
from freshmt.engines.release import read_manifest
from freshmt.errors import FreshmtError
from freshmt.files import remove
from freshmt.formats.units import Pair
from freshmt.startup import shorten_start_and_exit
from freshmt.text.plain import training_pairs
from freshmt.text.spans import SpanFinder

# Translation goes first, but a busy machine still learns.
_NICENESS = 5


class _Learning:
    def __init__(
        self, project: Project, release: str, state: Path, withdrawn: list[int], handover: Path
    ) -> None:
        import torch

        from freshmt.engines.neural.online import open_learner

        torch.set_num_threads(max(1, project.threads // 2))
        self._learner = open_learner(project, read_manifest(project, release), state, withdrawn)
        self._handover = handover
        self._start = project.releases / release / QUANTIZED
        self._finder = SpanFinder(project.settings.protected)
        self._pairs: list[Pair] = []

    def learn(self, number: int, pair: Pair) -> str:
        (plain,) = training_pairs([pair], self._finder)
        self._pairs.append(plain)
        try:
            return self._learner.learn(number, *plain)
        except Exception as error:  # Or every new process would end at the same post-edit.
            return repr(error)

    def quantize(self) -> None:
        from freshmt.engines.neural.quantize import quantize

        self._handover.parent.mkdir(parents=True, exist_ok=True)
        quantize(self._learner.model, self._handover, self._pairs, self._start)

    def close(self) -> None:
        remove(self._handover)  # Its caller may have gone without taking it.
        self._learner.close()


def _work() -> None:
    os.nice(_NICENESS)
    shorten_start_and_exit()
    calls, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # A library may print.
    with suppress(EOFError, BrokenPipeError), closing(_Learning(*pickle.load(calls))) as learning:
        replies.write(pickle.dumps(None))
        while True:
            method, *arguments = pickle.load(calls)
            replies.write(pickle.dumps(getattr(learning, method)(*arguments)))


if __name__ == "__main__":
    try:
        _work()
    except (FreshmtError, OSError) as error:
        sys.exit(str(error))
