"""Tuning, and putting a whole system together."""

from contextlib import closing
from functools import partial
from pathlib import Path

from freshmt.cycle.job import Facts, Job
from freshmt.decode.compose import INI, BuiltModel, compose
from freshmt.decode.ini import MosesIni
from freshmt.files import share, write_json
from freshmt.release.system import ABOUT, CASING_MODELS, FORMAT


def tune(job: Job) -> Facts:
    from freshmt.cycle.stages.text import cased_tokens
    from freshmt.decode.programs import open_decoder
    from freshmt.tune import loop
    from freshmt.tune.mira import batch_mira
    from freshmt.tune.pool import Optimizer

    spec, about = job.spec, job.spec["about"]
    optimizer: Optimizer = batch_mira
    if spec["tool"] == "moses":
        from freshmt.tune.kbmira import kbmira_optimizer

        optimizer = kbmira_optimizer(job.tools, job.scratch)
    folder = job.scratch / "system"
    ini = _compose(job, folder)
    sources = list(cased_tokens(job, "source", about["casing"]))
    decoder = open_decoder(folder / INI, about["decoder"], job.tools, job.threads, job.scratch)
    with closing(decoder):
        tuned = loop.tune(
            lambda weights: decoder.nbest_lists(sources, weights, spec["nbest"]),
            list(cased_tokens(job, "target", about["casing"])),
            ini.weights,
            optimizer=optimizer,
            max_iterations=spec["iterations"],
            seed=spec["seed"],
            report=partial(print, flush=True),
        )
    return {"weights": tuned.weights, "dev_bleu": tuned.dev_bleu, "history": tuned.history}


def system(job: Job) -> None:
    _compose(job, job.out)
    for name in CASING_MODELS:
        share(job.input("casing") / Path(name).name, job.out / name)
    write_json(job.out / ABOUT, {"format": FORMAT, **job.spec["about"]})


def _compose(job: Job, folder: Path) -> MosesIni:
    models = {}
    for name, model in job.spec["models"].items():
        role = model["role"]
        built = job.facts(name)[role]
        models[name] = BuiltModel(role, job.input(name) / role, **built, options=model["options"])
    tuned = "weights" in job.step.needs
    weights = job.facts("weights")["weights"] if tuned else job.spec["imported_weights"]
    return compose(folder, models, job.spec["search"], weights)
