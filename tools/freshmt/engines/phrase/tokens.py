"""Tokenising and casing, and how later stages read the result."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from freshmt.corpus.batches import read_pairs
from freshmt.corpus.slices import Slice, select
from freshmt.engines.steps import SHARD, Job
from freshmt.files import read_lines, write_lines
from freshmt.records import Record
from freshmt.text.casing import Caser, Casing, import_casing, train_casing

SIDES = ("source", "target")


class Tokenizing(Record, frozen=True, omit_defaults=True):
    batch: str
    languages: tuple[str, str]
    options: list[str]
    # Those of a shard.
    rows: tuple[int, int] | None = None
    patterns: list[str] = []
    revision: int = 1


class CasingData(Record, frozen=True):
    data: list[Slice]
    # The stored truecasing model of each side that has one.
    imported: dict[str, str]


def tokens(job: Job, spec: Tokenizing) -> None:
    from freshmt.text.tokenizer import tokenize_corpus

    def one_side(side: int) -> None:
        pairs = read_pairs(job.folder.store, spec.batch, *spec.rows or (0, None))
        texts = (pair[side] for pair in pairs)
        lines = tokenize_corpus(
            texts, spec.languages[side], options=spec.options, patterns=spec.patterns
        )
        write_lines(job.out / f"{SIDES[side]}.txt", lines)

    with ThreadPoolExecutor(job.threads) as pool:
        list(pool.map(one_side, range(2)))


def tokenize(job: Job, spec: Tokenizing) -> None:
    if not (shards := job.inputs(SHARD)):
        return tokens(job, spec)
    for name in (f"{side}.txt" for side in SIDES):
        write_lines(job.out / name, chain.from_iterable(read_lines(s / name) for s in shards))


def casing(job: Job, spec: CasingData) -> None:
    for side in SIDES:
        if stored := spec.imported.get(side):
            import_casing(job.folder.store / stored, job.out / f"{side}.model")
        else:
            train_casing(token_lines(job, spec.data, side), job.out / f"{side}.model")


def chosen_lines(data: list[Slice], file_of: Callable[[str], Path]) -> Iterator[str]:
    """From files with a line for each row of a batch. Only the chosen lines are decoded."""

    def raw_lines(batch: str) -> Iterator[bytes]:
        with file_of(batch).open("rb") as file:
            yield from file

    return (line.decode().removesuffix("\n") for line in select(data, raw_lines))


def token_lines(job: Job, data: list[Slice], side: str) -> Iterator[str]:
    return chosen_lines(data, lambda batch: job.input(batch) / f"{side}.txt")


def cased_lines(job: Job, data: list[Slice], side: str, mode: Casing) -> Iterator[str]:
    model = job.input("casing") / f"{side}.model" if mode == "truecase" else None
    return map(Caser(mode, model).apply, token_lines(job, data, side))
