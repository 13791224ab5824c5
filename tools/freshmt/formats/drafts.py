"""What every writer yields, and what it is given back: empty segments, and their drafts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from freshmt.formats.languages import Sides
from freshmt.formats.units import OtherFileError

TOOL = "freshmt"

_NAMED = re.compile(rf"{TOOL} (\w{{1,40}})")


class UnfitError(Exception):
    """A translation cannot be written in its segment's place. The message says why."""


class Written(NamedTuple):
    # As a reader will give it, and as it stands in the file.
    text: str
    markup: str


class Draft(NamedTuple):
    text: str
    markup: str
    # MEMORY, FUZZY or an engine's name.
    origin: str
    # A match's percentage. MT has none.
    score: int | None = None

    @property
    def maker(self) -> str:
        return f"{TOOL} {self.origin}"


@dataclass
class Blank:
    """A segment to fill."""

    # As a reader gives it, and so as the memory knows it.
    source: str
    line: int
    # A file in one language cannot mark a match as fuzzy.
    takes_fuzzy: bool = True

    @property
    def for_engine(self) -> str:
        return self.source

    @property
    def for_memory(self) -> str | None:
        """What an exact match has for its source: `source`, or `for_engine`. None if none can."""
        return self.source

    def write(self, translation: str, from_engine: bool) -> Written:
        """It translates `for_engine` if `from_engine` is set, and `source` otherwise."""
        return Written(translation, translation)


class Part(NamedTuple):
    """A stretch of a file. A file's parts add up to it."""

    # Takes a draft for each blank, or None to leave that one empty.
    render: Callable[[Sequence[Draft | None]], bytes]
    # About how many bytes of the file it is.
    size: int
    blanks: Sequence[Blank] = ()
    # How many of its segments are translated already, or locked.
    kept: int = 0


def unchanged(content: bytes, kept: int = 0) -> Part:
    return Part(lambda _: content, len(content), kept=kept)


def origin_named(maker: str) -> str | None:
    """The origin of a draft, if `maker` is that of one of ours."""
    found = _NAMED.fullmatch(maker)
    return found[1] if found else None


def check_direction(path: Path, sides: Sides, source: str | None, target: str | None) -> None:
    if sides.is_reversed(source, target) is not False:
        stated = " ".join([source or "", f"into {target}" if target else ""]).strip()
        raise OtherFileError(f"{path}: translates {stated:.60}, which this project does not.")
