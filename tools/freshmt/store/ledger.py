"""The SQLite ledger of batches, cycles and releases. Only the head process and server open it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from freshmt.errors import FreshmtError, InputError
from freshmt.store.locks import locked

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Batch:
    id: str
    name: str
    domain: str
    role: str
    size: int
    set_aside: int = 0
    input: str = ""
    state: str = "active"
    added: str = ""
    removed: frozenset[int] = frozenset()

    @property
    def pairs(self) -> int:
        return self.size - len(self.removed)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Ledger:
    def __init__(self, path: Path, *, immutable: bool = False) -> None:
        """An `immutable` ledger is read with no lock and no file beside it."""
        uri = f"{path.absolute().as_uri()}?immutable={immutable:d}"
        with locked(path.parent, "schema"):
            self.db = sqlite3.connect(uri, timeout=60, isolation_level=None, uri=True)
            self.db.row_factory = sqlite3.Row
            self.db.execute("PRAGMA synchronous = FULL")
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self.db.execute("PRAGMA journal_mode = WAL")
                schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                self.db.executescript(f"BEGIN; {schema} COMMIT;")
            elif version > SCHEMA_VERSION:
                raise FreshmtError(f"{path} was written by a newer freshmt. Upgrade freshmt.")

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def fact(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def check_languages(self, source: str, target: str) -> None:
        known = self.fact("languages")
        if known not in (None, [source, target]):
            raise InputError(
                f"config.yaml says {source} to {target}, but this project's data is "
                f"{known[0]} to {known[1]}. Change it back, or make a new project."
            )

    def batches(self) -> list[Batch]:
        """Every batch, oldest first."""
        removed = defaultdict(set)
        for batch, pair in self.db.execute("SELECT batch, pair FROM removed_pairs"):
            removed[batch].add(pair)
        rows = self.db.execute(
            "SELECT id, name, domain, role, size, set_aside, input, state, added "
            "FROM batches ORDER BY position"
        )
        return [Batch(**row, removed=frozenset(removed[row["id"]])) for row in rows]

    def find_batch(self, prefix: str) -> Batch:
        found = [batch for batch in self.batches() if prefix and batch.id.startswith(prefix)]
        if len(found) != 1:
            count = "more than one batch" if found else "no batch"
            raise InputError(f"'{prefix}' names {count}. `freshmt batches` lists them.")
        return found[0]

    def add_batch(self, batch: Batch) -> None:
        self.db.execute(
            "INSERT INTO batches (id, name, domain, role, size, set_aside, input, added) "
            "VALUES (:id, :name, :domain, :role, :size, :set_aside, :input, :added)",
            asdict(batch) | {"added": now()},
        )

    def move_batches(self, ids: Iterable[str], old: str, new: str) -> None:
        self.db.executemany(
            "UPDATE batches SET state = ? WHERE id = ? AND state = ?", [(new, i, old) for i in ids]
        )

    def retracted_pairs(self) -> dict[str, set[int]]:
        """The rows that were retracted singly, by batch."""
        rows = defaultdict(set)
        query = "SELECT batch, pair FROM removed_pairs WHERE reason = 'retracted'"
        for batch, pair in self.db.execute(query):
            rows[batch].add(pair)
        return dict(rows)

    def withdrawals(self) -> int:
        """A count that rises whenever a batch or a pair is taken out or let back."""
        return int(self.fact("withdrawals") or 0)

    def start_cycle(self, kind: str, after: int = 0) -> int:
        """Its number is higher than `after`, and than any before."""
        cursor = self.db.execute(
            "INSERT INTO cycles (id, kind, started) "
            "SELECT max(coalesce(max(id), 0), ?) + 1, ?, ? FROM cycles",
            (after, kind, now()),
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def end_cycle(self, number: int, outcome: str, report: dict[str, Any]) -> None:
        self.db.execute(
            "UPDATE cycles SET outcome = ?, report = ? WHERE id = ?",
            (outcome, json.dumps(report), number),
        )

    def unended_cycles(self, kind: str) -> list[int]:
        query = "SELECT id FROM cycles WHERE kind = ? AND outcome = 'running'"
        return [row[0] for row in self.db.execute(query, (kind,))]

    def cycles(self, limit: int) -> list[dict[str, Any]]:
        """The latest cycles, newest first."""
        rows = self.db.execute("SELECT * FROM cycles ORDER BY id DESC LIMIT ?", (limit,))
        return [
            {key: row[key] for key in ("id", "kind", "started", "outcome")}
            | json.loads(row["report"])
            for row in rows
        ]

    def last_cycle(self, kinds: Iterable[str], outcomes: Iterable[str]) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self.db.execute(
            "SELECT * FROM cycles WHERE kind IN (SELECT value FROM json_each(?)) "
            "AND outcome IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT 1",
            (json.dumps(list(kinds)), json.dumps(list(outcomes))),
        ).fetchone()
        return row

    def add_release(self, release: str, track: str, cycle: int, held: bool) -> None:
        row = release, track, cycle, held
        self.db.execute("INSERT INTO releases VALUES (?, ?, ?, ?, NULL)", row)

    def held_releases(self) -> dict[str, int]:
        """Each with the cycle that made it."""
        return dict(self.db.execute("SELECT id, cycle FROM releases WHERE held").fetchall())

    def note_going_live(self, release: str, replaced: str | None) -> None:
        query = "UPDATE releases SET replaced = ?, held = 0 WHERE id = ?"
        self.db.execute(query, (replaced, release))

    def replaced_by(self, release: str) -> str | None:
        """The release whose place this one took."""
        row = self.db.execute("SELECT replaced FROM releases WHERE id = ?", (release,)).fetchone()
        return row[0] if row else None
