"""The neural half of a quick and of a slow update: one model folder in, a new one out."""

import math
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import checkpoint
from freshmt.engines.neural.loss import batches, fit
from freshmt.engines.neural.model import Example, Model
from freshmt.engines.neural.strategies import replayed
from freshmt.engines.neural.trainer import State, Trainer, known_pairs, rate_share, set_known_pairs
from freshmt.engines.neural.vocabulary import Languages
from freshmt.errors import FreshmtError, InputError, counted
from freshmt.formats.units import Pair
from freshmt.records import Record, content_name

REPORT_SECONDS = 15
# The rate rises over this share of the steps, and then falls to nothing.
_WARM_UP, _WARM_UP_STEPS, _NEW_WARM_UP_STEPS = 0.1, 100, 4000
_MOST_DEV_PAIRS = 300
_BEST = "best."


class Progress(Record, frozen=True):
    pairs: int
    # Pairs left out: a side is empty, is too long, or cannot be written in the vocabulary.
    skipped: int
    # Passes that the saved model has had.
    epochs: int
    # Before the first pass and after each; empty without a dev set.
    dev_losses: list[float]
    dev_accuracies: list[float] = []


class Data(NamedTuple):
    pairs: Sequence[Pair]
    epochs: int
    # Each pass mixes in a fresh sample of these, `replay` for each of `pairs`.
    older: Sequence[Pair] = ()
    replay: float = 0
    dev: Sequence[Pair] = ()
    # The in-domain pairs that the model is known to have had, though it may not say so itself.
    known: int = 0
    # Such a model needs a longer warm-up, and has no domain yet.
    from_nothing: bool = False
    # From the second pass on: the first has no pair that could be learnt by heart.
    dropout: bool = True
    # The saved weights have this share of those that training started from.
    base_share: float = 0


class Resuming(NamedTuple):
    """Where a run saves its state, for the next one to go on from if it is killed."""

    file: Path
    drafts: Path


class _Position(msgspec.Struct):
    # Passes that are done, and steps of the one in hand.
    epoch: int = 0
    step: int = 0
    dev_losses: list[float] = []
    dev_accuracies: list[float] = []

    @property
    def best(self) -> int:
        """The likeliest token stays right for longer than the loss falls, and BLEU follows it."""
        ranks = [(a, -loss) for a, loss in zip(self.dev_accuracies, self.dev_losses, strict=True)]
        return ranks.index(max(ranks)) if ranks else self.epoch


def train(
    start: str | Path,
    output: Path,
    settings: NeuralSettings,
    languages: Languages,
    data: Data,
    report: Callable[[str], object] = lambda progress: None,
    resuming: Resuming | None = None,
) -> Progress:
    """Save the model that does best on dev, which may be `start` itself; with no dev, the last."""
    model = Model(start, settings, languages)
    examples = model.examples(data.pairs)
    dev = model.examples(data.dev[:: math.ceil(len(data.dev) / _MOST_DEV_PAIRS) or 1])
    if data.dev and not dev:
        raise InputError("Every dev pair is empty or too long for the model. Add other dev pairs.")
    set_known_pairs(model, max(data.known, known_pairs(model)))
    at = _Run(model, settings, data, report, resuming).complete(examples, dev)
    if at.best and not data.from_nothing:
        set_known_pairs(model, known_pairs(model) + len(examples))
    model.save(output)
    skipped = len(data.pairs) - len(examples)
    return Progress(len(examples), skipped, at.best, at.dev_losses, at.dev_accuracies)


def schedule(step: int, steps: int, longest_rise: int = _WARM_UP_STEPS) -> float:
    """The share of the full rate for a step, counted from 0."""
    rising = min(math.ceil(_WARM_UP * steps), longest_rise)
    return min((step + 1) / rising, (steps - step) / (steps - rising + 1))


