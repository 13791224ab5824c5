"""The process that holds one release, so that a crash or a freeze never reaches the server.

Its standard input is its channel to the server. It ends when that closes.
"""

import os
import pickle
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from freshmt.corpus.glossary import Glossary
from freshmt.corpus.memory import recall_in
from freshmt.corpus.pairs import conventions_of
from freshmt.corpus.project import Project
from freshmt.engines import engine_named
from freshmt.engines.interface import Learner
from freshmt.engines.release import ABOUT, About, read_manifest
from freshmt.errors import FreshmtError, InputError
from freshmt.records import read_record
from freshmt.serve.worker import LENGTH, OUTDATED, Call, Reply, framed
from freshmt.translate.online import OnlineLearning
from freshmt.translate.pipeline import Translator


class LoadedRelease:
    """The server calls its methods by name."""

    def __init__(self, project: Project, release: str) -> None:
        manifest = read_manifest(project, release)
        about = read_record(project.releases / release / ABOUT, About)
        model = engine_named(manifest.engine).serve(project, manifest)
        self._translator = translator = Translator(
            about, model, conventions_of(project), Glossary(project)
        )
        if project.settings.live.memory:
            translator.recall = partial(recall_in, project)
        self._online = OnlineLearning(project, model) if isinstance(model, Learner) else None
        self.translate, self.probe = translator.translations, translator.probe
        self.decode, self.alive = model.decode, model.alive

    def catch_up(self) -> int | None:
        """How many post-edits it has learnt online, or None if it learns none."""
        return self._online.catch_up() if self._online else None

    def is_outdated(self) -> bool:
        return bool(self._online and self._online.outdated)

    def close(self) -> None:
        if self._online:
            self._online.close()
        self._translator.close()


class _Channel:
    def __init__(self) -> None:
        # Moved off standard input, where a program that we start would inherit it.
        self._socket = socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._sending = threading.Lock()

    def calls(self) -> Iterator[Call]:
        # It is reset when the server closes it with a reply unread.
        with suppress(ConnectionResetError), self._socket.makefile("rb") as stream:
            while header := stream.read(LENGTH.size):
                yield pickle.loads(stream.read(*LENGTH.unpack(header)))

    def send(self, reply: Reply) -> None:
        with self._sending:
            self._socket.sendall(framed(reply))


def _worded(error: Exception) -> FreshmtError:
    if isinstance(error, InputError):
        return InputError(str(error))
    if isinstance(error, FreshmtError | OSError):
        return FreshmtError(str(error))
    traceback.print_exception(error)
    return FreshmtError(f"{type(error).__name__}: {error}")


def _answer(release: LoadedRelease, call: Call, channel: _Channel) -> None:
    try:
        reply = Reply(call.number, getattr(release, call.method)(*call.arguments))
    except Exception as error:
        # After either exit the server starts another worker, and sends the call there.
        if release.is_outdated():
            os._exit(OUTDATED)
        if not release.alive():
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
        reply = Reply(call.number, error=_worded(error))
    channel.send(reply)


def _work(threads: int) -> None:
    channel = _Channel()
    calls = channel.calls()
    opening = next(calls)
    try:
        release = LoadedRelease(*opening.arguments)
    except Exception as error:
        channel.send(Reply(opening.number, error=_worded(error)))
        return
    channel.send(Reply(opening.number))
    # Learning has a thread of its own, so that it and translating never wait for each other.
    with ThreadPoolExecutor(1) as learning:
        with ThreadPoolExecutor(threads) as translating:
            for call in calls:
                pool = learning if call.method == "catch_up" else translating
                pool.submit(_answer, release, call, channel)
        learning.submit(release.close).result()


if __name__ == "__main__":
    _work(int(sys.argv[1]))
