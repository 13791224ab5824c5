"""The one thread that writes a project's ledger for the server."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http import HTTPStatus
from typing import TypeVar

from freshmt.corpus.edits import Receipt, record_edits
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.formats.units import Unit
from freshmt.serve.metrics import Metrics
from freshmt.serve.queue import QueueLimit
from freshmt.serve.replies import RefusalError
from freshmt.serve.share import Share
from freshmt.update.learnt_terms import learn_terms
from freshmt.update.screening import screen_for

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, project: Project, metrics: Metrics, share: Share) -> None:
        self._project, self._screen, self._metrics = project, screen_for(project), metrics
        self._queue = metrics.watched(QueueLimit("post-edits", project.settings.server.max_queue))
        self._share = share
        self._thread = ThreadPoolExecutor(1)
        self._opened = ExitStack()
        self._ledger: Ledger | None = None

    async def open(self) -> None:
        """Slow, if the ledger is in an older format."""
        await asyncio.wrap_future(self._thread.submit(self._open))

    def load_screen(self) -> None:
        """So that the first post-edit is as quick as any."""
        if self._screen:
            self._thread.submit(self._screen, [("a", "a")])

    async def record(self, edits: list[Unit]) -> list[Receipt]:
        def record(ledger: Ledger) -> list[Receipt]:
            receipts = record_edits(self._project, ledger, edits, self._screen)
            stored = [one.number for one in receipts if one.number and one.status != "unchanged"]
            learn_terms(self._project, ledger, stored)
            return receipts

        receipts = await self.run(record)
        for receipt in receipts:
            self._metrics.post_edits.labels(receipt.status).inc()
        return receipts

    async def run(self, write: Callable[[Ledger], T]) -> T:
        """On return, it is on disk."""
        with self._queue.place():
            try:
                return await asyncio.wrap_future(self._thread.submit(lambda: write(self._open())))
            except sqlite3.Error as error:
                message = f"Nothing was stored, for the ledger cannot be written: {error}."
                _log.error("%s", message)
                raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message) from error

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._opened.close))
        self._thread.shutdown()

    def _open(self) -> Ledger:
        if self._ledger is None:
            self._ledger = self._share.pausing(self._opened.enter_context(self._project.ledger()))
        return self._ledger
