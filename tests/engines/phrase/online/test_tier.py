"""The tier alone, on a toy release. docs/online-learning.md numbers the paper's complaints."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from freshmt.engines.phrase.decode.embedded import LIVE, EmbeddedDecoder
from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.online.tier import MAX_TOKENS, Tier
from freshmt.engines.phrase.online.weights import DEFAULT_WEIGHTS, decoder_weights, read_tier

DIRECT, INVERSE, GAIN = 2, 3, 21
KNOWN = "the bis bem bur the bal .", "le mebet sibet rubet le labet ."


def tokens(count, seed, topic):
    return [tuple(s.lower().replace(".", " .") for s in p) for p in toy.pairs(count, seed, topic)]


@pytest.fixture(scope="module")
def system(trained):
    return trained("embedded") / "releases/smt-0001"


@pytest.fixture(scope="module")
def static(system):
    return EmbeddedDecoder(system / "moses.ini")


@pytest.fixture(scope="module")
def weights(system):
    return decoder_weights(read_ini(system / "moses.ini"), DEFAULT_WEIGHTS)


@pytest.fixture(scope="module")
def priors(system):
    return read_tier(system)[0]


@pytest.fixture(scope="module")
def start(priors, static, weights):
    def tier_and_best(pairs=(), max_pairs=1000):
        tier = Tier(priors, max_pairs)
        for number, pair in enumerate(pairs):
            tier.learn(number, *pair)
        decoder = static.with_tier(tier.native, weights)
        return tier, lambda sentence: decoder.translate([sentence])[0][0]

    return tier_and_best


@pytest.mark.parametrize(
    ("source", "target", "links"),
    [
        (*KNOWN, "0-0 1-2 2-1 3-3 4-4 5-5 6-6"),
        ("the zork bur the bal .", "le quux rubet le labet .", "0-0 1-1 2-2 3-3 4-4 5-5"),
        ("the bis zork .", "le quux sibet .", "0-0 1-2 2-1 3-3"),
        ("the bem bur the bal .", "le quux rubet le labet .", "0-0 1-1 2-2 3-3 4-4 5-5"),
        ("Alpha7 Beta9", "Beta9 Alpha7", "0-1 1-0"),
        ("[ word ] bal", "[ word ] labet", "0-0 1-1 2-2 3-3"),
        ("| | | bal", "| | | labet", "0-0 1-1 2-2 3-3"),
        ("zork", "quux", "0-0"),
        ("", "quux", ""),
        ("a " * (MAX_TOKENS + 1), "b", ""),
    ],
    ids=["known", "new", "swapped", "new sense", "names", "signs", "run", "entry", "empty", "long"],
)
def test_links(start, source, target, links):
    assert " ".join(f"{i}-{j}" for i, j in start()[0].learn(1, source, target)) == links


def test_the_aligner_learns_and_forgets(start):
    tier, _ = start()
    unsure = tier.learn(9, "zork frob", "quux plugh")
    tier.forget(9)
    tier.learn(1, "the zork .", "le plugh .")
    assert tier.learn(9, "zork frob", "quux plugh") == [(0, 1), (1, 0)] != unsure
    tier.forget(1)
    assert tier.learn(9, "zork frob", "quux plugh") == unsure


def test_1_an_empty_tier_changes_nothing(start, static):
    _, best = start()
    for source, _ in tokens(10, 5, 0) + tokens(3, 5, 2):
        ours, theirs = best(source), static.translate([source])[0][0]
        assert (ours.text, ours.score) == (theirs.text, theirs.score)
        assert not any(ours.features[LIVE])


def test_1_phrases_have_probabilities_in_both_directions(start):
    _, best = start([("zork", "quux")] * 3 + [("zork", "plugh")] + [("frob", "quux")] * 6)
    found = best("zork")
    # Each total has one added, for what has not been seen yet.
    expected = {"quux": (3 / 5, 3 / 10), "plugh": (1 / 5, 1 / 2)}[found.text]
    logs = found.features[LIVE][DIRECT], found.features[LIVE][INVERSE]
    assert tuple(map(math.exp, logs)) == pytest.approx(expected)


def test_3_it_translates_while_it_learns_and_forgets(start):
    tier, best = start(max_pairs=20)
    done = threading.Event()

    def translate():
        texts = {best("the zork .").text}
        while not done.is_set():
            texts.add(best("the zork .").text)
        return texts

    tier.learn(10**6, "the zork .", "le quux .")
    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(translate) for _ in range(2)]
        for number, pair in enumerate(tokens(500, 1, 2)):
            tier.learn(number, *pair)
        done.set()
    assert [reader.result() for reader in readers] == [{"le quux ."}] * 2


def test_4_it_is_bounded_and_the_oldest_leave(start):
    tier, best = start([(f"{toy.word(n)}s x", f"t{toy.word(n)} y") for n in range(300)], 3)
    assert tier.numbers == [297, 298, 299]
    assert [best(word).text for word in ("cjgs", "cjhs")] == ["cjgs", "tcjh"]
    assert tier.native.entries < 50


def test_5_the_language_model_learns(start):
    source, target = KNOWN
    _, best = start([("zork frob a b c d e", target)])
    _, unrelated = start([("zork frob a b c d e", "a b c d e f g")])
    assert best(source).features[LIVE][GAIN] > 0 > unrelated(source).features[LIVE][GAIN]


@pytest.mark.parametrize(("taught", "asked"), [("Zork", "zork"), ("éz", "Éz"), ("Жук", "жук")])
def test_a_new_word_is_known_with_either_first_letter(start, taught, asked):
    _, best = start([(f"{taught} bur the bal .", "quux rubet le labet .")])
    assert best(f"the {asked} .").text == "le quux ."


def test_a_score_is_its_features_times_the_weights(system, static, weights, start):
    tier, _ = start(tokens(30, 1, 2) + tokens(10, 1, 0))
    decoder = static.with_tier(tier.native, weights)
    named = read_ini(system / "moses.ini").weights | {LIVE: weights}
    source, _ = tokens(30, 1, 2)[-1]
    for found in decoder.translate([f"{source} {KNOWN[0]}"], 20)[0]:
        total = sum(np.dot(named[name], values) for name, values in found.features.items())
        assert found.score == pytest.approx(total, abs=1e-3)
        assert all(j < len(found.text.split()) for _, j in found.links)


_LINES = st.lists(st.sampled_from(["the", "bis", "le", "x", "Y", "é", "."]), max_size=12)


@given(st.lists(st.tuples(st.integers(0, 5), _LINES, _LINES), max_size=10), _LINES)
def test_forgetting_everything_leaves_nothing(start, static, pairs, asked):
    tier, best = start()
    for number, source, target in pairs:
        tier.learn(number, " ".join(source), " ".join(target))
    assert math.isfinite(best(" ".join(asked)).score)
    for number, *_ in pairs:
        tier.forget(number)
    assert (tier.numbers, tier.native.entries) == ([], 0)
    assert best(" ".join(asked)).text == static.translate([" ".join(asked)])[0][0].text
