"""A system is a folder that translates: models, casing, weights and `system.json`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from freshmt.errors import FreshmtError
from freshmt.files import read_json

FORMAT = 1
ABOUT = "system.json"
CASING_MODELS = ("casing/source.model", "casing/target.model")


@dataclass(frozen=True)
class About:
    track: str
    source: str
    target: str
    casing: Literal["truecase", "lower"]
    tokenizer_options: list[str]
    decoder: Literal["embedded", "moses", "moses2"]


def describe(system: Path) -> dict[str, Any]:
    """The `system.json` of either track."""
    try:
        about: dict[str, Any] = read_json(system / ABOUT)
        newer = about.pop("format") > FORMAT
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise FreshmtError(f"{system / ABOUT} is damaged: {error}") from error
    if newer:
        raise FreshmtError(f"{system} was written by a newer freshmt. Upgrade freshmt.")
    return about


def read_about(system: Path) -> About:
    return About(**describe(system))


def probe_with(translate: Callable[[Sequence[str]], list[str]]) -> None:
    if not translate(["This is a test."])[0].strip():
        raise FreshmtError("it gave an empty translation of a test sentence")
