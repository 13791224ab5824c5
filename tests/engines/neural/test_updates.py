import math
import threading

import pytest

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")

from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural.model import Model  # noqa: E402
from freshmt.engines.neural.online import OnlineLearner  # noqa: E402
from freshmt.engines.neural.static import Translator  # noqa: E402
from freshmt.engines.neural.trainer import Trainer  # noqa: E402
from freshmt.engines.neural.training import adapt, fine_tune  # noqa: E402
from freshmt.errors import FreshmtError  # noqa: E402

LANGUAGES = ("en", "de")
OLD = ("open the file", "die Datei öffnen")
NEW = ("close the window", "Fenster schließen")


def settings(**changes):
    pinned = {"learning_rate": 0.003, "batch_rate_factor": 1}
    return NeuralSettings(**pinned).model_copy(update=changes)  # Unchecked, to allow a wild rate.


def loss(folder, pair):
    model = Model(folder, settings(), LANGUAGES)
    return model.loss(model.examples([pair]))


@pytest.fixture(scope="module")
def live(tiny, tmp_path_factory):
    """A model that knows OLD."""
    folder = tmp_path_factory.mktemp("live") / "model"
    adapt(tiny(), folder, settings(quick_epochs=20), LANGUAGES, [OLD])
    return folder


def test_a_quick_update_learns_and_replay_keeps_the_old(live, tmp_path):
    chosen = settings(quick_epochs=30)
    replaying, forgetting = tmp_path / "replaying", tmp_path / "forgetting"
    done = adapt(live, replaying, chosen, LANGUAGES, [NEW, ("", "x")], older=[OLD])
    adapt(live, forgetting, chosen, LANGUAGES, [NEW])
    assert (done.pairs, done.skipped, done.epochs) == (1, 1, 30)
    assert Translator(replaying, chosen, LANGUAGES).translate([OLD[0], NEW[0]]) == [OLD[1], NEW[1]]
    assert loss(forgetting, OLD) > 2 * loss(replaying, OLD)


def test_a_slow_update_stops_on_dev_and_keeps_the_best(tiny, tmp_path):
    chosen, dev = settings(max_epochs=99, patience=2), (OLD[0], "die Datei schließen")
    done = fine_tune(tiny(), tmp_path / "out", chosen, LANGUAGES, [OLD], [dev])
    assert 0 < done.epochs == done.dev_losses.index(min(done.dev_losses))
    assert len(done.dev_losses) == 1 + done.epochs + 2
    assert loss(tmp_path / "out", dev) == pytest.approx(min(done.dev_losses), rel=1e-3)


def test_no_pairs_leave_the_model_as_it_was(tiny, tmp_path):
    assert adapt(tiny(), tmp_path / "a", settings(), LANGUAGES, [], [OLD]).epochs == 0
    assert fine_tune(tiny(), tmp_path / "b", settings(), LANGUAGES, [], [OLD]).epochs == 0
    assert loss(tmp_path / "a", OLD) == loss(tmp_path / "b", OLD) == loss(tiny(), OLD)


def test_a_diverging_update_leaves_no_folder(tiny, tmp_path):
    with pytest.raises(FreshmtError, match="no longer finite"):
        adapt(tiny(), tmp_path / "out", settings(learning_rate=math.inf), LANGUAGES, [OLD])
    assert list(tmp_path.iterdir()) == []


def online(folder, tmp_path, probe=(), **changes):
    chosen = settings(**{"epochs": 20} | changes)
    return OnlineLearner(folder, chosen, LANGUAGES, state=tmp_path / "state", probe=probe)


def test_the_server_learns_and_survives_a_restart(tiny, tmp_path):
    learner = online(tiny(), tmp_path)
    untaught = learner.translate([NEW[0]])
    assert learner.learn(7, *NEW).result() == "learned"
    assert learner.learn(8, "x", "").result() == "unusable"
    assert learner.translate([NEW[0]]) == [NEW[1]] != untaught
    learner.close()
    restarted = online(tiny(), tmp_path)
    assert (restarted.last_number, restarted.translate([NEW[0]])) == (8, [NEW[1]])
    assert online(tiny("marian"), tmp_path).last_number == 0
    (tmp_path / "state").write_bytes(b"damaged")
    assert online(tiny(), tmp_path).translate([NEW[0]]) == untaught


def test_translation_goes_on_in_the_middle_of_an_update(tiny, tmp_path, monkeypatch):
    learner = online(tiny(), tmp_path)
    untaught = learner.translate([NEW[0]])
    halfway, resume, step, steps = threading.Event(), threading.Event(), Trainer.step, []

    def pausing(trainer, examples):
        steps.append(step(trainer, examples))
        if len(steps) == 19:
            halfway.set()
            resume.wait(600)
        return steps[-1]

    monkeypatch.setattr(Trainer, "step", pausing)
    outcome = learner.learn(1, *NEW)
    assert halfway.wait(600)
    meanwhile, done = learner.translate([NEW[0]]), outcome.done()
    resume.set()
    assert (meanwhile, done) == (untaught, False)
    assert outcome.result() == "learned"


def test_the_server_goes_on_learning_when_it_cannot_save(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("freshmt.engines.neural.online.CHECKPOINT_SECONDS", 0)
    learner = online(tiny(), tmp_path, epochs=1)
    (tmp_path / "state").mkdir()
    assert learner.learn(1, *NEW).result() == "learned"
    assert "state: cannot be written" in caplog.text
    (tmp_path / "state").rmdir()
    learner.close()
    assert online(tiny(), tmp_path, epochs=1).last_number == 1


def out_of_memory(model):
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
        assert learner.learn(1, *OLD).result() == "learned"
    if outcome == "out-of-memory":
        monkeypatch.setattr(Model, "frozen_copy", out_of_memory)
    before = {key: value.clone() for key, value in learner._trainer.state().items()}
    assert learner.learn(2, OLD[0], NEW[1]).result() == outcome
    torch.testing.assert_close(learner._trainer.state(), before, rtol=0, atol=0)
    assert learner.translate([OLD[0]]) == [OLD[1]]
