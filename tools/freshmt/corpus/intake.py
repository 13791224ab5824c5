"""Takes pairs into the store as one batch: all of them, or none."""

import hashlib
import json
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from freshmt.checksums import record_checksums
from freshmt.config.settings import Cleaning
from freshmt.corpus.batches import (
    EXACT_KEYS,
    KEYS,
    PAIRS,
    SET_ASIDE,
    duplicate_rows,
    exact_key,
    pair_keys,
    pair_line,
    read_pairs,
    read_set_aside,
)
from freshmt.corpus.ledger import Batch, Ledger
from freshmt.corpus.pairs import arrival_time, barred_keys, store_file
from freshmt.corpus.project import Project
from freshmt.corpus.screening import SLIPPED, WordSample, fault, marking_slips
from freshmt.corpus.work import first_release_time, record_file
from freshmt.errors import InputError
from freshmt.files import atomically, read_lines
from freshmt.formats.units import UNCONFIRMED, Origin, Pair, Unit
from freshmt.locks import writing_to_store
from freshmt.text.normalize import normalize

# For each normalised pair, a reason to set it aside, or None.
Screen = Callable[[Sequence[Pair]], list[str | None]]

_SCREENED_AT_ONCE = 5000
_WORK = "work.jsonl"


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
    # Which confirmed units may be a translator's work.
    may_be_work: Callable[[Unit], bool] = lambda _: False

    @property
    def origins(self) -> Path:
        """Beside the batch: each row's line, MT and origin, on their way to the ledger."""
        return self.folder.with_suffix(".origins")

    def units(self) -> Iterator[Unit]:
        pairs = read_pairs(self.folder.parent, self.folder.name)
        for pair, more in zip(pairs, read_lines(self.origins), strict=True):
            line, mt, origin, mt_origin = json.loads(more)
            yield Unit(*pair, line, None, mt, Origin(*origin), mt_origin)

    def work(self) -> Iterator[Unit]:
        """With the repeats, and those that cleaning set aside."""
        for line in read_lines(self.folder.with_name(_WORK)):
            unit = Unit(*json.loads(line))
            yield unit._replace(origin=Origin(*unit.origin))


