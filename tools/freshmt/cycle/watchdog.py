"""Looks for frozen jobs at intervals while an update runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from freshmt.config.operations import Deadlines
from freshmt.cycle.frozen import FrozenPlan

_MOST_SECONDS_BETWEEN_LOOKS = 30


@contextmanager
def watching(deadlines: Deadlines, current: Callable[[], FrozenPlan | None]) -> Iterator[None]:
    """A thread, because under `snakemake quick` the main one is Snakemake's."""
    shortest = min(deadlines.idle_minutes * 60, deadlines.step_hours * 3600)
    interval, done = min(_MOST_SECONDS_BETWEEN_LOOKS, shortest / 4), threading.Event()

    def watch() -> None:
        if done.wait(interval):
            return  # Most quick updates end before the first look, and never load psutil.
        from freshmt.cycle.stalls import Stalls

        stalls = Stalls(deadlines, interval)
        while not done.wait(interval):
            with suppress(OSError):
                if plan := current():
                    stalls.look(plan)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
