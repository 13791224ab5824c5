"""The neural engine's slow and quick stages. Each makes a whole system.

A system is a Hugging Face model folder, with a `system.json` beside it. A spec holds the settings
that shape the model, and no others.
"""

import os
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from freshmt.config.neural import NeuralSettings
from freshmt.corpus.slices import Slice
from freshmt.engines.neural.engine import ModelChoice, NeuralEngine
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Job
from freshmt.formats.units import Pair
from freshmt.records import Record, write_record

if TYPE_CHECKING:
    from freshmt.engines.neural.training import Progress

MODEL = "model"


class NeuralAbout(About, frozen=True, kw_only=True):
    neural: ModelChoice


class Optimizing(Record, frozen=True):
    optimizer: str
    learning_rate: float | None
    relative_rate: float
    momentum: float
    clip_norm: float
    layers: str
    batch_size: int
    batch_rate_factor: float


class Training(Record, frozen=True):
    fixed: ModelChoice
    languages: tuple[str, str]
    optimizing: Optimizing
    data: list[Slice]
    epochs: int
    patterns: list[str]


class FineTuning(Record, frozen=True):
    training: Training
    # Of the base model, whose name may stay while its weights change.
    revision: str | None
    dev: list[Slice]
    patience: int


class Adapting(Record, frozen=True):
    training: Training
    older: list[Slice]
    replay: float


def finetune(job: Job, spec: FineTuning) -> "Progress":
    from freshmt.engines.neural.training import fine_tune

    training = spec.training
    base = os.path.expanduser(training.fixed.model)  # noqa: PTH111 (it may be a hub name)
    settings = _begin(job, training, patience=spec.patience)
    pairs, dev = _pairs(job, training, training.data), _pairs(job, training, spec.dev)
    return fine_tune(base, job.out / MODEL, settings, training.languages, pairs, dev)


def adapt(job: Job, spec: Adapting) -> "Progress":
    from freshmt.engines.neural.training import adapt

    training, start = spec.training, job.input("start") / MODEL
    settings = _begin(job, training, quick_replay=spec.replay)
    pairs, older = _pairs(job, training, training.data), _pairs(job, training, spec.older)
    return adapt(start, job.out / MODEL, settings, training.languages, pairs, older)


def _pairs(job: Job, training: Training, data: list[Slice]) -> list[Pair]:
    from freshmt.text.plain import training_pairs
    from freshmt.text.spans import SpanFinder

    return list(training_pairs(job.pairs(data), SpanFinder(training.patterns)))


def _begin(job: Job, training: Training, **own: Any) -> NeuralSettings:
    about = NeuralAbout(NeuralEngine.name, *training.languages, neural=training.fixed)
    write_record(job.out / ABOUT, about)
    given = to_builtins(training.fixed) | to_builtins(training.optimizing) | own
    given |= dict.fromkeys(("max_epochs", "quick_epochs"), training.epochs)
    return NeuralSettings(**given, device=job.environment.device)
