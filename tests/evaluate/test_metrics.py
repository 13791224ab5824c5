import pytest
import sacrebleu

from freshmt.errors import InputError
from freshmt.evaluate.metrics import bleu, evaluate

HYPOTHESES = ["The cat sat on the mat.", "", "It rains a lot, he said."]
REFERENCES = ["the cat sat on a mat.", "Hello!", "It rains a lot, she said."]


@pytest.mark.parametrize("lowercase", [False, True])
def test_scores_are_sacrebleus(lowercase):
    scores = evaluate(HYPOTHESES, REFERENCES, lowercase=lowercase, language="en")
    expected = sacrebleu.BLEU(lowercase=lowercase)
    chrf = sacrebleu.CHRF(lowercase=lowercase)
    assert scores["bleu"] == expected.corpus_score(HYPOTHESES, [REFERENCES]).score
    assert scores["signature"] == str(expected.get_signature())
    assert scores["chrf"] == chrf.corpus_score(HYPOTHESES, [REFERENCES]).score
    assert scores["ter"] == pytest.approx(100 * 3 / 13)
    assert bleu(HYPOTHESES, REFERENCES, lowercase=lowercase, language="en") == scores["bleu"]


@pytest.mark.parametrize(
    ("hypotheses", "references", "expected"),
    [
        (["a b c d"], ["a b c d"], 100),
        (["a b"], ["a b"], 100),
        (["a b c x"], ["a b c d"], 100 * (3 / 4 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25),
        (["a b c d", ""], ["a b c d", "e"], 50),
        (["x"], ["y"], 0),
    ],
)
def test_sentence_bleu_is_the_mean_of_bleu_plus_one(hypotheses, references, expected):
    scores = evaluate(hypotheses, references, lowercase=False, language="en")
    assert scores["sentence_bleu"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("language", "tokenizer"),
    [("fr", "13a"), ("zh", "zh"), ("ZH_tw", "zh"), ("ja-JP", "char"), ("ko", "char")],
)
def test_the_tokenizer_follows_the_language(language, tokenizer):
    scores = evaluate(["a"], ["a"], lowercase=False, language=language)
    assert f"|tok:{tokenizer}|" in scores["signature"]


def test_ter_splits_chinese():
    scores = evaluate(["我喜欢猫"], ["我喜欢狗"], lowercase=False, language="zh")
    assert scores["ter"] == 25


@pytest.mark.parametrize("score", [bleu, evaluate])
@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [(["a"], ["a", "b"], "1 translations but 2 references"), ([], [], "nothing to score")],
)
def test_unusable_input_is_refused(score, hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        score(hypotheses, references, lowercase=False, language="en")
