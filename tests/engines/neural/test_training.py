import math
import random

import pytest

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")

from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural import checkpoint, loss, sparse, training  # noqa: E402
from freshmt.engines.neural.loss import batch_loss, batches, fit  # noqa: E402
from freshmt.engines.neural.model import Example, Model  # noqa: E402
from freshmt.engines.neural.strategies import Learner  # noqa: E402
from freshmt.engines.neural.trainer import Trainer, known_pairs, rate_share  # noqa: E402
from freshmt.engines.neural.training import Data, Resuming, schedule, train  # noqa: E402
from freshmt.engines.neural.whitening import Whitening  # noqa: E402
from freshmt.errors import FreshmtError  # noqa: E402

LANGUAGES = ("en", "de")
OLD = ("open the file", "die Datei öffnen")
NEW = ("close the window", "Fenster schließen")
LONG = ("save the new image", "speichern Sie das neue Bild")


def settings(**changes):
    pinned = {"learning_rate": 0.01, "batch_rate_factor": 1, "device": "cpu"}
    return NeuralSettings(**pinned).model_copy(update=changes)  # Unchecked, to allow a wild rate.


def load(folder):
    return Model(folder, settings(), LANGUAGES)


def fitted(folder, *pairs):
    model = load(folder)
    return fit(model, model.examples(pairs))


def test_batches_hold_each_example_once_with_equal_tokens_and_little_padding():
    chance = random.Random(1)
    lengths = (chance.randint(5, 60) for _ in range(4000))
    examples = [Example([i] * n, [i] * (n + chance.randint(0, 20))) for i, n in enumerate(lengths)]
    cut = batches(examples, 16)
    assert sorted(one for batch in cut for one in batch) == examples and len(cut) == 250
    tokens = [sum(len(side) for one in batch for side in one) for batch in cut]
    assert max(tokens) < 1.3 * min(tokens)
    padded = sum(len(b) * max(map(len, side)) for b in cut for side in zip(*b, strict=True))
    assert padded < 1.06 * sum(tokens)
    assert cut == batches(examples, 16) != batches(examples, 16, seed=1)
    assert batches([], 16) == []


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_the_loss_is_the_librarys_whatever_the_padding(tiny, family, monkeypatch):
    monkeypatch.setattr(loss, "_HAS_BFLOAT16", False)
    model = load(tiny(family))
    examples = model.examples([OLD, LONG])
    total = sum(
        len(one.target) * model.network(torch.tensor([one.source]), labels=labels).loss.item()
        for one in examples
        for labels in [torch.tensor([one.target])]
    )
    mean = pytest.approx(total / sum(len(one.target) for one in examples), rel=1e-4)
    assert batch_loss(model, examples).item() == mean == fit(model, examples).loss


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_sparse_products_and_16_bits_give_the_dense_gradient(tiny, family, monkeypatch):
    def gradient(prepare, bfloat16=False):
        monkeypatch.setattr(loss, "_HAS_BFLOAT16", bfloat16)
        model = load(tiny(family))
        model.network.get_output_embeddings().requires_grad_(False)
        prepare(model.network)
        batch_loss(model, model.examples([OLD, LONG])).backward()
        tuned = (weights for weights in model.network.parameters() if weights.grad is not None)
        return torch.cat([weights.grad.flatten() for weights in tuned])

    dense = gradient(lambda network: None)
    assert (gradient(sparse.install) - dense).norm() < 1e-3 * dense.norm()
    assert torch.cosine_similarity(gradient(sparse.install, True), dense, 0) > 0.98


def test_units_are_dropped_only_once_a_pair_comes_again(tiny, tmp_path, monkeypatch):
    dropped, step = [], Trainer.step

    def noted(self, examples, rate, dropout):
        dropped.append(dropout)
        return step(self, examples, rate, dropout)

    monkeypatch.setattr(Trainer, "step", noted)
    train(tiny(), tmp_path / "model", settings(), LANGUAGES, Data([NEW], 3))
    assert dropped == [False, True, True]
    model = load(tiny())
    model.network.get_decoder().dropout.p = 0.5
    plain = batch_loss(model, model.examples([LONG]))
    assert batch_loss(model, model.examples([LONG]), dropout=True) != plain
    assert batch_loss(model, model.examples([LONG])) == plain


