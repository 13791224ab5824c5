"""For the processes that import much: a command, the scheduler, a job and the learner."""

import atexit
import gc
import os


def shorten_start_and_exit() -> None:
    """Imports make many objects and no garbage; pydantic would read every package's metadata."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
