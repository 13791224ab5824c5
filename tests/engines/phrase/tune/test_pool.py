import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from freshmt.engines.phrase.decode.results import NBestLists
from freshmt.engines.phrase.tune.pool import Pool, corpus_bleu
from freshmt.errors import FreshmtError

COLUMNS = {"LM0": 1}
sentences = st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)


def lists(*rows):
    sentence, texts, values = zip(*rows, strict=True)
    features = np.array(values, np.float32)[:, None]
    return NBestLists(COLUMNS, np.array(sentence, np.int32), list(texts), features)


@given(sentences, st.lists(sentences, min_size=1, max_size=5))
def test_statistics_are_sacrebleus(reference, hypotheses):
    pool = Pool([reference], COLUMNS)
    pool.add(lists(*((0, text, number) for number, text in enumerate(hypotheses))))
    for text, row in zip(hypotheses, pool.statistics[0].tolist(), strict=True):
        score = sacrebleu.BLEU(tokenize="none").corpus_score([text], [[reference]])
        assert (row[0:8:2], row[1:8:2], row[8]) == (score.counts, score.totals, score.ref_len)


def test_a_hypothesis_is_new_by_its_text_or_its_features():
    pool = Pool(["a", "b"], COLUMNS)
    assert pool.add(lists((0, "a", 1), (0, "a", 1), (1, "a", 1))) == 2
    assert pool.add(lists((1, "a", 1.000001), (0, "a", 2), (0, "b", 1))) == 2
    assert [features.ravel().tolist() for features in pool.features] == [[1, 2, 1], [1]]


def test_bleu_by_the_decoders_ranking_and_by_weights():
    pool = Pool(["a b c d"], COLUMNS)
    decoded = lists((0, "x", 1), (0, "a b c d", 2))
    pool.add(decoded)
    assert pool.decoded_bleu(decoded) == 0
    assert [pool.bleu(np.array([weight])) for weight in (1.0, -1.0)] == [100, 0]


@pytest.mark.parametrize(
    ("statistics", "expected"),
    [
        ([4, 5, 3, 4, 2, 3, 1, 2, 5], 66.874),
        ([4, 4, 3, 3, 2, 2, 1, 1, 8], 36.788),
        ([3, 4, 2, 3, 1, 2, 0, 1, 4], 39.764),
        ([2, 2, 1, 1, 0, 0, 0, 0, 2], 100),
        ([0, 0, 0, 0, 0, 0, 0, 0, 2], 0),
    ],
)
def test_corpus_bleu(statistics, expected):
    assert corpus_bleu(np.array(statistics, float)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("numbers", [[0], [1], [0, 1, 2]])
def test_a_missing_or_extra_list_is_an_error(numbers):
    with pytest.raises(FreshmtError, match="do not match the dev set"):
        Pool(["a", "b"], COLUMNS).add(lists(*((number, "a", 1) for number in numbers)))
