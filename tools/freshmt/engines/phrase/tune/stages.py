"""Tuning: of a system's weights, and of those of its tier."""

from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from freshmt.corpus.slices import Slice
from freshmt.engines.phrase.align.stages import priors_of
from freshmt.engines.phrase.decode.ini import MosesIni
from freshmt.engines.phrase.moses.tools import toolbox
from freshmt.engines.phrase.online.weights import TierWeights
from freshmt.engines.phrase.system import INI, Composition, FoundWeights, compose
from freshmt.engines.phrase.tokens import SIDES, cased_lines
from freshmt.engines.steps import Job

_NARROW_BEAM = 100


class WeightSearch(Composition, frozen=True):
    data: list[Slice]
    tool: str
    iterations: int
    nbest: int
    seed: int


def tune(job: Job, spec: WeightSearch) -> FoundWeights:
    from freshmt.engines.phrase.model import open_decoder
    from freshmt.engines.phrase.tune import loop
    from freshmt.engines.phrase.tune.kbmira import kbmira_optimizer
    from freshmt.engines.phrase.tune.mira import batch_mira

    file, ini, (sources, targets) = _prepare(job, spec)
    tools = toolbox(job.environment)
    with closing(open_decoder(file, spec.about.decoder, job.environment, job.scratch)) as decoder:
        return loop.tune(
            lambda weights: decoder.nbest_lists(sources, weights, spec.nbest),
            targets,
            ini.weights,
            optimizer=kbmira_optimizer(tools, job.scratch) if spec.tool == "moses" else batch_mira,
            max_iterations=spec.iterations,
            seed=spec.seed,
            report=job.report,
        )


def online(job: Job, spec: WeightSearch) -> TierWeights:
    from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
    from freshmt.engines.phrase.online.tuning import tune_tier

    file, ini, (sources, targets) = _prepare(job, spec)
    with closing(EmbeddedDecoder(file)) as decoder:
        return tune_tier(
            decoder,
            ini,
            priors_of(job),
            list(zip(sources, targets, strict=True)),
            nbest=spec.nbest,
            threads=job.threads,
            max_iterations=spec.iterations,
            seed=spec.seed,
            report=job.report,
        )


def _prepare(job: Job, spec: WeightSearch) -> tuple[Path, MosesIni, list[list[str]]]:
    folder, search, pops = job.scratch / "system", spec.search, spec.search.pop_limit
    # The embedded decoder finds nearly the same lists with a narrow beam, in half the time.
    if spec.about.decoder == "embedded":
        search = replace(search, pop_limit=max(min(pops, _NARROW_BEAM), pops // 4))
    sides = [list(cased_lines(job, spec.data, side, spec.about.casing)) for side in SIDES]
    return folder / INI, compose(job, spec, folder, search), sides
