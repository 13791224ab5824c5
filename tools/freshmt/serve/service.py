"""What every protocol asks for: translations and the storing of post-edits, within the limits."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from freshmt.corpus.edits import Receipt, record_edits
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.memory import Memory
from freshmt.corpus.pairs import Listed
from freshmt.corpus.project import Project
from freshmt.corpus.retraction import as_pairs, readmit_pairs
from freshmt.engines import all_engines, engine_named
from freshmt.formats.languages import pair_fit
from freshmt.formats.units import Unit
from freshmt.serve import metrics
from freshmt.serve.queue import QueueLimit
from freshmt.serve.replies import RefusalError
from freshmt.serve.routing import Route
from freshmt.text.structure import Format
from freshmt.text.terms import Lookup
from freshmt.translate.pipeline import Extras, Links
from freshmt.translate.sentences import AppliedTerm
from freshmt.update.handshake import record_server
from freshmt.update.learnt_terms import learn_terms
from freshmt.update.screening import screen_for

if TYPE_CHECKING:
    EngineName = str
else:
    EngineName = Literal[tuple(all_engines())]

_POLL_SECONDS = 0.1
_MOST_SEARCHES = 16
# The memory answers for less text than this on the event loop.
_SHORT_REQUEST = 20_000
_MOST_TERMS = 1000

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Translated(NamedTuple):
    text: str
    from_memory: bool
    repairs: tuple[str, ...] = ()
    terms: tuple[AppliedTerm, ...] = ()
    alternatives: tuple[str, ...] = ()
    links: Links | None = None


class Recorder:
    def __init__(self, project: Project) -> None:
        self._project, self._screen = project, screen_for(project)
        self._queue = QueueLimit("post-edits", project.settings.server.max_queue)
        self._thread = ThreadPoolExecutor(1)
        self._opened = ExitStack()
        self._ledger = self._thread.submit(self._opened.enter_context, project.ledger()).result()
        if self._screen:  # Loads it, so that the first post-edit is as quick as any.
            self._thread.submit(self._screen, [("a", "a")])

    async def record(self, edits: list[Unit]) -> list[Receipt]:
        def record(ledger: Ledger) -> list[Receipt]:
            receipts = record_edits(self._project, ledger, edits, self._screen)
            stored = [one.number for one in receipts if one.number and one.status != "unchanged"]
            learn_terms(self._project, ledger, stored)
            return receipts

        receipts = await self.run(record)
        for receipt in receipts:
            metrics.POST_EDITS.labels(receipt.status).inc()
        return receipts

    async def run(self, write: Callable[[Ledger], T]) -> T:
        """On return, it is on disk."""
        with self._queue.place():
            try:
                return await asyncio.wrap_future(self._thread.submit(write, self._ledger))
            except sqlite3.Error as error:
                message = f"Nothing was stored, for the ledger cannot be written: {error}."
                _log.error("%s", message)
                raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message) from error

    def close(self) -> None:
        self._thread.submit(self._opened.close).result()
        self._thread.shutdown()


class Service:
    def __init__(self, project: Project, ledger: Ledger, recorder: Recorder, address: str) -> None:
        """`ledger` is only read."""
        self.settings = project.settings
        self.routes = {name: Route(project, name) for name in all_engines()}
        self._project, self._recorder, self._address = project, recorder, address
        self._ledger, self._searches = (
            ledger,
            QueueLimit("searches", _MOST_SEARCHES, "for a search"),
        )
        languages = self.settings.source, self.settings.target
        self._memory = Memory(ledger, languages) if self.settings.live.memory else None

    @property
    def main_route(self) -> Route:
        """The one that answers requests that name no engine."""
        live = (name for name, route in self.routes.items() if route.live)
        return self.routes[engine_named(self.settings.server.engine or next(live, None)).name]

    def route(self, engine: str | None) -> Route:
        return self.routes.get(engine or "", self.main_route)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for route in self.routes.values():
            route.follow()
        following = [asyncio.create_task(job) for job in (self._follow(), self._forget())]
        try:
            yield
        finally:
            for task in following:
                task.cancel()
            await asyncio.gather(*(route.close() for route in self.routes.values()))

    async def translate(
        self,
        engine: str | None,
        segments: list[str],
        format: Format | None = None,
        terms: dict[str, str] | Lookup | None = None,
        extras: Extras | None = None,
    ) -> tuple[str, list[Translated]]:
        """The release that answered, and its translations."""
        self._check_count(segments)
        self.check_lengths(*segments)
        if isinstance(terms, dict) and len(terms) > _MOST_TERMS:
            raise RefusalError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"The request has {len(terms)} terms, and the limit is {_MOST_TERMS}. "
                "Put them in the glossary.",
            )
        known = await self._recall(segments)
        others = [segment for segment in segments if segment not in known]
        release, texts = await self.route(engine).translate(others, format, terms, extras)
        metrics.RECALLED.inc(len(segments) - len(others))
        made = (Translated(one.text, False, *one[1:]) for one in texts)
        return release, [
            Translated(known[segment], True) if segment in known else next(made)
            for segment in segments
        ]

    async def record(self, edits: list[Unit]) -> list[Receipt]:
        self._check_count(edits)
        for edit in edits:
            self.check_lengths(
                edit.source, edit.target, edit.mt or "", *filter(None, edit.origin[:3])
            )
        receipts = await self._recorder.record(edits)
        await self._catch_up()
        return receipts

    async def withdraw(self, retract: Callable[[Ledger], list[Listed]]) -> list[Listed]:
        """On return, they are out of the memory."""
        found = await self._recorder.run(retract)
        await self._catch_up()
        return found

    async def readmit(self, edits: list[Listed]) -> None:
        """On return, they are back, unless cleaning finds them to be no pairs."""
        await self._recorder.run(lambda one: readmit_pairs(self._project, one, as_pairs(edits)))
        await self._catch_up()

    async def write(self, change: Callable[[Ledger], T]) -> T:
        """For a change that online learning need not follow."""
        return await self._recorder.run(change)

    async def search(self, find: Callable[[Ledger], T]) -> T:
        """On a thread of its own, as it may read every pair."""

        def search() -> T:
            with self._project.ledger() as ledger:
                return find(ledger)

        with self._searches.place():
            return await asyncio.to_thread(search)

    def check_lengths(self, *segments: str) -> None:
        limit = self.settings.server.max_segment_chars
        if (longest := max(map(len, segments), default=0)) > limit:
            raise RefusalError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A segment has {longest} characters, and the limit is {limit} "
                "(server.max_segment_chars). Split it.",
            )

    def translates(self, source: str, target: str) -> bool:
        """Regions do not count, and a language that the client leaves open fits."""
        return bool(pair_fit((source, target), (self.settings.source, self.settings.target)))

    def check_languages(self, source: str, target: str) -> None:
        if not self.translates(source, target):
            raise RefusalError(
                HTTPStatus.BAD_REQUEST,
                f"This server translates only {self.settings.source} to {self.settings.target}.",
            )

    async def _recall(self, segments: list[str]) -> dict[str, str]:
        if self._memory and sum(map(len, segments)) > _SHORT_REQUEST:
            languages = self.settings.source, self.settings.target
            return await self.search(lambda ledger: Memory(ledger, languages).recall(segments))
        return self._memory.recall(segments) if self._memory else {}

    def _check_count(self, segments: Sequence[object]) -> None:
        limit = self.settings.server.max_segments
        if len(segments) > limit:
            raise RefusalError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"The request has {len(segments)} segments, and the limit is {limit} "
                "(server.max_segments). Send several.",
            )

    async def _catch_up(self) -> None:
        await asyncio.gather(*(route.catch_up() for route in self.routes.values()))

    async def _forget(self) -> None:
        """Other commands add, retract and readmit pairs, and say so only in the ledger."""
        seen = None
        while True:
            with suppress(sqlite3.Error):
                if (changes := self._ledger.changes()) != seen:
                    seen = changes
                    await self._catch_up()
            await asyncio.sleep(_POLL_SECONDS)

    async def _follow(self) -> None:
        recorded, trouble = None, None
        while True:
            try:
                for route in self.routes.values():
                    route.follow()
                serving = {name: one.serving for name, one in self.routes.items() if one.serving}
                failed = {name: one.failure for name, one in self.routes.items() if one.failure}
                if (serving, failed) != recorded:
                    await asyncio.to_thread(
                        record_server, self._project, self._address, serving, failed
                    )
                recorded, trouble = (serving, failed), None
            except OSError as error:
                if error.errno != trouble:
                    _log.error("Cannot follow the live release: %s", error)
                trouble = error.errno
            await asyncio.sleep(_POLL_SECONDS)
