"""Terms that translators have corrected. Each rests on pairs in force, and goes with them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import folded, source_key
from freshmt.text.terms import Entry

_LEAST_TO_SUGGEST = 3
_AMONG_KEYS = "key IN (SELECT value FROM json_each(?))"
# It may have been erased since it was read.
_FROM_PAIR = "FROM pairs WHERE number = ? AND source != ''"


class Correction(NamedTuple):
    """One word that a pair puts for another. Only a plain one can come into use."""

    source: str
    target: str
    instead_of: str | None
    is_plain: bool


@dataclass(frozen=True)
class LearntTerm:
    source: str
    target: str
    instead_of: str | None
    # The numbers of the pairs in force that make this correction, oldest first.
    evidence: list[int]
    state: Literal["in use", "suggested"]


def learnt_lookup(ledger: Ledger, keys: Collection[str]) -> Iterable[Entry]:
    """The terms in use whose `term_key` is among these."""
    return learnt_entries(ledger.db, keys)


def learnt_entries(db: sqlite3.Connection, keys: Collection[str]) -> list[Entry]:
    """The same, newest first, for a reader with a connection of its own."""
    query = f"SELECT key, source, target FROM terms_in_use WHERE {_AMONG_KEYS} ORDER BY time DESC"
    rows = dict.fromkeys(map(tuple, db.execute(query, (json.dumps([*keys]),))))
    return [
        Entry(source, target, True) for key, source, target in rows if not _is_rejected(db, key)
    ]


def learnt_terms(ledger: Ledger) -> list[LearntTerm]:
    """Those in use and then the suggested ones, less any whose source has a given entry."""
    given = {folded(source) for (source,) in ledger.db.execute("SELECT source FROM glossary")}
    in_use = set(map(tuple, ledger.db.execute("SELECT source, target FROM terms_in_use")))
    made = defaultdict(list)
    for row in ledger.db.execute(
        "SELECT * FROM term_corrections c "
        "WHERE EXISTS (SELECT 1 FROM in_force WHERE number = c.pair) ORDER BY time, pair"
    ).fetchall():
        made[row["source"], row["target"]].append(row)
    terms = [
        LearntTerm(
            *term,
            rows[0]["instead_of"],
            [row["pair"] for row in rows],
            "in use" if term in in_use else "suggested",
        )
        for term, rows in made.items()
        if (term in in_use or len(rows) >= _LEAST_TO_SUGGEST)
        and folded(term[0]) not in given
        and not _is_rejected(ledger.db, rows[0]["key"])
    ]
    return sorted(terms, key=lambda term: (term.state, term.source.casefold(), term.target))


def terms_by_state(ledger: Ledger, containing: str | None) -> dict[str, list[LearntTerm]]:
    text = folded(containing or "")
    found = [
        t for t in learnt_terms(ledger) if text in folded(t.source) or text in folded(t.target)
    ]
    states = {"learnt": "in use", "suggested": "suggested"}
    return {key: [one for one in found if one.state == state] for key, state in states.items()}


def reject_term(ledger: Ledger, source: str) -> bool:
    """No form of this word is used or suggested again. False if `learnt_terms` does not list it."""
    listed = [one.source for one in learnt_terms(ledger) if folded(one.source) == folded(source)]
    for one in listed:
        query = "SELECT key FROM term_corrections WHERE source = ? LIMIT 1"
        for (key,) in ledger.db.execute(query, (one,)).fetchall():
            ledger.db.execute("INSERT OR IGNORE INTO rejected_terms VALUES (?)", (source_key(key),))
    return bool(listed)


def _is_rejected(db: sqlite3.Connection, key: str) -> bool:
    query = "SELECT 1 FROM rejected_terms WHERE key = ?"
    return db.execute(query, (source_key(key),)).fetchone() is not None


def store_correction(ledger: Ledger, pair: int, key: str, correction: Correction) -> None:
    """What was first found in a pair stands."""
    query = (
        f"INSERT OR IGNORE INTO term_corrections SELECT number, time, ?, ?, ?, ?, ? {_FROM_PAIR}"
    )
    ledger.db.execute(query, (key, *correction, pair))


def store_use(ledger: Ledger, pair: int, source: str, target: str | None) -> None:
    """`target` is the corrected one that the pair has for `source`, if it has any."""
    query = f"REPLACE INTO term_uses SELECT ?, time, number, ? {_FROM_PAIR}"
    ledger.db.execute(query, (source, target, pair))


def plain_corrections(ledger: Ledger, keys: Collection[str]) -> dict[str, dict[str, list[str]]]:
    """Their targets by key and source, newest first, whether or not they are in use."""
    query = (
        f"SELECT key, source, target FROM term_corrections WHERE is_plain AND {_AMONG_KEYS} "
        "GROUP BY key, source, target ORDER BY max(time) DESC, max(pair) DESC"
    )
    found: dict[str, dict[str, list[str]]] = {}
    for key, source, target in ledger.db.execute(query, (json.dumps([*keys]),)):
        found.setdefault(key, {}).setdefault(source, []).append(target)
    return found


def corrections_of(ledger: Ledger, pair: int) -> list[Correction]:
    query = "SELECT source, target, instead_of, is_plain FROM term_corrections WHERE pair = ?"
    return [Correction(*row) for row in ledger.db.execute(query, (pair,))]


def was_corrected_before(ledger: Ledger, pair: int, key: str, target: str) -> bool:
    query = (
        "SELECT 1 FROM term_corrections c WHERE key = ? AND target = ? AND pair < ? "
        "AND EXISTS (SELECT 1 FROM in_force WHERE number = c.pair)"
    )
    return ledger.db.execute(query, (key, target, pair)).fetchone() is not None
