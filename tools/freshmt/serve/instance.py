"""One release, kept running: proved at the start, probed, and started again when it is lost.

Under a memory limit it is loaded only while it is wanted.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext, suppress
from http import HTTPStatus
from typing import Any

from freshmt.corpus.project import Project
from freshmt.engines import engine_named
from freshmt.errors import FreshmtError, InputError
from freshmt.serve.memory_limit import MemoryLimit
from freshmt.serve.metrics import Metrics
from freshmt.serve.queue import drop_if_abandoned
from freshmt.serve.replies import RefusalError
from freshmt.serve.worker import Worker, WorkerFrozeError, WorkerLostError
from freshmt.update.handshake import Failure

# Less than an update waits for the server, so that it learns the cause.
_LOAD_SECONDS = 540
_PROBE_EVERY_SECONDS = 5
_START_AGAIN_SECONDS = 10
_RESTART_ATTEMPTS = 3
_CALL_ATTEMPTS = 3

_log = logging.getLogger(__name__)


class Instance:
    def __init__(
        self,
        project: Project,
        engine: str,
        release: str,
        trial: list[str],
        metrics: Metrics,
        limit: MemoryLimit | None,
        replaces: "Instance | None",
    ) -> None:
        """`trial` is what it must translate before it counts as started."""
        self.release = release
        self.failure: Failure | None = None
        self._project, self._engine, self._metrics, self._limit = project, engine, metrics, limit
        # In bytes, when it was last measured; and when a request last ended.
        self.size: int = replaces.size if replaces else 0
        self.used_at: float = replaces.used_at if replaces else 0
        self._wanted = asyncio.Event()
        if limit is None or (replaces and replaces.is_wanted):
            self._wanted.set()
        # It counts as served from the start, unless it is loaded at once.
        self._ready = not self.is_wanted
        batched = engine_named(engine).batched_calls
        self._deadline_s = project.settings.server.deadline_s * batched
        self._threads = project.threads * batched
        # Calls wait here rather than in the worker, so that a deadline counts work alone.
        self._slots = asyncio.Semaphore(self._threads)
        self._gathering_slots = asyncio.Lock()
        self._worker: Worker | None = None
        self._changed = asyncio.Condition()
        self._answered_at = time.monotonic()
        self._requests = 0
        # How many post-edits it has learnt online; None if it learns none.
        self.learnt_edits: int | None = None
        # How often the ledger has changed, and how many of those changes the worker has seen.
        self._changes = self._changes_seen = 0
        self._learning = asyncio.Lock()
        self._keeping = asyncio.create_task(self._keep(trial))

    @property
    def serving(self) -> bool:
        """True during a restart too, and while it is not loaded: requests then only wait."""
        return self._ready and self.failure is None

    @property
    def is_wanted(self) -> bool:
        return self._wanted.is_set()

    @property
    def pid(self) -> int | None:
        return self._worker.pid if self._worker and not self._worker.lost.is_set() else None

    @property
    def is_idle(self) -> bool:
        return self.pid is not None and not self._requests and not self._learning.locked()

    def unload(self) -> None:
        """Until the next request."""
        self._wanted.clear()
        if self._worker:
            self._worker.lost.set()
        self._worker = self.learnt_edits = None
        self._metrics.unloads.labels(self._engine).inc()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps it from retiring between the calls of one request."""
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            self.used_at = time.monotonic()

    async def call(self, method: str, *arguments: object, deadlines: int = 1) -> Any:
        """A call that loses its worker is repeated alone, so that it can harm no other again."""
        for attempt in range(_CALL_ATTEMPTS):
            async with self._all_slots() if attempt else self._slots:
                worker = await self._running_worker()
                await drop_if_abandoned()
                try:
                    answer = await worker.call(deadlines * self._deadline_s, method, *arguments)
                except WorkerLostError as error:
                    if attempt and isinstance(error, WorkerFrozeError):
                        break
                    continue
                except InputError as error:
                    raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from error
                except FreshmtError as error:
                    raise self._untranslatable(str(error)) from error
                self._answered_at = time.monotonic()
                return answer
        raise self._untranslatable(f"each time it tried, {worker.cause}")

    async def catch_up(self) -> None:
        """Have it follow a change in the ledger. A worker that starts does so by itself."""
        self._changes += 1
        await self._catch_up_if_behind(self._changes)

    async def retire(self) -> None:
        """Stop, once its requests are answered."""
        while self._requests:
            await asyncio.sleep(0.02)
        self._keeping.cancel()
        await asyncio.wait([self._keeping])

    def _untranslatable(self, cause: str) -> RefusalError:
        message = f"{self.release} could not translate this text: {cause}"
        _log.warning("%s", message)
        return RefusalError(HTTPStatus.INTERNAL_SERVER_ERROR, message)

    async def _catch_up_if_behind(self, changes: int) -> None:
        async with self._learning:
            worker = self._worker
            if worker and self.learnt_edits is not None and self._changes_seen < changes:
                with suppress(WorkerLostError):
                    await self._catch_up(worker)

    async def _catch_up(self, worker: Worker) -> None:
        """A failure to learn must not stop translation. It is tried again at each probe."""
        changes, self._changes_seen = self._changes, -1
        try:
            self.learnt_edits = await worker.call(_LOAD_SECONDS, "catch_up")
            self._changes_seen = changes
        except WorkerLostError:
            raise
        except FreshmtError as error:
            self.learnt_edits = self.learnt_edits or 0
            _log.error("Online learning of %s is behind: %s", self.release, error)

    @asynccontextmanager
    async def _all_slots(self) -> AsyncIterator[None]:
        async with self._gathering_slots, AsyncExitStack() as slots:
            for _ in range(self._threads):
                await slots.enter_async_context(self._slots)
            yield

    async def _running_worker(self) -> Worker:
        self._wanted.set()
        async with self._changed:
            while self._worker is None or self._worker.lost.is_set():
                if self.failure:
                    message = f"{self.release} cannot start. `freshmt status` says why."
                    raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message)
                await self._changed.wait()
            return self._worker

    async def _announce(self) -> None:
        async with self._changed:
            self._changed.notify_all()

    async def _keep(self, trial: list[str]) -> None:
        attempts_left = 1
        while await self._wanted.wait():
            try:
                async with self._limit.room_for(self) if self._limit else nullcontext():
                    worker = await self._start(trial)
                    trial, attempts_left = [], _RESTART_ATTEMPTS
                    await self._run(worker)
            except (FreshmtError, OSError) as error:
                attempts_left -= 1
                if attempts_left <= 0:
                    await self._fail(str(error))

    async def _run(self, worker: Worker) -> None:
        """Until it is lost, or unloaded."""
        self._worker, self.failure, self._ready = worker, None, True
        try:
            await self._announce()
            await self._watch(worker)
        finally:
            await worker.stop()
        if worker.is_outdated:
            _log.info("Loading %s again, without the post-edits that were withdrawn.", self.release)
        elif self._worker:
            _log.warning("Restarting %s: %s.", self.release, worker.cause)
            self._metrics.restarts.labels(self._engine).inc()

    async def _fail(self, cause: str) -> None:
        if self.failure is None:
            _log.error("%s cannot start: %s", self.release, cause)
        self.failure = Failure(self.release, cause.rstrip("."), time.time())
        await self._announce()
        await asyncio.sleep(_START_AGAIN_SECONDS)

    async def _start(self, trial: Sequence[str]) -> Worker:
        worker = await Worker.spawn(self._threads)
        try:
            await worker.call(_LOAD_SECONDS, "open", self._project, self.release)
            await worker.call(_LOAD_SECONDS, "probe")
            await self._catch_up(worker)
            for segment in trial:
                with suppress(InputError):
                    await worker.call(self._deadline_s, "translate", [segment])
            if self._limit:
                await self._limit.measure(self, worker.pid)
            # Once this has the lock, every later post-edit waits for it, and finds this worker.
            async with self._learning:
                await self._catch_up(worker)
        except BaseException:
            worker.give_up("the decoder did not start")
            await worker.stop()
            raise
        return worker

    async def _watch(self, worker: Worker) -> None:
        """Return when the worker is lost."""
        while not worker.lost.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_EVERY_SECONDS):
                    await worker.lost.wait()
            # Only when idle: a request is a probe too, and may hold the slot until a restart.
            if not self._requests and time.monotonic() - self._answered_at >= _PROBE_EVERY_SECONDS:
                try:
                    async with self._slots:
                        await worker.call(self._deadline_s, "probe")
                except FreshmtError as error:
                    worker.give_up(str(error))
            await self._catch_up_if_behind(self._changes)
