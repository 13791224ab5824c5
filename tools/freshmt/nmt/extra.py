"""The neural track's libraries are an optional install."""

from importlib.util import find_spec

from freshmt.errors import InputError

_MODULES = ("torch", "transformers", "sentencepiece", "tantivy")


def require_extra() -> None:
    """Call this before importing any other module of this package."""
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        raise InputError(
            f"The neural track needs {', '.join(missing)}. Install the extra freshmt[nmt]: "
            "in freshmt's source folder, run pip install '.[nmt]'"
        )
