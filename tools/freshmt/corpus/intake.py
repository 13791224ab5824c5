"""Takes pairs into the store as one batch: all of them, or none."""

import hashlib
import json
import shutil
import struct
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from freshmt.checksums import record_checksums
from freshmt.config.settings import Cleaning
from freshmt.corpus.batches import (
    EXACT_KEYS,
    KEYS,
    PAIRS,
    SET_ASIDE,
    duplicate_rows,
    pair_keys,
    read_pairs,
    read_set_aside,
)
from freshmt.corpus.ledger import Batch, Ledger
from freshmt.corpus.project import Project
from freshmt.corpus.screening import SLIPPED, WordSample, fault, marking_slips
from freshmt.errors import InputError
from freshmt.files import atomically
from freshmt.formats.units import UNCONFIRMED, Pair, Unit
from freshmt.locks import writing_to_store
from freshmt.text.normalize import normalize


@dataclass
class Draft:
    """A batch that is written, but not yet in the store."""

    folder: Path
    id: str = ""
    input: str = ""
    size: int = 0
    # Of the pairs that came with their MT, those where the translator changed nothing.
    unedited: int | None = None
    set_aside: Counter[str] = field(default_factory=Counter)
    words: WordSample = field(default_factory=WordSample)


@dataclass(frozen=True)
class Added:
    # None when there was nothing to store.
    batch: Batch | None
    is_new: bool
    set_aside: dict[str, int]
    duplicates: int = 0
    unedited: int | None = None
    looks_swapped: bool = False

    def counts(self) -> dict[str, object]:
        return {
            "batch": self.batch and self.batch.id,
            "added": self.batch.size if self.batch and self.is_new else 0,
            "duplicates": self.duplicates,
            "set_aside": self.set_aside,
            "unedited": self.unedited,
        }

    def warnings(self, name: str, named_backwards: bool = False) -> Iterator[str]:
        if batch := self.batch:
            if self.looks_swapped or named_backwards:
                yield (
                    f"{name}: the languages look swapped. If they are, run "
                    f"`freshmt retract {batch.id}`, and add the two the other way round."
                )
            if batch.state != "active":
                yield f"{name} is {batch.state}. `freshmt readmit {batch.id}` lets it back in."


def add_pairs(
    project: Project, pairs: Iterable[Pair | Unit], name: str, domain: str, role: str
) -> Added:
    limits = project.settings.cleaning
    with project.ledger() as ledger, drafting(project) as draft:
        write_draft(draft, pairs, domain, role, limits)
        if not draft.size and draft.set_aside:
            raise _no_usable_pair(draft, name)
        known = {batch.id: batch for batch in ledger.batches()}
        if draft.id in known:
            return Added(known[draft.id], False, dict(draft.set_aside), draft.size, draft.unedited)
        alike = (
            b for b in known.values() if (b.domain, b.role, b.state) == (domain, role, "active")
        )
        earlier = (project.store / batch.id / EXACT_KEYS for batch in alike)
        flags = duplicate_rows(draft.folder / EXACT_KEYS, earlier)
        if limits.skip_duplicates and 1 in flags:
            _leave_out(draft, flags, domain, role)
        added = Added(None, False, dict(draft.set_aside), flags.count(1), draft.unedited)
        if not draft.size:
            return added
        with ledger.transaction():
            if all(batch.id != draft.id for batch in ledger.batches()):
                _refuse_second_cleaning(ledger, draft, name)
                commit_draft(project, ledger, draft, name, domain, role)
                swapped = role != "mono" and draft.words.contradicts(ledger)
                added = replace(added, is_new=True, looks_swapped=swapped)
        return replace(added, batch=ledger.find_batch(draft.id))


