"""Phrase tables, reordering tables and language models.

Each lies in a folder named for its role, and the facts give its file name there.
"""

from pathlib import Path

from freshmt.cycle.job import Facts, Job
from freshmt.cycle.stages.text import SIDES, cased_tokens
from freshmt.files import write_lines
from freshmt.plan.steps import SHARD
from freshmt.train.forms import KINDS, MAPPED, TEXT


def place(job: Job, facts: Facts, role: str, name: str) -> Path:
    """Where to write a model, noted in `facts`."""
    (job.out / role).mkdir()
    facts[role] = {"kind": KINDS[role], "path": name}
    return job.out / role / name


def table(job: Job) -> Facts:
    facts: Facts = {}
    spec = job.spec
    if spec["tool"] == "consolidate":
        from freshmt.train.moses_table import consolidate

        facts["phrase_pairs"] = consolidate(
            job.tools,
            job.input("direct"),
            job.input("inverse"),
            place(job, facts, "table", TEXT["table"]),
            good_turing=spec["good_turing"],
            keep_best=spec["keep_best"],
        )
        return facts
    if not (shards := job.inputs(SHARD)):
        return _embedded_table(job)
    from freshmt.train.table import join_tables

    for role in ("table", "reordering") if spec["reordering"] else ("table",):
        parts, whole = [shard / role / MAPPED for shard in shards], place(job, facts, role, MAPPED)
        join_tables(role, parts, whole, memory_mb=job.memory_mb, scratch=job.scratch)
    counts = (job.facts(need)["phrase_pairs"] for need in job.step.needs if need.startswith(SHARD))
    return facts | {"phrase_pairs": sum(counts)}


def phrases(job: Job) -> Facts:
    """An embedded shard has some of the source phrases; one of Moses's, some of the sentences."""
    if "shard" in job.spec:
        return _embedded_table(job)
    _moses_extract(job, word_tables=False)
    return {}


def extract(job: Job) -> None:
    if not (shards := job.inputs(SHARD)):
        return _moses_extract(job, word_tables=True)
    from freshmt.train.moses_lex import write_word_tables
    from freshmt.train.moses_table import merge_extracts

    write_word_tables(*_aligned_corpus(job), job.out)
    merge_extracts(job.tools, shards, job.out, memory_mb=job.memory_mb, scratch=job.scratch)


def score(job: Job) -> None:
    from freshmt.train.moses_table import score_half

    score_half(
        job.tools,
        job.input("extract"),
        job.out,
        inverse=job.spec["half"] == "inverse",
        good_turing=job.spec["good_turing"],
        memory_mb=job.memory_mb,
        scratch=job.scratch,
    )


def reordering(job: Job) -> Facts:
    from freshmt.train.moses_table import build_reordering

    facts: Facts = {}
    path = place(job, facts, "reordering", TEXT["reordering"])
    build_reordering(job.tools, job.input("extract"), path, scratch=job.scratch)
    return facts


def lm(job: Job) -> Facts:
    facts: Facts = {}
    text, order = job.scratch / "target.txt", job.spec["order"]
    write_lines(text, cased_tokens(job, "target", job.spec["casing"]))
    if job.spec["tool"] == "moses":
        from freshmt.train.moses_lm import estimate

        arpa = place(job, facts, "lm", TEXT["lm"])
        estimate(job.tools, text, arpa, order=order, memory_mb=job.memory_mb, scratch=job.scratch)
        return facts
    from freshmt.train.lm import build_lm

    build_lm(
        text,
        place(job, facts, "lm", MAPPED),
        order=order,
        threads=job.threads,
        memory_mb=job.memory_mb,
        scratch=job.scratch,
    )
    return facts


def _embedded_table(job: Job) -> Facts:
    from freshmt.train.table import build_table

    facts: Facts = {}
    spec = job.spec
    facts["phrase_pairs"] = build_table(
        *_aligned_corpus(job),
        place(job, facts, "table", MAPPED),
        reordering=place(job, facts, "reordering", MAPPED) if spec["reordering"] else None,
        max_length=spec["max_length"],
        good_turing=spec["good_turing"],
        keep_best=spec["keep_best"],
        shard=tuple(spec.get("shard", (0, 1))),
        threads=job.threads,
        memory_mb=job.memory_mb,
        scratch=job.scratch,
    )
    return facts


def _moses_extract(job: Job, word_tables: bool) -> None:
    from freshmt.train import moses_table

    moses_table.extract(
        job.tools,
        *_aligned_corpus(job),
        job.out,
        max_length=job.spec["max_length"],
        threads=job.threads,
        memory_mb=job.memory_mb,
        scratch=job.scratch,
        word_tables=word_tables,
    )


def _aligned_corpus(job: Job) -> tuple[Path, Path, Path]:
    source, target, links = (job.scratch / f"{name}.txt" for name in (*SIDES, "links"))
    write_lines(source, cased_tokens(job, "source", job.spec["casing"]))
    write_lines(target, cased_tokens(job, "target", job.spec["casing"]))
    write_lines(links, job.lines(lambda batch: job.input(f"links:{batch}") / f"{batch}.links"))
    return source, target, links
