"""Word alignment. The result is `<batch>.links`, with a line for each row of the batch."""

from itertools import chain, product
from pathlib import Path

from freshmt.cycle.job import Job
from freshmt.cycle.stages.text import SIDES, cased_tokens
from freshmt.files import read_lines, write_lines

PRIORS = "priors.bin"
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


def align(job: Job) -> None:
    links = job.scratch / "links.txt"
    if job.spec["tool"] == "symal":
        from freshmt.align.mgiza import symmetrize

        symmetrize(job.tools, job.input("source"), job.input("target"), links)
    else:
        _eflomal(job, links)
    lines = map(_or_whole, read_lines(links), job.tokens("source"), job.tokens("target"))
    for piece in job.slices():
        aligned = set(piece.rows())
        by_row = (next(lines) if row in aligned else "" for row in range(piece.stop))
        write_lines(job.out / f"{piece.batch}.links", by_row)


def _or_whole(links: str, source: str, target: str) -> str:
    """A short pair with no link at all, such as a glossary entry, is learnt as one phrase."""
    if links:
        return links
    sizes = len(source.split()), len(target.split())
    every = product(*map(range, sizes)) if max(sizes) <= _LONGEST_ENTRY else ()
    return " ".join(f"{i}-{j}" for i, j in every)


def _eflomal(job: Job, links: Path) -> None:
    from freshmt.align import eflomal

    source, target = (job.scratch / f"{side}.txt" for side in SIDES)
    for side, path in zip(SIDES, (source, target), strict=True):
        write_lines(path, chain(job.tokens(side), job.tokens(side, "context")))
    eflomal.align(
        source,
        target,
        links,
        priors=[job.input(need) / PRIORS for need in job.step.needs if need.startswith("priors")],
        save_priors=job.out / PRIORS if job.spec["save_priors"] else None,
        effort=job.spec["effort"],
        threads=job.threads,
        scratch=job.scratch,
    )
