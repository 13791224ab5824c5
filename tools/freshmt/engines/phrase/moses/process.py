"""Runs an outside program so that its failure is noticed, and it never outlives its parent."""

import ctypes
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from freshmt.errors import FreshmtError

Command = Sequence[str | int | Path]

LOG = 2  # Standard error is the job's log.
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


@contextmanager
def workspace(scratch: Path, **inputs: Path) -> Iterator[Path]:
    """A folder to run in, removed afterwards, where each input has a short and plain name.

    Several of these programs split a path at spaces, or choose a format by how a name ends.
    """
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name).absolute()
        for alias, path in inputs.items():
            (folder / alias.replace("_", ".")).symlink_to(path.resolve(strict=True))
        yield folder


def run(command: Command, cwd: Path, *, stdout: IO[bytes] | int = LOG) -> None:
    with running(command, cwd, stdout=stdout):
        pass


@contextmanager
def output_of(command: Command, cwd: Path) -> Iterator[IO[bytes]]:
    """The program's standard output, to be read to its end."""
    with running(command, cwd, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield process.stdout


@contextmanager
def running(command: Command, cwd: Path, **streams: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program. Leaving the block waits for its success; an exception kills it."""
    os.write(LOG, os.fsencode(f"+ {shlex.join(map(str, command))}\n"))
    with start(command, cwd, **streams) as process:
        try:
            yield process
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        raise FreshmtError(
            f"{Path(str(command[0])).name} {ending(process.returncode)}. "
            "Its own messages are in the log."
        )


def start(command: Command, cwd: Path, **streams: Any) -> "subprocess.Popen[bytes]":
    """Start a program, which is killed when the calling thread ends."""
    # Moses needs text sorted by bytes, and older MGIZA crashes without USER.
    environment = {"USER": "freshmt", **os.environ, "LC_ALL": "C"}
    try:
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd,
            env=environment,
            preexec_fn=partial(_die_with, os.getpid()) if sys.platform == "linux" else None,
            **{"stdin": subprocess.DEVNULL, "stdout": LOG, **streams},
        )
    except OSError as error:
        raise FreshmtError(f"Cannot run {command[0]} in {cwd}: {error.strerror}.") from error


def ending(status: int) -> str:
    """How a program ended, in words."""
    if status >= 0:
        return f"failed with exit status {status}"
    hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was stopped by signal {-status} ({signal.strsignal(-status)}){hint}"


def _die_with(parent: int) -> None:
    _LIBC.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def common_length(*paths: Path) -> int:
    """The number of lines in files that must have one line for each pair."""
    counts = [count_lines(path) for path in paths]
    if len(set(counts)) > 1:
        sizes = ", ".join(f"{path} has {n:,}" for path, n in zip(paths, counts, strict=True))
        raise FreshmtError(f"These files should have the same number of lines, but {sizes}.")
    return counts[0]
