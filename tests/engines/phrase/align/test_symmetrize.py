import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

from freshmt.engines.phrase.align.numbered import NumberedText
from freshmt.engines.phrase.align.symmetrize import TwoWayAlignment, grow_diag_final_and


def symmetrize(pairs):
    """Each pair is (source position of each target word, the reverse), with -1 for no link."""

    def text(side):
        starts = np.cumsum([0, *(len(pair[side]) for pair in pairs)])
        return NumberedText([b"w"], np.zeros(starts[-1], np.int32), starts)

    def links(side, other):
        placed = zip(pairs, other.starts, strict=False)
        return np.array([p if p < 0 else p + at for pair, at in placed for p in pair[side]], int)

    source, target = text(1), text(0)
    return grow_diag_final_and(TwoWayAlignment(source, target, links(0, source), links(1, target)))


CASES = [
    ([0, 1], [0, 1], "0-0 1-1"),
    ([], [], ""),
    ([-1], [-1, -1], ""),
    ([0, 0, 0], [2], "0-0 0-1 0-2"),  # grows backwards, over two passes
    ([0, 1], [0, -1], "0-0 1-1"),  # grows diagonally
    ([0, -1, 0], [0], "0-0"),  # not adjacent, and one word is covered
    ([0, -1, 2], [0, -1, -1], "0-0 2-2"),  # not adjacent, but both words are free
    ([0], [-1, -1, 0], "0-0"),  # in the final step the forward direction goes first
    ([0], [0], "0-0"),
    ([0, -1, 0], [2], "0-2"),  # does not grow from the sentence before
]


@pytest.mark.parametrize(("forward", "reverse", "expected"), CASES)
def test_one_pair(forward, reverse, expected):
    assert symmetrize([(forward, reverse)]) == [expected]


def test_pairs_do_not_affect_each_other():
    assert symmetrize([case[:2] for case in CASES]) == [case[2] for case in CASES]


@pytest.mark.moses
def test_equal_to_symal():
    chance = random.Random(1)

    def direction(size, other):
        near = (word * other // size + chance.randint(-2, 2) for word in range(size))
        return [place if 0 <= place < other and chance.random() < 0.9 else -1 for place in near]

    sizes = [(chance.randint(1, 25), chance.randint(1, 25)) for _ in range(3000)]
    pairs = [(direction(n, m), direction(m, n)) for n, m in sizes]
    lines = []
    for pair in pairs:
        lines.append("1")
        lines += [f"{len(d)} {'w ' * len(d)}# {' '.join(str(p + 1) for p in d)}" for d in pair]
    symal = Path(os.environ["MOSES_ROOT"], "bin", "symal")
    command = [symal, "-alignment=grow", "-diagonal=yes", "-final=yes", "-both=yes"]
    done = subprocess.run(
        command, input="\n".join(lines) + "\n", text=True, capture_output=True, check=True
    )
    assert symmetrize(pairs) == done.stdout.splitlines()
