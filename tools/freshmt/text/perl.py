"""One of mosestokenizer's Perl scripts, kept running as a line-for-line filter."""

import os
import selectors
import shutil
import subprocess
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from freshmt.errors import FreshmtError
from freshmt.text.normalize import primary_language

# A script that takes and gives nothing for this long is frozen.
_SILENCE_SECONDS = 20.0
_PIPE_BYTES = 65536


def find_perl() -> str:
    perl = shutil.which("perl") or shutil.which("perl", path=os.defpath)
    if perl is None:
        raise FreshmtError("perl is not on PATH, and the tokeniser needs it. Install perl.")
    return perl


class PerlFilter:
    """Starts on first use, and again when it has died or frozen. Threads take turns."""

    def __init__(self, script: str, language: str, options: Sequence[str] = ()) -> None:
        self._script = script
        self._arguments = ["-q", "-b", "-l", primary_language(language), *options]
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, lines: Sequence[str]) -> list[str]:
        if not lines:
            return []
        request = ("\n".join(lines) + "\n").encode()
        with self._lock:
            try:
                return self._attempt(request, len(lines))
            except FreshmtError:
                return self._attempt(request, len(lines))

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _attempt(self, request: bytes, count: int) -> list[str]:
        process = self._process or self._start()
        try:
            return _exchange(process, request, count)
        except OSError as error:
            self._messages.seek(0)
            said = self._messages.read()[-500:].decode(errors="replace").strip()
            self._stop()
            raise FreshmtError(f"Perl's {self._script} failed: {error}. {said}".strip()) from error
        except BaseException:
            # Half an answer left in the pipe would be taken for the next one.
            self._stop()
            raise

    def _start(self) -> subprocess.Popen[bytes]:
        perl = find_perl()
        package = find_spec("mosestokenizer")
        if package is None or package.origin is None:
            raise FreshmtError("The mosestokenizer package is missing. Install freshmt again.")
        # In memory, because a release must translate on a full disk too.
        self._messages = os.fdopen(os.memfd_create("perl"), "w+b")
        environment = {**os.environ, "LC_ALL": "C"}
        for changes_encoding in ("PERL_UNICODE", "PERLIO", "PERL5OPT"):
            environment.pop(changes_encoding, None)
        # When the parent dies, a running script meets the end of its input, and a stopped one is
        # hung up on as an orphaned process group.
        self._process = subprocess.Popen(
            [perl, Path(package.origin).with_name(self._script), *self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            bufsize=0,
            env=environment,
            process_group=0,
        )
        return self._process

    def _stop(self) -> None:
        if self._process is not None:
            with self._process, self._messages:
                self._process.kill()
            self._process = None


def _exchange(process: subprocess.Popen[bytes], request: bytes, count: int) -> list[str]:
    """Write and read at once, since either pipe can fill."""
    assert process.stdin and process.stdout
    os.set_blocking(process.stdin.fileno(), False)
    unsent, answer, answered = memoryview(request), bytearray(), 0
    with selectors.PollSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ)
        while answered < count:
            ready = selector.select(_SILENCE_SECONDS)
            if not ready:
                raise TimeoutError(f"no answer in {_SILENCE_SECONDS:g} s")
            for key, _ in ready:
                if key.fileobj is process.stdin:
                    unsent = unsent[os.write(key.fd, unsent[:_PIPE_BYTES]) :]
                    if not unsent:
                        selector.unregister(process.stdin)
                elif received := os.read(key.fd, _PIPE_BYTES):
                    answer += received
                    answered += received.count(b"\n")
                else:
                    raise ChildProcessError(f"it ended after {answered} of {count} lines")
    if answered != count or unsent:
        raise ChildProcessError(f"it gave {answered} lines for {count}")
    return answer.decode().split("\n")[:-1]
