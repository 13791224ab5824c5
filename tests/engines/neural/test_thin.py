import numpy as np
import pytest

from freshmt import _native
from freshmt.engines.neural import thin
from freshmt.errors import FreshmtError

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")


from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural.model import Model  # noqa: E402
from freshmt.engines.neural.trainer import Trainer  # noqa: E402

pytestmark = pytest.mark.skipif(not _native.thin_available(), reason="needs AVX-512")

PAIRS = [("open the file the file", "Datei {"), ("close the window", "das Bild das Bild")]


def matrices(chance, rows, outputs, inputs):
    """Small whole numbers, so that every order of adding gives the same result."""
    shapes = (outputs, inputs), (rows, inputs), (rows, outputs)
    return [chance.integers(-4, 5, shape).astype(np.float32) for shape in shapes]


def test_the_kernels_multiply_as_numpy_does():
    chance = np.random.default_rng(1)
    for _ in range(200):
        rows, outputs, lanes = chance.integers([0, 1, 1], [20, 70, 70])
        weights, x, y = matrices(chance, rows, outputs, lanes * _native.THIN_LANES)
        forward, backward, updated = y.copy(), x.copy(), weights.copy()
        _native.thin_forward(weights, x, forward)
        _native.thin_backward(weights, backward, y)
        _native.thin_update(updated, x, y, -0.5)
        assert np.array_equal(forward, x @ weights.T)
        assert np.array_equal(backward, y @ weights)
        assert np.array_equal(updated, weights - 0.5 * y.T @ x)


def test_matrices_that_do_not_fit_are_refused():
    chance = np.random.default_rng(1)
    weights, x, y = matrices(chance, 3, 5, 32)
    for unfit in matrices(chance, 3, 5, 20), (weights[1:], x, y), (weights, x, y[1:]):
        with pytest.raises(FreshmtError, match="do not fit"):
            _native.thin_forward(*unfit)
    with pytest.raises(TypeError):
        _native.thin_update(weights[:, :16], x[:, :16].copy(), y, 1.0)


@pytest.mark.parametrize("family", ["t5", "marian", "m2m"])
@pytest.mark.parametrize(
    "changes",
    [
        {"optimizer": "sgd", "layers": "all"},
        {"optimizer": "sgd", "layers": "attention", "clip_norm": 0},
        {"optimizer": "adadelta", "layers": "body", "learning_rate": 1},
    ],
)
def test_a_factored_step_is_the_dense_step(tiny, monkeypatch, family, changes):
    def movement(most_rows):
        monkeypatch.setattr(thin, "MOST_ROWS", most_rows)
        settings = NeuralSettings(device="cpu", **changes)
        model = Model(tiny(family), settings, ("en", "de"))
        trainer, examples = Trainer(model, settings), model.examples(PAIRS)
        tuned = [weights for weights in model.network.parameters() if weights.requires_grad]
        assert bool(model.factored_gradient(examples, tuned)) == bool(most_rows)
        before = trainer.state()["weights"].clone()
        assert trainer.step(examples[:1], 0.5) and trainer.step(examples)
        return trainer.state()["weights"] - before

    factored, dense = movement(128), movement(0)
    assert (factored - dense).norm() < 1e-3 * dense.norm()
