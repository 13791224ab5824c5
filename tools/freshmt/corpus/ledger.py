"""The SQLite ledger: the corpus's log, cycles and releases. Jobs never open it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from freshmt.errors import FreshmtError, InputError
from freshmt.locks import locked

SCHEMA_VERSION = 2
# The fact that stands from the first change to the last, so that a killed erasure goes on.
PENDING_ERASURE = "erasure"
UNFINISHED_ERASURE = "An erasure was cut short. `freshmt erase --yes` finishes it."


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
    sent: bool = False
    sealed: bool = True
    # The rows that are not for training. Only `batches_in_force` fills it.
    removed: frozenset[int] = frozenset()

    @property
    def pairs(self) -> int:
        return self.size - len(self.removed)


def schema() -> str:
    here = Path(__file__).parent
    files = dict.fromkeys([here / "schema.sql", *sorted(here.glob("*.sql"))])
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Ledger:
    def __init__(self, path: Path, store: Path, *, immutable: bool = False) -> None:
        """An `immutable` ledger is read with no lock and no file beside it."""
        self.uri = f"{path.absolute().as_uri()}?immutable={immutable:d}"
        with locked(path.parent, "schema"):
            self.db = sqlite3.connect(self.uri, timeout=60, isolation_level=None, uri=True)
            self.db.row_factory = sqlite3.Row
            self.db.execute("PRAGMA synchronous = FULL")
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self.db.execute("PRAGMA journal_mode = WAL")
                self.db.executescript(f"BEGIN; {schema()} COMMIT;")
            elif version == 1 and not immutable:
                from freshmt.corpus.migration import migrate

                migrate(self, store)
            elif version > SCHEMA_VERSION:
                raise FreshmtError(f"{path} was written by a newer freshmt. Upgrade freshmt.")

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """A DEFERRED one that only reads holds up no writer."""
        self.db.execute(f"BEGIN {mode}")
        with self.db:
            yield

    def fact(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute(
            "REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value, default=to_builtins))
        )

    def check_languages(self, source: str, target: str) -> None:
        known = self.fact("languages")
        if known not in (None, [source, target]):
            raise InputError(
                f"config.yaml says {source} to {target}, but this project's data is "
                f"{known[0]} to {known[1]}. Change it back, or make a new project."
            )

    def batches(self) -> list[Batch]:
        """Every batch, oldest first."""
        rows = self.db.execute("SELECT * FROM batches ORDER BY position")
        return [Batch(**{key: row[key] for key in row.keys()[1:]}) for row in rows]

    def batches_in_force(self) -> list[Batch]:
        """The same, each with its `removed` rows."""
        removed = defaultdict(set)
        for batch, row in self.db.execute(
            "SELECT batch, row FROM left_out UNION ALL SELECT batch, row FROM pairs p WHERE "
            "use = 'memory' OR NOT EXISTS (SELECT 1 FROM unreplaced WHERE number = p.number)"
        ):
            removed[batch].add(row)
        return [replace(batch, removed=frozenset(removed[batch.id])) for batch in self.batches()]

    def find_batch(self, prefix: str) -> Batch:
        found = [batch for batch in self.batches() if prefix and batch.id.startswith(prefix)]
        if len(found) != 1:
            count = "more than one batch" if found else "no batch"
            raise InputError(f"'{prefix}' names {count}. `freshmt batches` lists them.")
        return found[0]

    def add_batch(self, batch: Batch) -> None:
        self.db.execute(
            "INSERT INTO batches (id, name, domain, role, size, set_aside, input, added, sent, "
            "sealed) VALUES (:id, :name, :domain, :role, :size, :set_aside, :input, :added, :sent, "
            ":sealed)",
            asdict(batch) | {"added": now()},
        )
        self.log("added", batch.id)

    def log(
        self,
        kind: str,
        batch: str,
        row: int | None = None,
        reason: str | None = None,
        key: bytes | None = None,
    ) -> None:
        """The one way in which the state of a batch or a pair changes."""
        event = now(), kind, batch, row, reason, key
        self.db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", event)

    def move_batches(self, ids: Iterable[str], old: str, new: str) -> None:
        states = {batch.id: batch.state for batch in self.batches()}
        for batch in ids:
            if states.get(batch) == old != new:
                self.log("readmitted" if new == "active" else new, batch)

    def left_out(self, *states: str) -> dict[str, set[int]]:
        """The rows in these states, by batch."""
        rows = defaultdict(set)
        for batch, row, state in self.db.execute("SELECT batch, row, state FROM left_out"):
            if state in states:
                rows[batch].add(row)
        return dict(rows)

    def changes(self) -> int:
        """It rises whenever a pair may have come into force or left it, but by being sent."""
        query = "SELECT number FROM events WHERE kind != 'set_aside' ORDER BY number DESC LIMIT 1"
        return int((self.db.execute(query).fetchone() or [0])[0])

    def next_cycle(self, after: int) -> int:
        """The number that `start_cycle` would give."""
        return max(after, self.db.execute("SELECT max(id) FROM cycles").fetchone()[0] or 0) + 1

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

    def cycles(self) -> Generator[dict[str, Any], None, None]:
        """Newest first."""
        with closing(self.db.execute("SELECT * FROM cycles ORDER BY id DESC")) as rows:
            for row in rows:
                listed = {key: row[key] for key in ("id", "kind", "started", "outcome")}
                yield listed | json.loads(row["report"])

    def hold_release(self, release: str, engine: str, cycle: int) -> None:
        self.restore_release(release, (release, engine, cycle, True, None))

    def held_releases(self) -> dict[str, int]:
        """Each with the cycle that made it."""
        return dict(self.db.execute("SELECT id, cycle FROM releases WHERE held").fetchall())

    def note_going_live(self, release: str, engine: str, cycle: int, replaced: str | None) -> None:
        self.restore_release(release, (release, engine, cycle, False, replaced))

    def release_row(self, release: str) -> tuple[object, ...] | None:
        row = self.db.execute("SELECT * FROM releases WHERE id = ?", (release,)).fetchone()
        return tuple(row) if row else None

    def restore_release(self, release: str, row: tuple[object, ...] | None) -> None:
        if row:
            self.db.execute("REPLACE INTO releases VALUES (?, ?, ?, ?, ?)", row)
        else:
            self.db.execute("DELETE FROM releases WHERE id = ?", (release,))

    def replaced_by(self, release: str) -> str | None:
        """The release whose place this one took."""
        row = self.db.execute("SELECT replaced FROM releases WHERE id = ?", (release,)).fetchone()
        return row[0] if row else None


# By engine and batch: whether a later update has gone on without it.
Refusals = dict[str, dict[str, bool]]


def read_refusals(ledger: Ledger) -> Refusals:
    refusals: Refusals = defaultdict(dict)
    for engine, batch, passed in ledger.db.execute(
        "SELECT track, batch, passed_over FROM refusals"
    ):
        refusals[engine][batch] = bool(passed)
    return dict(refusals)


def blame(ledger: Ledger, engine: str, batches: Iterable[str]) -> None:
    """They leave the memory and online learning at once."""
    with ledger.transaction():
        for batch in batches:
            query = "INSERT OR IGNORE INTO refusals (batch, track) VALUES (?, ?)"
            ledger.db.execute(query, (batch, engine))
            ledger.log("blamed", batch, reason=engine)


def pass_over(ledger: Ledger, engine: str, batches: Collection[str], engines: list[str]) -> None:
    """A batch that all the `engines` in use have blamed is refused for good."""
    with ledger.transaction():
        query = "UPDATE refusals SET passed_over = 1 WHERE batch = ? AND track = ?"
        ledger.db.executemany(query, [(batch, engine) for batch in batches])
        refusals = read_refusals(ledger)
        by_all = [b for b in batches if all(b in refusals.get(each, ()) for each in engines)]
        ledger.move_batches(by_all, "active", "refused")


def pardon(ledger: Ledger, engine: str, batches: Iterable[str]) -> None:
    for batch in read_refusals(ledger).get(engine, {}).keys() & set(batches):
        ledger.db.execute("DELETE FROM refusals WHERE batch = ? AND track = ?", (batch, engine))
        ledger.log("pardoned", batch, reason=engine)
