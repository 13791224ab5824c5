"""Tokenising and casing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from freshmt.cycle.job import Job
from freshmt.files import share, write_lines
from freshmt.prepare.casing import Caser, train_casing
from freshmt.store.batchfiles import read_pairs

SIDES = ("source", "target")


def tokenize(job: Job) -> None:
    from freshmt.prepare.tokenizer import tokenize_corpus

    def one_side(side: int) -> None:
        scratch = job.scratch / SIDES[side]
        scratch.mkdir()
        lines = (pair[side] for pair in read_pairs(job.folder.store, job.spec["batch"]))
        language, options = job.spec["languages"][side], job.spec["options"]
        tokens = tokenize_corpus(lines, language, options=options, scratch=scratch)
        write_lines(job.out / f"{SIDES[side]}.txt", tokens)

    with ThreadPoolExecutor(job.threads) as pool:
        list(pool.map(one_side, range(2)))


def casing(job: Job) -> None:
    for side in SIDES:
        if stored := job.spec["imported"].get(side):
            share(job.folder.store / stored, job.out / f"{side}.model")
        else:
            train_casing(job.tokens(side), job.out / f"{side}.model")


def cased_tokens(job: Job, side: str, mode: str) -> Iterator[str]:
    if mode == "lower":
        return map(Caser("lower", None).apply, job.tokens(side))
    return map(Caser("truecase", job.input("casing") / f"{side}.model").apply, job.tokens(side))
