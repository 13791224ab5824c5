"""Takes the port, and serves one project or many until told to stop."""

import asyncio
import ipaddress
import logging
import math
import os
import resource
import signal
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from freshmt.config.settings import Server
from freshmt.corpus.project import Project
from freshmt.errors import FreshmtError, InputError
from freshmt.locks import locked
from freshmt.serve.access import Access
from freshmt.serve.guard import Guard
from freshmt.serve.memory_limit import MemoryLimit, usual_limit_mb
from freshmt.serve.projects import PROJECT_NAME, Projects
from freshmt.serve.service import already_served
from freshmt.update.handshake import SERVER_LOCK

# At Python's 5 ms, each step of a request waits that long for a thread that is at work.
_SWITCH_SECONDS = 0.0002

_log = logging.getLogger(__name__)


def serve_alone(project: Project, root: Path, host: str | None, port: int | None) -> None:
    """`host` and `port` replace the settings. `root` gives it its name."""
    settings = project.settings.server
    host, port = settings.host if host is None else host, settings.port if port is None else port
    # Its port is likely to be taken too, which is the lesser news.
    with locked(project.state, SERVER_LOCK, already_served(project)):
        pass
    may_expose = not Access(settings, host, exposed=True, alone=True).is_closed
    with _listen(host, port, may_expose) as listener:
        _run(Projects([root], host, _address(listener), _is_exposed(listener), None), listener)


def serve_many(
    paths: Sequence[Path], host: str | None, port: int | None, memory_mb: int | None
) -> None:
    """Each path is a project, or a folder of them. No project's settings choose the address."""
    usual = Server()
    host, port = usual.host if host is None else host, usual.port if port is None else port
    # Each project holds a lock and its ledger open.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    limit = MemoryLimit(memory_mb or usual_limit_mb())
    with _listen(host, port, may_expose=True) as listener:
        _run(Projects(paths, host, _address(listener), _is_exposed(listener), limit), listener)


def _run(projects: Projects, listener: socket.socket) -> None:
    def name_project(record: logging.LogRecord) -> bool:
        name = PROJECT_NAME.get("")
        record.project = f"{name}: " if name and not projects.alone else ""
        return True

    handler = logging.StreamHandler()
    handler.addFilter(name_project)
    logging.basicConfig(
        format="%(asctime)s %(project)s%(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=[handler]
    )
    logging.getLogger("freshmt.serve").setLevel(logging.INFO)
    # They warn of each odd request, such as every one from a client that offers HTTP/2.
    for library in ("uvicorn", "python_multipart"):
        logging.getLogger(library).setLevel(logging.ERROR)
    sys.setswitchinterval(_SWITCH_SECONDS)
    asyncio.run(_serve(projects, listener))


async def _serve(projects: Projects, listener: socket.socket) -> None:
    server = uvicorn.Server(
        uvicorn.Config(
            Guard(projects),
            # h11 bounds the size of headers. The access log would show keys sent in a URL.
            http="h11",
            access_log=False,
            ws="none",
            lifespan="off",
            log_config=None,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
        )
    )
    # uvicorn raises the signal again when it has finished, before the decoders are stopped.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    async with projects.running():
        server.config.timeout_graceful_shutdown = math.ceil(projects.parting_seconds)
        print(f"Listening on {_address(listener)}", flush=True)
        if projects.alone and not projects.alone.service.main_route.live:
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


def _is_exposed(listener: socket.socket) -> bool:
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
