"""Writes post-edits to the ledger, on the one thread that it belongs to."""

import asyncio
import logging
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http import HTTPStatus

from freshmt.serve import metrics
from freshmt.serve.queue import QueueLimit
from freshmt.serve.refusal import RefusalError
from freshmt.store.edits import Edit, Receipt, record_edits
from freshmt.store.project import Project

_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, project: Project) -> None:
        self._cleaning = project.settings.cleaning
        self._queue = QueueLimit("post-edits", project.settings.server.max_queue)
        self._thread = ThreadPoolExecutor(1)
        self._opened = ExitStack()
        self._ledger = self._thread.submit(self._opened.enter_context, project.ledger()).result()

    async def record(self, edits: list[Edit]) -> list[Receipt]:
        """On return, they are on disk."""
        with self._queue.place():
            writing = self._thread.submit(record_edits, self._ledger, edits, self._cleaning)
            try:
                receipts = await asyncio.wrap_future(writing)
            except sqlite3.Error as error:
                message = f"Nothing was stored, for the ledger cannot be written: {error}."
                _log.error("%s", message)
                raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message) from error
        for receipt in receipts:
            metrics.POST_EDITS.labels(receipt.status).inc()
        return receipts

    def close(self) -> None:
        self._thread.submit(self._opened.close).result()
        self._thread.shutdown()
