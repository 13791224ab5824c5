"""Tells the `notify` command of a failure, a refusal or a rejected file. It writes no file."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from freshmt.config.folder import Folder
from freshmt.errors import FreshmtError, GateRefusedError

_DEADLINE_SECONDS = 60.0


def notify(
    root: Path,
    command: str | None,
    kind: str,
    error: FreshmtError | None,
    cycle: dict[str, Any] | None = None,
) -> None:
    """A command that fails earns a warning; it never changes what became of the update."""
    rejected = rejections(cycle["inbox"]) + cycle["set_aside"] if cycle else []
    if not command or not (error or rejected):
        return
    outcome = "refused" if isinstance(error, GateRefusedError) else "failed"
    summary = {
        "project": str(root),
        "kind": kind,
        "outcome": outcome if error else "rejected",
        "exit_status": error.exit_status if error else 0,
        "message": "\n".join([str(error), *rejected] if error else rejected),
        "free_mb": shutil.disk_usage(root).free // 10**6,
        "cycle": cycle,
    }
    if fault := _run(command, root, json.dumps(summary) + "\n"):
        with suppress(OSError):
            print(f"Warning: The `notify` command {fault}.", file=sys.stderr)


def rejections(inbox: dict[str, Any]) -> list[str]:
    return [f"Moved to {e['moved_to']}: {e['reason']}" for e in inbox["rejected"]]


def salvaged_command(root: Path) -> str | None:
    """The `notify` entry alone, from a config.yaml that is wrong somewhere else."""
    with suppress(OSError, yaml.YAMLError, RecursionError):
        text = Folder(root).config.read_text("utf-8-sig", "replace")
        if entry := re.search(r"^notify:.*(\n+ .*)*", text, re.MULTILINE):
            found = yaml.safe_load(entry[0])
            if isinstance(found, dict) and isinstance(command := found.get("notify"), str):
                return command
    return None


def _run(command: str, root: Path, text: str) -> str | None:
    try:
        # Its output goes to standard error, since standard output may be JSON.
        with subprocess.Popen(
            command, shell=True, cwd=root, stdin=subprocess.PIPE, stdout=2, process_group=0
        ) as process:
            try:
                process.communicate(text.encode(), _DEADLINE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return f"was stopped after {_DEADLINE_SECONDS:g} seconds"
    except (OSError, ValueError) as error:
        return f"could not be run: {error}"
    return f"failed with exit status {process.returncode}" if process.returncode else None
