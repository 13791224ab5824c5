"""The registry. Each folder here is an engine: its module `engine` has an `ENGINE`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from freshmt.errors import InputError

if TYPE_CHECKING:
    from freshmt.engines.interface import Engine


@cache
def all_engines() -> dict[str, "Engine[Any]"]:
    """By name, the one that every project has first."""
    folders = (module.name for module in iter_modules(__path__) if module.ispkg)
    found = (import_module(f"{__name__}.{folder}.engine").ENGINE for folder in folders)
    return {engine.name: engine for engine in sorted(found, key=lambda one: not one.is_first)}


def engine_named(name: str | None) -> "Engine[Any]":
    """With no name, the first. `release.default_engine` says which one answers a user."""
    engines = all_engines()
    if name is not None and name not in engines:
        raise InputError(f"There is no engine '{name}'. Choose from: {', '.join(engines)}.")
    return engines[name or next(iter(engines))]
