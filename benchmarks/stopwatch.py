"""Time and peak memory of whole processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    # Resident, mapped files included. Linux gives a child at least its parent's, some 40 MB.
    peak_mb: int

    def __str__(self) -> str:
        return f"{self.seconds:8.2f} s {self.cpu_seconds:8.2f} CPU s {self.peak_mb:6,} MB"


def total(usages: Iterable[Usage]) -> Usage:
    seconds, cpu_seconds, peaks = zip(*usages, strict=True)
    return Usage(sum(seconds), sum(cpu_seconds), max(peaks))


def timed(*command: object, stdin: Path | None = None, stdout: Path | None = None) -> Usage:
    with (
        (stdin or Path(os.devnull)).open("rb") as source,
        (stdout or Path(os.devnull)).open("wb") as sink,
        tempfile.TemporaryFile() as errors,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=sink, stderr=errors
        )
        ended, sizes = threading.Event(), []
        threading.Thread(target=_watch_memory, args=(ended, sizes), daemon=True).start()
        _, status, used = os.wait4(process.pid, 0)
        ended.set()
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{process.args} failed:\n{errors.read().decode(errors='replace')[-2000:]}")
    return Usage(seconds, used.ru_utime + used.ru_stime, max([used.ru_maxrss >> 10, *sizes]))


def _watch_memory(ended: threading.Event, sizes: list[int]) -> None:
    """Each second, the megabytes of all child processes together. wait4 knows only the largest."""
    while not ended.wait(1):
        with suppress(psutil.Error):
            children = psutil.Process().children(recursive=True)
            sizes.append(sum(child.memory_info().rss for child in children) >> 20)
