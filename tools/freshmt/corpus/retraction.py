"""Takes single pairs out, and lets them back. Only erasure deletes text."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from freshmt.corpus.batches import exact_key, folded_key, read_set_aside
from freshmt.corpus.edits import stored_pairs
from freshmt.corpus.ledger import Batch, Ledger
from freshmt.corpus.pairs import Listed, folded, pair_key
from freshmt.corpus.project import Project
from freshmt.corpus.screening import fault
from freshmt.formats.units import Pair
from freshmt.text.normalize import normalize


@dataclass(frozen=True)
class StoredPair:
    batch: str
    row: int
    source: str
    target: str


class Wanted:
    """Whole segments, whatever their letter case and spacing. None stands for any text."""

    def __init__(self, source: str | None, target: str | None) -> None:
        self._sides = [
            (side, folded(text)) for side, text in enumerate((source, target)) if text is not None
        ]

    def matches(self, pair: Pair) -> bool:
        return all(folded(pair[side]) == text for side, text in self._sides)


def all_pairs(project: Project, ledger: Ledger, batches: Collection[str]) -> Iterator[StoredPair]:
    """Of these batches, or else of all. An erased row holds no pair."""
    for batch in ledger.batches():
        if not batches or batch.id in batches:
            for row, pair in enumerate(stored_pairs(project, ledger, batch)):
                if any(pair):
                    yield StoredPair(batch.id, row, *pair)


def with_sentences(ledger: Ledger, pairs: Iterable[StoredPair]) -> list[StoredPair]:
    """A paragraph and its sentences come and go together."""
    query = (
        "SELECT q.batch, q.row, q.source, q.target FROM pairs p JOIN pairs q "
        "USING (source_key, time, batch) WHERE (p.batch, p.row) = (?, ?) AND p.use != 'both'"
    )
    found = dict.fromkeys(pairs)
    for pair in list(found):
        rows = ledger.db.execute(query, (pair.batch, pair.row))
        found |= dict.fromkeys(StoredPair(*row) for row in rows)
    return list(found)


def _with_copies(ledger: Ledger, pairs: Collection[StoredPair]) -> list[StoredPair]:
    query = "SELECT batch, row, source, target FROM pairs WHERE pair_key = ? AND target != ''"
    keys = dict.fromkeys(pair_key(pair.source, pair.target) for pair in pairs)
    copies = (StoredPair(*row) for key in keys for row in ledger.db.execute(query, (key,)))
    return list(dict.fromkeys([*pairs, *copies]))


def retract_pairs(
    ledger: Ledger, wanted: Iterable[StoredPair], *, any_case: bool = True, undo: bool = False
) -> list[StoredPair]:
    """With their in-domain copies, which would take their place; also any retracted before.

    Without `any_case`, the same words may come again with their capitals mended. To `undo` a
    user's work leaves the earlier pairs that it merely repeated.
    """
    pairs = list(wanted)
    with ledger.transaction():
        repeats = _repeats(ledger, pairs) if undo else set()
        named = _with_copies(ledger, [pair for pair in pairs if pair not in repeats])
        # The other sentences of a paragraph may come again, when it is mended.
        barred = {*named, *(p for p in with_sentences(ledger, named) if _is_whole(ledger, p))}
        pairs = with_sentences(ledger, [*pairs, *named])
        out = ledger.left_out("retracted", "erased")
        for one in pairs:
            if one.row not in out.get(one.batch, ()):
                texts = normalize(one.source), normalize(one.target)
                key = folded_key(*texts) if any_case else exact_key(*texts)
                ledger.log("retracted", one.batch, one.row, key=key if one in barred else None)
    return pairs


def _repeats(ledger: Ledger, pairs: Collection[StoredPair]) -> set[StoredPair]:
    """Those that had first come from elsewhere."""
    query = "SELECT batch, row FROM admitted WHERE pair_key = ? ORDER BY time, number LIMIT 1"
    places = {(pair.batch, pair.row) for pair in pairs}
    firsts = (ledger.db.execute(query, (pair_key(p.source, p.target),)).fetchone() for p in pairs)
    return {p for p, first in zip(pairs, firsts, strict=True) if first and (*first,) not in places}


def _is_whole(ledger: Ledger, pair: StoredPair) -> bool:
    query = "SELECT 1 FROM pairs WHERE (batch, row, use) = (?, ?, 'training')"
    return ledger.db.execute(query, (pair.batch, pair.row)).fetchone() is None


def as_pairs(edits: Iterable[Listed]) -> list[StoredPair]:
    return [StoredPair(edit.batch, edit.row, edit.source, edit.target) for edit in edits]


def retract_edits(ledger: Ledger, edits: Iterable[Listed], *, undo: bool = False) -> list[Listed]:
    """Returns them as they then are."""
    edits = list(edits)
    pairs = as_pairs(edit for edit in edits if edit.state != "retracted")
    retract_pairs(ledger, pairs, any_case=False, undo=undo)
    return [replace(edit, state="retracted") for edit in edits]


def left_out_pairs(
    project: Project, ledger: Ledger, batches: Collection[str], *states: str
) -> Iterator[StoredPair]:
    rows = {b: found for b, found in ledger.left_out(*states).items() if b in (batches or [b])}
    pairs = all_pairs(project, ledger, rows) if rows else ()
    return (pair for pair in pairs if pair.row in rows[pair.batch])


def readmit_pairs(
    project: Project, ledger: Ledger, pairs: Iterable[StoredPair]
) -> list[StoredPair]:
    """With their retracted copies; but not those that cleaning finds to be no pairs at all."""

    def is_pair(pair: StoredPair) -> bool:
        reason = fault(normalize(pair.source), normalize(pair.target), project.settings.cleaning)
        return not reason or reason.startswith("over ") or pair.row not in aside.get(pair.batch, ())

    aside, out = ledger.left_out("set_aside"), ledger.left_out("retracted")
    named = list(filter(is_pair, pairs))
    copies = (p for p in _with_copies(ledger, named) if p.row in out.get(p.batch, ()))
    pairs = with_sentences(ledger, [*named, *copies])
    with ledger.transaction():
        for pair in pairs:
            ledger.log("readmitted", pair.batch, pair.row)
    return list(pairs)


def set_aside_rows(project: Project, ledger: Ledger, batch: Batch) -> list[dict[str, Any]]:
    """By cleaning and by screening, in the order of their lines."""
    query = (
        "SELECT line, reason, source, target FROM left_out JOIN pairs USING (batch, row) "
        "WHERE batch = ? AND state = 'set_aside' AND use != 'training'"
    )
    rows = list(map(dict, ledger.db.execute(query, (batch.id,))))
    rows += read_set_aside(project.store, batch.id) if batch.set_aside else ()
    return sorted(rows, key=lambda row: int(row["line"]))
