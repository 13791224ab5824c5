import numpy as np
import pytest

from freshmt.engines.phrase.align.numbered import read_numbered
from freshmt.engines.phrase.align.symmetrize import (
    TwoWayAlignment,
    grow_diag_final_and,
    link_copied_runs,
)
from freshmt.files import write_lines


@pytest.mark.parametrize(
    ("sources", "targets", "expected"),
    [
        (["| | | a"], ["x | | |"], ["0-1 1-2 2-3"]),
        (["- - = ="], ["= = - -"], ["2-0 3-1 0-2 1-3"]),
        (["* * a * *"], ["* * x y * *"], ["0-0 1-1 3-4 4-5"]),
        (["* * a * *"], ["* * x"], [""]),
        (["- - -"], ["- -"], [""]),
        (["very very"], ["très très"], [""]),
        (["a -", "- a"], ["x -", "- x"], ["", ""]),
        (["! !", "", "a ! !"], ["x", "! !", "! !"], ["", "", "1-0 2-1"]),
        ([""], [""], [""]),
    ],
)
def test_only_runs_that_match_are_linked(tmp_path, sources, targets, expected):
    write_lines(tmp_path / "source", sources)
    write_lines(tmp_path / "target", targets)
    source, target = read_numbered(tmp_path / "source"), read_numbered(tmp_path / "target")
    unlinked = np.full(len(target.tokens), -1), np.full(len(source.tokens), -1)
    alignment = TwoWayAlignment(source, target, *unlinked)
    link_copied_runs(alignment)
    assert grow_diag_final_and(alignment) == expected
