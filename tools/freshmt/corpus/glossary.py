"""The given terms: a log in the ledger, in which the newest entry of each source is in force."""

import json
import logging
import sqlite3
import threading
import weakref
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, starmap

import Stemmer

from freshmt import __version__
from freshmt.corpus.batches import folded_key
from freshmt.corpus.learnt_terms import learnt_entries
from freshmt.corpus.ledger import Ledger, now
from freshmt.corpus.pairs import folded
from freshmt.corpus.project import Project
from freshmt.formats.glossary_entries import checked_entry
from freshmt.formats.units import Unit
from freshmt.text.normalize import normalize
from freshmt.text.terms import Entry, term_key

_FIELDS = "number, time, source, target, user, file, line"
_KEYED_BY = "glossary_keyed_by"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GivenTerm:
    number: int
    time: str
    source: str
    # Empty for a name to be left alone. None only in a history, where it marks a removal.
    target: str | None
    user: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Change(GivenTerm):
    # in force, replaced, removed (it is the removal) or retracted (with its file)
    state: str


class Glossary:
    """A `Lookup` for any thread. It reads the ledger each time, so it is never out of date."""

    def __init__(self, project: Project, *, learnt: bool = True) -> None:
        self._with_learnt = learnt
        with project.ledger_to_read() as ledger:
            if ledger.fact(_KEYED_BY) not in (None, _keyed_by()):
                with ledger.transaction():
                    renew_keys(ledger, project.settings.source)
        self._db = sqlite3.connect(ledger.uri, check_same_thread=False, uri=True)
        weakref.finalize(self, self._db.close)
        self._reading, self._unreadable = threading.Lock(), False

    def __call__(self, keys: Collection[str]) -> list[Entry]:
        """Given terms and then learnt ones, newest first. None while the ledger cannot be read."""
        query = (
            "SELECT source, target FROM glossary "
            "WHERE key IN (SELECT value FROM json_each(?)) ORDER BY number DESC"
        )
        with self._reading:
            try:
                rows = self._db.execute(query, (json.dumps(list(keys)),)).fetchall()
                learnt = learnt_entries(self._db, keys) if self._with_learnt else []
            except sqlite3.Error as error:
                if not self._unreadable:
                    _log.error("Translating without the glossary, which cannot be read: %s", error)
                self._unreadable = True
                return []
            self._unreadable = False
        return [*starmap(Entry, rows), *learnt]


def given_terms(
    ledger: Ledger,
    *,
    containing: str | None = None,
    file: str | None = None,
    below: int | None = None,
    limit: int | None = None,
) -> list[GivenTerm]:
    """Those in force, newest first."""
    query = (
        f"SELECT {_FIELDS} FROM glossary WHERE number < ? AND (? OR file = ?) ORDER BY number DESC"
    )
    text = folded(containing or "")
    with closing(ledger.db.execute(query, (below or 2**63 - 1, file is None, file))) as rows:
        found = (r for r in rows if not text or any(text in folded(side) for side in r[2:4]))
        return list(starmap(GivenTerm, islice(found, limit)))


def term_history(ledger: Ledger, source: str) -> list[Change]:
    """Newest first."""
    query = f"""SELECT {_FIELDS}, CASE
        WHEN retracted NOT NULL THEN 'retracted' WHEN target IS NULL THEN 'removed'
        WHEN EXISTS (SELECT 1 FROM glossary WHERE number = l.number) THEN 'in force'
        ELSE 'replaced' END FROM glossary_log l WHERE source = ? ORDER BY number DESC"""
    return list(starmap(Change, ledger.db.execute(query, (normalize(source),))))


def set_term(
    ledger: Ledger, language: str, source: str, target: str, user: str | None = None
) -> tuple[str, GivenTerm]:
    """Whether it was `added`, `replaced` another or is `unchanged`; and the entry in force."""
    source, target = checked_entry(source, target)
    with ledger.transaction():
        renew_keys(ledger, language)
        before = _in_force(ledger, source)
        # One that only a file gives is logged again, so that it outlasts that file.
        if not before or before.target != target or before.file:
            _append(ledger, language, source, target, user=user)
        after = _in_force(ledger, source)
    assert after
    return _status(before, target), after


