"""Phrase tables, reordering tables and language models. Each in a folder named for its role."""

from pathlib import Path

from freshmt import _native
from freshmt.corpus.slices import Slice
from freshmt.engines.phrase.model_files import MAPPED, TEXT, ModelFiles, files_in
from freshmt.engines.phrase.moses.tools import toolbox
from freshmt.engines.phrase.tokens import SIDES, cased_lines, chosen_lines
from freshmt.engines.steps import SHARD, Job
from freshmt.files import read_lines, share, write_lines
from freshmt.records import Record
from freshmt.text.casing import Casing


class EmbeddedTable(Record, frozen=True, omit_defaults=True, tag_field="tool", tag="embedded"):
    data: list[Slice]
    casing: Casing
    max_length: int
    good_turing: bool
    keep_best: int
    reordering: bool
    # So many of the first pairs are out-of-domain, and may be pruned.
    prunable: int = 0


class Consolidating(Record, frozen=True, tag_field="tool", tag="consolidate"):
    max_length: int
    good_turing: bool
    keep_best: int


class Extracting(Record, frozen=True):
    data: list[Slice]
    casing: Casing
    max_length: int


class ExtractingShard(Extracting, frozen=True, tag_field="tool", tag="extract"):
    pass


class Scoring(Record, frozen=True):
    half: str
    good_turing: bool


class Estimating(Record, frozen=True, omit_defaults=True):
    data: list[Slice]
    casing: Casing
    tool: str
    order: int
    prunable: int = 0


def table(job: Job, spec: EmbeddedTable | Consolidating) -> ModelFiles:
    if isinstance(spec, Consolidating):
        from freshmt.engines.phrase.tables.moses import consolidate

        consolidate(
            toolbox(job.environment),
            job.input("direct"),
            job.input("inverse"),
            job.out / "table" / TEXT["table"],
            good_turing=spec.good_turing,
            keep_best=spec.keep_best,
        )
        return files_in(job.out)
    whole = job.out / "table" / MAPPED
    if shards := [shard / "table" / MAPPED for shard in job.inputs(SHARD)]:
        from freshmt.engines.phrase.tables.embedded import join_tables

        join_tables(
            shards,
            whole,
            reordering=spec.reordering,
            smooth=spec.good_turing,
            keep_best=spec.keep_best,
            memory_mb=job.memory_mb,
            scratch=job.scratch,
        )
    else:
        phrases(job, spec)
    if spec.reordering:
        share(whole, job.out / "reordering" / MAPPED)
    return files_in(job.out)


def phrases(job: Job, spec: EmbeddedTable | ExtractingShard) -> None:
    if isinstance(spec, ExtractingShard):
        return _moses_extract(job, spec, word_tables=False)
    from freshmt.engines.phrase.tables.embedded import build_table

    build_table(
        *_aligned_corpus(job, spec),
        job.out / "table" / MAPPED,
        reordering=spec.reordering,
        max_length=spec.max_length,
        good_turing=spec.good_turing,
        keep_best=spec.keep_best,
        prunable=spec.prunable,
        threads=job.threads,
        memory_mb=job.memory_mb,
        scratch=job.scratch,
    )


def extract(job: Job, spec: Extracting) -> None:
    if not (shards := job.inputs(SHARD)):
        return _moses_extract(job, spec, word_tables=True)
    from freshmt.engines.phrase.tables.moses import merge_extracts, write_word_tables

    write_word_tables(*_aligned_corpus(job, spec), job.out)
    tools = toolbox(job.environment)
    merge_extracts(tools, shards, job.out, memory_mb=job.memory_mb, scratch=job.scratch)


def score(job: Job, spec: Scoring) -> None:
    from freshmt.engines.phrase.tables.moses import score_half

    score_half(
        toolbox(job.environment),
        job.input("extract"),
        job.out,
        inverse=spec.half == "inverse",
        good_turing=spec.good_turing,
        memory_mb=job.memory_mb,
        scratch=job.scratch,
    )


def reordering(job: Job, spec: Record) -> ModelFiles:
    from freshmt.engines.phrase.tables.moses import build_reordering

    path = job.out / "reordering" / TEXT["reordering"]
    build_reordering(toolbox(job.environment), job.input("extract"), path, scratch=job.scratch)
    return files_in(job.out)


def lm(job: Job, spec: Estimating) -> ModelFiles:
    from freshmt.engines.phrase.lm import build_lm, estimate

    text, folder, memory = job.scratch / "target.txt", job.out / "lm", job.memory_mb
    write_lines(text, cased_lines(job, spec.data, "target", spec.casing))
    if spec.tool == "moses":
        tools, arpa = toolbox(job.environment), folder / TEXT["lm"]
        estimate(tools, text, arpa, order=spec.order, memory_mb=memory, scratch=job.scratch)
    else:
        build_lm(
            text,
            folder / MAPPED,
            order=spec.order,
            prunable=spec.prunable,
            threads=job.threads,
            memory_mb=memory,
            scratch=job.scratch,
        )
    return files_in(job.out)


def _moses_extract(job: Job, spec: Extracting, word_tables: bool) -> None:
    from freshmt.engines.phrase.tables.moses import extract

    extract(
        toolbox(job.environment),
        *_aligned_corpus(job, spec),
        job.out,
        max_length=spec.max_length,
        threads=job.threads,
        memory_mb=job.memory_mb,
        scratch=job.scratch,
        word_tables=word_tables,
    )


def _aligned_corpus(job: Job, spec: EmbeddedTable | Extracting) -> tuple[Path, Path, Path]:
    source, target, links = (job.scratch / f"{name}.txt" for name in (*SIDES, "links"))
    write_lines(source, cased_lines(job, spec.data, "source", spec.casing))
    write_lines(target, cased_lines(job, spec.data, "target", spec.casing))
    aligned = chosen_lines(spec.data, lambda b: job.input(f"links:{b}") / f"{b}.links")
    rows = zip(read_lines(source), read_lines(target), aligned, strict=True)
    # A pair without links gives no phrases. As in the tier, one that adds a span must give none.
    write_lines(links, ("" if _native.adds_span(f, e) else line for f, e, line in rows))
    return source, target, links
