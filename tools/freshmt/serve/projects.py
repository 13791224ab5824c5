"""The projects of one server, kept equal to what is on disk while it runs."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from starlette.types import ASGIApp

from freshmt.config.folder import Folder
from freshmt.config.settings import Server, Settings
from freshmt.corpus.project import Project, open_project, project_roots
from freshmt.engines import engine_named
from freshmt.errors import FreshmtError, InputError, as_freshmt_error
from freshmt.serve.access import Access, NoAccess
from freshmt.serve.app import build_app
from freshmt.serve.memory_limit import MemoryLimit
from freshmt.serve.replies import RefusalError
from freshmt.serve.service import Service

_SCAN_EVERY_SECONDS = 1
# A config.yaml that is younger than this may be half written.
_SETTLED_SECONDS = 0.2
_ACCESS = {"server": {"api_key", "write_key", "accept_no_key", "host_names"}}

# For the log: whose request or task is in hand.
PROJECT_NAME: ContextVar[str] = ContextVar("PROJECT_NAME")

_log = logging.getLogger(__name__)


class Served:
    """One project, from when it is found until it goes, or its settings change."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._app: asyncio.Future[ASGIApp] | None = None
        self._requests = 0
        self._trouble: FreshmtError | None = None
        self._settled, self._closing = asyncio.Event(), asyncio.Event()
        self._keeping: asyncio.Task[None] | None = None

    def start(self, address: str, before: "Served | None") -> None:
        """Requests wait until the one `before` it has finished its own."""
        self._keeping = asyncio.create_task(self._keep(address, before))

    async def started(self) -> FreshmtError | None:
        """What keeps it from being served."""
        if self._keeping:
            await self._settled.wait()
        return self._trouble

    async def app(self) -> ASGIApp:
        """Built when it is first needed, as that takes a while."""
        self._app = self._app or asyncio.ensure_future(
            asyncio.to_thread(build_app, self.service, self.service.access)
        )
        return await asyncio.shield(self._app)

    @asynccontextmanager
    async def admitting(self) -> AsyncIterator[ASGIApp]:
        PROJECT_NAME.set(self.service.name)
        self._requests += 1
        try:
            if trouble := await self.started():
                raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, str(trouble))
            self.service.check_folder()
            yield await self.app()
        finally:
            self._requests -= 1

    async def close(self) -> None:
        self._closing.set()
        if self._keeping:
            await asyncio.shield(self._keeping)

    async def _keep(self, address: str, before: "Served | None") -> None:
        PROJECT_NAME.set(self.service.name)
        if before:
            await before.close()
            del before
        while True:
            try:
                async with self.service.running(address):
                    self._trouble = None
                    self._settled.set()
                    await self._closing.wait()
                    await self._finish_requests()
            except Exception as error:
                trouble = as_freshmt_error(error)
                if str(trouble) != str(self._trouble) and not self.service.is_alone:
                    _log.error("Not served: %s", trouble)
                self._trouble = trouble
                self._settled.set()
            if self._closing.is_set():
                return
            await asyncio.sleep(_SCAN_EVERY_SECONDS)

    async def _finish_requests(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(2 * self.service.settings.server.deadline_s):
                while self._requests:
                    await asyncio.sleep(0.02)


class _Found(NamedTuple):
    """A folder as it was last read."""

    # The folder's inode comes first.
    stamp: tuple[int, ...]
    project: Project | None
    fault: str | None


class Projects:
    def __init__(
        self,
        paths: Sequence[Path],
        host: str,
        address: str,
        exposed: bool,
        limit: MemoryLimit | None,
    ) -> None:
        """With no `limit`, the one path is a project that is served alone."""
        self._paths, self._host, self._address = paths, host, address
        self._exposed, self._limit = exposed, limit
        self._found: dict[Path, _Found] = {}
        self._served: dict[Path, Served] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._faults: set[tuple[str, str]] = set()
        # Undetermined, as the examples in its /docs may be tried on a project of any languages.
        nothing = Project(Path(os.devnull), Settings(source="und", target="mul"))
        self.empty = Served(Service(nothing, "", NoAccess(), limit))
        _refuse_namesakes(project_roots(paths))

    @property
    def alone(self) -> Served | None:
        return None if self._limit else next(iter(self._served.values()), None)

    @property
    def parting_seconds(self) -> float:
        """How long requests in progress get when the server stops."""
        settings = [one.settings.server for one in self.services()] or [Server()]
        return 2 * max(one.deadline_s for one in settings)

    def services(self) -> list[Service]:
        return [one.service for one in self._served.values()]

    def serving(self, service: Service | None) -> Served:
        return next((one for one in self._served.values() if one.service is service), self.empty)

    def is_healthy(self) -> bool:
        """One client's trouble must not take the server out of a load balancer."""
        return any(one.main_route.serving and not one.access.is_closed for one in self.services())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._follow(await asyncio.to_thread(self._scan))
        jobs = [self._watch(), *([self._limit.watch()] if self._limit else [])]
        watching = [asyncio.create_task(job) for job in jobs]
        try:
            await (self.alone or self.empty).app()
            for served in list(self._served.values()):
                if (trouble := await served.started()) and self.alone:
                    raise trouble
            if not self._found:
                _log.info("There is no project yet. Waiting for one.")
            yield
        finally:
            for task in watching:
                task.cancel()
            await asyncio.gather(*self._leaving, *(one.close() for one in self._served.values()))

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_SCAN_EVERY_SECONDS)
            self._follow(await asyncio.to_thread(self._scan))

    def _scan(self) -> dict[Path, _Found]:
        roots: dict[Path, Path] = {}
        for path in self._paths:
            with suppress(InputError, OSError):
                for root in project_roots([path]) if self._limit else [path]:
                    roots.setdefault(root.resolve(), root)
        return {root: self._read(root, self._found.get(root)) for root in roots.values()}

    def _read(self, root: Path, before: _Found | None) -> _Found:
        stamp: tuple[int, ...] = ()
        try:
            config = Folder(root).config.stat()
            stamp = root.stat().st_ino, config.st_ino, config.st_ctime_ns, config.st_size
            is_fresh = 0 <= time.time() - config.st_ctime < _SETTLED_SECONDS
            if before and (stamp == before.stamp or (is_fresh and stamp[:1] == before.stamp[:1])):
                return before
            project = open_project(root)
            engine_named(project.settings.server.engine)
        except Exception as error:  # Whatever one project's file holds, the others go on.
            return _Found(stamp, None, str(as_freshmt_error(error)))
        return _Found(stamp, self._shared(project) if self._limit else project, None)

    def _shared(self, project: Project) -> Project:
        """Half of the cores at most, so that its bulk job leaves some for the others."""
        threads = min(project.threads, max(1, len(os.sched_getaffinity(0)) // 2))
        return replace(project, settings=project.settings.model_copy(update={"threads": threads}))

    def _follow(self, found: dict[Path, _Found]) -> None:
        faults = set()
        for root in self._served.keys() - found.keys():
            self._remove(root)
        for root, one in found.items():
            is_new = one is not self._found.get(root)
            if fault := self._serve(root, one, is_new):
                faults.add((root.name, fault))
        for name, fault in sorted(faults - self._faults):
            _log.error("%s: %s", name, fault)
        if not self._limit and not self._served:
            raise InputError(" ".join(fault for _, fault in faults))
        self._found, self._faults = found, faults

    def _serve(self, root: Path, found: _Found, is_new: bool) -> str | None:
        """Returns what is wrong with it."""
        served, project = self._served.get(root), found.project
        if served and self._limit and served.service.is_replaced and not project:
            self._remove(root)
            served = None
        if project is None:
            return f"{'Its last good settings stay' if served else 'Not served'}: {found.fault}"
        if not served and any(other.name == root.name for other in self._served):
            return f"Not served: {_namesake(root)}"
        if served and is_new:
            served.service.access.follow(project.settings.server)
        if not served or (self._limit and _is_outdated(served.service, project, is_new)):
            settings, alone = project.settings.server, self._limit is None
            access = Access(settings, self._host, exposed=self._exposed, alone=alone)
            self._served[root] = Served(Service(project, root.name, access, self._limit))
            self._served[root].start(self._address, served)
        if self._served[root].service.access.is_closed:
            return (
                f"Not served: on {self._host} it needs server.api_key, "
                "or `server.accept_no_key: true`."
            )
        if self._limit and not self._served[root].service.access.has_api_key:
            return "It has no server.api_key, so anyone who can reach this server may use it."
        return None

    def _remove(self, root: Path) -> None:
        _log.info("%s: No longer served.", root.name)
        task = asyncio.create_task(self._served.pop(root).close())
        self._leaving.add(task)
        task.add_done_callback(self._leaving.discard)


def _is_outdated(service: Service, project: Project, is_new: bool) -> bool:
    """Keys change in place. For anything else it is opened again."""
    if service.is_replaced or service.project.root != project.root:
        return True
    before, now = service.settings, project.settings
    return is_new and before.model_dump(exclude=_ACCESS) != now.model_dump(exclude=_ACCESS)


def _refuse_namesakes(roots: list[Path]) -> None:
    names = [root.name for root in roots]
    for root in roots:
        if names.count(root.name) > 1:
            raise InputError(_namesake(root))


def _namesake(root: Path) -> str:
    return (
        f"{root} has the same name as another project. "
        "Rename it, or serve it through a link with another name."
    )
