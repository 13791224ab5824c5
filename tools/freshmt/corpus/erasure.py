"""Removes text from the ledger, the store and the inbox. `ops/erasure.py` sees to the models."""

import html
import json
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, product
from pathlib import Path
from typing import Any

from freshmt.checksums import record_checksums
from freshmt.corpus.archive import REJECTED, TAKEN
from freshmt.corpus.batches import PAIRS, SET_ASIDE, folded_key, pair_line, read_set_aside
from freshmt.corpus.glossary import GivenTerm, erase_terms, terms_to_erase
from freshmt.corpus.ledger import PENDING_ERASURE, Ledger
from freshmt.corpus.named_glossaries import NamedErasure, erase_named, named_to_erase
from freshmt.corpus.pairs import folded, source_key
from freshmt.corpus.project import Project
from freshmt.corpus.retraction import StoredPair, all_pairs, with_sentences
from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically, read_lines, remove, write_lines
from freshmt.formats.units import Pair
from freshmt.textfile import user_chunks


@dataclass(frozen=True)
class Erasure:
    pairs: list[StoredPair]
    # Units that cleaning set aside, by batch.
    units: dict[str, list[Pair]]
    # Deliveries in the inbox's archive.
    folders: list[Path]
    text: str | None
    # By a pair's number: its document, id and user, with a hash for each that holds the text.
    labels: dict[int, list[str | None]]
    # From the glossary and its history.
    terms: list[GivenTerm]
    # Numbers in the table `work`.
    work: list[int]
    named: NamedErasure


def find_erasure(
    project: Project,
    ledger: Ledger,
    *,
    batch: str | None = None,
    source: str | None = None,
    containing: str | None = None,
    user: str | None = None,
) -> Erasure:
    """Exactly one of the four is given."""
    text = folded(source or containing or "")
    notes = ledger.db.execute(
        "SELECT batch, row, user, mt FROM pairs WHERE coalesce(user, mt) NOT NULL"
    )
    marked = {
        (row["batch"], row["row"])
        for row in notes
        if (user and row["user"] == user) or (containing and text in folded(row["mt"] or ""))
    }

    def is_meant(pair: Pair) -> bool:
        if containing:
            return any(text in folded(side) for side in pair)
        return folded(pair[0]) == text if source else bool(batch) and any(pair)

    stored = all_pairs(project, ledger, [batch] if batch else [])
    meant = (p for p in stored if (p.batch, p.row) in marked or is_meant((p.source, p.target)))
    pairs, units = with_sentences(ledger, meant), {}
    for one in ledger.batches():
        if one.set_aside and batch in (None, one.id):
            aside = ((u["source"], u["target"]) for u in read_set_aside(project.store, one.id))
            if found := list(filter(is_meant, aside)):
                units[one.id] = found
    batches = {pair.batch for pair in pairs} | units.keys()
    taken = (entry for cycle in ledger.cycles() for entry in cycle.get("inbox", {}).get(TAKEN, ()))
    known = {project.root / entry["moved_to"] for entry in taken if entry["batch"] in batches}
    archive = (f for fate in (TAKEN, REJECTED) for f in sorted(project.inbox.glob(f"{fate}/*/")))
    folders = [f for f in archive if f in known or (text and _holds(f, text))]
    labels = _labels(ledger, text) if containing else {}
    terms = terms_to_erase(ledger, source, containing, user)
    keys = {folded_key(*pair) for pair in _texts(pairs, units)}
    work = [
        row["number"]
        for row in ledger.db.execute("SELECT * FROM work")
        if (batch and row["batch"] == batch)
        or (user and row["user"] == user)
        or (containing and any(text in folded(row[c] or "") for c in ("mt", "mt_origin", "user")))
        or (text and is_meant((row["source"], row["target"])))
        or folded_key(row["source"], row["target"]) in keys
    ]
    named = named_to_erase(ledger, source, containing)
    return Erasure(pairs, units, folders, text or None, labels, terms, work, named)


def _texts(pairs: list[StoredPair], units: dict[str, list[Pair]]) -> Iterator[Pair]:
    return chain(((pair.source, pair.target) for pair in pairs), *units.values())


def _labels(ledger: Ledger, text: str) -> dict[int, list[str | None]]:
    @cache
    def hidden(label: str | None) -> str | None:
        """Labels that were equal stay so, and no replaced pair returns."""
        return f"#{source_key(label):d}" if label and text in folded(label) else label

    rows = ledger.db.execute("SELECT number, document, segment, user FROM pairs")
    return {number: new for number, *old in rows if (new := list(map(hidden, old))) != old}


