"""The neural track's slow and quick stages. Each makes a whole system."""

import os
from dataclasses import asdict

from freshmt.config.neural import NeuralSettings
from freshmt.cycle.job import Facts, Job
from freshmt.nmt import updates
from freshmt.release.neural import MODEL, write_about


def finetune(job: Job) -> Facts:
    settings = NeuralSettings(**job.spec["neural"])
    base = os.path.expanduser(job.spec["neural"]["model"])  # noqa: PTH111 (it may be a hub name)
    training = updates.fine_tune(
        base, job.out / MODEL, settings, _languages(job), job.pairs("data"), job.pairs("dev")
    )
    return _finished(job, training)


def adapt(job: Job) -> Facts:
    settings = NeuralSettings(**job.spec["neural"])
    start = job.input("start") / MODEL
    training = updates.adapt(
        start, job.out / MODEL, settings, _languages(job), job.pairs("data"), job.pairs("older")
    )
    return _finished(job, training)


def _languages(job: Job) -> tuple[str, str]:
    source, target = job.spec["languages"]
    return source, target


def _finished(job: Job, training: updates.Training) -> Facts:
    write_about(job.out, job.spec["languages"], job.spec["neural"])
    return asdict(training)