class _Run:
    def __init__(
        self,
        model: Model,
        settings: NeuralSettings,
        data: Data,
        report: Callable[[str], object],
        resuming: Resuming | None,
    ) -> None:
        self._model, self._settings, self._data = model, settings, data
        self._report, self._resuming = report, resuming
        self._trainer = Trainer(model, settings)
        share = rate_share(settings, known_pairs(model), data.epochs)
        self._rate = settings.batch_rate_factor * share
        self._at = _Position()
        self._best: State = {}
        self._base = self._copied_weights() if data.base_share else {}
        self._name = content_name([settings.model_dump(exclude={"device"}), data.pairs])
        if resuming and (saved := checkpoint.progress(resuming.file, self._name)):
            self._at, state = msgspec.convert(saved, _Position), checkpoint.load(resuming.file)
            best = [key for key in state if key.startswith(_BEST)]
            self._best = {key.removeprefix(_BEST): state.pop(key).clone() for key in best}
            self._trainer.load(state)
            report(f"resuming pass {self._at.epoch + 1} after step {self._at.step}")
        self._steps_taken = 0
        self._began = self._saved_at = self._reported_at = time.monotonic()

    def complete(self, examples: list[Example], dev: list[Example]) -> _Position:
        at = self._at
        self._report(f"{counted(len(examples), 'pair')} to learn")
        if dev and not at.dev_losses:
            self._judge(dev)
        self._began = self._reported_at = time.monotonic()
        while examples and at.epoch < self._data.epochs:
            self._pass(examples)
            at.epoch, at.step = at.epoch + 1, 0
            if dev:
                self._judge(dev)
                falling = at.dev_losses.index(min(at.dev_losses))
                if at.epoch - max(at.best, falling) >= self._settings.patience:
                    break
        if at.best != at.epoch:
            self._trainer.load(self._best)
        weights = self._trainer.weights()
        for key, base in self._base.items():
            weights[key].lerp_(base, self._data.base_share)
        return at

    def _pass(self, examples: list[Example]) -> None:
        at, data = self._at, self._data
        older = replayed(math.ceil(data.replay * len(examples)), at.epoch, data.older)
        mixed = examples + self._model.examples(older)
        cut = batches(mixed, self._settings.batch_size, at.epoch)
        steps = data.epochs * len(cut)
        longest_rise = _NEW_WARM_UP_STEPS if data.from_nothing else _WARM_UP_STEPS
        for batch in cut[at.step :]:
            step = at.epoch * len(cut) + at.step
            rate = self._rate * schedule(step, steps, longest_rise)
            torch.manual_seed(step)  # So that a resumed run drops the same units.
            if not self._trainer.step(batch, rate, dropout=data.dropout and at.epoch > 0):
                raise FreshmtError(
                    "The neural model's loss is no longer finite. "
                    "Lower the setting batch_rate_factor."
                )
            at.step += 1
            self._steps_taken += 1
            now = time.monotonic()
            if now - self._reported_at >= REPORT_SECONDS:
                left = (now - self._began) / self._steps_taken * (steps - step - 1)
                self._report(
                    f"pass {at.epoch + 1} of {data.epochs}, step {at.step} of {len(cut)}, "
                    f"{timedelta(seconds=round(left))} left"
                )
                self._reported_at = now
            if now - self._saved_at >= checkpoint.SECONDS_APART:
                self._save()

    def _judge(self, dev: list[Example]) -> None:
        at, (loss, accuracy) = self._at, fit(self._model, dev)
        at.dev_losses.append(loss)
        at.dev_accuracies.append(accuracy)
        if at.best == at.epoch:
            self._best = self._copied_weights()
        when = f"after pass {at.epoch}" if at.epoch else "before training"
        self._report(f"{when}: loss {loss:.3f} on dev, {accuracy:.1%} of tokens right")

    def _copied_weights(self) -> State:
        return {key: value.clone() for key, value in self._trainer.weights().items()}

    def _save(self) -> None:
        if self._resuming:
            state = self._trainer.state() | {_BEST + k: value for k, value in self._best.items()}
            file, drafts = self._resuming
            try:
                checkpoint.save(file, state, self._name, msgspec.to_builtins(self._at), drafts)
            except FreshmtError as error:  # The model itself, a quarter of the size, may yet fit.
                self._report(str(error))
        self._saved_at = time.monotonic()
