"""A system is a folder that translates: models, casing, weights and `system.json`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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


def read_about(system: Path) -> About:
    try:
        about = read_json(system / ABOUT)
        if about.pop("format") > FORMAT:
            raise FreshmtError(f"{system} was written by a newer freshmt. Upgrade freshmt.")
        return About(**about)
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise FreshmtError(f"{system / ABOUT} is damaged: {error}") from error
