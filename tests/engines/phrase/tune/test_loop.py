import numpy as np
import pytest

from freshmt.engines.phrase.decode.results import NBestLists
from freshmt.engines.phrase.tune.loop import tune
from freshmt.engines.phrase.tune.mira import batch_mira
from freshmt.errors import FreshmtError, InputError

COLUMNS = {"Good0": 1, "Noise0": 2}
INITIAL = {"UnknownWordPenalty0": [1.0], "Noise0": [0.5, 0.5], "Good0": [0.1]}
WORDS = list("abcdefghij")
REFERENCE = " ".join(WORDS)


def with_errors(count):
    return " ".join(WORDS[: 10 - count] + ["x"] * count)


def ranking_decoder(sentences):
    """Each sentence has 60 translations. Only Good0 says how right they are."""
    random = np.random.default_rng(1)
    errors = random.integers(7, size=(sentences, 60))
    features = np.dstack([-errors, random.normal(0, 3, (sentences, 60, 2))]).astype(np.float32)

    def decode(weights):
        top = np.argsort(-features @ np.array(weights["Good0"] + weights["Noise0"]))[:, :10]
        rows = np.repeat(np.arange(sentences, dtype=np.int32), 10)
        texts = [with_errors(count) for count in errors[rows, top.ravel()]]
        return NBestLists(COLUMNS, rows, texts, features[rows, top.ravel()])

    return decode


def run(decode, references, initial=INITIAL, **options):
    defaults = {"optimizer": batch_mira, "max_iterations": 8, "seed": 1, "report": print}
    return tune(decode, references, initial, **defaults | options)


def scripted(errors, *, fresh=True, moving=True, **options):
    """Tune with a decoder that makes so many errors each time, whatever the weights."""
    asked = []

    def decode(weights):
        asked.append(weights)
        features = np.full((1, 3), len(asked) * fresh, np.float32)
        text = with_errors(errors[len(asked) - 1])
        return NBestLists(COLUMNS, np.zeros(1, np.int32), [text], features)

    def optimizer(pool, start, seed):
        return 2 * start + [moving, 0, 0]

    return run(decode, [REFERENCE], optimizer=optimizer, **options), asked


def test_mira_finds_the_feature_that_matters_on_a_small_dev_set():
    decode, references = ranking_decoder(20), [REFERENCE] * 20
    tuned = run(decode, references)
    assert tuned.history[0] < 85
    assert tuned.dev_bleu == pytest.approx(100)
    assert tuned.weights["UnknownWordPenalty0"] == [1.0]
    assert np.abs(tuned.weights["Good0"] + tuned.weights["Noise0"]).sum() == pytest.approx(1)
    assert run(decode, references) == tuned != run(decode, references, seed=2)


@pytest.mark.parametrize("reference", ["", "a", "nothing in common here"])
def test_weights_stay_finite_when_little_can_match(reference):
    tuned = run(ranking_decoder(3), [reference] * 3)
    assert np.isfinite(tuned.weights["Good0"] + tuned.weights["Noise0"] + tuned.history).all()


@pytest.mark.parametrize(
    ("errors", "options", "decodes", "best"),
    [
        ([3, 1, 2, 4, 0], {"max_iterations": 3}, 4, 1),
        ([1, 2, 3], {"max_iterations": 1}, 2, 0),
        ([3, 1], {"max_iterations": 0}, 1, 0),
        ([3, 1, 1, 1, 0], {}, 4, 3),
        ([2, 5, 5, 5, 1, 1, 1, 0], {}, 7, 6),
        ([3, 3, 0], {"fresh": False}, 2, 1),
        ([3, 0], {"moving": False}, 1, 0),
    ],
)
def test_when_it_stops_and_which_weights_it_keeps(errors, options, decodes, best):
    messages = []
    tuned, asked = scripted(errors, report=messages.append, **options)
    assert len(asked) == len(tuned.history) == len(messages) == decodes
    assert (tuned.weights, tuned.dev_bleu) == (asked[best], max(tuned.history))


def test_an_empty_dev_set_is_refused():
    with pytest.raises(InputError, match="dev set is empty"):
        run(ranking_decoder(1), [])


def test_weights_must_fit_the_features():
    with pytest.raises(FreshmtError, match="2 values for Noise0, which has 1 weights"):
        run(lambda _: ranking_decoder(1)(INITIAL), [REFERENCE], INITIAL | {"Noise0": [1.0]})
