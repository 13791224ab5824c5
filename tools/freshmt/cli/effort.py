"""`freshmt effort`: how much editing the drafts needed."""

import sqlite3
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from freshmt.cli.common import HERE, Json, Where, print_json, print_table, warn
from freshmt.corpus.pairs import parse_moment
from freshmt.corpus.project import Project, open_project
from freshmt.errors import FreshmtError, as_freshmt_error
from freshmt.evaluate.effort import summary
from freshmt.evaluate.effort.estimate import estimate
from freshmt.evaluate.effort.segments import Segment, read_segments
from freshmt.evaluate.effort.summary import By
from freshmt.text.normalize import normalize

Row = dict[str, Any]


def effort(
    projects: list[Path] | None = None,
    /,
    *,
    by: By = "week",
    engine: str | None = None,
    since: Annotated[str | None, Parameter(metavar="DATE")] = None,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Show how much editing the drafts needed, and whether that is falling.

    Args:
        projects: Projects, or folders of them. Default: the one here.
        engine: Only the drafts of this engine, or of `memory` or `fuzzy`.
        since: Only what was delivered since then.
    """
    start = parse_moment(since) if since is not None else float("-inf")
    alone = where.alone(projects or [])
    roots = [alone.root] if alone else where.roots(projects or [])
    rows, failed = [], []
    for root in roots:
        try:
            found, notes = _measure(alone or open_project(root), by, engine, start)
        except (FreshmtError, OSError, sqlite3.Error) as error:
            if alone:
                raise
            warn(f"{root.name}: {as_freshmt_error(error)}")
            failed.append(root.name)
            continue
        rows += [{"project": root.name} | row for row in found]
        if not as_json:
            _print(found, by, notes, "" if alone else root.name)
    if as_json:
        print_json(rows)
    if failed:
        raise FreshmtError(f"Could not read {', '.join(failed)}.")


def _measure(
    project: Project, by: By, engine: str | None, start: float
) -> tuple[list[Row], list[str]]:
    """The rows, and what they show in words."""
    with project.ledger() as ledger:
        segments = [s for s in read_segments(project, ledger, _track) if s.time >= start]
        if engine is not None:
            segments = summary.grouped(segments, "engine").get(engine, [])
        releases = estimate(project, ledger, segments, _track)
        names = {batch.id: batch.name for batch in ledger.batches()}
    rows = []
    for name, group in summary.grouped(segments, by).items():
        label = {by: name} | ({"name": names.get(name or "")} if by == "batch" else {})
        figures = summary.sum_up(group)
        rows.append(label | asdict(figures) | {"estimated": figures.estimated})
    if not rows:
        return [], [
            "No post-edit fits that choice."
            if engine is not None or start > float("-inf")
            else "No post-edits yet. Pre-translate a file with `freshmt translate FILE --output "
            "PATH`, edit it, and `freshmt add` it. An imported memory does not count."
        ]
    return rows, list(_notes(segments, releases))


def _notes(segments: Sequence[Segment], releases: list[str]) -> Iterator[str]:
    yield summary.describe_effort(summary.sum_up(segments))
    if trend := summary.find_trend(segments):
        yield summary.describe_trend(trend)
    if repeats := summary.describe_repeats(segments):
        yield repeats
    yield from summary.describe_estimate(segments, releases)


def _print(rows: list[Row], by: By, notes: list[str], title: str) -> None:
    def cells(row: Row) -> Iterator[object]:
        yield row[by] or ("repeats only" if by == "batch" else "unknown")
        yield from (row[key] for key in ("name", "segments", "words") if key in row)
        for key, spec in (("from_memory", ".0%"), ("unedited", ".0%"), ("ter", ".1f")):
            yield None if row[key] is None else "~" * row["estimated"] + format(row[key], spec)
        yield row["corrected_again"]

    if rows:
        header = [by, *["from"] * (by == "batch"), "segments", "words", "from memory", "unedited"]
        print_table(title, [*header, "TER", "corrected again"], ([*cells(row)] for row in rows))
    elif title:
        print(normalize(title))
    print(*notes, sep="\n", end="\n\n" if title else "\n")


def _track(items: Sequence[int], title: str) -> Iterator[int]:
    if not (items and sys.stderr.isatty()):
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, title, console=Console(stderr=True), transient=True))
