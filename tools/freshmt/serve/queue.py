"""Bounds how many requests may wait for one thing."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from freshmt.serve import metrics
from freshmt.serve.refusal import RefusalError


class QueueLimit:
    def __init__(self, name: str, limit: int) -> None:
        self._limit = limit
        self._depth = 0
        metrics.QUEUED.labels(name).set_function(lambda: self._depth)

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._depth >= self._limit:
            raise RefusalError(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"{self._limit} requests are waiting already (server.max_queue). Try again soon.",
            )
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
