import math

import pytest

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")

from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural.online import OnlineLearner  # noqa: E402
from freshmt.engines.neural.search import translate  # noqa: E402
from freshmt.engines.neural.training import Data, train  # noqa: E402

LANGUAGES = ("en", "de")
OLD = ("open the file", "die Datei öffnen")
NEW = ("close the window", "Fenster schließen")


def settings(**changes):
    pinned = {"learning_rate": 0.003, "batch_rate_factor": 1}
    return NeuralSettings(**pinned).model_copy(update=changes)  # Unchecked, to allow a wild rate.


@pytest.fixture(scope="module")
def live(tiny, tmp_path_factory):
    """A model that knows OLD."""
    folder = tmp_path_factory.mktemp("live") / "model"
    train(tiny(), folder, settings(learning_rate=0.01), LANGUAGES, Data([OLD], 30))
    return folder


def online(folder, tmp_path, probe=(), is_current=lambda: True, **changes):
    chosen, state = settings(**{"epochs": 20} | changes), tmp_path / "state"
    return OnlineLearner(folder, chosen, LANGUAGES, state=state, probe=probe, is_current=is_current)


def test_the_server_learns_and_survives_a_restart(tiny, tmp_path):
    learner = online(tiny(), tmp_path)
    untaught = translate(learner.model, [NEW[0]])
    assert learner.learn(7, *NEW) == "learned"
    assert learner.learn(8, "x", "") == "unusable"
    assert translate(learner.model, [NEW[0]]) == [NEW[1]] != untaught
    learner.close()
    restarted = online(tiny(), tmp_path)
    assert restarted.learn(7, *NEW) == "learned"
    assert restarted.model.fingerprint() == learner.model.fingerprint()
    other = online(tiny("marian"), tmp_path).model.fingerprint()
    assert other == online(tiny("marian"), tmp_path / "fresh").model.fingerprint()
    (tmp_path / "state").write_bytes(b"damaged")
    assert translate(online(tiny(), tmp_path).model, [NEW[0]]) == untaught


@pytest.mark.parametrize("number", [17, 18], ids=["readmitted", "restored ledger"])
def test_a_post_edit_is_learnt_whatever_its_number(tiny, tmp_path, number):
    learner = online(tiny(), tmp_path)
    learner.learn(18, *OLD)
    learner.close()
    restarted = online(tiny(), tmp_path)
    restarted.learn(number, *NEW)
    assert translate(restarted.model, [NEW[0]]) == [NEW[1]]


@pytest.mark.parametrize("answers", [[False], [True, False]], ids=["before", "while"])
def test_no_state_is_left_after_an_erasure_before_or_while_it_is_saved(tiny, tmp_path, answers):
    learner = online(tiny(), tmp_path, is_current=iter(answers).__next__, epochs=1)
    learner.learn(1, *NEW)
    learner.close()
    assert list(tmp_path.iterdir()) == []


def test_the_server_goes_on_learning_when_it_cannot_save(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("freshmt.engines.neural.checkpoint.SECONDS_APART", 0)
    learner = online(tiny(), tmp_path, epochs=1)
    (tmp_path / "state").mkdir()
    assert learner.learn(1, *NEW) == "learned"
    assert "state: cannot be written" in caplog.text
    (tmp_path / "state").rmdir()
    learner.close()
    assert online(tiny(), tmp_path, epochs=1).model.fingerprint() == learner.model.fingerprint()


def out_of_memory(learner):
    raise torch.OutOfMemoryError


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"learning_rate": math.inf, "epochs": 1}, "not-finite"),
        ({"learning_rate": math.inf, "epochs": 3}, "not-finite"),
        ({"epochs": 10}, "probe-fell"),
        ({"epochs": 1, "probe_tolerance": 100}, "out-of-memory"),
    ],
)
def test_a_harmful_update_is_undone_exactly(live, tmp_path, monkeypatch, changes, outcome):
    learner = online(live, tmp_path, probe=[OLD], **changes)
    if outcome == "probe-fell":  # So that the optimiser has a state to go back to.
        assert learner.learn(1, *OLD) == "learned"
    if outcome == "out-of-memory":
        monkeypatch.setattr(OnlineLearner, "_probe_loss", out_of_memory)
    before = {key: value.clone() for key, value in learner._trainer.state().items()}
    assert learner.learn(2, OLD[0], NEW[1]) == outcome
    torch.testing.assert_close(learner._trainer.state(), before, rtol=0, atol=0)
    assert translate(learner.model, [OLD[0]]) == [OLD[1]]