def by_reason(set_aside: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {why}" for why, count in Counter(set_aside).most_common(10))


def _no_usable_pair(draft: Draft, name: str) -> InputError:
    first = next(read_set_aside(draft.folder.parent, draft.folder.name))
    cure = "Check that this is the right text, and see `freshmt add --help` and `cleaning`."
    if UNCONFIRMED in draft.set_aside:
        cure = "Confirm the translations; or pass --unconfirmed, or set inbox.unconfirmed."
    if SLIPPED in draft.set_aside:
        cure = "Each translation belongs to a nearby source: look for a line that one side lacks."
    text = normalize(first["source"] or first["target"])
    return InputError(
        f"{name}: no usable pair ({by_reason(draft.set_aside)}). "
        f"Line {first['line']} has: {text:.80}\n{cure}"
    )


def _leave_out(draft: Draft, flags: bytearray, domain: str, role: str) -> None:
    rest = Draft(draft.folder.with_name("rest"))
    rest.folder.mkdir()
    pairs = zip(read_pairs(draft.folder.parent, draft.folder.name), flags, strict=True)
    write_draft(rest, (pair for pair, flag in pairs if not flag), domain, role, limits=None)
    (draft.folder / SET_ASIDE).replace(rest.folder / SET_ASIDE)
    draft.folder, draft.id, draft.size = rest.folder, rest.id, rest.size


def _refuse_second_cleaning(ledger: Ledger, draft: Draft, name: str) -> None:
    for batch in ledger.batches():
        if batch.input == draft.input and batch.state != "retracted":
            raise InputError(
                f"{name}: already added as batch {batch.id}, under other `cleaning` settings. "
                f"To clean it anew, run `freshmt retract {batch.id}` first."
            )


@contextmanager
def drafting(project: Project) -> Iterator[Draft]:
    project.store.mkdir(exist_ok=True)
    with (
        writing_to_store(project.state),
        tempfile.TemporaryDirectory(prefix=".adding-", dir=project.store) as scratch,
    ):
        draft = Draft(Path(scratch) / "batch")
        draft.folder.mkdir()
        yield draft


def write_draft(
    draft: Draft, pairs: Iterable[Pair | Unit], domain: str, role: str, limits: Cleaning | None
) -> None:
    """The id comes from the normalised text, so a file saved another way is the same batch."""
    digest = hashlib.sha256(f"{domain} {role}\n".encode())
    whole = digest.copy()
    to_json = json.JSONEncoder(ensure_ascii=False).encode
    units = (one if isinstance(one, Unit) else Unit(*one, n) for n, one in enumerate(pairs, 1))
    with (
        (draft.folder / PAIRS).open("w", encoding="utf-8") as kept,
        (draft.folder / SET_ASIDE).open("w", encoding="utf-8") as aside,
        (draft.folder / KEYS).open("wb") as keys,
        (draft.folder / EXACT_KEYS).open("wb") as exact_keys,
    ):
        for unit in marking_slips(units) if limits else units:
            source, target = normalize(unit.source), normalize(unit.target)
            if not source and not target:
                continue
            text, reason = f"{source}\t{target}\n".encode(), unit.fault
            if not reason:
                whole.update(text)
                reason = (
                    fault(None if role == "mono" else source, target, limits) if limits else None
                )
            if reason:
                draft.set_aside[reason] += 1
                record = {"line": unit.line, "reason": reason}
                aside.write(to_json(record | {"source": unit.source, "target": unit.target}) + "\n")
                continue
            kept.write(f"[{to_json(unit.source)}, {to_json(unit.target)}]\n")
            keys.write(pair_keys(source, target))
            exact_keys.write(hashlib.blake2b(text, digest_size=8).digest())
            digest.update(text)
            draft.words.see(source, target)
            draft.size += 1
            if unit.mt is not None:
                draft.unedited = (draft.unedited or 0) + (normalize(unit.mt) == target)
    draft.id, draft.input = digest.hexdigest()[:16], whole.hexdigest()[:16]


def commit_draft(
    project: Project, ledger: Ledger, draft: Draft, name: str, domain: str, role: str
) -> None:
    """Call inside a transaction. The files come first: the ledger never names what is absent."""
    record_checksums(draft.folder)
    home = project.store / draft.id
    shutil.rmtree(home, ignore_errors=True)  # left by an import that was killed at this point
    with atomically(home) as folder:
        draft.folder.rename(folder)
    set_aside = draft.set_aside.total()
    ledger.add_batch(Batch(draft.id, name, domain, role, draft.size, set_aside, draft.input))
    _retract_again(project.store, ledger, draft.id)
    ledger.set_fact("languages", [project.settings.source, project.settings.target])


# A row of KEYS: the pair's hash, then its target's.
_ROW = struct.Struct("8s8x")
_BLOCK_BYTES = _ROW.size << 16


def _retract_again(store: Path, ledger: Ledger, batch: str) -> None:
    """A pair that was retracted stays out when a later batch brings it again."""
    unwanted = set()
    for earlier, rows in ledger.retracted_pairs().items():
        with (store / earlier / KEYS).open("rb") as file:
            for row in rows:
                file.seek(row * _ROW.size)
                unwanted.add(_ROW.unpack(file.read(_ROW.size)))
    if unwanted:
        ledger.db.executemany(
            "INSERT OR IGNORE INTO removed_pairs VALUES (?, ?, 'retracted')",
            ((batch, row) for row, key in enumerate(_keys(store / batch)) if key in unwanted),
        )


def _keys(folder: Path) -> Iterator[tuple[bytes]]:
    with (folder / KEYS).open("rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            yield from _ROW.iter_unpack(block)
