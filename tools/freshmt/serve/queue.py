"""Bounds how many requests may wait for one thing, and drops those that nobody waits for."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from http import HTTPStatus

from freshmt.serve.replies import RefusalError

# Says whether the client of the request in hand has hung up.
CLIENT_GONE: ContextVar[Callable[[], Awaitable[bool]]] = ContextVar("CLIENT_GONE")


async def drop_if_abandoned() -> None:
    """A client that times out and asks again must not wait behind its own first request."""
    gone = CLIENT_GONE.get(None)
    if gone and await gone():
        raise RefusalError(HTTPStatus.REQUEST_TIMEOUT, "The client has hung up.")


class QueueLimit:
    def __init__(self, name: str, limit: int, cause: str = "server.max_queue") -> None:
        self.name, self._limit, self._cause = name, limit, cause
        self.depth = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.depth >= self._limit:
            raise RefusalError(
                HTTPStatus.TOO_MANY_REQUESTS,
                f"{self._limit} requests are waiting already ({self._cause}). Try again soon.",
            )
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1
