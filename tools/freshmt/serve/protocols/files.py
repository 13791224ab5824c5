"""/v1/files: a file in, and the same file with its empty segments filled out."""

import asyncio
import contextvars
import io
import json
import re
import sqlite3
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from http import HTTPStatus
from pathlib import PosixPath
from typing import Annotated, Any, TypeVar
from urllib.parse import quote
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Depends, File, Form, Request, Response, UploadFile

from freshmt.errors import InputError
from freshmt.formats.writing import ENDINGS, output_name
from freshmt.serve.access import Access
from freshmt.serve.queue import QueueLimit, drop_if_abandoned
from freshmt.serve.replies import RefusalError
from freshmt.serve.service import EngineName, Service, Translated
from freshmt.text.normalize import normalize
from freshmt.text.terms import Lookup
from freshmt.translate.files import pretranslator

ANALYSIS_HEADER = "X-Freshmt-Analysis"

_MOST_FILES = 4
# Proxies refuse a reply whose headers are over 4 KB.
_HEADER_WARNINGS = 5
_LONGEST_WARNING = 160
_LONGEST_NAME = 120
_BUSY_SECONDS = 0.5

T = TypeVar("T")

_QUEUES: WeakKeyDictionary[Service, QueueLimit] = WeakKeyDictionary()


class _Upload(PosixPath):
    """A file that is only in memory: text that was only translated is never stored."""

    content: bytes

    def open(self, *_: Any, **__: Any) -> Any:
        return io.BytesIO(self.content)


async def translate_upload(
    service: Service,
    name: str,
    content: bytes,
    engine: str | None = None,
    terms: dict[str, str] | Lookup | None = None,
    *,
    dry_run: bool = False,
) -> tuple[bytes, dict[str, Any]]:
    """The translated file, and its analysis. `name` shows the format, by one of ENDINGS."""
    loop, given_up = asyncio.get_running_loop(), threading.Event()
    engine, size = service.route(engine).name, service.settings.server.max_segments
    upload = _Upload(_base_name(name))
    upload.content = content

    def on_loop(job: Coroutine[None, None, T]) -> T:
        answer = asyncio.run_coroutine_threadsafe(job, loop)
        # A loop that stops would never answer.
        while not given_up.is_set():
            if wait([answer], _BUSY_SECONDS).done:
                return answer.result()
        answer.cancel()
        raise asyncio.CancelledError

    async def ask(texts: list[str]) -> list[Translated]:
        """A full queue must not undo the work on the file so far."""
        while True:
            try:
                return (await service.translate(engine, texts, None, terms))[1]
            except RefusalError as refusal:
                if refusal.status != HTTPStatus.TOO_MANY_REQUESTS:
                    raise
            await asyncio.sleep(_BUSY_SECONDS)
            await drop_if_abandoned()

    def translate(texts: list[str]) -> list[Translated]:
        starts = range(0, len(texts), size)
        return [one for start in starts for one in on_loop(ask(texts[start : start + size]))]

    def go_on(*_: int) -> None:
        service.share.pause()
        on_loop(drop_if_abandoned())

    def work() -> tuple[bytes, dict[str, Any]]:
        output = io.BytesIO()
        memory = service.settings.live.memory
        with pretranslator(service.project, engine, translate, memory=memory, terms=terms) as files:
            if files.ledger:
                service.share.pausing(files.ledger)
            analysis = files.file(upload, None if dry_run else output, progress=go_on)
        return output.getvalue(), analysis.as_json()

    with _QUEUES.setdefault(service, QueueLimit("files", _MOST_FILES, "for a file")).place():
        # Not one of the service's threads: it waits for the service, which needs those.
        thread = ThreadPoolExecutor(1)
        try:
            with service.refusing(sqlite3.Error, OSError):
                return await loop.run_in_executor(thread, contextvars.copy_context().run, work)
        except InputError as error:
            raise RefusalError(HTTPStatus.UNPROCESSABLE_ENTITY, str(error)) from None
        finally:
            given_up.set()
            thread.shutdown(wait=False)


def attachment(name: str, content: bytes) -> Response:
    """The reply that hands over the translation of the upload `name`."""
    name = output_name(_base_name(name))
    plain = re.sub(r"[^\w. ()+-]", "_", name, flags=re.ASCII)
    disposition = f'attachment; filename="{plain}"'
    if plain != name:
        disposition += f"; filename*=UTF-8''{quote(name, safe='')}"
    # Never text/html, which a browser might show as a page of this server's.
    return Response(content, 200, {"Content-Disposition": disposition}, "application/octet-stream")


def routes(service: Service, access: Access) -> APIRouter:
    async def may_read(request: Request) -> None:
        access.check_read(request)

    router = APIRouter(tags=["freshmt"], dependencies=[Depends(may_read)])
    replies: dict[int | str, dict[str, Any]] = {
        200: {
            "description": f"The file, with the analysis as JSON in `{ANALYSIS_HEADER}`. "
            "With `dry_run`, only the analysis.",
            "content": {"application/octet-stream": {}, "application/json": {}},
        }
    }

    @router.post("/v1/files", responses=replies, response_class=Response)
    async def translate_file(
        file: Annotated[UploadFile, File(description=f"Named {', '.join(ENDINGS)}.")],
        engine: Annotated[EngineName | None, Form()] = None,
        dry_run: Annotated[bool, Form()] = False,
    ) -> Response:
        """Fills the empty segments of PO or XLIFF with drafts, or translates a document."""
        name = file.filename or ""
        content, analysis = await translate_upload(
            service, name, await file.read(), engine, dry_run=dry_run
        )
        if dry_run:
            return Response(json.dumps(analysis), media_type="application/json")
        reply, warnings = attachment(name, content), analysis["warnings"]
        shown = [one[:_LONGEST_WARNING] for one in warnings[:_HEADER_WARNINGS]]
        while len(json.dumps(shown)) > _HEADER_WARNINGS * 2 * _LONGEST_WARNING:
            shown.pop()
        more = analysis["more_warnings"] + len(warnings) - len(shown)
        analysis |= {"warnings": shown, "more_warnings": more}
        reply.headers[ANALYSIS_HEADER] = json.dumps(analysis, separators=(",", ":"))
        return reply

    return router


def _base_name(name: str) -> str:
    """Old browsers send the whole path."""
    return normalize(re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:] or "file"
