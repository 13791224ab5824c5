"""Stops frozen jobs, so that an update fails and says so instead of holding its lock for ever."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from freshmt.config.settings import Deadlines
from freshmt.errors import FreshmtError
from freshmt.update.frozen import FrozenPlan
from freshmt.update.job import FAILURE_MARK

_MOST_SECONDS_BETWEEN_LOOKS = 30


@contextmanager
def watching(deadlines: Deadlines, current: Callable[[], FrozenPlan | None]) -> Iterator[None]:
    """A thread, because under `snakemake quick` the main one is Snakemake's."""
    shortest = min(deadlines.idle_minutes * 60, deadlines.step_hours * 3600)
    interval, done = min(_MOST_SECONDS_BETWEEN_LOOKS, shortest / 4), threading.Event()

    def watch() -> None:
        stalls = Stalls(deadlines, interval)
        while not done.wait(interval):
            with suppress(OSError, FreshmtError):
                if plan := current():
                    stalls.look(plan)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Stalls:
    """It counts its own looks and not the clock, so a suspended machine is not a frozen job."""

    def __init__(self, deadlines: Deadlines, interval: float) -> None:
        self._deadlines = deadlines
        self._interval = interval
        # For each thing watched: its last reading, and for how many seconds that has stood.
        self._readings: dict[Path, tuple[object, float]] = {}

    def look(self, plan: FrozenPlan) -> None:
        limits = self._deadlines
        left = list(map(plan.log, plan.unfinished()))
        jobs = _jobs(left)
        for log, processes in jobs.items():
            if self._unchanged(log, _cpu_times(processes)) >= limits.idle_minutes * 60:
                why = f"it used no CPU for {limits.idle_minutes:g} minutes (deadlines.idle_minutes)"
                _stop(processes, [log], why)
        if left and self._unchanged(plan.folder, len(left)) >= limits.step_hours * 3600:
            why = f"no job ended in {limits.step_hours:g} hours (deadlines.step_hours)"
            _stop(psutil.Process().children(recursive=True), filter(Path.exists, left), why)
            del self._readings[plan.folder]

    def _unchanged(self, key: Path, reading: object) -> float:
        before, seconds = self._readings.get(key, (None, 0.0))
        self._readings[key] = reading, seconds + self._interval if reading == before else 0.0
        return self._readings[key][1]


def _jobs(logs: Iterable[Path]) -> dict[Path, set[psutil.Process]]:
    """A job's processes are those that have its log open, and their descendants."""
    by_name = {str(log.resolve()): log for log in logs}
    jobs: dict[Path, set[psutil.Process]] = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            for name in by_name.keys() & {file.path for file in process.open_files()}:
                jobs.setdefault(by_name[name], set()).update([process, *process.children(True)])
    return jobs


def _cpu_times(processes: Iterable[psutil.Process]) -> dict[int, float]:
    times = {}
    for process in processes:
        with suppress(psutil.Error):
            used = process.cpu_times()
            times[process.pid] = used.user + used.system + used.children_user
    return times


def _stop(processes: Iterable[psutil.Process], logs: Iterable[Path], why: str) -> None:
    for log in logs:
        with suppress(OSError), log.open("a", encoding="utf-8") as file:
            file.write(f"\n{FAILURE_MARK}stopped as frozen: {why}\n")
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
