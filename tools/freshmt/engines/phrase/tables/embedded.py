"""Phrase and reordering tables: built from aligned text, or converted from and to Moses's text."""

from contextlib import nullcontext
from pathlib import Path

from freshmt import _native
from freshmt.engines.phrase.model_files import (
    check_range,
    check_resources,
    plain_copy,
    writing,
    writing_text,
)

MAX_PHRASE_LENGTH = 20

_PACKING_MEMORY_MB = 2000
_KINDS = {"table": _native.TableKind.PHRASE, "reordering": _native.TableKind.REORDERING}


def build_table(
    source: Path,
    target: Path,
    links: Path,
    table: Path,
    *,
    reordering: Path | None = None,
    max_length: int = 7,
    good_turing: bool = True,
    keep_best: int = 0,
    shard: tuple[int, int] = (0, 1),
    threads: int = 1,
    memory_mb: int = 2000,
    scratch: Path,
) -> int:
    """Write the mapped tables, and return the number of pairs in the phrase table.

    `keep_best` keeps that many options of each source phrase (0 for all), after scoring. The
    reordering table keeps every pair, because it also scores the options of other tables.
    `shard` (i, n) writes only the ith of n stretches of the source phrases, for `join_tables`.
    """
    check_range("max_length", max_length, 1, MAX_PHRASE_LENGTH)
    check_range("keep_best", keep_best, 0, 10**9)
    check_resources(threads, memory_mb)
    with (
        writing(table) as table_draft,
        writing(reordering) if reordering else nullcontext() as reordering_draft,
    ):
        scratch.mkdir(parents=True, exist_ok=True)
        return _native.build_table(
            source,
            target,
            links,
            table_draft,
            reordering_draft,
            max_length,
            good_turing,
            keep_best,
            threads,
            memory_mb,
            scratch,
            shard,
        )


def join_tables(
    role: str, shards: list[Path], whole: Path, *, memory_mb: int, scratch: Path
) -> None:
    """The same bytes as one `build_table` would have written."""
    with writing(whole) as draft:
        _native.join_tables(shards, draft, _KINDS[role], memory_mb, scratch)


def pack_table(text: Path, table: Path, role: str = "table") -> None:
    with writing(table) as draft, plain_copy(text, table.parent) as plain:
        _native.pack_table(plain, text, draft, _KINDS[role], _PACKING_MEMORY_MB, table.parent)


def write_table_text(table: Path, text: Path, role: str = "table") -> None:
    with writing_text(text) as draft:
        _native.write_table_text(table, draft, _KINDS[role])
