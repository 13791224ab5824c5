"""Tokenising and casing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

from freshmt.cycle.job import Job
from freshmt.files import read_lines, write_lines
from freshmt.plan.steps import SHARD
from freshmt.prepare.casing import Caser, import_casing, train_casing
from freshmt.store.batchfiles import read_pairs

SIDES = ("source", "target")


def tokens(job: Job) -> None:
    from freshmt.prepare.tokenizer import tokenize_corpus

    def one_side(side: int) -> None:
        pairs = islice(
            read_pairs(job.folder.store, job.spec["batch"]), *job.spec.get("rows", [None])
        )
        language, options = job.spec["languages"][side], job.spec["options"]
        lines = tokenize_corpus((pair[side] for pair in pairs), language, options=options)
        write_lines(job.out / f"{SIDES[side]}.txt", lines)

    with ThreadPoolExecutor(job.threads) as pool:
        list(pool.map(one_side, range(2)))


def tokenize(job: Job) -> None:
    if not (shards := job.inputs(SHARD)):
        return tokens(job)
    for name in (f"{side}.txt" for side in SIDES):
        write_lines(job.out / name, chain.from_iterable(read_lines(s / name) for s in shards))


def casing(job: Job) -> None:
    for side in SIDES:
        if stored := job.spec["imported"].get(side):
            import_casing(job.folder.store / stored, job.out / f"{side}.model")
        else:
            train_casing(job.tokens(side), job.out / f"{side}.model")


def cased_tokens(job: Job, side: str, mode: str) -> Iterator[str]:
    if mode == "lower":
        return map(Caser("lower", None).apply, job.tokens(side))
    return map(Caser("truecase", job.input("casing") / f"{side}.model").apply, job.tokens(side))
