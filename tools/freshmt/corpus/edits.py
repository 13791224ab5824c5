"""Single post-edits: recorded as they arrive, and sealed into a batch by the next update."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import starmap
from typing import Literal, NamedTuple

from freshmt.config.settings import Cleaning
from freshmt.corpus.intake import commit_draft, drafting, write_draft
from freshmt.corpus.ledger import Ledger, now
from freshmt.corpus.project import Project
from freshmt.corpus.screening import fault
from freshmt.formats.units import Pair
from freshmt.records import content_name
from freshmt.text.normalize import normalize

BATCH_NAME = "post-edits from the server"

_IN_FORCE = (
    "NOT replaced AND set_aside IS NULL "
    "AND NOT EXISTS (SELECT 1 FROM batches b WHERE b.id = edits.batch AND state != 'active') "
    "AND NOT EXISTS (SELECT 1 FROM removed_pairs r WHERE r.batch = edits.batch "
    "AND r.pair = edits.pair)"
)
# As the ledger's index has it.
_SOURCE, _AROUND = "trim(source, char(9, 10, 13, 32))", "\t\n\r "


@dataclass(frozen=True)
class Edit:
    source: str
    target: str
    # The client's name for the segment. A later edit with the same one replaces this.
    segment: str | None = None


class StoredEdit(NamedTuple):
    number: int
    source: str
    target: str
    # Its place, once an update has sealed it.
    batch: str | None = None
    row: int | None = None


@dataclass(frozen=True)
class Receipt:
    status: Literal["added", "replaced", "unchanged", "set_aside"]
    reason: str | None = None


def record_edits(ledger: Ledger, edits: Iterable[Edit], limits: Cleaning) -> list[Receipt]:
    """On return, all the edits are on disk."""
    with ledger.transaction():
        return [_record(ledger, edit, limits) for edit in edits]


def _record(ledger: Ledger, edit: Edit, limits: Cleaning) -> Receipt:
    reason = fault(normalize(edit.source), normalize(edit.target), limits)
    earlier = None
    if reason is None:
        earlier = ledger.db.execute(
            "SELECT * FROM edits WHERE segment = ? AND NOT replaced AND set_aside IS NULL",
            (edit.segment,),
        ).fetchone()
    if earlier:
        same = (earlier["source"], earlier["target"]) == (edit.source, edit.target)
        if same and not _overruled(ledger, earlier["id"], edit):
            return Receipt("unchanged")
        ledger.db.execute("UPDATE edits SET replaced = 1 WHERE id = ?", (earlier["id"],))
        if earlier["batch"]:
            ledger.db.execute(
                "INSERT OR IGNORE INTO removed_pairs VALUES (?, ?, 'replaced')",
                (earlier["batch"], earlier["pair"]),
            )
    ledger.db.execute(
        "INSERT INTO edits (segment, source, target, received, set_aside) VALUES (?, ?, ?, ?, ?)",
        (edit.segment, edit.source, edit.target, now(), reason),
    )
    return Receipt("set_aside" if reason else "replaced" if earlier else "added", reason)


def _overruled(ledger: Ledger, number: int, edit: Edit) -> bool:
    """Whether the same source has since been corrected otherwise, which makes this news again."""
    later = f"SELECT 1 FROM edits WHERE {_SOURCE} = ? AND id > ? AND target != ? AND {_IN_FORCE}"
    key = memory_keys(edit.source)[0]
    return ledger.db.execute(later, (key, number, edit.target)).fetchone() is not None


def unsealed_edits(ledger: Ledger) -> dict[int, Pair]:
    rows = ledger.db.execute(
        "SELECT id, source, target FROM edits "
        "WHERE batch IS NULL AND NOT replaced AND set_aside IS NULL ORDER BY id"
    )
    return {number: (source, target) for number, source, target in rows}


def edits_in_force(ledger: Ledger, after: int) -> Generator[StoredEdit, None, None]:
    """Those with a higher number, newest first."""
    query = f"SELECT id, source, target, batch, pair FROM edits WHERE id > ? AND {_IN_FORCE}"
    with closing(ledger.db.execute(f"{query} ORDER BY id DESC", (after,))) as rows:
        yield from starmap(StoredEdit, rows)


def replaced_since(ledger: Ledger, after: int) -> set[int]:
    """The edits that those with a higher number have replaced."""
    query = (
        "SELECT id FROM edits WHERE replaced "
        "AND segment IN (SELECT segment FROM edits WHERE id > ?)"
    )
    return {row[0] for row in ledger.db.execute(query, (after,))}


def newest_correction(ledger: Ledger, source: str) -> str | None:
    """The target of the newest edit in force with this source, but for the space around it."""
    row = ledger.db.execute(
        f"SELECT target FROM edits WHERE {_SOURCE} IN (?, ?) AND {_IN_FORCE} "
        "ORDER BY id DESC LIMIT 1",
        memory_keys(source),
    ).fetchone()
    return row[0] if row else None


def memory_keys(source: str) -> tuple[str, str]:
    """An edit is remembered under the first, and a source is looked up under both."""
    return source.strip(_AROUND), normalize(source)


def withdrawn_edits(ledger: Ledger) -> list[int]:
    """Those that were retracted, quarantined or refused. Being replaced is not a withdrawal."""
    query = (
        "SELECT id FROM edits WHERE batch IN (SELECT id FROM batches WHERE state != 'active') OR "
        "(batch, pair) IN (SELECT batch, pair FROM removed_pairs WHERE reason = 'retracted')"
    )
    return sorted(row[0] for row in ledger.db.execute(query))


def set_aside_edits(ledger: Ledger) -> list[dict[str, object]]:
    query = "SELECT id AS line, set_aside AS reason, source, target FROM edits WHERE reason NOTNULL"
    return [dict(row) for row in ledger.db.execute(query)]


def seal_edits(project: Project, ledger: Ledger) -> None:
    with ledger.transaction():
        edits = unsealed_edits(ledger)
        if not edits:
            return
        with drafting(project) as draft:
            write_draft(draft, edits.values(), "in", "train", limits=None)
            # The same words sent again later are a new batch: the first may have been replaced.
            draft.id = content_name([draft.id, min(edits)])
            commit_draft(project, ledger, draft, BATCH_NAME, "in", "train")
        ledger.db.executemany(
            "UPDATE edits SET batch = ?, pair = ? WHERE id = ?",
            [(draft.id, pair, number) for pair, number in enumerate(edits)],
        )
