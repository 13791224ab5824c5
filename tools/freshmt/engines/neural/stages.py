"""The neural engine's stages. `pretrain` makes a base model, and each other a whole system.

A system is a Hugging Face model folder and its quantised form, with a `system.json` beside them.
A spec holds the settings that shape the model, and no others.
"""

import math
import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import to_builtins

from freshmt.config.neural import Architecture, NeuralSettings
from freshmt.corpus.slices import Slice, pairs_in, size_of
from freshmt.engines.neural.engine import ModelChoice, NeuralEngine
from freshmt.engines.release import ABOUT, About
from freshmt.engines.steps import Job
from freshmt.formats.units import Pair
from freshmt.records import Record, read_record, write_record

if TYPE_CHECKING:
    from freshmt.engines.neural.training import Data, Progress, Resuming

MODEL, QUANTIZED = "model", "quantized"
# Of a large corpus to replay, only this many times what will be drawn is prepared.
_CHOICE = 20
_NEW_MOMENTUM = 0.7


class NeuralAbout(About, frozen=True, kw_only=True):
    neural: ModelChoice


class Optimizing(Record, frozen=True):
    optimizer: str
    learning_rate: float | None
    relative_rate: float
    momentum: float
    whitening: bool
    margin: float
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
    # What is replayed, and how many pairs of it for each one of `data`.
    older: list[Slice]
    replay: float
    # The in-domain pairs that earlier updates have taught the model.
    known: int


class FineTuning(Record, frozen=True):
    training: Training
    # Of the base model, whose name may stay while its weights change.
    revision: str | None
    dev: list[Slice]
    patience: int
    base_share: float


class Pretraining(Record, frozen=True):
    architecture: Architecture
    languages: tuple[str, str]
    data: list[Slice]
    epochs: int
    patterns: list[str]


def pretrain(job: Job, spec: Pretraining) -> "Progress":
    from freshmt.engines.neural.new_model import create_model
    from freshmt.engines.neural.training import Data, train

    pairs, untrained = _read(job, spec.data, spec.patterns), job.scratch / "untrained"
    create_model(untrained, spec.architecture, pairs)
    settings = NeuralSettings(
        layers="all",
        learning_rate=spec.architecture.learning_rate,
        momentum=_NEW_MOMENTUM,
        margin=0,
        batch_size=spec.architecture.batch_size,
        batch_rate_factor=1,
        device=job.environment.device,
    )
    data = Data(pairs, spec.epochs, from_nothing=True)
    return train(
        untrained, job.out / MODEL, settings, spec.languages, data, job.report, _resuming(job)
    )


def finetune(job: Job, spec: FineTuning) -> "Progress":
    named = os.path.expanduser(spec.training.fixed.model)  # noqa: PTH111 (it may be a hub name)
    base = job.input("base") / MODEL if job.needs else named
    data = _data(job, spec.training)._replace(
        dev=_read(job, spec.dev, spec.training.patterns), base_share=spec.base_share
    )
    done = _train(job, spec.training, base, data, spec.patience)
    quantize_system(job.out, job.out / QUANTIZED, data.pairs, out_of_domain=data.older)
    return done


def adapt(job: Job, spec: Training) -> "Progress":
    # With no dropout: a night's corrections are meant to be kept.
    start, data = job.input("start"), _data(job, spec)._replace(dropout=False)
    done = _train(job, spec, start / MODEL, data)
    quantize_system(job.out, job.out / QUANTIZED, data.pairs, start / QUANTIZED)
    return done


def _data(job: Job, spec: Training) -> "Data":
    from freshmt.engines.neural.training import Data

    pairs = _read(job, spec.data, spec.patterns)
    enough = 1 + _CHOICE * spec.replay * len(pairs) * spec.epochs
    older = _read(job, spec.older, spec.patterns, enough)
    return Data(pairs, spec.epochs, older, spec.replay, known=spec.known)


def _train(
    job: Job, spec: Training, start: str | Path, data: "Data", patience: int = 1
) -> "Progress":
    from freshmt.engines.neural.training import train

    about = NeuralAbout(NeuralEngine.name, *spec.languages, neural=spec.fixed)
    write_record(job.out / ABOUT, about)
    given = to_builtins(spec.fixed) | to_builtins(spec.optimizing)
    settings = NeuralSettings(**given, patience=patience, device=job.environment.device)
    return train(start, job.out / MODEL, settings, spec.languages, data, job.report, _resuming(job))


def _resuming(job: Job) -> "Resuming | None":
    from freshmt.engines.neural.training import Resuming

    return Resuming(job.checkpoint, job.scratch) if job.checkpoint else None


def _read(job: Job, data: list[Slice], patterns: list[str], enough: float = math.inf) -> list[Pair]:
    from freshmt.text.plain import training_pairs
    from freshmt.text.spans import SpanFinder

    stride = max(1, int(size_of(data) / enough))
    pairs = islice(pairs_in(job.folder.store, data), 0, None, stride)
    return list(training_pairs(pairs, SpanFinder(patterns)))


def quantize_system(
    system: Path,
    folder: Path,
    pairs: Sequence[Pair],
    start: Path | None = None,
    out_of_domain: Sequence[Pair] = (),
) -> None:
    from freshmt.engines.neural.model import Model
    from freshmt.engines.neural.quantize import quantize

    about = read_record(system / ABOUT, NeuralAbout)
    settings = NeuralSettings(**to_builtins(about.neural), device="cpu")
    model = Model(system / MODEL, settings, (about.source, about.target))
    quantize(model, folder, pairs, start, out_of_domain)