def add_terms(ledger: Ledger, language: str, file: str, units: Iterable[Unit]) -> Counter[str]:
    """Counts them as `set_term` does, or as `overruled` or `erased`. Call in a transaction.

    What the file said the last time is not said again, so it undoes no change made since.
    """
    renew_keys(ledger, language)
    query = "SELECT source, target FROM glossary_log WHERE file = ? AND retracted IS NULL"
    said = dict(ledger.db.execute(f"{query} ORDER BY number", (file,)).fetchall())
    counts: Counter[str] = Counter()
    for source, target, line, *_ in units:
        status = _status(_in_force(ledger, source), target)
        key = folded_key(source, target)
        if said.get(source) == target:
            status = status if status == "unchanged" else "overruled"
        elif ledger.db.execute("SELECT 1 FROM erased WHERE key = ?", (key,)).fetchone():
            status = "erased"
        else:
            _append(ledger, language, source, target, file=file, line=line)
        counts[status] += 1
    return counts


def remove_term(
    ledger: Ledger, language: str, source: str, user: str | None = None
) -> list[GivenTerm]:
    """The entry that was in force, if there was one. No older one returns."""
    with ledger.transaction():
        if entry := _in_force(ledger, normalize(source)):
            _append(ledger, language, entry.source, None, user=user)
    return [entry] if entry else []


def remove_file(ledger: Ledger, file: str) -> list[GivenTerm] | None:
    """Its entries that were in force; None if the glossary has nothing from it."""
    with ledger.transaction():
        entries = given_terms(ledger, file=file)
        query = "UPDATE glossary_log SET retracted = ? WHERE file = ? AND retracted IS NULL"
        return entries if ledger.db.execute(query, (now(), file)).rowcount else None


def terms_to_erase(
    ledger: Ledger, source: str | None, containing: str | None, user: str | None
) -> list[GivenTerm]:
    """From all of the history. At most one of the three is given."""
    text = folded(source or containing or "")

    def is_meant(entry: GivenTerm) -> bool:
        if containing:
            return text in folded(entry.source) or text in folded(entry.target or "")
        return folded(entry.source) == text if source else bool(user) and entry.user == user

    rows = ledger.db.execute(f"SELECT {_FIELDS} FROM glossary_log ORDER BY number")
    return list(filter(is_meant, starmap(GivenTerm, rows)))


def erase_terms(ledger: Ledger, entries: list[GivenTerm]) -> None:
    """Call in a transaction. A removal only loses its user, lest what it removed come back."""
    db = ledger.db
    for entry in entries:
        if entry.target is None:
            db.execute("UPDATE glossary_log SET user = NULL WHERE number = ?", (entry.number,))
        else:
            key = folded_key(entry.source, entry.target)
            db.execute("INSERT OR IGNORE INTO erased VALUES (?)", (key,))
            db.execute("DELETE FROM glossary_log WHERE number = ?", (entry.number,))
    db.execute(
        "DELETE FROM glossary_log AS e WHERE target IS NULL AND NOT EXISTS (SELECT 1 FROM "
        "glossary_log WHERE source = e.source AND number < e.number AND target NOT NULL)"
    )


def _in_force(ledger: Ledger, source: str) -> GivenTerm | None:
    query = f"SELECT {_FIELDS} FROM glossary WHERE source = ?"
    return next(starmap(GivenTerm, ledger.db.execute(query, (source,)).fetchall()), None)


def _status(before: GivenTerm | None, target: str) -> str:
    return "added" if not before else "unchanged" if before.target == target else "replaced"


def _append(
    ledger: Ledger,
    language: str,
    source: str,
    target: str | None,
    *,
    user: str | None = None,
    file: str | None = None,
    line: int | None = None,
) -> None:
    row = now(), source, target, user, file, line, term_key(source, language)
    ledger.db.execute("INSERT INTO glossary_log VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?)", row)


def _keyed_by() -> str:
    return f"freshmt {__version__}, Stemmer {Stemmer.version()}"


def renew_keys(ledger: Ledger, language: str) -> None:
    """An upgrade may stem otherwise, and an entry under its old key would never be found."""
    if ledger.fact(_KEYED_BY) != _keyed_by():
        for table in ("glossary_log", "named_terms"):
            rows = ledger.db.execute(f"SELECT source, rowid FROM {table}").fetchall()
            keys = ((term_key(source, language), number) for source, number in rows)
            ledger.db.executemany(f"UPDATE {table} SET key = ? WHERE rowid = ?", keys)
        ledger.set_fact(_KEYED_BY, _keyed_by())
