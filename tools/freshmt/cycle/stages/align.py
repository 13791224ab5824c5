"""Word alignment. The result is `<batch>.links`, with a line for each row of the batch."""

from itertools import chain, product
from pathlib import Path
from typing import Any

from freshmt.cycle.job import Job
from freshmt.cycle.stages.text import SIDES, cased_tokens
from freshmt.files import read_lines, write_lines
from freshmt.plan.steps import SHARD

PRIORS = "priors.bin"
_LINKS = "links.txt"
_LONGEST_ENTRY = 4


def corpus(job: Job) -> None:
    for side in SIDES:
        write_lines(job.out / f"{side}.txt", cased_tokens(job, side, "lower"))


def classes(job: Job) -> None:
    from freshmt.align.mgiza import make_classes

    text = job.input("corpus") / f"{job.spec['side']}.txt"
    make_classes(job.tools, text, job.out, scratch=job.scratch)


def giza(job: Job) -> None:
    from freshmt.align.mgiza import align_direction

    first, second = SIDES if job.spec["side"] == "source" else reversed(SIDES)
    align_direction(
        job.tools,
        job.input("corpus") / f"{first}.txt",
        job.input("corpus") / f"{second}.txt",
        job.input(first),
        job.input(second),
        job.out,
        threads=job.threads,
        scratch=job.scratch,
    )


def survey(job: Job) -> None:
    from freshmt.align import eflomal

    eflomal.survey(*_text(job), job.out / PRIORS, **_eflomal_options(job))


def priors(job: Job) -> None:
    from freshmt.align.priors import merge_priors

    merge_priors([shard / PRIORS for shard in job.inputs(SHARD)], job.out / PRIORS)


def links(job: Job) -> None:
    _link(job, job.out / _LINKS)


def align(job: Job) -> None:
    if shards := job.inputs(SHARD):
        files = [shard / _LINKS for shard in shards]
        if job.spec["save_priors"]:
            priors(job)
    else:
        files = [job.scratch / _LINKS]
        _link(job, files[0])
    found = chain.from_iterable(map(read_lines, files))
    lines = map(_or_whole, found, job.tokens("source"), job.tokens("target"))
    for piece in job.slices():
        skip = set(piece.skip)
        rows = range(piece.stop)
        by_row = ("" if row < piece.start or row in skip else next(lines) for row in rows)
        write_lines(job.out / f"{piece.batch}.links", by_row)


def _or_whole(line: str, source: str, target: str) -> str:
    """A short pair with no link at all, such as a glossary entry, is learnt as one phrase."""
    if line:
        return line
    sizes = len(source.split()), len(target.split())
    every = product(*map(range, sizes)) if max(sizes) <= _LONGEST_ENTRY else ()
    return " ".join(f"{i}-{j}" for i, j in every)


def _link(job: Job, file: Path) -> None:
    if job.spec["tool"] == "symal":
        from freshmt.align.mgiza import symmetrize

        symmetrize(job.tools, job.input("source"), job.input("target"), file)
    else:
        from freshmt.align import eflomal

        save = job.out / PRIORS if job.spec["save_priors"] else None
        eflomal.align(*_text(job), file, save_priors=save, **_eflomal_options(job))


def _text(job: Job) -> tuple[Path, Path]:
    source, target = (job.scratch / f"{side}.txt" for side in SIDES)
    for side, path in zip(SIDES, (source, target), strict=True):
        write_lines(path, chain(job.tokens(side), job.tokens(side, "context")))
    return source, target


def _eflomal_options(job: Job) -> dict[str, Any]:
    return {
        "priors": [folder / PRIORS for folder in job.inputs("priors")],
        "effort": job.spec["effort"],
        "shard_of": job.spec.get("shard_of", 0),
        "threads": job.threads,
        "scratch": job.scratch,
    }
