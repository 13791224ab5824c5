"""A pair's origin, from the names and dates that files give."""

import re
import time
from datetime import UTC, datetime

from freshmt.formats.units import Origin
from freshmt.text.normalize import normalize

_NUMBER = re.compile(r"\d{9,13}(\.\d+)?")
# Unlike 01/05/2024, these have only one reading.
_DAY_FIRST = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)")
# Tools write the year 1 or 1970 for "never", and a small number is a duration.
_EARLIEST = datetime(1980, 1, 2, tzinfo=UTC).timestamp()
_MILLISECONDS_FROM = 1e11


def origin_of(
    document: str | None, segment: str | None, user: str | None, date: str | None
) -> Origin:
    return Origin(_name(document), _name(segment), _name(user), _seconds(date) if date else None)


def _name(text: str | None) -> str | None:
    return (normalize(text) or None) if text else None


def _seconds(date: str) -> float | None:
    """From ISO 8601, in UTC unless it says; or from seconds or milliseconds since 1970."""
    if _NUMBER.fullmatch(date := date.strip()):
        seconds = float(date) / (1000 if float(date) > _MILLISECONDS_FROM else 1)
    else:
        date = _YEAR_FIRST.sub(r"\1-\2-\3", _DAY_FIRST.sub(r"\3-\2-\1", date))
        try:
            moment = datetime.fromisoformat(date.upper().removesuffix(" UTC"))
        except ValueError:
            return None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    # A date in the future would beat every correction until then.
    return seconds if _EARLIEST <= seconds <= time.time() else None
