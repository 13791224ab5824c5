"""Failures that a user can act on, and the wording that messages share."""

import errno
import sqlite3

DISK_FULL = "The disk is full. `freshmt gc` frees space."


class FreshmtError(Exception):
    """The work failed."""

    exit_status = 1


class InputError(FreshmtError):
    """Bad input or settings. The message names the file, line, cause and cure."""

    exit_status = 2


class GateRefusedError(FreshmtError):
    """The candidate release is significantly worse than the live one."""

    exit_status = 3


class BusyError(FreshmtError):
    """The same kind of update is already running."""

    exit_status = 4


def as_freshmt_error(error: Exception) -> FreshmtError:
    if isinstance(error, FreshmtError):
        return error
    if isinstance(error, OSError):
        cause = DISK_FULL if error.errno == errno.ENOSPC else error.strerror or str(error)
        return FreshmtError(f"{error.filename}: {cause}" if error.filename else cause)
    if isinstance(error, sqlite3.Error):
        if "disk is full" in str(error):
            return FreshmtError(f"The ledger cannot be written. {DISK_FULL}")
        # SQLite reports most writes to a full disk as mere I/O errors.
        hint = " Is the disk full? `freshmt gc` frees space." if "disk I/O" in str(error) else ""
        return FreshmtError(f"The ledger cannot be used: {error}.{hint}")
    return FreshmtError(repr(error))


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in `1 pair` and `2,000 pairs`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
