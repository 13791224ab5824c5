"""Tuning the live tier's weights."""

from contextlib import closing
from functools import partial

from freshmt.cycle.job import Facts, Job
from freshmt.cycle.stages.system import compose_system, priors_of, tuning_search
from freshmt.cycle.stages.text import SIDES, cased_tokens
from freshmt.decode.compose import INI
from freshmt.decode.embedded import EmbeddedDecoder
from freshmt.live.tuning import tune_tier


def live(job: Job) -> Facts:
    spec, folder = job.spec, job.scratch / "system"
    ini = compose_system(job, folder, tuning_search(job))
    sources, targets = (cased_tokens(job, side, spec["about"]["casing"]) for side in SIDES)
    with closing(EmbeddedDecoder(folder / INI)) as decoder:
        weights, history = tune_tier(
            decoder,
            ini,
            priors_of(job),
            list(zip(sources, targets, strict=True)),
            nbest=spec["nbest"],
            threads=job.threads,
            max_iterations=spec["iterations"],
            seed=spec["seed"],
            report=partial(print, flush=True),
        )
    return {"weights": weights, "history": history}