def begin_erasure(ledger: Ledger, erasure: Erasure, last_cycle: int) -> None:
    """Nothing after this needs the text, or can find it."""
    for folder in erasure.folders:
        remove(folder)
    with ledger.transaction():
        keys = [(folded_key(*pair),) for pair in _texts(erasure.pairs, erasure.units)]
        ledger.db.executemany("INSERT OR IGNORE INTO erased VALUES (?)", keys)
        ledger.db.executemany(
            "UPDATE pairs SET document = ?, segment = ?, user = ? WHERE number = ?",
            [(*labels, number) for number, labels in erasure.labels.items()],
        )
        erase_terms(ledger, erasure.terms)
        erase_named(ledger, erasure.named)
        ledger.db.executemany("DELETE FROM work WHERE number = ?", [(n,) for n in erasure.work])
        for pair in erasure.pairs:
            ledger.log("erased", pair.batch, pair.row)
        ledger.db.executemany(
            "UPDATE pairs SET source = '', target = '', mt = NULL, mt_origin = NULL, "
            "document = NULL, segment = NULL, user = NULL WHERE batch = ? AND row = ?",
            [(pair.batch, pair.row) for pair in erasure.pairs],
        )
        # A reason may quote a placeholder, and the commonest words of a small batch are any.
        erased = "SELECT batch, row FROM left_out WHERE state = 'erased'"
        ledger.db.execute(f"UPDATE events SET reason = NULL WHERE (batch, row) IN ({erased})")
        ledger.set_fact("common_words", None)
        for number, report in ledger.db.execute("SELECT id, report FROM cycles").fetchall():
            cleared = json.dumps(_without(json.loads(report), erasure.text))
            ledger.db.execute("UPDATE cycles SET report = ? WHERE id = ?", (cleared, number))
        pending = ledger.fact(PENDING_ERASURE) or {"batches": [], "trained": []}
        rows_in = sorted({pair.batch for pair in erasure.pairs})
        batches = [*pending["batches"], *rows_in, *erasure.units]
        trained = [*pending["trained"], *rows_in]
        ledger.set_fact(
            PENDING_ERASURE, {"batches": batches, "trained": trained, "cycle": last_cycle}
        )


def clear_store(project: Project, ledger: Ledger, batches: Collection[str]) -> None:
    """Empty the erased rows of these batches' files, and the ledger's free pages."""
    rows = ledger.left_out("erased")
    keys = {key for (key,) in ledger.db.execute("SELECT key FROM erased")}

    def cleared(unit: dict[str, Any]) -> str:
        if folded_key(unit["source"], unit["target"]) in keys:
            unit |= {"source": "", "target": ""}
        return json.dumps(unit, ensure_ascii=False)

    for batch in (batch.id for batch in ledger.batches() if batch.id in batches and batch.sealed):
        folder, gone = project.store / batch, rows.get(batch, ())
        for draft in folder.glob(".*.draft"):
            remove(draft)
        with atomically(folder / PAIRS) as draft:
            lines = enumerate(read_lines(folder / PAIRS))
            write_lines(draft, (pair_line("", "") if row in gone else line for row, line in lines))
        with atomically(folder / SET_ASIDE) as draft:
            write_lines(draft, map(cleared, read_set_aside(project.store, batch)))
        record_checksums(folder)
    ledger.db.execute("VACUUM")
    if ledger.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise FreshmtError(
            "Another program is reading the ledger. Run `freshmt erase --yes` again."
        )


def _without(report: Any, text: str | None) -> Any:
    """Only messages can quote a user's text."""
    if isinstance(report, list):
        return [_without(item, text) for item in report]
    if isinstance(report, dict):
        return {key: _without(value, text) for key, value in report.items()}
    quotes = text and isinstance(report, str) and " " in report and text in folded(report)
    return "[erased]" if quotes else report


def _holds(folder: Path, text: str) -> bool:
    """Whatever their format, and whether or not they can be read as pairs."""

    def contents(file: Path) -> Iterator[bytes]:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                yield from map(archive.read, archive.namelist())
        else:
            yield b"".join(user_chunks(file))

    for file in filter(Path.is_file, folder.rglob("*")):
        try:
            for content, encoding in product(contents(file), ("utf-8", "utf-16", "cp1252")):
                if text in folded(html.unescape(content.decode(encoding, "ignore"))):
                    return True
        except (InputError, zipfile.BadZipFile):
            continue
    return False
