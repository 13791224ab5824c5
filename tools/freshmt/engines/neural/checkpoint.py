"""A trainer's state in a file, so that learning can go on after a restart."""

import json
import shutil
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from freshmt.engines.neural.trainer import State
from freshmt.errors import FreshmtError
from freshmt.files import atomically, draft_of

SECONDS_APART = 300
_FORMAT = "3"


def save(path: Path, state: State, run: str, progress: Any, drafts: Path | None = None) -> None:
    """`run` names all that shaped the state; `progress` is any JSON value."""
    label = {"format": _FORMAT, "run": run, "progress": json.dumps(progress)}
    # safetensors has a temporary file of its own, which must lie where gc looks after a kill.
    folder = draft_of(path, drafts)
    try:
        folder.mkdir(parents=True)
        with atomically(path, folder) as draft:
            save_file({key: value.contiguous() for key, value in state.items()}, draft, label)
    except (OSError, SafetensorError) as error:
        raise FreshmtError(f"{path}: cannot be written: {error}. Check the disk.") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def progress(path: Path, run: str) -> Any:
    """What `save` was given, or None if the file is missing, damaged or of another run."""
    try:
        with safe_open(path, "pt") as file:
            label = file.metadata() or {}
    except (OSError, SafetensorError):
        return None
    usable = (label.get("format"), label.get("run")) == (_FORMAT, run)
    return json.loads(label["progress"]) if usable else None


def load(path: Path) -> State:
    return load_file(path)
