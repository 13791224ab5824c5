"""Tuning the live tier's weights."""

from contextlib import closing
from functools import partial

from freshmt.cycle.job import Facts, Job
from freshmt.cycle.stages.system import compose_system, priors_of
from freshmt.cycle.stages.text import SIDES, cased_tokens
from freshmt.decode.compose import INI
from freshmt.decode.embedded import EmbeddedDecoder
from freshmt.live.tuning import tune_tier

# A narrow beam is enough to rank translations by these features, and much quicker.
_MOST_POPS = 100


def live(job: Job) -> Facts:
    spec, folder = job.spec, job.scratch / "system"
    ini = compose_system(job, folder)
    sources, targets = (cased_tokens(job, side, spec["about"]["casing"]) for side in SIDES)
    beam = {"cube-pruning-pop-limit": [str(min(spec["search"]["pop_limit"], _MOST_POPS))]}
    with closing(EmbeddedDecoder(folder / INI, overrides=beam)) as decoder:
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
