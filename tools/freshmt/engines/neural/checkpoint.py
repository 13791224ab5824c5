"""A trainer's state in a file, so that learning can go on after a restart."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from freshmt.engines.neural.trainer import Trainer
from freshmt.errors import FreshmtError
from freshmt.files import atomically

_FORMAT = "1"


def save(path: Path, trainer: Trainer, run: str, progress: Any) -> None:
    """`run` names all that shaped the state; `progress` is any JSON value."""
    label = {"format": _FORMAT, "run": run, "progress": json.dumps(progress)}
    try:
        with atomically(path) as draft:
            save_file(trainer.state(), draft, label)
    except (OSError, SafetensorError) as error:
        raise FreshmtError(f"{path}: cannot be written: {error}. Check the disk.") from error


def progress(path: Path, run: str) -> Any:
    """What `save` was given, or None if the file is missing, damaged or of another run."""
    try:
        with safe_open(path, "pt") as file:
            label = file.metadata() or {}
    except (OSError, SafetensorError):
        return None
    usable = (label.get("format"), label.get("run")) == (_FORMAT, run)
    return json.loads(label["progress"]) if usable else None


def load(path: Path, trainer: Trainer) -> None:
    trainer.load(load_file(path))
