"""The ledger's in-domain pairs: storing one, and asking which are in force."""

import hashlib
import sqlite3
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import NamedTuple

import msgspec

from freshmt.corpus.batches import exact_key, folded_key
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.corpus.sources import index_sources
from freshmt.errors import InputError
from freshmt.formats.units import Pair, Unit
from freshmt.text.normalize import normalize
from freshmt.text.style import Conventions, Style, learn_style

_STYLE_PAIRS = 2000
_SENT = "batch IN (SELECT id FROM batches WHERE sent)"


class StoredEdit(NamedTuple):
    number: int
    source: str
    target: str
    batch: str | None = None
    row: int | None = None


@dataclass(frozen=True)
class Listed:
    number: int
    time: str
    user: str | None
    document: str | None
    id: str | None
    source: str
    target: str
    mt: str | None
    mt_origin: str | None
    batch: str
    row: int
    # in force, replaced, set aside, retracted, refused or quarantined
    state: str
    # Why it is set aside.
    reason: str | None = None


def source_key(source: str) -> int:
    digest = hashlib.blake2b(normalize(source).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def pair_key(source: str, target: str) -> int:
    return int.from_bytes(exact_key(normalize(source), normalize(target)), signed=True)


def iso_time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def arrival_time(ledger: Ledger) -> float:
    """Later than any before it, whatever the clock has done."""
    moment: float = max(time.time(), (ledger.fact("last_arrival") or 0) + 1e-5)
    ledger.set_fact("last_arrival", moment)
    return moment


def store_pair(
    ledger: Ledger,
    batch: str,
    row: int,
    unit: Unit,
    moment: float,
    use: str = "both",
    whole: str | None = None,
    number: int | None = None,
) -> int:
    """`whole` is the source of the paragraph that it is a sentence of. Returns its number."""
    number = _insert(ledger, batch, row, unit, moment, use, whole, number)
    index_sources(ledger, number, number)
    return number


def store_file(ledger: Ledger, batch: str, units: Iterable[Unit], arrival: float) -> None:
    first = last = 0
    for row, unit in enumerate(units):
        last = _insert(ledger, batch, row, unit, _time_in_file(ledger, unit, arrival))
        first = first or last
    index_sources(ledger, first, last)


def _insert(
    ledger: Ledger,
    batch: str,
    row: int,
    unit: Unit,
    moment: float,
    use: str = "both",
    whole: str | None = None,
    number: int | None = None,
) -> int:
    document, segment, user, _ = unit.origin
    texts = unit.source, unit.target
    keys = source_key(whole or unit.source), pair_key(*texts)
    draft = unit.mt, None if unit.mt is None else unit.mt_origin
    values = number, batch, row, unit.line, *texts, *draft, document, segment, user, moment
    query = f"INSERT INTO pairs VALUES ({', '.join('?' * 15)})"
    return ledger.db.execute(query, (*values, *keys, use)).lastrowid or 0


def _time_in_file(ledger: Ledger, unit: Unit, arrival: float) -> float:
    """A memory that is delivered again must never beat a later correction."""
    key, own = pair_key(unit.source, unit.target), unit.origin.time
    # The memory lacks a paragraph's sentences, so a pair that equals one is no repeat.
    same = "FROM pairs WHERE pair_key = ?1 AND use != 'training'"
    query = f"SELECT (SELECT min(time) {same}), (SELECT max(time) {same})"
    first, last = ledger.db.execute(query, (key,)).fetchone()
    if own is None:
        return arrival if first is None else float(min(first, arrival))
    # A new date on the same text is news only if the source was translated otherwise meanwhile.
    later = "SELECT 1 FROM pairs WHERE source_key = ? AND time > ?"
    if last is None or ledger.db.execute(later, (source_key(unit.source), last)).fetchone():
        return min(own, arrival)
    return float(last)


def is_withdrawn(ledger: Ledger, source: str, target: str) -> bool:
    """Whether this pair was erased or retracted, singly or with other post-edits."""
    query = (
        "SELECT 1 FROM erased WHERE key = ?1 UNION ALL SELECT 1 FROM left_out "
        "WHERE key IN (?1, ?3) UNION ALL SELECT 1 FROM pairs JOIN batches ON id = batch "
        "WHERE pair_key = ?2 AND sent AND state = 'retracted'"
    )
    exact = pair_key(source, target)
    keys = folded_key(source, target), exact, exact.to_bytes(8, signed=True)
    return ledger.db.execute(query, keys).fetchone() is not None


def barred_keys(ledger: Ledger, arriving: str) -> dict[bytes, tuple[str, bytes | None]]:
    """By a withdrawn pair's folded or exact key: the state and the key to log a copy with."""
    singly = "SELECT key, state, key FROM left_out WHERE key NOT NULL"
    rows = ledger.db.execute(f"{singly} UNION ALL SELECT key, 'erased', NULL FROM erased")
    barred = {key: (state, kept) for key, state, kept in rows}
    # Post-edits come round again in the translators' own memory.
    with_batch = ledger.db.execute(
        "SELECT pair_key FROM batches CROSS JOIN pairs p ON batch = id "
        "WHERE sent AND state = 'retracted' AND NOT EXISTS "
        "(SELECT 1 FROM admitted WHERE pair_key = p.pair_key AND batch != ?)",
        (arriving,),
    )
    return {key.to_bytes(8, signed=True): ("retracted", None) for (key,) in with_batch} | barred


def newest_correction(ledger: Ledger, source: str) -> str | None:
    row = ledger.db.execute(
        "SELECT target FROM in_force WHERE source_key = ? AND use != 'training' "
        "ORDER BY time DESC, number DESC LIMIT 1",
        (source_key(source),),
    ).fetchone()
    return row[0] if row else None


def edits_in_force(ledger: Ledger, after: int) -> Generator[StoredEdit, None, None]:
    """Those for online learning that have a higher number, newest first."""
    with closing(_sent_after(ledger, "in_force", after)) as rows:
        for row in rows:
            if row["use"] != "memory":
                yield StoredEdit(*(row[field] for field in StoredEdit._fields))


def replaced_since(ledger: Ledger, after: int) -> set[int]:
    """The pairs of the same source that post-edits with a higher number have replaced."""
    query = (
        "SELECT number FROM pairs p WHERE source_key = ? "
        "AND NOT EXISTS (SELECT 1 FROM unreplaced WHERE number = p.number)"
    )
    keys = {row["source_key"] for row in _sent_after(ledger, "pairs", after)}
    return {row[0] for key in keys for row in ledger.db.execute(query, (key,))}


def _sent_after(ledger: Ledger, table: str, after: int) -> Generator[sqlite3.Row, None, None]:
    """Newest first. Going by batch, it never reads the pairs of files, which may be millions."""
    query = (
        f"SELECT p.* FROM batches b CROSS JOIN {table} p ON p.batch = b.id WHERE sent "
        "ORDER BY position DESC, row DESC"
    )
    with closing(ledger.db.execute(query)) as rows:
        yield from takewhile(lambda row: row["number"] > after, rows)


def withdrawn_edits(ledger: Ledger) -> list[int]:
    """Those that were taken out after they may have been learnt. Being replaced does not count."""
    query = (
        f"SELECT number FROM pairs p WHERE {_SENT} "
        "AND NOT EXISTS (SELECT 1 FROM admitted WHERE number = p.number) AND NOT EXISTS "
        "(SELECT 1 FROM left_out WHERE (batch, row, state) = (p.batch, p.row, 'set_aside'))"
    )
    return sorted(row[0] for row in ledger.db.execute(query))


def in_force_of(ledger: Ledger, batches: Iterable[str]) -> list[Pair]:
    query = "SELECT source, target FROM in_force WHERE batch = ? AND use != 'training'"
    return [(row[0], row[1]) for batch in batches for row in ledger.db.execute(query, (batch,))]


def find_edits(
    ledger: Ledger,
    *,
    containing: str | None = None,
    user: str | None = None,
    since: float | None = None,
    below: int | None = None,
) -> Generator[Listed, None, None]:
    """Highest number first. Text is matched whatever its letter case and spacing."""
    query = (
        "SELECT p.*, o.reason, coalesce(o.state, nullif(b.state, 'active'), "
        "(SELECT 'refused' FROM refusals WHERE batch = p.batch), "
        "(SELECT 'in force' FROM unreplaced WHERE number = p.number), 'replaced') AS state "
        "FROM pairs p CROSS JOIN batches b ON id = p.batch LEFT JOIN left_out o USING (batch, row) "
        "WHERE number < ?1 AND use != 'training' AND o.state IS NOT 'erased' "
        "AND (?2 IS NULL OR user = ?2) AND (?3 IS NULL OR time >= ?3) ORDER BY number DESC"
    )
    wanted = folded(containing or "")
    with closing(ledger.db.execute(query, (below or 2**63 - 1, user, since))) as rows:
        for row in rows:
            if not wanted or any(wanted in folded(row[side]) for side in ("source", "target")):
                moment = iso_time(row["time"])
                own = {
                    "time": moment,
                    "id": row["segment"],
                    "state": row["state"].replace("_", " "),
                }
                yield msgspec.convert(dict(row) | own, Listed)


def numbered_edit(ledger: Ledger, number: int) -> list[Listed]:
    """None or one."""
    return [one for one in islice(find_edits(ledger, below=number + 1), 1) if one.number == number]


def folded(text: str) -> str:
    return normalize(text).casefold()


def parse_moment(text: str) -> float:
    """A date, or a time. One that names no zone is this machine's."""
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"'{text}' is not a date such as 2026-03-31 or 2026-03-31T14:00Z."
        ) from None


def client_style(ledger: Ledger) -> Style:
    query = "SELECT source, target FROM in_force ORDER BY number DESC LIMIT ?"
    return learn_style([(row[0], row[1]) for row in ledger.db.execute(query, (_STYLE_PAIRS,))])


def conventions_of(project: Project) -> Conventions:
    with project.ledger_to_read() as ledger:
        return Conventions(client_style(ledger), project.settings.protected)
