import numpy as np
import pytest

from freshmt.engines.phrase.align.numbered import MAX_LENGTH, read_numbered
from freshmt.engines.phrase.align.priors import Priors
from freshmt.engines.phrase.align.symmetrize import TwoWayAlignment
from freshmt.errors import FreshmtError
from freshmt.files import write_lines


@pytest.fixture
def texts(tmp_path):
    def number(*sides):
        for name, lines in zip("st", sides, strict=True):
            write_lines(tmp_path / name, lines)
        return [read_numbered(tmp_path / name) for name in "st"]

    return number


@pytest.fixture
def saved(texts, tmp_path):
    pair = texts(["a b", "a c"], ["y x", "w z z"])
    priors = Priors.over(*pair)
    priors.count(TwoWayAlignment(*pair, np.array([1, 0, 2, 3, 3]), np.array([1, 0, 2, -1])))
    priors.save(tmp_path / "priors")
    return tmp_path / "priors"


def lexicon(pair, paths):
    priors = Priors.over(*pair)
    priors.load(paths)
    entries = zip(*priors.lexicon(), strict=True)
    return {pair[0].words[s] + b" " + pair[1].words[t]: count for s, t, count in entries}


@pytest.mark.parametrize(
    ("source", "target", "copies", "expected"),
    [
        ("c b a", "w x y z", 1, {b"a x": 1, b"a w": 1, b"b y": 1}),
        ("new A", "X new", 3, {b"a x": 3}),
        ("new", "x", 1, {}),
        ("", "", 1, {}),
    ],
)
def test_agreed_links_are_read_for_own_words(texts, saved, source, target, copies, expected):
    assert lexicon(texts([source], [target]), [saved] * copies) == expected


def test_a_word_on_both_sides_counts_as_one_more_link(texts, tmp_path):
    pair = texts(["[ 7 a"], ["x 7 ["])
    priors = Priors.over(*pair)
    priors.count(TwoWayAlignment(*pair, np.array([2, 1, -1]), np.array([-1, 1, 0])))
    priors.expect_copies()
    # One entry for each word pair: eflomal garbles a pair that is listed twice.
    assert np.column_stack(priors.lexicon()).tolist() == [[0, 2, 1], [1, 1, 2], [2, 0, 1]]
    assert [side.links.tolist() for side in priors.sides] == [[1, 2, 1], [1, 2, 1]]


def test_totals_fertilities_and_jumps(texts, saved):
    priors = Priors.over(*texts(["c new a"], ["z x"]))
    priors.load([saved])
    source, target = priors.sides
    assert source.links.tolist() == [0, 0, 2]
    assert source.fertilities[:, :3].tolist() == [[0, 0, 1], [0, 0, 0], [0, 2, 0]]
    assert target.fertilities[:, :3].tolist() == [[2, 0, 0], [0, 1, 0]]
    jumps = [{at - MAX_LENGTH: n for at, n in enumerate(s.jumps) if n} for s in priors.sides]
    assert jumps == [{-1: 1, 0: 1, 1: 3, 2: 2}, {-1: 1, 1: 1, 2: 2, 3: 1}]


def test_a_stray_link_between_frequent_words_is_dropped(texts, tmp_path):
    pair = texts(["a b"] * 1500 + ["a", "a"], ["x y"] * 1500 + ["y", "rare"])
    priors = Priors.over(*pair)
    priors.count(TwoWayAlignment(*pair, np.arange(3002), np.arange(3002)))
    priors.save(tmp_path / "priors")
    assert lexicon(pair, [tmp_path / "priors"]) == {b"a x": 1500, b"b y": 1500, b"a rare": 1}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:16],
        lambda data: data[:-8],
        lambda data: data[:8] + b"\x02" + data[9:],
        lambda data: b"LEX\ta\tx\t1\n" * 8,
    ],
)
def test_a_damaged_or_foreign_file_is_refused(texts, saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(FreshmtError, match="cannot be read as alignment priors"):
        lexicon(texts(["a"], ["x"]), [saved])
