"""The head's hold on the process that runs the jobs. Light, so that it can start first."""

import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

# What runs the jobs: plain forks, Snakemake on this machine, or Snakemake on a cluster.
Mode = Literal["direct", "local", "remote"]

# How long Snakemake gets to take its jobs off a cluster.
CANCEL_SECONDS = 60

_waiting: list["Supervisor"] = []


class Supervisor:
    """It loads at once, and then waits for `run`. It and its jobs end with this process."""

    def __init__(self, mode: Mode) -> None:
        self._remote = mode == "remote"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "freshmt.cycle.supervisor", mode],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )

    def run(self, folder: Path, arguments: list[str], log: Path, cache: Path) -> None:
        assert self._process.stdin
        self._log = log
        log.touch()
        order = {"folder": folder, "arguments": arguments, "log": log, "cache": cache}
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(order, default=str).encode() + b"\n")

    def has_ended(self, patience: float) -> bool:
        """Its output closes when it is done. Only a failure to load is ever written there."""
        output = self._process.stdout
        assert output
        if not select.select([output], [], [], patience)[0]:
            return False
        if said := output.read():
            self._log.write_bytes(said)
        return True

    def close(self) -> None:
        with self._process as process:
            try:
                if self._remote and process.stdin:
                    process.stdin.close()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(CANCEL_SECONDS)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def head_start() -> Iterator[None]:
    """The jobs' code loads on another core while a quick update is planned."""
    _waiting.append(Supervisor("direct"))
    try:
        yield
    finally:
        while _waiting:
            _waiting.pop().close()


def take_supervisor(mode: Mode) -> Supervisor:
    return _waiting.pop() if _waiting and mode == "direct" else Supervisor(mode)
