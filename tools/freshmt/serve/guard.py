"""What every request passes through: the limits, the choice of project, headers and counting."""

import asyncio
import time
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote, unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse
from starlette.types import Message, Receive, Scope, Send

from freshmt.serve.access import offered_keys
from freshmt.serve.addressing import addressed, reached
from freshmt.serve.projects import Projects
from freshmt.serve.protocols.opuscat import respell
from freshmt.serve.queue import CLIENT_GONE
from freshmt.serve.replies import RELEASE_HEADER, RefusalError, refusal_reply
from freshmt.serve.service import Service

_BODY_SECONDS = 60
_DISCARD_SECONDS = 2
_FILE_PATHS = ("/v1/files", "/v2/document", "/translate_file")
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
# Swagger UI starts from a script in its page, and styles its elements directly.
_DOCS_POLICY = _POLICY.replace("'self'", "'self' 'unsafe-inline'", 1)


class Guard:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _Passage(self._projects, scope, receive, send).run()


class _Passage:
    """Of one request."""

    def __init__(self, projects: Projects, scope: Scope, receive: Receive, send: Send) -> None:
        self._projects, self._scope, self._receive, self._send = projects, scope, receive, send
        self._started, self._answered = time.monotonic(), False
        # Whose metrics count it.
        self._served = projects.alone or projects.empty
        # A client may add its route to an address that ends in a slash already.
        parts = [unquote_to_bytes(part) for part in scope["raw_path"].split(b"/") if part]
        name, key = _take(parts, b"p"), _take(parts, b"key")
        self._name = name.decode(errors="replace") or None
        # Some clients can send a key only as part of the address.
        if key:
            scope["query_string"] += f"&api_key={quote(key, safe='')}".encode()
        # The page's links are relative, so its address must end in a slash.
        is_page = not parts and not scope["raw_path"].endswith(b"/")
        self._redirect = f"{quote(key or name, safe='')}/" if is_page and (key or name) else None
        scope["path"] = "/" + b"/".join(parts).decode(errors="replace")
        respell(scope)
        self._path = scope["path"]

    async def run(self) -> None:
        try:
            await self._admit()
        except asyncio.CancelledError:
            if not self._answered:
                stopping = RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "The server is stopping.")
                await refusal_reply(stopping)(self._scope, self._receive, self._send_marked)

    async def _admit(self) -> None:
        scope, receive, send = self._scope, self._receive, self._send_marked
        try:
            _check_query(scope["query_string"])
            body = await self._read_body(Request(scope, receive))
        except RefusalError as refusal:
            await _refuse_unread(refusal, receive, send)
            return
        except ClientDisconnect:
            return
        if self._redirect:
            await RedirectResponse(self._redirect)(scope, receive, send)
            return
        CLIENT_GONE.set(Request(scope, receive).is_disconnected)
        request = Request(scope, _replay(body, receive))
        request.state.is_healthy = self._projects.is_healthy
        service = await addressed(request, self._projects.services, self._name)
        self._served = served = self._projects.serving(service)
        try:
            served.service.access.check_origin(Headers(scope=scope))
            if served is not self._projects.empty:
                _check_size(len(body), self._body_limit(served.service))
            async with served.admitting() as app:
                await self._await_turn(request)
                # Starlette takes the one off the front of the other.
                root = self._root() + self._key_for_docs(request)
                scope["root_path"], scope["path"] = root, root + self._path
                await app(scope, _replay(body, receive), send)
        except RefusalError as refusal:
            await refusal_reply(refusal)(scope, receive, send)

    async def _await_turn(self, request: Request) -> None:
        """A request for none of a key's projects in particular counts against the first one."""
        service = self._served.service
        if self._served is self._projects.empty:
            service = next(iter(reached(request)), service)
        if self._path != "/health":
            await service.share.admit()

    def _root(self) -> str:
        """Quoted, as /docs writes it into a script."""
        return f"/p/{quote(self._name, safe='', errors='replace')}" if self._name else ""

    def _key_for_docs(self, request: Request) -> str:
        """Swagger UI fetches the description before it can be given a key."""
        key = request.query_params.get("api_key")
        is_docs = self._path in ("/docs", "/openapi.json")
        return f"/key/{quote(key, safe='')}" if key and is_docs else ""

    async def _send_marked(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._answered, service = True, self._served.service
            headers = MutableHeaders(scope=message)
            headers.setdefault(RELEASE_HEADER, service.main_route.serving or "none")
            headers["Content-Security-Policy"] = _DOCS_POLICY if self._path == "/docs" else _POLICY
            headers["X-Content-Type-Options"] = "nosniff"
            headers["Cache-Control"] = "no-store"
            if message["status"] == HTTPStatus.TOO_MANY_REQUESTS:
                service.share.note_overflow()
            route = getattr(self._scope.get("route"), "path", "other")
            service.metrics.requests.labels(route, int(message["status"])).inc()
            service.metrics.seconds.labels(route).observe(time.monotonic() - self._started)
        await self._send(message)

    def _body_limit(self, service: Service) -> tuple[int, str]:
        """And the setting that it is."""
        setting = "max_file_bytes" if self._path in _FILE_PATHS else "max_body_bytes"
        return getattr(service.settings.server, setting), setting

    async def _read_body(self, request: Request) -> bytes:
        """The key may be in the body. If so, this takes as much as any project does."""
        services, offered = self._projects.services(), offered_keys(request, ())
        known = [one for one in services if one.access.holds(offered)]
        limit = max(map(self._body_limit, known or services or [self._served.service]))
        _check_size(int(request.headers.get("content-length", 0)), limit)
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    _check_size(len(body), limit)
        except TimeoutError:
            message = f"The request did not arrive in {_BODY_SECONDS} seconds."
            raise RefusalError(HTTPStatus.REQUEST_TIMEOUT, message) from None
        return bytes(body)


def _take(parts: list[bytes], label: bytes) -> bytes:
    """Takes /LABEL/VALUE off the front of a path, and gives the value."""
    if len(parts) < 2 or parts[0] != label:
        return b""
    del parts[0]
    return parts.pop(0)


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _check_size(size: int, limit: tuple[int, str]) -> None:
    if size > limit[0]:
        raise RefusalError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The request is over {limit[0]} bytes (server.{limit[1]}). Send several.",
        )


def _check_query(query: bytes) -> None:
    """Starlette would put U+FFFD in the text, to be translated or learned."""
    try:
        unquote_to_bytes(query).decode()
    except UnicodeError:
        raise RefusalError(HTTPStatus.BAD_REQUEST, "The URL is not in UTF-8.") from None


async def _refuse_unread(refusal: RefusalError, receive: Receive, send: Send) -> None:
    reply = refusal_reply(refusal)
    reply.headers["Connection"] = "close"
    await send(
        {"type": "http.response.start", "status": refusal.status, "headers": reply.raw_headers}
    )
    await send({"type": "http.response.body", "body": reply.body, "more_body": True})
    # Most clients send all before they read. Closing on them would lose them the reply.
    with suppress(TimeoutError):
        async with asyncio.timeout(_DISCARD_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})