def test_the_margin_is_taken_off_the_right_subwords_score(tiny, monkeypatch):
    monkeypatch.setattr(loss, "_HAS_BFLOAT16", False)
    model = load(tiny())
    examples, plain = model.examples([OLD, LONG]), []
    for example in examples:
        source, target = (torch.tensor([side]) for side in example)
        logits = model.network(source, labels=target).logits[0]
        logits = logits - 2 * torch.nn.functional.one_hot(target[0], logits.shape[1])
        plain.append(torch.nn.functional.cross_entropy(logits, target[0], reduction="none"))
    wanted, ours = torch.cat(plain).mean(), batch_loss(model, examples, margin=2)
    assert ours.item() == pytest.approx(wanted.item())
    assert fit(model, examples, 2).loss == pytest.approx(wanted.item())
    weights = model.network.get_decoder().final_layer_norm.weight
    torch.testing.assert_close(*(torch.autograd.grad(one, weights) for one in (ours, wanted)))


def test_a_state_that_cannot_be_saved_is_worded(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FreshmtError, match="cannot be written"):
        checkpoint.save(tmp_path / "file/state", {"a": torch.ones(1)}, "run", None)


def test_whitening_damps_a_common_input():
    torch.manual_seed(1)
    weights, common = torch.zeros(8, 64, requires_grad=True), torch.eye(64)[0]
    whitening, shares = Whitening(None, weights), []
    for _ in range(60):
        inputs = torch.randn(100, 64) + 20 * common
        whitening.note(None, (inputs,))
        weights.grad = torch.randn(8, 100) @ inputs
        whitening.apply()
        shares.append((weights.grad @ common).norm() / weights.grad.norm())
    assert shares[0] > 0.8 and sum(shares[-10:]) / 10 < 0.3


def test_whitening_stays_finite_on_inputs_that_never_vary():
    weights, inputs = torch.zeros(8, 64, requires_grad=True), torch.ones(3000, 64)
    whitening = Whitening(None, weights)
    for _ in range(150):
        whitening.note(None, (inputs,))
        weights.grad = torch.ones(8, 64)
        whitening.apply()
    assert whitening.directions.norm(dim=0)[:2].tolist() == pytest.approx([64, 0], abs=0.01)
    assert weights.grad.mean().item() == pytest.approx(2 / 64, rel=0.01)


def test_the_rate_rises_then_falls_and_no_step_is_wasted():
    assert [schedule(0, 1), schedule(0, 2), schedule(1, 2)] == [1, 1, 0.5]
    shares = [schedule(step, 50) for step in range(50)]
    assert shares[:5] == [0.2, 0.4, 0.6, 0.8, 1] and 0 < shares[-1] < 0.03
    assert shares[4:] == sorted(shares[4:], reverse=True)


def test_an_update_learns_and_replay_keeps_the_old(tiny, tmp_path):
    live, replaying, forgetting = (tmp_path / name for name in "abc")
    train(tiny(), live, settings(), LANGUAGES, Data([OLD], 30))
    done = train(live, replaying, settings(), LANGUAGES, Data([NEW, ("", "x")], 30, [OLD], 0.5))
    train(live, forgetting, settings(), LANGUAGES, Data([NEW], 30))
    assert (done.pairs, done.skipped, done.epochs) == (1, 1, 30)
    assert fitted(replaying, OLD, NEW).accuracy == 1
    assert fitted(forgetting, OLD).loss > 2 * fitted(replaying, OLD).loss


def test_an_update_stops_on_dev_and_keeps_the_best(tiny, tmp_path):
    dev = (OLD[0], "die Datei schließen")
    chosen = settings(learning_rate=0.03)
    done = train(tiny(), tmp_path / "out", chosen, LANGUAGES, Data([OLD], 60, dev=[dev]))
    assert 0 < done.epochs < len(done.dev_losses) - 1 < 60
    assert done.dev_accuracies[done.epochs] == max(done.dev_accuracies)
    kept = fitted(tmp_path / "out", dev)
    assert kept == pytest.approx((done.dev_losses[done.epochs], max(done.dev_accuracies)), rel=1e-3)


