"""What every request passes through: the site check, the body limit, headers and counting."""

import asyncio
import time
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from freshmt.serve import metrics
from freshmt.serve.access import Access
from freshmt.serve.protocols.opuscat import respell
from freshmt.serve.queue import CLIENT_GONE
from freshmt.serve.replies import RELEASE_HEADER, RefusalError, refusal_reply
from freshmt.serve.service import Service

_BODY_SECONDS = 60
_DISCARD_SECONDS = 2
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
# Swagger UI starts from a script in its page, and styles its elements directly.
_DOCS_POLICY = _POLICY.replace("'self'", "'self' 'unsafe-inline'", 1)


class Guard:
    def __init__(self, app: ASGIApp, service: Service, access: Access) -> None:
        self._app, self._service, self._access = app, service, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()
        # A client may add its route to an address that ends in a slash already.
        scope["path"] = "/" + "/".join(filter(None, scope["path"].split("/")))
        respell(scope)
        answered = False

        async def send_marked(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                self._mark(MutableHeaders(scope=message), scope["path"])
                route = getattr(scope.get("route"), "path", "other")
                metrics.REQUESTS.labels(route, int(message["status"])).inc()
                metrics.SECONDS.labels(route).observe(time.monotonic() - started)
            await send(message)

        try:
            await self._admit(scope, receive, send_marked)
        except asyncio.CancelledError:
            if not answered:
                stopping = RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "The server is stopping.")
                await refusal_reply(stopping)(scope, receive, send_marked)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._access.check_origin(Headers(scope=scope))
            _check_query(scope["query_string"])
            body = await self._read_body(Request(scope, receive))
        except RefusalError as refusal:
            await _refuse_unread(refusal, receive, send)
        except ClientDisconnect:
            pass
        else:
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            CLIENT_GONE.set(Request(scope, receive).is_disconnected)
            await self._app(scope, replay, send)

    def _mark(self, headers: MutableHeaders, path: str) -> None:
        headers.setdefault(RELEASE_HEADER, self._service.main_route.serving or "none")
        headers["Content-Security-Policy"] = _DOCS_POLICY if path == "/docs" else _POLICY
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Cache-Control"] = "no-store"

    async def _read_body(self, request: Request) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except TimeoutError:
            message = f"The request did not arrive in {_BODY_SECONDS} seconds."
            raise RefusalError(HTTPStatus.REQUEST_TIMEOUT, message) from None
        return bytes(body)

    def _check_size(self, size: int) -> None:
        limit = self._service.settings.server.max_body_bytes
        if size > limit:
            raise RefusalError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"The request is over {limit} bytes (server.max_body_bytes). Send several.",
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
