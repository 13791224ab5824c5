"""What every protocol asks for: translations and the storing of post-edits, within the limits."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from freshmt.corpus.edits import Receipt
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.memory import Memory, recall_in
from freshmt.corpus.pairs import Listed
from freshmt.corpus.project import Project
from freshmt.corpus.retraction import as_pairs, readmit_pairs
from freshmt.engines import all_engines, engine_named
from freshmt.engines.release import default_engine
from freshmt.errors import FreshmtError, as_freshmt_error
from freshmt.formats.languages import pair_fit
from freshmt.formats.units import Unit
from freshmt.locks import locked
from freshmt.serve.access import Access
from freshmt.serve.memory_limit import MemoryLimit
from freshmt.serve.metrics import Metrics
from freshmt.serve.queue import QueueLimit
from freshmt.serve.recorder import Recorder
from freshmt.serve.replies import RefusalError
from freshmt.serve.routing import Route
from freshmt.serve.share import Share
from freshmt.text.structure import Format
from freshmt.text.terms import Lookup
from freshmt.translate.pipeline import Extras, Links
from freshmt.translate.sentences import AppliedTerm
from freshmt.update.handshake import SERVER_LOCK, record_server

if TYPE_CHECKING:
    EngineName = str
else:
    EngineName = Literal[tuple(all_engines())]

_POLL_SECONDS = 0.1
_UNLOADED_POLL_SECONDS = 0.5
_MOST_SEARCHES = 16
# For no more than this, the memory answers on the event loop, which all projects share.
_SHORT_SEGMENTS, _SHORT_CHARS = 8, 1000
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


class Service:
    def __init__(
        self, project: Project, name: str, access: Access, limit: MemoryLimit | None
    ) -> None:
        """Under a `limit` it is one of many, and opens nothing until it is asked for something."""
        self.project, self.settings = project, project.settings
        self.name, self.access, self.metrics = name, access, Metrics()
        self.is_alone = limit is None
        self._default = engine_named(None).name
        self.routes = {one: Route(project, one, self.metrics, limit) for one in all_engines()}
        self.share = Share(is_limited=not self.is_alone)
        self._recorder = Recorder(project, self.metrics, self.share)
        self._searches = self.metrics.watched(
            QueueLimit("searches", _MOST_SEARCHES, "for a search")
        )
        self._threads = ThreadPoolExecutor(_MOST_SEARCHES if self.is_alone else project.threads)
        self._opened = ExitStack()
        # These are only read.
        self._ledger: Ledger | None = None
        self._memory: Memory | None = None
        self._folder_inode = _inode(project.root)
        self._ledger_inode: int | None = None
        self._trouble: str | None = None
        self._has_closed = False

    @property
    def is_replaced(self) -> bool:
        """Whether its folder, or the ledger that it has open, is no longer the one on disk."""
        # To open one that has been moved away would bring its folder back.
        if (folder := _inode(self.project.root)) != self._folder_inode:
            return folder is not None
        return self._ledger is not None and self._ledger_inode != _inode(self.project.ledger_file)

    def check_folder(self) -> None:
        """One that has taken the place of its own may be another client's."""
        if not self.is_alone and _inode(self.project.root) not in (None, self._folder_inode):
            raise _closed()

    @property
    def main_route(self) -> Route:
        """The one that answers requests that name no engine. Any is better than one that failed."""
        best = self.routes[self._default]
        if best.failure and not best.serving and not self.settings.server.engine:
            return next((route for route in self.routes.values() if route.serving), best)
        return best

    def route(self, engine: str | None) -> Route:
        return self.routes.get(engine or "", self.main_route)

    @asynccontextmanager
    async def running(self, address: str) -> AsyncIterator[None]:
        """Holds the project's lock."""
        lock = locked(self.project.state, SERVER_LOCK, already_served(self.project))
        with ExitStack() as held:
            await asyncio.to_thread(held.enter_context, lock)
            await asyncio.to_thread(record_server, self.project, address, {}, {})
            if self.is_alone:
                await self._open()
                self._recorder.load_screen()
            self._follow_pointers()
            following = [asyncio.create_task(j) for j in (self._follow(address), self._forget())]
            try:
                yield
            finally:
                self._has_closed = True
                for task in following:
                    task.cancel()
                await asyncio.gather(*(route.close() for route in self.routes.values()))
                self._threads.shutdown(wait=False)
                await self._recorder.close()
                self._opened.close()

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
        self.metrics.recalled.inc(len(segments) - len(others))
        made = (Translated(one.text, one.from_memory, *one[1:-1]) for one in texts)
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
        await self._require_ledger()
        receipts = await self._recorder.record(edits)
        await self._catch_up()
        return receipts

    async def withdraw(self, retract: Callable[[Ledger], list[Listed]]) -> list[Listed]:
        """On return, they are out of the memory."""
        found = await self.write(retract)
        await self._catch_up()
        return found

    async def readmit(self, edits: list[Listed]) -> None:
        """On return, they are back, unless cleaning finds them to be no pairs."""
        await self.write(lambda one: readmit_pairs(self.project, one, as_pairs(edits)))
        await self._catch_up()

    async def write(self, change: Callable[[Ledger], T]) -> T:
        """For a change that online learning need not follow."""
        await self._require_ledger()
        return await self._recorder.run(change)

    async def search(self, find: Callable[[Ledger], T]) -> T:
        """On a thread of its own, as it may read every pair."""

        def search() -> T:
            with self.project.ledger() as ledger:
                return find(self.share.pausing(ledger))

        with self._searches.place():
            self.check_folder()
            await self._require_ledger()
            return await self.work(search)

    async def work(self, job: Callable[[], T]) -> T:
        """On one of the project's own threads, so that no other project waits behind it."""

        def in_turn() -> T:
            self.share.pause()
            return job()

        self._require_running()
        with self.refusing(sqlite3.Error):
            return await asyncio.wrap_future(self._threads.submit(in_turn))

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
        await self._require_ledger()
        if self._memory is None:
            return {}
        if len(segments) <= _SHORT_SEGMENTS and sum(map(len, segments)) <= _SHORT_CHARS:
            with self.refusing(sqlite3.Error):
                return self._memory.recall(segments)
        # Not as a search, of which fewer may wait than of translations.
        return await self.work(lambda: recall_in(self.project, segments))

    async def _open(self) -> None:
        await self._recorder.open()
        if self._ledger is None:
            self._ledger = self._opened.enter_context(self.project.ledger())
            self._ledger_inode = _inode(self.project.ledger_file)
            if self.settings.live.memory:
                self._memory = Memory(self._ledger, (self.settings.source, self.settings.target))

    def _require_running(self) -> None:
        if self._has_closed:
            raise _closed()

    async def _require_ledger(self) -> None:
        self._require_running()
        if self._ledger is None:
            with self.refusing(FreshmtError, OSError, sqlite3.Error):
                await self._open()

    @contextmanager
    def refusing(self, *faults: type[Exception]) -> Iterator[None]:
        """These are the project's own trouble: the reply is 503, and the log says it once."""
        try:
            yield
        except faults as error:
            message = str(as_freshmt_error(error))
            if message != self._trouble:
                _log.error("%s", message)
            self._trouble = message
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message) from error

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
                if self._ledger and (changes := self._ledger.changes()) != seen:
                    seen = changes
                    await self._catch_up()
            await self._pause()

    async def _pause(self) -> None:
        loaded = self.is_alone or any(route.is_loaded for route in self.routes.values())
        await asyncio.sleep(_POLL_SECONDS if loaded else _UNLOADED_POLL_SECONDS)

    def _follow_pointers(self) -> None:
        for route in self.routes.values():
            route.follow()
        self._default = default_engine(self.project).engine

    async def _follow(self, address: str) -> None:
        recorded, trouble = None, None
        while True:
            try:
                self._follow_pointers()
                serving = {name: one.serving for name, one in self.routes.items() if one.serving}
                failed = {name: one.failure for name, one in self.routes.items() if one.failure}
                # To write there would bring back a folder that has been moved away.
                if (serving, failed) != recorded and self.project.state.is_dir():
                    await asyncio.to_thread(record_server, self.project, address, serving, failed)
                recorded, trouble = (serving, failed), None
            except OSError as error:
                if error.errno != trouble:
                    _log.error("Cannot follow the live release: %s", error)
                trouble = error.errno
            await self._pause()


def _inode(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None


def _closed() -> RefusalError:
    message = "The project was closed, or its settings changed. Send the request again."
    return RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message)


def already_served(project: Project) -> str:
    return f"A server is already running on {project.root}. `freshmt status` gives its address."
