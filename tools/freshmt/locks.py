"""Locks that the operating system releases, so that a killed run leaves none behind."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from freshmt.errors import BusyError

STORE_LOCK = "store"


@contextmanager
def locked(state: Path, name: str, busy: str | None = None) -> Iterator[None]:
    """Hold a lock. If it is taken, wait; or, given a `busy` message, raise BusyError."""
    with _open(state, name) as file:
        if busy is None:
            fcntl.flock(file, fcntl.LOCK_EX)
        else:
            # `is_locked` holds the lock for an instant, which must not pass for a running update.
            for _ in range(10):
                if _try(file, fcntl.LOCK_EX):
                    break
                time.sleep(0.01)
            else:
                raise BusyError(busy)
        yield


@contextmanager
def writing_to_store(state: Path) -> Iterator[None]:
    """Many may hold this at once. While none does, any draft in the store is a killed run's."""
    with _open(state, STORE_LOCK) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


@contextmanager
def locked_if_free(state: Path, name: str) -> Iterator[bool]:
    """Never waits. Yields whether the lock is held."""
    with _open(state, name) as file:
        yield _try(file, fcntl.LOCK_EX)


def is_locked(state: Path, name: str) -> bool:
    with _open(state, name) as file:
        return not _try(file, fcntl.LOCK_SH)


def _open(state: Path, name: str) -> IO[str]:
    state.mkdir(0o700, parents=True, exist_ok=True)
    return (state / f"{name}.lock").open("a")


def _try(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
