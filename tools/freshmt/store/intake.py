"""Takes pairs into the store as one batch: all of them, or none."""

import hashlib
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from freshmt.config.settings import Cleaning
from freshmt.errors import InputError
from freshmt.files import atomically
from freshmt.store.batchfiles import KEYS, PAIRS, SET_ASIDE, Pair, pair_keys
from freshmt.store.cleaning import fault
from freshmt.store.ledger import Batch, Ledger
from freshmt.store.locks import writing_to_store
from freshmt.store.normalize import normalize
from freshmt.store.project import Project
from freshmt.store.swapped import WordSample


@dataclass
class Draft:
    """A batch that is written, but not yet in the store."""

    folder: Path
    id: str = ""
    input: str = ""
    size: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    words: WordSample = field(default_factory=WordSample)


@dataclass(frozen=True)
class Added:
    # None when the input was empty.
    batch: Batch | None
    is_new: bool
    set_aside: dict[str, int]
    looks_swapped: bool = False

    def counts(self) -> dict[str, object]:
        kept = self.batch.size if self.batch and self.is_new else 0
        return {"batch": self.batch and self.batch.id, "added": kept, "set_aside": self.set_aside}

    def warnings(self, name: str) -> Iterator[str]:
        if batch := self.batch:
            if self.looks_swapped:
                yield (
                    f"{name}: the languages look swapped. If they are, run "
                    f"`freshmt retract {batch.id}`, and add the two the other way round."
                )
            if batch.state != "active":
                yield f"{name} is {batch.state}. `freshmt readmit {batch.id}` lets it back in."


def add_pairs(project: Project, pairs: Iterable[Pair], name: str, domain: str, role: str) -> Added:
    with project.ledger() as ledger, drafting(project) as draft:
        write_draft(draft, pairs, domain, role, project.settings.cleaning)
        if not draft.size and draft.set_aside:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in draft.set_aside.items())
            raise InputError(
                f"{name}: no usable pair ({reasons}). Check that these are the right files, "
                "with one segment on each line, and see `cleaning` in config.yaml."
            )
        if not draft.size:
            return Added(None, False, {})
        with ledger.transaction():
            is_new = all(batch.id != draft.id for batch in ledger.batches())
            swapped = False
            if is_new:
                _refuse_second_cleaning(ledger, draft, name)
                commit_draft(project, ledger, draft, name, domain, role)
                swapped = role != "mono" and draft.words.contradicts(ledger)
        return Added(ledger.find_batch(draft.id), is_new, dict(draft.set_aside), swapped)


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
    draft: Draft, pairs: Iterable[Pair], domain: str, role: str, limits: Cleaning | None
) -> None:
    """The id comes from the normalised text, so a file saved another way is the same batch."""
    digest = hashlib.sha256(f"{domain} {role}\n".encode())
    whole = digest.copy()
    to_json = json.JSONEncoder(ensure_ascii=False).encode
    with (
        (draft.folder / PAIRS).open("w", encoding="utf-8") as kept,
        (draft.folder / SET_ASIDE).open("w", encoding="utf-8") as aside,
        (draft.folder / KEYS).open("wb") as keys,
    ):
        for line, pair in enumerate(pairs, 1):
            source, target = map(normalize, pair)
            if not source and not target:
                continue
            text = f"{source}\t{target}\n".encode()
            whole.update(text)
            if reason := limits and fault(None if role == "mono" else source, target, limits):
                draft.set_aside[reason] += 1
                record = {"line": line, "reason": reason, "source": pair[0], "target": pair[1]}
                aside.write(to_json(record) + "\n")
                continue
            kept.write(to_json(pair) + "\n")
            keys.write(pair_keys(source, target))
            digest.update(text)
            draft.words.see(source, target)
            draft.size += 1
    draft.id, draft.input = digest.hexdigest()[:16], whole.hexdigest()[:16]


def commit_draft(
    project: Project, ledger: Ledger, draft: Draft, name: str, domain: str, role: str
) -> None:
    """Call inside a transaction. The files come first: the ledger never names what is absent."""
    home = project.store / draft.id
    shutil.rmtree(home, ignore_errors=True)  # left by an import that was killed at this point
    with atomically(home) as folder:
        draft.folder.rename(folder)
    set_aside = draft.set_aside.total()
    ledger.add_batch(Batch(draft.id, name, domain, role, draft.size, set_aside, draft.input))
    ledger.set_fact("languages", [project.settings.source, project.settings.target])
