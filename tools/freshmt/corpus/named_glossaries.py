"""Glossaries that a client uploads, and that apply only to the requests that name them."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

from freshmt.corpus.batches import folded_key
from freshmt.corpus.glossary import renew_keys
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import folded
from freshmt.errors import InputError
from freshmt.text.terms import Entry, term_key

MOST_GLOSSARIES = 1000
MOST_ENTRIES = 200_000


class NamedGlossary(NamedTuple):
    id: str
    name: str
    time: str
    source_lang: str | None = None
    target_lang: str | None = None
    size: int = 0


@dataclass(frozen=True)
class NamedLookup:
    """A `Lookup` that can be sent to another process. The first glossary's entries win."""

    ledger_uri: str
    ids: tuple[str, ...]

    def __call__(self, keys: Collection[str]) -> list[Entry]:
        query = (
            "SELECT source, target FROM named_terms "
            "WHERE glossary = ? AND key IN (SELECT value FROM json_each(?))"
        )
        with closing(sqlite3.connect(self.ledger_uri, uri=True)) as db:
            found = (db.execute(query, (id, json.dumps(list(keys)))) for id in self.ids)
            return [Entry(*row) for rows in found for row in rows]


class NamedErasure(NamedTuple):
    # Each entry's glossary, source and target.
    entries: list[tuple[str, str, str]]
    # The glossaries whose name holds the text.
    ids: list[str]


def named_glossaries(ledger: Ledger, id: str | None = None) -> list[NamedGlossary]:
    """All of them, oldest first, or the one with this id."""
    query = (
        "SELECT *, (SELECT count(*) FROM named_terms WHERE glossary = id) "
        "FROM named_glossaries WHERE ?1 IS NULL OR id = ?1 ORDER BY time"
    )
    return list(starmap(NamedGlossary, ledger.db.execute(query, (id,))))


def named_entries(ledger: Ledger, id: str) -> dict[str, str]:
    query = "SELECT source, target FROM named_terms WHERE glossary = ? ORDER BY rowid"
    return dict(ledger.db.execute(query, (id,)).fetchall())


def store_named(
    ledger: Ledger, language: str, glossary: NamedGlossary, entries: Mapping[str, str], merge: bool
) -> None:
    """An erased entry stays out. Past a limit, it raises InputError and stores nothing."""
    db = ledger.db
    with ledger.transaction():
        renew_keys(ledger, language)
        db.execute("REPLACE INTO named_glossaries VALUES (?, ?, ?, ?, ?)", glossary[:5])
        if not merge:
            db.execute("DELETE FROM named_terms WHERE glossary = ?", (glossary.id,))
        db.executemany(
            "REPLACE INTO named_terms SELECT ?, ?, ?, ? "
            "WHERE NOT EXISTS (SELECT 1 FROM erased WHERE key = ?)",
            (
                (glossary.id, *entry, term_key(entry[0], language), folded_key(*entry))
                for entry in entries.items()
            ),
        )
        query = "SELECT (SELECT count(*) FROM named_glossaries), count(*) FROM named_terms"
        glossaries, size = db.execute(query).fetchone()
        if glossaries > MOST_GLOSSARIES or size > MOST_ENTRIES:
            raise InputError(
                f"A project holds at most {MOST_GLOSSARIES:,} glossaries, with "
                f"{MOST_ENTRIES:,} entries in all. Delete some."
            )


def rename_named(ledger: Ledger, id: str, name: str) -> None:
    ledger.db.execute("UPDATE named_glossaries SET name = ? WHERE id = ?", (name, id))


def delete_named(ledger: Ledger, id: str) -> None:
    with ledger.transaction():
        ledger.db.execute("DELETE FROM named_terms WHERE glossary = ?", (id,))
        ledger.db.execute("DELETE FROM named_glossaries WHERE id = ?", (id,))


def named_to_erase(ledger: Ledger, source: str | None, containing: str | None) -> NamedErasure:
    text = folded(source or containing or "")

    def is_meant(entry: tuple[str, str, str]) -> bool:
        sides = list(map(folded, entry[1:]))
        return any(text in side for side in sides) if containing else sides[0] == text

    rows = ledger.db.execute("SELECT glossary, source, target FROM named_terms") if text else ()
    names = named_glossaries(ledger) if containing else ()
    return NamedErasure(
        list(filter(is_meant, map(tuple, rows))),
        [one.id for one in names if text in folded(one.name)],
    )


def erase_named(ledger: Ledger, erasure: NamedErasure) -> None:
    """Call in a transaction."""
    for id, source, target in erasure.entries:
        ledger.db.execute("INSERT OR IGNORE INTO erased VALUES (?)", (folded_key(source, target),))
        ledger.db.execute("DELETE FROM named_terms WHERE (glossary, source) = (?, ?)", (id, source))
    for id in erasure.ids:
        rename_named(ledger, id, "[erased]")
