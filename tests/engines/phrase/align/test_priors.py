import numpy as np
import pytest

from freshmt.engines.phrase.align.numbered import MAX_LENGTH, TwoWayAlignment, numbered
from freshmt.engines.phrase.align.priors import Priors, map_priors, merge_priors
from freshmt.errors import FreshmtError


def texts(*sides):
    return list(map(numbered, sides))


@pytest.fixture
def saved(tmp_path):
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
def test_agreed_links_are_read_for_own_words(saved, source, target, copies, expected):
    assert lexicon(texts([source], [target]), [saved] * copies) == expected


def test_totals_and_jumps(saved):
    priors = Priors.over(*texts(["c new a"], ["z x"]))
    priors.load([saved])
    source, target = priors.sides
    assert source.links.tolist() == [0, 0, 2]
    assert source.tokens.tolist() == [1, 0, 2]
    assert target.tokens.tolist() == [2, 1]
    jumps = [{at - MAX_LENGTH: n for at, n in enumerate(s.jumps) if n} for s in priors.sides]
    assert jumps == [{-1: 1, 0: 1, 1: 3, 2: 2}, {-1: 1, 1: 1, 2: 2, 3: 1}]


def test_version_1_is_read_with_its_tokens_by_fertility(saved):
    arrays = map_priors(saved)
    for at in (2, 6):
        arrays[at] = np.hstack(
            [arrays[at] - 1, np.ones_like(arrays[at]), np.zeros((len(arrays[at]), 6), int)]
        )
    header = np.fromfile(saved, "<i8", 5)
    header[1] = 1
    old = saved.with_name("old")
    old.write_bytes(b"".join(array.tobytes() for array in [header, *arrays]))
    for file in (old, saved):
        merge_priors([file], file)
    assert old.read_bytes() == saved.read_bytes()


def test_a_stray_link_between_frequent_words_is_dropped(tmp_path):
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
        lambda data: data[:8] + b"\x03" + data[9:],
        lambda data: b"LEX\ta\tx\t1\n" * 8,
    ],
)
def test_a_damaged_or_foreign_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(FreshmtError, match="cannot be read as alignment priors"):
        lexicon(texts(["a"], ["x"]), [saved])
