"""Tuning, and putting a whole system together."""

from contextlib import closing
from functools import partial
from pathlib import Path

from freshmt.cycle.job import Facts, Job
from freshmt.cycle.stages.align import PRIORS
from freshmt.decode.compose import INI, BuiltModel, compose
from freshmt.decode.ini import MosesIni
from freshmt.files import share, write_json
from freshmt.live.weights import DEFAULT_WEIGHTS, decoder_weights
from freshmt.release.live import write_tier
from freshmt.release.system import ABOUT, CASING_MODELS, FORMAT

_NARROW_BEAM = 100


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
    ini = compose_system(job, folder, tuning_search(job))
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
    ini = compose_system(job, job.out)
    if priors := priors_of(job):
        tuned = "tier_weights" in job.step.needs
        weights = job.facts("tier_weights")["weights"] if tuned else DEFAULT_WEIGHTS
        write_tier(job.out, priors, decoder_weights(ini, weights))
    for name in CASING_MODELS:
        share(job.input("casing") / Path(name).name, job.out / name)
    write_json(job.out / ABOUT, {"format": FORMAT, **job.spec["about"]})


def priors_of(job: Job) -> list[Path]:
    return [folder / PRIORS for folder in job.inputs("priors")]


def tuning_search(job: Job) -> dict[str, int]:
    """The embedded decoder finds nearly the same lists with a narrow beam, in half the time."""
    search: dict[str, int] = job.spec["search"]
    if job.spec["about"]["decoder"] != "embedded":
        return search
    pops = search["pop_limit"]
    return search | {"pop_limit": max(min(pops, _NARROW_BEAM), pops // 4)}


def compose_system(job: Job, folder: Path, search: dict[str, int] | None = None) -> MosesIni:
    models = {}
    for name, model in job.spec["models"].items():
        role = model["role"]
        built = job.facts(name)[role]
        models[name] = BuiltModel(role, job.input(name) / role, **built, options=model["options"])
    tuned = "weights" in job.step.needs
    weights = job.facts("weights")["weights"] if tuned else job.spec["imported_weights"]
    return compose(folder, models, search or job.spec["search"], weights)
