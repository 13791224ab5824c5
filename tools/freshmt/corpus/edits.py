"""Post-edits that are sent to the server. They form a batch, which the next update seals."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from freshmt.config.settings import Settings
from freshmt.corpus.batches import (
    EXACT_KEYS,
    KEYS,
    PAIRS,
    SET_ASIDE,
    exact_key,
    keys_of,
    pair_line,
    read_pairs,
)
from freshmt.corpus.intake import Screen, drafting, move_to_store
from freshmt.corpus.ledger import Batch, Ledger
from freshmt.corpus.pairs import arrival_time, is_withdrawn, source_key, store_pair
from freshmt.corpus.project import Project
from freshmt.corpus.screening import fault
from freshmt.corpus.work import record_sent
from freshmt.files import write_lines
from freshmt.formats.units import Pair, Unit
from freshmt.text.normalize import normalize
from freshmt.text.tokenizer import Tokenizer

BATCH_NAME = "post-edits from the server"


@dataclass(frozen=True)
class Receipt:
    status: Literal["added", "replaced", "unchanged", "set_aside", "retracted"]
    reason: str | None = None
    # By which it can be withdrawn.
    number: int | None = None


def record_edits(
    project: Project, ledger: Ledger, edits: Sequence[Unit], screen: Screen | None = None
) -> list[Receipt]:
    """On return, all the edits are on disk."""
    limits = project.settings.cleaning
    pairs = [(normalize(edit.source), normalize(edit.target)) for edit in edits]
    reasons = [fault(*pair, limits) for pair in pairs]
    sentences: dict[int, list[Pair]] = {}
    for place, reason in enumerate(reasons):
        if reason and reason.startswith("over "):
            sentences[place] = _sentences(project.settings, pairs[place])
            reasons[place] = None
    if screen and (usable := [place for place, reason in enumerate(reasons) if not reason]):
        for place, reason in zip(usable, screen([pairs[one] for one in usable]), strict=True):
            reasons[place] = reason
    with ledger.transaction():
        moment = time.time()
        receipts = [_record(ledger, e, reasons[n], sentences.get(n)) for n, e in enumerate(edits)]
        done = (e for e, receipt in zip(edits, receipts, strict=True) if receipt.number)
        batch = ledger.db.execute("SELECT max(id) FROM batches WHERE NOT sealed").fetchone()[0]
        record_sent(ledger, done, batch, moment)
        return receipts


def _record(
    ledger: Ledger, edit: Unit, reason: str | None, sentences: list[Pair] | None
) -> Receipt:
    if is_withdrawn(ledger, edit.source, edit.target):
        return Receipt("retracted", "this pair is retracted, and stays out")
    place, key = edit.origin[:2], source_key(edit.source)
    query = (
        "SELECT p.*, sent FROM in_force p JOIN batches ON id = batch WHERE use != 'training' AND {}"
    )
    rivals = [
        *ledger.db.execute(query.format("source_key = ?"), (key,)),
        *ledger.db.execute(query.format("(document, segment) = (?, ?)"), place),
    ]
    others = [one for one in rivals if (one["source_key"], one["target"]) != (key, edit.target)]
    for one in () if others else rivals:
        if one["sent"] and (not edit.origin.document or (one["document"], one["segment"]) == place):
            return Receipt("unchanged", number=one["number"])

    (batch, row), moment = _open_batch(ledger), arrival_time(ledger)
    use = "both" if sentences is None else "memory"
    sentences = [pair for pair in sentences or () if not is_withdrawn(ledger, *pair)]
    number = store_pair(ledger, batch, row, edit._replace(line=row + 1), moment, use)
    for later, (source, target) in enumerate(sentences, row + 1):
        sentence = edit._replace(source=source, target=target, line=row + 1, mt=None)
        store_pair(ledger, batch, later, sentence, moment, "training", edit.source)
    size = row + 1 + len(sentences)
    ledger.db.execute("UPDATE batches SET size = ? WHERE id = ?", (size, batch))
    if reason:
        for each in range(row, size):
            ledger.log("set_aside", batch, each, reason)
        return Receipt("set_aside", reason, number)
    for one in others:
        if one["source_key"] != key:
            ledger.log("replaced", one["batch"], one["row"])
    return Receipt("replaced" if others else "added", number=number)


def _open_batch(ledger: Ledger) -> tuple[str, int]:
    """Its id, and its next row."""
    if found := ledger.db.execute("SELECT id, size FROM batches WHERE NOT sealed").fetchone():
        return found["id"], found["size"]
    batch = Batch(os.urandom(8).hex(), BATCH_NAME, "in", "train", 0, sent=True, sealed=False)
    ledger.add_batch(batch)
    return batch.id, 0


def _sentences(settings: Settings, pair: Pair) -> list[Pair]:
    """Of a pair that is too long to train on; none unless both sides split alike."""
    from freshmt.text.sentences import split_segments

    sides = []
    for text, language in zip(pair, (settings.source, settings.target), strict=True):
        (segment,) = split_segments([text], _tokenizer(language))
        if any(sentence.continues for sentence in segment.sentences):
            return []
        sides.append([sentence.text for sentence in segment.sentences])
    if len(sides[0]) != len(sides[1]):
        return []
    return [(s, t) for s, t in zip(*sides, strict=True) if not fault(s, t, settings.cleaning)]


@cache
def _tokenizer(language: str) -> Tokenizer:
    return Tokenizer(language, ["-a"])


def seal_edits(project: Project, ledger: Ledger) -> None:
    """Write the open batch to the store, where jobs can read it."""
    with ledger.transaction():
        for batch in (batch for batch in ledger.batches() if not batch.sealed):
            pairs = list(stored_pairs(project, ledger, batch))
            with drafting(project) as draft:
                write_lines(draft.folder / PAIRS, (pair_line(*pair) for pair in pairs))
                (draft.folder / SET_ASIDE).touch()
                (draft.folder / KEYS).write_bytes(keys_of(pairs))
                exact = (exact_key(*map(normalize, pair)) for pair in pairs)
                (draft.folder / EXACT_KEYS).write_bytes(b"".join(exact))
                move_to_store(project, ledger, draft.folder, batch.id)
            ledger.db.execute("UPDATE batches SET sealed = 1 WHERE id = ?", (batch.id,))


def stored_pairs(project: Project, ledger: Ledger, batch: Batch) -> Iterator[Pair]:
    """Row by row, whatever their state."""
    if batch.sealed:
        return read_pairs(project.store, batch.id)
    query = "SELECT source, target FROM pairs WHERE batch = ? ORDER BY row"
    return ((source, target) for source, target in ledger.db.execute(query, (batch.id,)).fetchall())
