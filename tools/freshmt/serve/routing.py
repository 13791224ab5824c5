"""Follows one engine's live pointer, and gives each request to one release."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from http import HTTPStatus
from typing import TypeVar

from freshmt.corpus.project import Project
from freshmt.engines.phrase.decode.results import Hypothesis
from freshmt.engines.release import live_id
from freshmt.serve.instance import Instance
from freshmt.serve.memory_limit import MemoryLimit
from freshmt.serve.metrics import Metrics
from freshmt.serve.queue import QueueLimit
from freshmt.serve.replies import RefusalError
from freshmt.text.structure import Format
from freshmt.text.terms import Lookup
from freshmt.translate.pipeline import Extras, Translation
from freshmt.update.handshake import Failure

# A long request goes to the decoder in pieces, so that others get their turn in between.
_PIECE_CHARS = 1000
# However short a segment is, it costs a neural model about as much as one of this length.
_LEAST_CHARS = 40
_TRIAL_SEGMENTS = 5
_TRIAL_CHARS = 300

_log = logging.getLogger(__name__)
_Answer = TypeVar("_Answer")


class Route:
    def __init__(
        self, project: Project, name: str, metrics: Metrics, limit: MemoryLimit | None
    ) -> None:
        self.name = name
        self.live: str | None = None
        self._project, self._metrics, self._limit = project, metrics, limit
        self._queue = metrics.watched(QueueLimit(name, project.settings.server.max_queue))
        self._pointer_stamp: tuple[int, int] | None = None
        self._current: Instance | None = None
        self._candidate: Instance | None = None
        self._candidate_failure: Failure | None = None
        self._retiring: set[asyncio.Task[None]] = set()
        # The next release translates these first: they prove it on real text, and warm it.
        self._recent: deque[str] = deque(maxlen=_TRIAL_SEGMENTS)
        self._announced: str | None = None

    @property
    def serving(self) -> str | None:
        return self._current.release if self._current and self._current.serving else None

    @property
    def failure(self) -> Failure | None:
        """The last release that did not start, until another does."""
        return (self._current and self._current.failure) or self._candidate_failure

    @property
    def is_loaded(self) -> bool:
        return any(one and one.is_wanted for one in (self._current, self._candidate))

    @property
    def learnt_edits(self) -> int | None:
        return self._current.learnt_edits if self._current else None

    async def catch_up(self) -> None:
        """On return, whichever release answers next has caught up with the ledger, or soon will."""
        instances = filter(None, (self._current, self._candidate))
        await asyncio.gather(*(instance.catch_up() for instance in instances))

    def follow(self) -> None:
        """Take the next step towards serving the live release."""
        self._read_pointer()
        if (candidate := self._candidate) is not None:
            if candidate.serving or self._current is None or self._current.failure:
                self._retire(self._current)
                self._current, self._candidate, self._candidate_failure = candidate, None, None
            elif candidate.failure:
                self._retire(candidate)
                self._candidate, self._candidate_failure = None, candidate.failure
        if self.serving != self._announced:
            self._metrics.note_serving(self.name, self._announced, self.serving)
            _log.info("Serving %s.", self.serving or f"no {self.name} release")
            self._announced = self.serving

    async def translate(
        self,
        segments: list[str],
        format: Format | None = None,
        terms: dict[str, str] | Lookup | None = None,
        extras: Extras | None = None,
    ) -> tuple[str, list[Translation]]:
        """The release that answered, and its translations."""

        async def in_pieces(instance: Instance) -> list[Translation]:
            translations = []
            for piece in _pieces(segments):
                # One segment can outgrow a piece. That must not pass for a frozen decoder.
                deadlines = math.ceil(sum(map(_size, piece)) / _PIECE_CHARS)
                translations += await instance.call(
                    "translate", piece, format, terms, extras, deadlines=deadlines
                )
            return translations

        answer = await self._ask(in_pieces)
        self._recent.extend(segment for segment in segments if len(segment) <= _TRIAL_CHARS)
        self._metrics.segments.labels(self.name).inc(len(segments))
        return answer

    async def decode(
        self, sentence: str, nbest: int, distinct: bool
    ) -> tuple[str, list[Hypothesis]]:
        answer = await self._ask(lambda one: one.call("decode", sentence, nbest, distinct))
        self._metrics.segments.labels(self.name).inc()
        return answer

    async def close(self) -> None:
        self._retire(self._candidate)
        self._retire(self._current)
        self._candidate = self._current = None
        await asyncio.gather(*self._retiring)

    async def _ask(self, work: Callable[[Instance], Awaitable[_Answer]]) -> tuple[str, _Answer]:
        with self._queue.place():
            while instance := self._current:
                try:
                    with instance.held():
                        return instance.release, await work(instance)
                except RefusalError:
                    if instance is self._current:
                        raise
        raise RefusalError(
            HTTPStatus.CONFLICT,
            f"There is no live {self.name} release yet. Run `freshmt slow --engine {self.name}`.",
        )

    def _read_pointer(self) -> None:
        # A pointer set again to the same release is a new link, and so gets a new try.
        try:
            link = self._project.live(self.name).lstat()
            stamp = link.st_ino, link.st_mtime_ns
        except FileNotFoundError:
            stamp = None
        if stamp == self._pointer_stamp:
            return
        self.live, self._pointer_stamp = live_id(self._project, self.name), stamp
        self._retire(self._candidate)
        self._candidate = None
        if self.live is None:
            self._candidate_failure = self.failure
            self._retire(self._current)
            self._current = None
        elif self.live != self.serving:
            self._candidate = Instance(
                self._project,
                self.name,
                self.live,
                list(self._recent),
                self._metrics,
                self._limit,
                self._current,
            )

    def _retire(self, instance: Instance | None) -> None:
        if instance:
            task = asyncio.create_task(instance.retire())
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)


def _size(segment: str) -> int:
    return max(len(segment), _LEAST_CHARS)


def _pieces(segments: list[str]) -> Iterator[list[str]]:
    piece: list[str] = []
    size = 0
    for segment in segments:
        if piece and size + _size(segment) > _PIECE_CHARS:
            yield piece
            piece, size = [], 0
        piece.append(segment)
        size += _size(segment)
    if piece:
        yield piece
