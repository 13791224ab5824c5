import random

import pytest

from freshmt.engines.phrase.align import embedded
from freshmt.engines.phrase.align.priors import merge_priors
from freshmt.errors import FreshmtError
from freshmt.files import read_lines


@pytest.fixture
def align(tmp_path):
    def run(sources, targets, threads=1, **options):
        embedded.align(sources, targets, tmp_path / "links", threads=threads, **options)
        return list(read_lines(tmp_path / "links"))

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


def test_a_cold_start_is_right_and_the_same_on_any_threads(align, tmp_path):
    sources, targets, links = cipher(3300, seed=1)
    # Words that translate nothing leave close calls.
    targets = [f"{line} x{number % 97}" for number, line in enumerate(targets)]
    one, three = (align(sources, targets, n, save_priors=tmp_path / str(n)) for n in (1, 3))
    assert share_right(one, links) > 0.9
    assert one == three
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_priors_align_a_tiny_batch_whatever_its_case(align, tmp_path):
    align(*cipher(600, seed=1)[:2], save_priors=tmp_path / "priors")
    sources, targets, links = cipher(5, seed=2)
    found = align(map(str.upper, sources), targets, priors=[tmp_path / "priors"])
    assert share_right(found, links) > 0.9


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


def test_both_words_of_a_rare_compound_are_linked_to_it(align):
    sources, targets, _ = cipher(400, seed=1)
    # As in real text, "script" is often left unlinked.
    sources += ["é1 server é2"] * 40 + ["é3 é4 script é5"] * 20 + ["é1 server script é2"]
    targets += ["t1 server t2"] * 40 + ["t3 t4 t5"] * 20 + ["t1 serverskript t2"]
    assert align(sources, targets)[-1] == "0-0 1-1 2-1 3-2"


def test_a_shard_learns_from_the_others(align, tmp_path):
    shards = [cipher(600, seed=1), cipher(5, seed=2)]
    surveys = [tmp_path / "0", tmp_path / "1"]
    for (sources, targets, _), found in zip(shards, surveys, strict=True):
        align(sources, targets, save_priors=found, part="survey")
    merge_priors(surveys, tmp_path / "pooled")
    sources, targets, links = shards[1]
    found = align(sources, targets, priors=[tmp_path / "pooled"], part="last")
    assert share_right(found, links) > 0.9


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("| | | a", "| | | a", "0-0 1-1 2-2 3-3"),
        ("- - = =", "= = - -", "0-2 1-3 2-0 3-1"),
        ("* * a b * *", "* * b a * *", "0-0 1-1 2-3 3-2 4-4 5-5"),
        ("= " * 60, "= " * 60, " ".join(f"{n}-{n}" for n in range(60))),
    ],
)
def test_a_copied_run_is_linked_in_order(align, source, target, expected):
    assert align([source], [target]) == [expected]


def test_the_longest_pair_keeps_its_precision(align):
    words = [f"w{number}" for number in range(1023)]
    found = align([" ".join(words)], [" ".join(words[500:] + words[:500])])
    assert found == [" ".join(f"{n}-{(n - 500) % 1023}" for n in range(1023))]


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