@dataclass(frozen=True)
class Added:
    # None when there was nothing to store.
    batch: Batch | None
    is_new: bool
    set_aside: dict[str, int]
    duplicates: int = 0
    unedited: int | None = None
    looks_swapped: bool = False
    # Of the batch's rows, those that were screened out, or withdrawn before.
    left_out: int = 0

    def counts(self) -> dict[str, object]:
        return {
            "batch": self.batch and self.batch.id,
            "added": self.batch.size - self.left_out if self.batch and self.is_new else 0,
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
    project: Project,
    pairs: Iterable[Pair | Unit],
    name: str,
    domain: str,
    role: str,
    screen: Screen | None = None,
) -> Added:
    limits, corrects = project.settings.cleaning, (domain, role) == ("in", "train")
    with project.ledger() as ledger, drafting(project) as draft:
        erased = {key for (key,) in ledger.db.execute("SELECT key FROM erased")}
        if corrects:
            has_release = first_release_time(ledger) is not None
            draft.may_be_work = lambda unit: has_release or unit.mt is not None

        def record_work(batch: str | None) -> None:
            record_file(ledger, draft.work, batch, name, time.time())

        write_draft(draft, pairs, domain, role, limits, erased)
        if not draft.size and draft.set_aside:
            raise _no_usable_pair(draft, name)
        known = {batch.id: batch for batch in ledger.batches()}
        if draft.id in known and not (
            limits.skip_duplicates and known[draft.id].state == "retracted"
        ):
            with ledger.transaction():
                record_work(draft.id)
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
            with ledger.transaction():
                record_work(None)
            return added
        reasons = _screened(draft, screen) if screen and corrects else {}
        with ledger.transaction():
            if all(batch.id != draft.id for batch in ledger.batches()):
                _refuse_second_cleaning(ledger, draft, name)
                sizes = draft.size, draft.set_aside.total()
                ledger.add_batch(Batch(draft.id, name, domain, role, *sizes, draft.input))
                if corrects:
                    record_work(draft.id)
                    store_file(ledger, draft.id, draft.units(), arrival_time(ledger))
                left_out = _mark_rows(ledger, draft, reasons)
                move_to_store(project, ledger, draft.folder, draft.id)
                set_aside = dict(draft.set_aside + left_out)
                added = replace(added, set_aside=set_aside, left_out=left_out.total())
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
    units = zip(draft.units(), flags, strict=True)
    write_draft(rest, (unit for unit, flag in units if not flag), domain, role, None, set())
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
    draft: Draft,
    pairs: Iterable[Pair | Unit],
    domain: str,
    role: str,
    limits: Cleaning | None,
    erased: set[bytes],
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
        draft.origins.open("w", encoding="utf-8") as origins,
        draft.folder.with_name(_WORK).open("a", encoding="utf-8") as work,
    ):
        for unit in marking_slips(units) if limits else units:
            source, target = normalize(unit.source), normalize(unit.target)
            if not source and not target:
                continue
            text, reason = f"{source}\t{target}\n".encode(), unit.fault
            hashes = pair_keys(source, target)
            if hashes[:8] in erased:  # Its row stays, so that the batch keeps its id.
                unit = Unit("", "", unit.line)
            if not reason:
                whole.update(text)
                if draft.may_be_work(unit):
                    work.write(to_json(unit) + "\n")
                reason = (
                    fault(None if role == "mono" else source, target, limits) if limits else None
                )
            if reason:
                draft.set_aside[reason] += 1
                record = {"line": unit.line, "reason": reason}
                aside.write(to_json(record | {"source": unit.source, "target": unit.target}) + "\n")
                continue
            kept.write(pair_line(unit.source, unit.target) + "\n")
            origins.write(to_json([unit.line, unit.mt, unit.origin, unit.mt_origin]) + "\n")
            keys.write(hashes)
            exact_keys.write(exact_key(source, target))
            digest.update(text)
            draft.words.see(unit.source, unit.target)
            draft.size += 1
            if unit.mt is not None:
                draft.unedited = (draft.unedited or 0) + (normalize(unit.mt) == target)
    draft.id, draft.input = digest.hexdigest()[:16], whole.hexdigest()[:16]


def _screened(draft: Draft, screen: Screen) -> dict[int, str]:
    """By row."""
    pairs = read_pairs(draft.folder.parent, draft.folder.name)
    clean = ((normalize(source), normalize(target)) for source, target in pairs)
    groups = iter(lambda: list(islice(clean, _SCREENED_AT_ONCE)), [])
    return {row: why for row, why in enumerate(chain.from_iterable(map(screen, groups))) if why}


def _mark_rows(ledger: Ledger, draft: Draft, reasons: dict[int, str]) -> Counter[str]:
    """Log the rows that stay out, and count them by reason. A withdrawn pair never comes back."""
    barred = barred_keys(ledger, draft.id)
    counts: Counter[str] = Counter()
    keys, exact = ((draft.folder / n).read_bytes() if barred else b"" for n in (KEYS, EXACT_KEYS))
    for row in range(draft.size) if barred else reasons:
        found = barred.get(keys[16 * row : 16 * row + 8])
        if found := found or barred.get(exact[8 * row : 8 * row + 8]):
            state, key = found
            ledger.log(state, draft.id, row, key=key)
            counts[f"{state} before"] += 1
        elif row in reasons:
            ledger.log("set_aside", draft.id, row, reasons[row])
            counts[reasons[row].partition(":")[0]] += 1
    return counts


def move_to_store(project: Project, ledger: Ledger, folder: Path, batch: str) -> None:
    """Call inside the transaction that names the batch, which so never names what is absent."""
    record_checksums(folder)
    home = project.store / batch
    shutil.rmtree(home, ignore_errors=True)  # left by an import that was killed at this point
    with atomically(home) as draft:
        folder.rename(draft)
    ledger.set_fact("languages", [project.settings.source, project.settings.target])
