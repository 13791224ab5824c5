"""Failures that a user can act on. Each is shown as a message, and sets the exit status."""

import sqlite3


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
        return FreshmtError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    if isinstance(error, sqlite3.Error):
        # SQLite reports most writes to a full disk as mere I/O errors.
        hint = " Is the disk full? `freshmt gc` frees space." if "disk I/O" in str(error) else ""
        return FreshmtError(f"The ledger cannot be used: {error}.{hint}")
    return FreshmtError(repr(error))
