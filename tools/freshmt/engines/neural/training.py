"""The neural half of a quick and of a slow update: one model folder in, a new one out."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural.model import Example, Model
from freshmt.engines.neural.strategies import replayed
from freshmt.engines.neural.subwords import Languages
from freshmt.engines.neural.trainer import Trainer
from freshmt.errors import FreshmtError, InputError
from freshmt.formats.units import Pair
from freshmt.records import Record

# Batches are cut from runs of this many batches' pairs, sorted by length, to save padding.
_SORTED_BATCHES = 16


class Progress(Record, frozen=True):
    pairs: int
    # Pairs left out: a side is empty, is too long, or cannot be written in the vocabulary.
    skipped: int
    # Passes that the saved model has had.
    epochs: int
    # Before the first pass and after each; empty without a dev set.
    dev_losses: list[float]


def adapt(
    start: str | Path,
    output: Path,
    settings: NeuralSettings,
    languages: Languages,
    new: Sequence[Pair],
    older: Sequence[Pair] = (),
) -> Progress:
    """Tune on the new pairs, mixed in each pass with a fresh sample of the older ones."""
    model = Model(start, settings, languages)
    examples = model.examples(new)
    trainer = Trainer(model, settings)
    epochs = settings.quick_epochs if examples else 0
    for epoch in range(epochs):
        replay = replayed(math.ceil(settings.quick_replay * len(examples)), epoch, older)
        _run_epoch(trainer, settings, examples + model.examples(replay), epoch)
    model.save(output)
    return Progress(len(examples), len(new) - len(examples), epochs, [])


def fine_tune(
    base: str | Path,
    output: Path,
    settings: NeuralSettings,
    languages: Languages,
    pairs: Sequence[Pair],
    dev: Sequence[Pair],
) -> Progress:
    """Save the model with the lowest loss on `dev`, which may be the base itself.

    With no dev pairs to stop on, it makes as many passes as a quick update does.
    """
    if not dev:
        return adapt(base, output, settings, languages, pairs)
    model = Model(base, settings, languages)
    examples, held_out = model.examples(pairs), model.examples(dev)
    if not held_out:
        raise InputError("Every dev pair is empty or too long for the model. Add other dev pairs.")
    trainer = Trainer(model, settings)
    trainer.remember()
    losses, best = [model.loss(held_out)], 0
    for epoch in range(1, settings.max_epochs + 1 if examples else 0):
        _run_epoch(trainer, settings, examples, epoch)
        losses.append(model.loss(held_out))
        if losses[epoch] < losses[best]:
            best = epoch
            trainer.remember()
        elif epoch - best >= settings.patience:
            break
    trainer.restore()
    model.save(output)
    return Progress(len(examples), len(pairs) - len(examples), best, losses)


def _run_epoch(
    trainer: Trainer, settings: NeuralSettings, examples: list[Example], seed: int
) -> None:
    chance, size = random.Random(seed), settings.batch_size
    shuffled = chance.sample(examples, len(examples))
    batches = []
    for start in range(0, len(shuffled), size * _SORTED_BATCHES):
        run = sorted(shuffled[start : start + size * _SORTED_BATCHES], key=lambda e: len(e.target))
        batches += [run[first : first + size] for first in range(0, len(run), size)]
    for batch in chance.sample(batches, len(batches)):
        if not trainer.step(batch, settings.batch_rate_factor):
            raise FreshmtError(
                "The neural model's loss is no longer finite. Lower the setting batch_rate_factor."
            )
