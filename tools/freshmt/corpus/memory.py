"""Exact matches, read straight from the ledger, so that they are never out of date."""

import logging
import sqlite3

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import newest_correction

_log = logging.getLogger(__name__)


class Memory:
    """A read takes microseconds and never waits for a writer, so it runs on the event loop."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._unreadable = False

    def recall(self, segments: list[str]) -> dict[str, str]:
        """The segments that have a post-edit. None do while the ledger cannot be read."""
        try:
            found = {segment: newest_correction(self._ledger, segment) for segment in segments}
        except sqlite3.Error as error:
            if not self._unreadable:
                _log.error("Translating without memory, for the ledger cannot be read: %s", error)
            self._unreadable = True
            return {}
        self._unreadable = False
        return {segment: target for segment, target in found.items() if target is not None}
