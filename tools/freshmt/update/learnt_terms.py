"""Reads new pairs for the terms that they correct, and for those that they translate otherwise."""

import json
import logging
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from freshmt._native import is_near_miss
from freshmt.corpus.learnt_terms import (
    Correction,
    corrections_of,
    learnt_lookup,
    plain_corrections,
    store_correction,
    store_use,
    was_corrected_before,
)
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.engines import all_engines
from freshmt.engines.corrections import Edit, Splitter, find_corrections, holds, is_form
from freshmt.engines.release import live_id
from freshmt.errors import FreshmtError
from freshmt.text.terms import term_key
from freshmt.update.screening import TERMS_READ

_PAIRS_AT_ONCE = 5000

_log = logging.getLogger(__name__)


def learn_terms(project: Project, ledger: Ledger, numbers: Collection[int]) -> None:
    """From these pairs, which must be the newest of all, as those just sent are."""
    try:
        _Reader(project, ledger).read(sorted(numbers))
    except (FreshmtError, sqlite3.Error) as error:  # The pairs themselves are stored.
        _log.error("The terms of these post-edits wait for the next update: %s", error)


def learn_new_terms(project: Project, done: int) -> None:
    """From the pairs after `done`. It must precede the release that is built on them."""
    try:
        with project.ledger() as ledger:
            _learn_after(project, ledger, done)
    except (FreshmtError, sqlite3.Error) as error:
        _log.error("The terms of the new pairs wait for the next update: %s", error)


def _learn_after(project: Project, ledger: Ledger, done: int) -> None:
    query = "SELECT number FROM pairs WHERE number > ? ORDER BY time, number"
    if not (numbers := [number for (number,) in ledger.db.execute(query, (done,))]):
        return
    reader = _Reader(project, ledger)
    reader.read(numbers)
    # A file may be dated before pairs that were read earlier, and those overrule it.
    newer = ledger.db.execute(
        "SELECT number FROM pairs WHERE number <= ?1 "
        "AND time > (SELECT min(time) FROM term_corrections WHERE is_plain AND pair > ?1)",
        (done,),
    )
    for edits in reader.edits([number for (number,) in newer]):
        with ledger.transaction():
            reader.note_uses(edits)
    ledger.set_fact(TERMS_READ, max(numbers))


class _Reader:
    def __init__(self, project: Project, ledger: Ledger) -> None:
        settings = project.settings
        self._ledger, self._find = ledger, _finder(project)
        self._source, self._target = settings.source, settings.target
        self._splitters = [
            Splitter(one, settings.protected) for one in (self._source, self._target)
        ]
        self._is_lower = settings.casing == "lower"

    def read(self, numbers: Sequence[int]) -> None:
        """They come oldest first."""
        for edits in self.edits(numbers):
            found = self._find(list(edits.values())) if self._find else []
            with self._ledger.transaction():
                for number, corrections in zip(edits, found, strict=False):
                    for correction in corrections:
                        self._store(number, correction)
                self.note_uses(edits)

    def edits(self, numbers: Sequence[int]) -> Iterator[dict[int, Edit]]:
        query = (
            "SELECT number, source, target, mt FROM pairs WHERE use != 'training' "
            "AND number IN (SELECT value FROM json_each(?)) ORDER BY time, number"
        )
        for first in range(0, len(numbers), _PAIRS_AT_ONCE):
            some = json.dumps(numbers[first : first + _PAIRS_AT_ONCE])
            yield {
                row["number"]: self._edit(row) for row in self._ledger.db.execute(query, (some,))
            }

    def note_uses(self, edits: dict[int, Edit]) -> None:
        words = {word for edit in edits.values() for word in edit.source}
        keys = {word: term_key(word, self._source) for word in words}
        known = plain_corrections(self._ledger, set(keys.values()))
        for number, edit in edits.items():
            terms = {
                source: targets
                for word in edit.source
                if keys[word] in known
                for source, targets in known[keys[word]].items()
                if is_form(word, source, self._source)
            }
            own = {one.source: one for one in corrections_of(self._ledger, number)} if terms else {}
            for source, targets in terms.items():
                had = [t for t in targets if any(holds(w, t, self._target) for w in edit.target)]
                if made := own.get(source):
                    if made.is_plain:
                        had = [made.target]
                    elif not had and any(_is_slip(made.target, target) for target in targets):
                        continue
                store_use(self._ledger, number, source, had[0] if had else None)

    def _edit(self, row: sqlite3.Row) -> Edit:
        source, target = self._splitters
        mt = target(row["mt"]) if row["mt"] else []
        edit = Edit(source(row["source"]), target(row["target"]), mt)
        return edit.in_small_letters() if self._is_lower else edit

    def _store(self, number: int, correction: Correction) -> None:
        """A variant of a term in use does not take its place until a second pair has it too."""
        key, new = term_key(correction.source, self._source), correction.target
        if correction.is_plain and any(
            new != entry.target
            and entry.source == correction.source
            and (_is_slip(new, entry.target) or holds(new, entry.target, self._target))
            for entry in learnt_lookup(self._ledger, [key])
        ):
            is_meant = was_corrected_before(self._ledger, number, key, new)
            correction = correction._replace(is_plain=is_meant)
        store_correction(self._ledger, number, key, correction)


def _is_slip(word: str, term: str) -> bool:
    return is_near_miss(word.lower(), term.lower())


def _finder(project: Project) -> Callable[[Sequence[Edit]], list[list[Correction]]] | None:
    """By the first live release that has a lexicon."""
    for name, engine in all_engines().items():
        release = live_id(project, name)
        if release and (lexicon := engine.lexicon(system := project.releases / release)):
            return partial(
                find_corrections,
                lexicon=lexicon,
                translations=partial(engine.word_translations, system),
                language=project.settings.target,
            )
    return None
