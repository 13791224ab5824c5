"""What every reader is told, and what it yields."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from freshmt.errors import InputError
from freshmt.text.normalize import normalize

# A source and its translation.
Pair = tuple[str, str]

UNTRANSLATED = "not translated"
UNCONFIRMED = "not confirmed"
REJECTED = "rejected in review"

# Drafts that no engine made: an exact match, and a fuzzy one.
MEMORY = "memory"
FUZZY = "fuzzy"

# Where a program asks for its translators' names.
CREDITS = {"translator-credits", "translator_credits"}

# Files of software often have a name such as `label_save` where the source text should be.
_KEY = re.compile(r"[a-zA-Z][\w-]*(?:\.[\w-]+)*")
_MENU_WORD = re.compile(r"[A-Z][a-z]*(?:-[A-Za-z][a-z]*)*|[A-Z]{2,4}")


class OtherFileError(InputError):
    """The file is no translation between the two languages, rather than a faulty one."""


class Origin(NamedTuple):
    """Where a pair comes from, as far as its file or its sender says."""

    document: str | None = None
    # The segment's name in that document. A later pair with both the same replaces this one.
    segment: str | None = None
    user: str | None = None
    # When it was last changed, in seconds since 1970.
    time: float | None = None


class Unit(NamedTuple):
    source: str
    target: str
    # Where it starts in its file: a line, or a sheet's row.
    line: int
    # Why the file itself shows that it is not to be learnt from.
    fault: str | None = None
    # The machine translation that the target is a post-edit of.
    mt: str | None = None
    origin: Origin = Origin()
    # What made `mt`: MEMORY, FUZZY or an engine's name. None when that is unknown.
    mt_origin: str | None = None


@dataclass(frozen=True)
class Reading:
    """The two languages, and the user's answers to whatever a file leaves open."""

    source: str
    target: str
    warn: Callable[[str], None]
    # Told how a file was understood, where that was a choice.
    note: Callable[[str], None] = lambda _: None
    format: str | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    delimiter: str | None = None
    quotes: str | None = None
    sheet: str | None = None
    unconfirmed: bool = False

    def draft(self, target: str = "", own: str | None = None) -> str | None:
        """The fault of a translation that nobody has confirmed. `own` is freshmt's draft of it."""
        is_own = own is not None and normalize(own) == normalize(target)
        return None if self.unconfirmed and not is_own else UNCONFIRMED


def key_fault(source: str, target: str) -> str | None:
    is_key = _KEY.fullmatch(source) and ("_" in source or source.count(".") > 1)
    if not is_key or source in target:
        return None
    # In `Pr_int` and `Dr_ucken`, the underscore marks the letter that opens a menu.
    has_accelerators = source.count("_") == target.count("_") == 1
    is_word = has_accelerators and _MENU_WORD.fullmatch(source.replace("_", ""))
    return None if is_word else "a key, not source text"
