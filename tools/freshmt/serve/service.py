"""What every protocol asks for: translations and the storing of post-edits, within the limits."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Literal, NamedTuple, get_args

from freshmt.prepare.perl import primary_language
from freshmt.release.handshake import record_server
from freshmt.serve import metrics
from freshmt.serve.memory import Memory
from freshmt.serve.recorder import Recorder
from freshmt.serve.refusal import RefusalError
from freshmt.serve.track import Track
from freshmt.store.edits import Edit, Receipt
from freshmt.store.ledger import Ledger
from freshmt.store.project import Project

EngineName = Literal["smt", "nmt"]

_POLL_SECONDS = 0.1

_log = logging.getLogger(__name__)


class Translated(NamedTuple):
    text: str
    from_memory: bool


class Service:
    def __init__(self, project: Project, ledger: Ledger, recorder: Recorder, address: str) -> None:
        """`ledger` is only read."""
        self.settings = project.settings
        self.tracks = {name: Track(project, name) for name in get_args(EngineName)}
        self._project, self._recorder, self._address = project, recorder, address
        self._ledger = ledger
        self._memory = Memory(ledger) if self.settings.live.memory else None

    @property
    def main_track(self) -> Track:
        """The one that answers requests that name no engine."""
        live = (name for name, track in self.tracks.items() if track.live)
        return self.tracks[self.settings.server.engine or next(live, "smt")]

    def track(self, engine: str | None) -> Track:
        return self.tracks.get(engine or "", self.main_track)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for track in self.tracks.values():
            track.follow()
        following = [asyncio.create_task(job) for job in (self._follow(), self._forget())]
        try:
            yield
        finally:
            for task in following:
                task.cancel()
            await asyncio.gather(*(track.close() for track in self.tracks.values()))

    async def translate(
        self, engine: str | None, segments: list[str]
    ) -> tuple[str, list[Translated]]:
        """The release that answered, and its translations."""
        self._check_count(segments)
        self.check_lengths(*segments)
        known = self._memory.recall(segments) if self._memory else {}
        others = [segment for segment in segments if segment not in known]
        release, texts = await self.track(engine).translate(others)
        metrics.RECALLED.inc(len(segments) - len(others))
        made = iter(texts)
        return release, [
            Translated(known[segment], True) if segment in known else Translated(next(made), False)
            for segment in segments
        ]

    async def record(self, edits: list[Edit]) -> list[Receipt]:
        self._check_count(edits)
        for edit in edits:
            self.check_lengths(edit.source, edit.target, edit.segment or "")
        receipts = await self._recorder.record(edits)
        await self.tracks["smt"].teach()
        return receipts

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
        sides = (source, self.settings.source), (target, self.settings.target)
        return all(_fits(primary_language(asked), primary_language(ours)) for asked, ours in sides)

    def check_languages(self, source: str, target: str) -> None:
        if not self.translates(source, target):
            raise RefusalError(
                HTTPStatus.BAD_REQUEST,
                f"This server translates only {self.settings.source} to {self.settings.target}.",
            )

    def _check_count(self, segments: Sequence[object]) -> None:
        limit = self.settings.server.max_segments
        if len(segments) > limit:
            raise RefusalError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"The request has {len(segments)} segments, and the limit is {limit} "
                "(server.max_segments). Send several.",
            )

    async def _forget(self) -> None:
        """Other commands retract and readmit post-edits, and say so only in the ledger."""
        seen = None
        while True:
            with suppress(sqlite3.Error):
                if (withdrawals := self._ledger.withdrawals()) != seen:
                    seen = withdrawals
                    await self.tracks["smt"].teach()
            await asyncio.sleep(_POLL_SECONDS)

    async def _follow(self) -> None:
        recorded, trouble = None, None
        while True:
            try:
                for track in self.tracks.values():
                    track.follow()
                serving = {name: one.serving for name, one in self.tracks.items() if one.serving}
                failed = {name: one.failure for name, one in self.tracks.items() if one.failure}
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


def _fits(asked: str, ours: str) -> bool:
    if asked in ("", "auto", ours):
        return True
    # memoQ's codes have three letters, as in `fre`. Few others need this slow import.
    from langcodes import Language

    try:
        return Language.get(asked).language == Language.get(ours).language
    except ValueError:
        return False
