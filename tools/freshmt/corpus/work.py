"""Records the segments that translators delivered, each once. docs/effort.md gives the rules."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from pathlib import PurePath
from typing import NamedTuple

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import pair_key, source_key
from freshmt.corpus.screening import MAX_CHARACTERS
from freshmt.formats.units import Unit
from freshmt.text.normalize import normalize

# An undated file with more pairs than this, and no drafts, is no day's work.
_MOST_UNDATED = 5000
# These hold all that was ever translated, and not just the latest.
_MEMORIES = {".tmx", ".po"}
# Longer text is a document, and TER would take minutes over it.
_LONGEST = 4 * MAX_CHARACTERS


class _Place(NamedTuple):
    """See the table `work`."""

    key: int
    file: int | None = None
    neighbour: int | None = None


def first_release_time(ledger: Ledger) -> float | None:
    """Nothing before it can have been edited from this project's drafts."""
    query = "SELECT min(started) FROM releases JOIN cycles c ON c.id = cycle"
    started = ledger.db.execute(query).fetchone()[0]
    return datetime.fromisoformat(started).timestamp() if started else None


def record_sent(ledger: Ledger, edits: Iterable[Unit], batch: str | None, moment: float) -> None:
    """Those of one request. One with no name that comes again the same day was saved again."""
    seen: Counter[int] = Counter()
    for edit in filter(_is_segment, edits):
        context = str(date.fromtimestamp(moment)), edit.origin.user
        place = _Place(_key(edit, seen, context))
        versions = _versions(ledger, place, batch)
        if not versions or versions[-1][1] != pair_key(edit.source, edit.target):
            _insert(ledger, edit, place, versions, batch, moment)


def record_file(
    ledger: Ledger, read: Callable[[], Iterable[Unit]], batch: str | None, name: str, arrival: float
) -> None:
    """Call before its pairs are stored. `read` yields its confirmed units, in order."""
    seen: Counter[int] = Counter()
    is_work, file = _work_test(ledger, read(), name, arrival), source_key(PurePath(name).name)
    for unit, neighbour in _with_neighbours(filter(_is_segment, read())):
        if not is_work(unit):
            continue
        key = _key(unit, seen)
        place = _Place(key) if _is_named(unit) else _Place(key, file, source_key(neighbour))
        versions = _versions(ledger, place, batch)
        if all(pair != pair_key(unit.source, unit.target) for _, pair in versions):
            _insert(ledger, unit, place, versions, batch, min(unit.origin.time or arrival, arrival))


def _work_test(
    ledger: Ledger, units: Iterable[Unit], name: str, arrival: float
) -> Callable[[Unit], bool]:
    """A segment with a draft is work. One without may be from an old memory."""
    since = first_release_time(ledger)
    # A cycle's start has whole seconds.
    if since is None or arrival < since + 1:
        return lambda unit: unit.mt is not None

    def is_known(unit: Unit) -> bool:
        query = "SELECT 1 FROM pairs JOIN batches ON id = batch WHERE pair_key = ? AND state != ?"
        key = pair_key(unit.source, unit.target)
        return ledger.db.execute(query, (key, "retracted")).fetchone() is not None

    size = known = 0
    for unit in units:
        if unit.mt_origin:  # It was pre-translated, so the rest had been translated before.
            return lambda unit: unit.mt is not None
        size, known = size + 1, known + is_known(unit)
    has_grown = 2 * known > size
    is_memory = not has_grown and not _MEMORIES.isdisjoint(PurePath(name.lower()).suffixes)
    undated = size - known <= _MOST_UNDATED and not is_memory

    def is_work(unit: Unit) -> bool:
        is_recent = undated if unit.origin.time is None else unit.origin.time >= since
        return unit.mt is not None or (is_recent and not (has_grown and is_known(unit)))

    return is_work


def _is_segment(unit: Unit) -> bool:
    longest = max(len(unit.source), len(unit.target), len(unit.mt or ""))
    return longest <= _LONGEST and bool(normalize(unit.source) and normalize(unit.target))


def _is_named(unit: Unit) -> bool:
    return bool(unit.origin.document and unit.origin.segment)


def _with_neighbours(units: Iterator[Unit]) -> Iterator[tuple[Unit, str]]:
    """Each with the source before it; the first, with the one after."""
    if (first := next(units, None)) is None:
        return
    before = first
    for unit in units:
        if before is first:
            yield first, f"before {unit.source}"
        yield unit, f"after {before.source}"
        before = unit
    if before is first:
        yield first, f"only {first.target}"


def _key(unit: Unit, seen: Counter[int], context: object = None) -> int:
    """Repeats that come together are numbered, and so each counts."""
    draft = None if unit.mt is None else [normalize(unit.mt), unit.mt_origin]
    parts = [normalize(unit.source), draft, unit.origin[:2]]
    if _is_named(unit):
        return source_key(json.dumps(parts))
    key = source_key(json.dumps([parts, context]))
    seen[key] += 1
    return key ^ seen[key]


def _versions(ledger: Ledger, place: _Place, batch: str | None) -> list[tuple[int, int]]:
    """Of the segment at this place, oldest first: the first one's number, and each pair_key."""
    query = (
        "SELECT coalesce(revises, number), pair_key FROM work w WHERE key = ?1 "
        "AND (file IS ?2 OR neighbour = ?3 OR batch = ?4) AND (batch = ?4 OR NOT EXISTS "
        "(SELECT 1 FROM batches WHERE id = w.batch AND state = 'retracted')) ORDER BY number"
    )
    return [(first, pair) for first, pair in ledger.db.execute(query, (*place, batch))]


def _insert(
    ledger: Ledger,
    unit: Unit,
    place: _Place,
    versions: list[tuple[int, int]],
    batch: str | None,
    moment: float,
) -> None:
    row = place._asdict() | {
        "revises": versions[-1][0] if versions else None,
        "batch": batch,
        "time": moment,
        "user": unit.origin.user,
        "pair_key": pair_key(unit.source, unit.target),
        "source": unit.source,
        "target": unit.target,
    }
    if unit.mt is not None:
        unedited = normalize(unit.mt) == normalize(unit.target)
        row |= {"mt": unit.mt, "mt_origin": unit.mt_origin, "unedited": unedited}
    query = f"INSERT INTO work ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    ledger.db.execute(query, list(row.values()))
