"""Takes the project's lock and the port, and serves until told to stop."""

import asyncio
import ipaddress
import logging
import math
import os
import signal
import socket
from contextlib import ExitStack, closing

import uvicorn

from freshmt.corpus.project import Project
from freshmt.engines import engine_named
from freshmt.errors import FreshmtError, InputError
from freshmt.locks import locked
from freshmt.serve.access import Access
from freshmt.serve.app import build_app
from freshmt.serve.service import Recorder, Service
from freshmt.update.handshake import SERVER_LOCK, record_server

_log = logging.getLogger(__name__)


def run_server(project: Project, host: str | None, port: int | None) -> None:
    """`host` and `port` replace the settings."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("freshmt.serve").setLevel(logging.INFO)
    # They warn of each odd request, such as every one from a client that offers HTTP/2.
    for library in ("uvicorn", "python_multipart"):
        logging.getLogger(library).setLevel(logging.ERROR)
    chosen = {name: value for name, value in (("host", host), ("port", port)) if value is not None}
    settings = project.settings.server.model_copy(update=chosen)
    engine_named(settings.engine)
    access = Access(settings)
    may_expose = access.has_api_key or settings.accept_no_key
    busy = f"A server is already running on {project.root}. `freshmt status` gives its address."
    with ExitStack() as held:
        held.enter_context(locked(project.state, SERVER_LOCK, busy))
        listener = held.enter_context(_listen(settings.host, settings.port, may_expose))
        address = _address(listener)
        record_server(project, address, {}, {})
        recorder = held.enter_context(closing(Recorder(project)))
        service = Service(project, held.enter_context(project.ledger()), recorder, address)
        asyncio.run(_serve(service, access, listener))


async def _serve(service: Service, access: Access, listener: socket.socket) -> None:
    server = uvicorn.Server(
        uvicorn.Config(
            build_app(service, access),
            # h11 bounds the size of headers. The access log would show keys sent in a URL.
            http="h11",
            access_log=False,
            ws="none",
            lifespan="off",
            log_config=None,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=math.ceil(2 * service.settings.server.deadline_s),
        )
    )
    # uvicorn raises the signal again when it has finished, before the decoders are stopped.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    async with service.running():
        print(f"Listening on {_address(listener)}", flush=True)
        if not service.main_route.live:
            _log.info("There is no live release yet. Waiting for `freshmt slow`.")
        await server.serve([listener])
        # After a second Ctrl-C, uvicorn leaves them running.
        for request in server.server_state.tasks:
            request.cancel()


def _listen(host: str, port: int, may_expose: bool) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}. Choose one from 0 to 65535.")
    try:
        # IPv4 sorts first: every client tries it for `localhost`.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError) as error:
        raise InputError(f"'{host}' is not an address to listen on: {error}.") from error
    if not may_expose and not ipaddress.ip_address(address[0]).is_loopback:
        raise InputError(
            f"On {host}, anyone who can reach this machine could translate and send post-edits. "
            "Set server.api_key or $FRESHMT_API_KEY, or waive it with `server.accept_no_key: true`."
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise FreshmtError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --host or --port."
        ) from error
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
