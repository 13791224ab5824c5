"""Failures that a user can act on. Each is shown as a message, and sets the exit status."""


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