def test_the_saved_weights_have_their_share_of_the_base_models(tiny, tmp_path):
    for name, share in ("tuned", 0), ("mixed", 0.25):
        train(tiny(), tmp_path / name, settings(), LANGUAGES, Data([NEW], 3, base_share=share))
    base, tuned, mixed = (
        torch.nn.utils.parameters_to_vector(load(folder).network.parameters())
        for folder in (tiny(), tmp_path / "tuned", tmp_path / "mixed")
    )
    assert not torch.allclose(tuned, base, atol=1e-3)
    assert torch.allclose(mixed, 0.25 * base + 0.75 * tuned, atol=1e-6)


def test_no_pairs_leave_the_model_as_it_was(tiny, tmp_path):
    done = train(tiny(), tmp_path / "out", settings(), LANGUAGES, Data([], 2, [OLD], 1, [OLD]))
    assert done.epochs == 0 and load(tmp_path / "out").fingerprint() == load(tiny()).fingerprint()


def test_a_diverging_update_leaves_no_folder(tiny, tmp_path):
    with pytest.raises(FreshmtError, match="no longer finite"):
        train(tiny(), tmp_path / "out", settings(learning_rate=math.inf), LANGUAGES, Data([OLD], 2))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("from_nothing", [False, True])
def test_a_killed_update_goes_on_to_the_same_model(tiny, tmp_path, monkeypatch, from_nothing):
    monkeypatch.setattr(training.checkpoint, "SECONDS_APART", 0)
    monkeypatch.setattr(training, "REPORT_SECONDS", 0)
    data, lines = Data([OLD, NEW, LONG], 3, [OLD, NEW], 0.3, [LONG], 0, from_nothing), []
    data = data._replace(base_share=0.2)

    def run(name, report, resuming=None):
        done = train(
            tiny(), tmp_path / name, settings(batch_size=2), LANGUAGES, data, report, resuming
        )
        return done, load(tmp_path / name).fingerprint()

    def kill(line):
        if line.startswith("pass 2 of 3, step 2"):
            raise KeyboardInterrupt

    resuming = Resuming(tmp_path / "checkpoint", tmp_path)
    with pytest.raises(KeyboardInterrupt):
        run("resumed", kill, resuming)
    assert run("resumed", lines.append, resuming) == run("unbroken", lambda line: None)
    steps = [line for line in lines if line.endswith(" left")]
    assert lines[0] == "resuming pass 2 after step 1" and len(steps) == 3
    assert steps[-1] == "pass 3 of 3, step 2 of 2, 0:00:00 left"


@pytest.mark.parametrize(("pairs", "share"), [(0, 1), (1000, 0.5), (4000, 0.2), (10**6, 0.2)])
def test_the_rate_falls_with_the_pairs_that_a_model_knows(pairs, share):
    assert rate_share(NeuralSettings(), pairs) == pytest.approx(share)
    assert rate_share(NeuralSettings(), pairs, passes=16) == pytest.approx(share / 2)
    assert rate_share(NeuralSettings(learning_rate=0.1), pairs, passes=1) == 1


def test_a_stream_and_a_quick_update_go_by_the_pairs_that_the_folder_records(
    tiny, tmp_path, monkeypatch
):
    factors, default = [], NeuralSettings(batch_rate_factor=1)
    monkeypatch.setattr(
        Trainer, "step", lambda _, batch, factor, **rest: not factors.append(factor)
    )
    train(tiny(), tmp_path / "a", default, LANGUAGES, Data([OLD], 1, known=999))
    train(tmp_path / "a", tmp_path / "b", default, LANGUAGES, Data([OLD, NEW], 1))
    Learner(load(tmp_path / "a"), default, tmp_path).learn(NEW)
    assert factors == [2000 / 1999, 1, 0.5] and known_pairs(load(tmp_path / "b")) == 1002
