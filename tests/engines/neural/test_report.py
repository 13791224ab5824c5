import pytest

from freshmt.evaluate.stream import describe, stream_report


def report(translations, static, post_edits):
    return stream_report(translations, static, post_edits, lowercase=False, language="de")


@pytest.mark.parametrize(
    ("translations", "static", "post_edits", "counts"),
    [
        (["a x", "a b"], ["a x", "a x"], ["a b", "a b"], (1, 1, 0)),
        (["a x", "a x", "a b"], ["a x", "b", "a x"], ["a b", "a b", "a b"], (1, 0, 1)),
        (["x", "b", "c"], ["x", "x", "x"], ["b", "c", "c"], (1, 1, 0)),
        (["a", "a"], ["x", "x"], ["a", "a"], (0, 0, 0)),
        (["x", "B"], ["x", "x"], ["b.", '"b"'], (1, 0, 0)),
    ],
)
def test_words_corrected_once(translations, static, post_edits, counts):
    corrected = report(translations, static, post_edits)["corrected"]
    assert (corrected["words"], corrected["right"], corrected["static_right"]) == counts


def test_an_engine_that_learns_halfway():
    right, wrong = "eins zwei drei vier", "one two three four"
    found = report([wrong] * 50 + [right] * 51, [wrong] * 101, [right] * 101)
    assert found["curve"] == [
        {"first": 1, "last": 50, "bleu": 0, "static_bleu": 0},
        {"first": 51, "last": 101, "bleu": pytest.approx(100), "static_bleu": 0},
    ]
    assert found["bleu"] == found["gain"] == pytest.approx(100 * 51 / 101)
    assert (found["static"]["ter"], found["p_better"]) == (100, 1 / 1001)
    assert "Gain +50.5 BLEU, p = 0.001" in describe(found)
