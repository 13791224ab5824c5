"""What each of freshmt's processes does first."""

import atexit
import gc
import os


def shorten_start_and_exit() -> None:
    """Imports make many objects and no garbage; pydantic would read every package's metadata."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
