"""The server's end of one worker process, and the messages between the two."""

import asyncio
import itertools
import pickle
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

from freshmt.engines.phrase.moses.process import ending, start
from freshmt.errors import FreshmtError

# The exit status of a worker whose model may know a withdrawn post-edit.
OUTDATED = 75
LENGTH = struct.Struct("!Q")


class Call(NamedTuple):
    number: int
    method: str
    arguments: tuple[Any, ...]


class Reply(NamedTuple):
    number: int
    value: Any = None
    error: FreshmtError | None = None


def framed(message: Call | Reply) -> bytes:
    body = pickle.dumps(message)
    return LENGTH.pack(len(body)) + body


_PARTING_SECONDS = 5


class WorkerLostError(FreshmtError):
    """The process ended before it answered."""


class WorkerFrozeError(WorkerLostError):
    """The process was ended for not answering."""


class Worker:
    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._process, self.pid = process, process.pid
        self._writer = writer
        self._numbers = itertools.count()
        self._awaited: dict[int, asyncio.Future[Reply | None]] = {}
        self.lost = asyncio.Event()
        self.cause = ""
        self._listening = asyncio.create_task(self._listen(reader))

    @property
    def is_outdated(self) -> bool:
        return self._process.returncode == OUTDATED

    @classmethod
    async def spawn(cls, threads: int) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            reader, writer = await asyncio.open_connection(sock=ours)
            try:
                # In its own session, so that Ctrl-C lets the server finish its requests first.
                command = [sys.executable, "-P", "-m", "freshmt.serve.worker_main", str(threads)]
                process = start(command, Path(), stdin=theirs.fileno(), start_new_session=True)
            except FreshmtError:
                writer.close()
                raise
        return cls(process, reader, writer)

    async def call(self, deadline_s: float, method: str, *arguments: object) -> Any:
        if self.lost.is_set():
            raise WorkerLostError(self.cause)
        number = next(self._numbers)
        self._awaited[number] = answered = asyncio.get_running_loop().create_future()
        self._writer.write(framed(Call(number, method, arguments)))
        try:
            async with asyncio.timeout(deadline_s):
                reply = await answered
        except TimeoutError:
            self.give_up(f"the decoder gave no answer in {deadline_s:g} seconds")
            raise WorkerFrozeError(self.cause) from None
        finally:
            del self._awaited[number]
        if reply is None:
            raise WorkerLostError(self.cause)
        if reply.error:
            raise reply.error
        return reply.value

    def give_up(self, cause: str) -> None:
        """Kill the process and all that it started, and fail the calls in progress."""
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
            self._process.kill()
        self.cause = self.cause or cause
        self.lost.set()
        for answered in self._awaited.values():
            if not answered.done():
                answered.set_result(None)

    async def stop(self) -> None:
        self._listening.cancel()
        self._writer.close()
        try:
            await self._exit()
        finally:
            self.give_up("the decoder was stopped")
        await self._exit()

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError, OSError):
            while True:
                (length,) = LENGTH.unpack(await reader.readexactly(LENGTH.size))
                reply: Reply = pickle.loads(await reader.readexactly(length))
                answered = self._awaited.get(reply.number)
                if answered and not answered.done():
                    answered.set_result(reply)
        await self._exit()
        status = self._process.returncode
        self.give_up(f"the decoder {ending(status) if status else 'has stopped answering'}")

    async def _exit(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                while self._process.poll() is None:
                    await asyncio.sleep(0.01)
