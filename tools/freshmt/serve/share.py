"""One project's share of the server's own process, whose one interpreter all projects need."""

import asyncio
import threading
import time

from freshmt.corpus.ledger import Ledger
from freshmt.serve.queue import drop_if_abandoned

_SHARE = 0.2
# About what a request takes on the event loop.
_REQUEST_SECONDS = 0.001
_OVERFLOW_REQUESTS = 10
# It may get this far ahead of its share, so that a client who asks now and then never waits.
_AHEAD_SECONDS = 0.1
_STEPS_BETWEEN_PAUSES = 1000


class Share:
    def __init__(self, is_limited: bool) -> None:
        self._is_limited = is_limited
        # Apart, or a line of waiting requests would hold up the work on those before them.
        self._paid_until = {"requests": 0.0, "threads": 0.0}
        self._line = asyncio.Lock()
        self._thread = threading.local()

    async def admit(self) -> None:
        """A flood of requests waits here, where that costs nothing."""
        if self._is_limited:
            is_behind = self._line.locked()
            # One at a time, so that each round of the event loop stays short when it is behind.
            async with self._line:
                # Or a client that gives up and asks again would make the line grow without end.
                if is_behind:
                    await drop_if_abandoned()
                await asyncio.sleep(self._charge("requests", _REQUEST_SECONDS))

    def note_overflow(self) -> None:
        """A client that asks again at once after a 429 would spend its whole share on them."""
        self._charge("requests", _OVERFLOW_REQUESTS * _REQUEST_SECONDS)

    def pause(self) -> None:
        """For one of the project's threads, to call often while it works."""
        before, self._thread.used = getattr(self._thread, "used", 0), time.thread_time()
        if wait := self._charge("threads", self._thread.used - before):
            time.sleep(wait)

    def pausing(self, ledger: Ledger) -> Ledger:
        """All long work goes to the ledger for each segment, so that is where it pauses."""
        if self._is_limited:
            ledger.db.set_progress_handler(self.pause, _STEPS_BETWEEN_PAUSES)
        return ledger

    def _charge(self, account: str, seconds: float) -> float:
        """How long to wait for them."""
        now = time.monotonic()
        self._paid_until[account] = until = max(now, self._paid_until[account]) + seconds / _SHARE
        return max(0, until - now - _AHEAD_SECONDS) if self._is_limited else 0
