"""Exact matches, read straight from the ledger, so that they are never out of date."""

import html
import logging
import re
import sqlite3
from contextlib import suppress

from freshmt.corpus.carrying import Languages, PluralError, carry_over
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import newest_correction
from freshmt.corpus.project import Project
from freshmt.corpus.sources import template_key
from freshmt.corpus.templates import template_of
from freshmt.text.structure.document import ENTITY

# `Page 1` to `Page 50000` have one template, and a lookup must not read them all.
_MOST_SOURCES = 50
_SPELLABLE = re.compile(rf"{ENTITY.pattern}|.")

_log = logging.getLogger(__name__)


class Memory:
    """A read is short and never waits for a writer, so it runs on the event loop."""

    def __init__(self, ledger: Ledger, languages: Languages | None = None) -> None:
        """The ledger knows the `languages` only once it has a sealed batch."""
        self._ledger, self._languages = ledger, languages
        self._unreadable = False

    def recall(self, segments: list[str]) -> dict[str, str]:
        """The segments that have a translation. None do while the ledger cannot be read."""
        try:
            found = {segment: self._target(segment) for segment in dict.fromkeys(segments)}
        except sqlite3.Error as error:
            if not self._unreadable:
                _log.error("Translating without memory, for the ledger cannot be read: %s", error)
            self._unreadable = True
            return {}
        self._unreadable = False
        return {one: spaced_like(one, target) for one, target in found.items() if target}

    def _target(self, segment: str) -> str | None:
        return self._as_spelt(segment) or self._without_entities(segment)

    def _as_spelt(self, segment: str) -> str | None:
        return newest_correction(self._ledger, segment) or self._carried_over(segment)

    def _without_entities(self, segment: str) -> str | None:
        """A page has `Terms &amp; fees` where a catalogue had `Terms & fees`."""
        # A character that is markup, or is also there as itself, stays an entity.
        bare = ENTITY.sub("", segment) + ("<&" if re.search(r"&amp;#?\w+;", segment) else "<")
        spelt = {entity: html.unescape(entity) for entity in ENTITY.findall(segment)}
        spelt = {entity: one for entity, one in spelt.items() if len(one) == 1 and one not in bare}
        if not spelt:
            return None
        target = self._as_spelt(ENTITY.sub(lambda found: spelt.get(found[0], found[0]), segment))
        entities = {one: entity for entity, one in spelt.items()}
        if target and ">" in entities and "<" in target:  # Its tags would be spoilt.
            return None
        return target and _SPELLABLE.sub(lambda found: entities.get(found[0], found[0]), target)

    def _carried_over(self, segment: str) -> str | None:
        """The newest pair of the same plural categories decides, even against carrying over."""
        if (key := template_key(template := template_of(segment))) is None:
            return None
        pairs = self._ledger.db.execute(
            "SELECT source, target FROM in_force WHERE use != 'training' AND source_key IN "
            "(SELECT key FROM sources WHERE template = ?1 ORDER BY time DESC LIMIT ?2) "
            "ORDER BY time DESC, number DESC LIMIT ?2",
            (key, _MOST_SOURCES),
        ).fetchall()
        for source, target in pairs:
            languages = self._languages or self._ledger.fact("languages") or ("", "")
            try:
                if template_of(source).fixed == template.fixed:
                    return carry_over(segment, source, target, languages)
            except PluralError:
                continue
        return None


def recall_in(project: Project, segments: list[str]) -> dict[str, str]:
    """For any thread."""
    with suppress(sqlite3.Error), project.ledger_to_read() as ledger:
        return Memory(ledger, (project.settings.source, project.settings.target)).recall(segments)
    return {}


def spaced_like(segment: str, target: str) -> str:
    start, end = len(segment) - len(segment.lstrip()), len(segment.rstrip())
    return segment[:start] + target.strip() + segment[end:]
