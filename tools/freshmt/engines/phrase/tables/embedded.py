"""Phrase and reordering tables: built from aligned text, or converted from and to Moses's text."""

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
    reordering: bool = False,
    max_length: int = 7,
    good_turing: bool = True,
    keep_best: int = 0,
    prunable: int = 0,
    threads: int = 1,
    memory_mb: int = 2000,
    scratch: Path,
) -> int:
    """Write a mapped table, and return its number of pairs.

    With `reordering` it is its own reordering table too. `keep_best` keeps that many options of
    each source phrase (0 for all), after scoring. A long pair that occurs once is left out if that
    is in the first `prunable` lines; with any such lines, the scores are quantised.
    """
    check_range("max_length", max_length, 1, MAX_PHRASE_LENGTH)
    check_range("keep_best", keep_best, 0, 10**9)
    check_resources(threads, memory_mb)
    how = reordering, max_length, good_turing, keep_best, prunable
    with writing(table) as draft:
        scratch.mkdir(parents=True, exist_ok=True)
        return _native.build_table(source, target, links, draft, *how, threads, memory_mb, scratch)


def join_tables(
    shards: list[Path],
    whole: Path,
    *,
    reordering: bool,
    smooth: bool,
    keep_best: int,
    memory_mb: int,
    scratch: Path,
) -> None:
    """Pool the counts of a corpus's shards, each built with `reordering` and no `good_turing`."""
    with writing(whole) as draft:
        _native.join_tables(shards, draft, reordering, smooth, keep_best, memory_mb, scratch)


def pack_table(text: Path, table: Path, role: str = "table") -> None:
    with writing(table) as draft, plain_copy(text, table.parent) as plain:
        _native.pack_table(plain, text, draft, _KINDS[role], _PACKING_MEMORY_MB, table.parent)


def write_table_text(table: Path, text: Path, role: str = "table") -> None:
    with writing_text(text) as draft:
        _native.write_table_text(table, draft, _KINDS[role])
