"""eflomal takes no seed, so each claim here holds by a wide margin."""

import random

import pytest

from freshmt.engines.phrase.align import eflomal
from freshmt.engines.phrase.align.priors import merge_priors
from freshmt.errors import FreshmtError
from freshmt.files import read_lines, write_lines


@pytest.fixture
def align(tmp_path):
    def run(sources, targets, **options):
        paths = [tmp_path / name for name in ("source", "target", "links")]
        write_lines(paths[0], sources)
        write_lines(paths[1], targets)
        eflomal.align(*paths, threads=2, scratch=tmp_path / "scratch", **options)
        assert not list((tmp_path / "scratch").iterdir())
        return list(read_lines(paths[2]))

    return run


def cipher(pairs, seed):
    """Word-for-word translations in a shuffled order, and their true links."""
    chance = random.Random(seed)
    sources, targets, links = [], [], []
    for _ in range(pairs):
        words = chance.sample(range(40), 5)
        order = chance.sample(range(5), 5)
        sources.append(" ".join(f"é{word}" for word in words))
        targets.append(" ".join(f"t{words[place]}" for place in order))
        links.append(" ".join(f"{place}-{at}" for at, place in enumerate(order)))
    return sources, targets, links


def share_right(found, expected):
    pairs = [(set(a.split()), set(b.split())) for a, b in zip(found, expected, strict=True)]
    return sum(len(a & b) for a, b in pairs) / sum(len(a | b) for a, b in pairs)


def test_cold_across_chunks(align, monkeypatch):
    monkeypatch.setattr(eflomal, "_CHUNK", 70)
    sources, targets, links = cipher(400, seed=1)
    assert share_right(align(sources, targets), links) > 0.9


def test_priors_align_a_tiny_batch_whatever_its_case(align, tmp_path):
    align(*cipher(600, seed=1)[:2], save_priors=tmp_path / "priors")
    sources, targets, links = cipher(5, seed=2)
    found = align(map(str.upper, sources), targets, priors=[tmp_path / "priors"])
    assert share_right(found, links) > 0.7


def test_words_seen_once_are_linked_to_their_copies(align, tmp_path):
    align(*cipher(600, seed=1)[:2], save_priors=tmp_path / "priors")
    sources = [f"{n}a {n}b {n}c" for n in range(100)]
    targets = [f"{n}c {n}a {n}b" for n in range(100)]
    for priors in ([], [tmp_path / "priors"]):
        assert share_right(align(sources, targets, priors=priors), ["0-1 1-2 2-0"] * 100) > 0.9


def test_a_false_friend_keeps_its_translation(align):
    sources, targets, links = cipher(400, seed=1)
    # Each word is now spelt like the translation of another.
    targets = [" ".join(f"é{(int(w[1:]) + 1) % 40}" for w in line.split()) for line in targets]
    assert share_right(align(sources, targets), links) > 0.9


def test_a_shard_learns_from_the_others(align, tmp_path):
    shards = [cipher(600, seed=1), cipher(5, seed=2)]
    files, surveys = [tmp_path / "source", tmp_path / "target"], [tmp_path / "0", tmp_path / "1"]
    for (sources, targets, _), found in zip(shards, surveys, strict=True):
        write_lines(files[0], sources)
        write_lines(files[1], targets)
        eflomal.survey(*files, found, shard_of=605, threads=2, scratch=tmp_path)
    merge_priors(surveys, tmp_path / "pooled")
    sources, targets, links = shards[1]
    found = align(sources, targets, priors=[tmp_path / "pooled"], shard_of=605)
    assert share_right(found, links) > 0.7


@pytest.mark.parametrize(
    ("sources", "targets"),
    [
        ([], []),
        ([""], [""]),
        (["a b", "a"], ["", ""]),
        (["a"], ["x"]),
        (["a b", "", "a", "a\u2028b\u00a0c", "a  b "], ["x y", "x", "", "x", "x y"]),
        (["a " * 1024, "a " * 1023], ["x", "x y"]),
    ],
)
def test_odd_batches_give_a_line_a_pair_with_links_in_range(align, tmp_path, sources, targets):
    priors = tmp_path / "priors"
    for options in ({"save_priors": priors}, {"priors": [priors]}):
        lines = align(sources, targets, **options)
        for line, *pair in zip(lines, sources, targets, strict=True):
            lengths = [len(side.encode().split()) for side in pair]
            for link in line.split():
                source, target = map(int, link.split("-"))
                assert source < lengths[0] < 1024
                assert target < lengths[1]


def test_sides_of_different_length_are_refused(align):
    with pytest.raises(FreshmtError, match=r"2 lines.*1 lines"):
        align(["a", "b"], ["x"])


def test_error_rate_on_the_hansards(align, corpora):
    sides = [list(read_lines(corpora / f"alignment-enfr/hansards.{side}")) for side in ("en", "fr")]
    hits = size = 0
    for line, gold in zip(
        align(*sides), read_lines(corpora / "alignment-enfr/hansards.gold"), strict=True
    ):
        found = {"-".join(str(int(n) + 1) for n in link.split("-")) for link in line.split()}
        sure = {link for link in gold.split() if "-" in link}
        hits += len(found & sure) + len(found & set(gold.replace("p", "-").split()))
        size += len(found) + len(sure)
    assert 1 - hits / size < 0.22
