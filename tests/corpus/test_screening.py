import random

import pytest

import toy
from freshmt.corpus.screening import SLIPPED, marking_slips
from freshmt.formats.units import Unit


def sides(count):
    rng = random.Random(1)
    lengths = [rng.randint(2, 30) for _ in range(count)]
    return ["word " * n for n in lengths], ["mot " * (n + rng.randint(0, 2)) for n in lengths]


def marked(sources, targets):
    units = [Unit(*pair, line) for line, pair in enumerate(zip(sources, targets, strict=False))]
    found = list(marking_slips(units))
    assert [unit[:3] for unit in found] == [unit[:3] for unit in units]
    return [unit.line for unit in found if unit.fault == SLIPPED]


@pytest.mark.parametrize("count", [0, 1, 49, 50, 99, 100, 1234])
def test_pairs_in_step_are_left_alone(count):
    assert marked(*sides(count)) == []
    assert marked(["same"] * count, ["même"] * count) == []


@pytest.mark.parametrize("dropped", [1, 2, 3])
@pytest.mark.parametrize("side", [0, 1])
def test_all_after_a_dropped_line_is_marked(side, dropped):
    both = sides(333)
    del both[side][100 : 100 + dropped]
    assert marked(*both) == list(range(100, 333 - dropped))


def test_a_slipped_delivery_is_refused(tmp_path):
    sources, targets = sides(80)
    files = toy.write_pairs(tmp_path, zip(sources[1:], targets, strict=False))
    done = toy.freshmt(toy.make_project(tmp_path), "add", *files, check=2)
    assert f"no usable pair (79 {SLIPPED})" in done.stderr
    assert "look for a line that one side lacks" in done.stderr
