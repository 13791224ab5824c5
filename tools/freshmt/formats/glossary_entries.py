"""What may be an entry of a glossary, and what a term's status says of it."""

import re
from enum import IntEnum
from typing import NamedTuple

from freshmt.errors import InputError
from freshmt.formats.units import Pair
from freshmt.text.markup import find_markup
from freshmt.text.normalize import normalize

MAX_TERM_CHARS = 200
NOT_TO_BE_USED = "marked as not to be used"

_FORBIDDEN = re.compile(
    r"deprecat|supersed|forbid|prohibit|reject|obsolet|banned|blacklist|not.?recommended"
    r"|do.?n.?t.?use|non.?term|verboten|abgelehnt|veraltet|interdit|prohibido",
    re.IGNORECASE,
)
_PREFERRED = re.compile(r"prefer|standardized|recommended|bevorzugt|vorzug", re.IGNORECASE)


class Status(IntEnum):
    FORBIDDEN = 0
    ADMITTED = 1
    PREFERRED = 2


class TermRow(NamedTuple):
    source: str
    target: str
    line: int
    # Why the file itself shows that it is no entry.
    fault: str | None = None
    status: Status = Status.ADMITTED


def status_of(text: str) -> Status:
    """TBX's values, such as `deprecatedTerm-admn-sts`, and those that people type."""
    if _FORBIDDEN.search(text):
        return Status.FORBIDDEN
    return Status.PREFERRED if _PREFERRED.search(text) else Status.ADMITTED


def entry_fault(source: str, target: str) -> str | None:
    """Of normalised text."""
    if not any(map(str.isalnum, source)):
        return "the source term has no letter or digit" if source else "the source term is empty"
    if max(len(source), len(target)) > MAX_TERM_CHARS:
        return f"a term is longer than {MAX_TERM_CHARS} characters"
    # A translation must have the tags and placeholders of its source, and no others.
    if target != source and (markup := find_markup(target)):
        return f"the target has a tag or placeholder, {markup[0]}"
    return None


def checked_entry(source: str, target: str) -> Pair:
    source, target = normalize(source), normalize(target)
    if fault := entry_fault(source, target):
        raise InputError(f"'{source:.40}' cannot be in a glossary: {fault}.")
    return source, target
