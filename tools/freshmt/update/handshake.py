"""How a running server and an update agree on what is being served.

The server holds the lock `server` while it runs, and keeps `server.json` beside it.
"""

import time
from dataclasses import dataclass
from typing import Any

from freshmt.corpus.project import Project
from freshmt.errors import FreshmtError
from freshmt.files import read_json, write_json
from freshmt.locks import is_locked

SERVER_LOCK = "server"
_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Failure:
    release: str
    cause: str
    # When the server gave up on it, by time.time().
    at: float


def record_server(
    project: Project, address: str, serving: dict[str, str], failed: dict[str, Failure]
) -> None:
    """Both mappings are by engine."""
    state = {"address": address, "serving": serving, "failed": failed}
    write_json(project.state / "server.json", state)


def server_state(project: Project) -> dict[str, Any] | None:
    """None when no server is running."""
    if not is_locked(project.state, SERVER_LOCK):
        return None
    try:
        state: dict[str, Any] = read_json(project.state / "server.json")
    except FileNotFoundError:
        return {"address": None, "serving": {}, "failed": {}}
    return state


def await_server(project: Project, engine: str, release: str, since: float) -> None:
    """Return once no running server serves anything else on the engine."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (state := server_state(project)) and state["serving"].get(engine) != release:
        failure = state["failed"].get(engine)
        if failure and failure["release"] == release and failure["at"] >= since:
            raise FreshmtError(f"the server could not start it: {failure['cause']}")
        if time.monotonic() > deadline:
            raise FreshmtError(f"the server did not switch to it in {_PATIENCE_SECONDS} seconds")
        time.sleep(_POLL_SECONDS)
