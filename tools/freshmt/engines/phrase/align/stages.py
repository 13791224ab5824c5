"""Word alignment. The result is `<batch>.links`, with a line for each row of the batch."""

from collections.abc import Iterable
from itertools import chain, product
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from freshmt.corpus.slices import Slice
from freshmt.engines.phrase.moses.tools import toolbox
from freshmt.engines.phrase.tokens import SIDES, cased_lines, token_lines
from freshmt.engines.steps import SHARD, Job
from freshmt.files import read_lines, write_lines
from freshmt.records import Record

PRIORS = "priors.bin"
_LINKS = "links.txt"
_LONGEST_ENTRY = 4

# Which of the embedded aligner's sweeps a job makes.
Part = Literal["whole", "survey", "last"]


class Embedded(Record, frozen=True, tag_field="tool", tag="embedded"):
    data: list[Slice]
    # Aligned too, but not kept.
    context: list[Slice]
    effort: float
    # Raise it when the links change, or `slow --full` reuses the old ones.
    rev: int
    save_priors: bool


class Symal(Record, frozen=True, omit_defaults=True, tag_field="tool", tag="symal"):
    data: list[Slice]
    save_priors: bool = False


def giza_text(job: Job, spec: list[Slice]) -> None:
    for side in SIDES:
        write_lines(job.out / f"{side}.txt", cased_lines(job, spec, side, "lower"))


def classes(job: Job, spec: str) -> None:
    """The spec is a side."""
    from freshmt.engines.phrase.align.mgiza import make_classes

    text = job.input("text") / f"{spec}.txt"
    make_classes(toolbox(job.environment), text, job.out, scratch=job.scratch)


def giza(job: Job, spec: str) -> None:
    """The spec is the side that it aligns from."""
    from freshmt.engines.phrase.align.mgiza import align_direction

    first, second = SIDES if spec == "source" else reversed(SIDES)
    align_direction(
        toolbox(job.environment),
        job.input("text") / f"{first}.txt",
        job.input("text") / f"{second}.txt",
        job.input(first),
        job.input(second),
        job.out,
        threads=job.threads,
        scratch=job.scratch,
    )


def survey(job: Job, spec: Embedded) -> None:
    _link(job, replace(spec, save_priors=True), job.scratch / _LINKS, "survey")


def priors(job: Job, spec: None) -> None:
    from freshmt.engines.phrase.align.priors import merge_priors

    merge_priors([shard / PRIORS for shard in job.inputs(SHARD)], job.out / PRIORS)


def links(job: Job, spec: Embedded | Symal) -> None:
    _link(job, spec, job.out / _LINKS, "last")


def align(job: Job, spec: Embedded | Symal) -> None:
    _link(job, spec, job.scratch / _LINKS, "whole")
    _write_by_batch(job, spec.data, read_lines(job.scratch / _LINKS))


def join_links(job: Job, spec: list[Slice]) -> None:
    shards = job.inputs(SHARD)
    if (shards[0] / PRIORS).exists():
        priors(job, None)
    _write_by_batch(job, spec, chain.from_iterable(read_lines(one / _LINKS) for one in shards))


def priors_of(job: Job) -> list[Path]:
    """An alignment that MGIZA made under freshmt 0.1 has none."""
    return [folder / PRIORS for folder in job.inputs("priors") if (folder / PRIORS).exists()]


def _write_by_batch(job: Job, data: list[Slice], found: Iterable[str]) -> None:
    lines = map(_or_whole, found, *(token_lines(job, data, side) for side in SIDES))
    for piece in data:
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


def _link(job: Job, spec: Embedded | Symal, file: Path, part: Part) -> None:
    if isinstance(spec, Symal):
        from freshmt.engines.phrase.align.mgiza import save_priors, symmetrize

        halves = job.input("source"), job.input("target")
        symmetrize(toolbox(job.environment), *halves, file)
        if spec.save_priors:
            sources, targets = (token_lines(job, spec.data, side) for side in SIDES)
            save_priors(sources, targets, *halves, job.out / PRIORS)
    else:
        from freshmt.engines.phrase.align import embedded

        sources, targets = (
            chain(token_lines(job, spec.data, side), token_lines(job, spec.context, side))
            for side in SIDES
        )
        embedded.align(
            sources,
            targets,
            file,
            priors=priors_of(job),
            save_priors=job.out / PRIORS if spec.save_priors else None,
            effort=spec.effort,
            part=part,
            threads=job.threads,
        )
