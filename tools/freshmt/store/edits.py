"""Single post-edits: recorded as they arrive, and sealed into a batch by the next update."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from freshmt.config.settings import Cleaning
from freshmt.files import content_name
from freshmt.store.batchfiles import Pair
from freshmt.store.cleaning import fault
from freshmt.store.intake import commit_draft, drafting, write_draft
from freshmt.store.ledger import Ledger, now
from freshmt.store.normalize import normalize
from freshmt.store.project import Project

BATCH_NAME = "post-edits from the server"


@dataclass(frozen=True)
class Edit:
    source: str
    target: str
    # The client's name for the segment. A later edit with the same one replaces this.
    segment: str | None = None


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
        if (earlier["source"], earlier["target"]) == (edit.source, edit.target):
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


def unsealed_edits(ledger: Ledger) -> dict[int, Pair]:
    rows = ledger.db.execute(
        "SELECT id, source, target FROM edits "
        "WHERE batch IS NULL AND NOT replaced AND set_aside IS NULL ORDER BY id"
    )
    return {number: (source, target) for number, source, target in rows}


def next_edit(ledger: Ledger, after: int, absorbed: Iterable[str]) -> tuple[int, str, str] | None:
    """The next edit in force that is in none of the `absorbed` batches: number, source, target."""
    row = ledger.db.execute(
        "SELECT edits.id, source, target FROM edits LEFT JOIN batches ON batch = batches.id "
        "WHERE edits.id > ? AND NOT replaced AND edits.set_aside IS NULL AND (batch IS NULL "
        "OR state = 'active' AND batch NOT IN (SELECT value FROM json_each(?))) "
        "ORDER BY edits.id LIMIT 1",
        (after, json.dumps(list(absorbed))),
    ).fetchone()
    return tuple(row) if row else None


def withdrawn_edit_batches(ledger: Ledger) -> list[str]:
    query = "SELECT id FROM batches WHERE name = ? AND state != 'active' ORDER BY id"
    return [row[0] for row in ledger.db.execute(query, (BATCH_NAME,))]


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
