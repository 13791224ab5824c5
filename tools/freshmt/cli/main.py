"""`freshmt`: parses the command line, runs one command, and words any failure."""

import argparse
import atexit
import gc
import io
import os
import signal
import sqlite3
import sys
from pathlib import Path

from freshmt import __version__
from freshmt.cli import (
    add,
    compare,
    data,
    demo,
    moses,
    nmt,
    releases,
    report,
    retract,
    schedule,
    serve,
    status,
    stream,
    translate,
    updates,
)
from freshmt.errors import FreshmtError, as_freshmt_error

_GROUPS = (
    *(data, add, retract, updates, translate, serve, status, releases, schedule),
    *(compare, report, stream, moses, nmt, demo),
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="freshmt",
        description="Keeps a machine-translation system current with its post-edits.",
        epilog="Exit status: 0 done or nothing to do, 1 failed, 2 bad input or settings, "
        "3 refused by the gate, 4 the same kind of update is already running.",
    )
    parser.add_argument("--version", action="version", version=f"freshmt {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in _GROUPS:
        group.add_commands(commands)
    for each in (parser, *commands.choices.values()):
        each.add_argument(
            "-C",
            dest="project",
            metavar="DIR",
            type=Path,
            default=Path() if each is parser else argparse.SUPPRESS,
            help="the project folder (default: the current one)",
        )
    return parser


def main(argv: list[str] | None = None) -> int:
    _shorten_start_and_exit()
    for output in (sys.stdout, sys.stderr):
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = build_parser()
    args, rest = parser.parse_known_args(argv)
    if rest and "rest" not in args:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.rest = rest
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (FreshmtError, OSError, sqlite3.Error) as cause:
        error = as_freshmt_error(cause)
        return _fail(str(error), error.exit_status)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 128 + signal.SIGINT)


def _shorten_start_and_exit() -> None:
    """Imports make many objects and no garbage; pydantic would read every package's metadata."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _fail(message: str, status: int) -> int:
    print(f"freshmt: {message}", file=sys.stderr)
    return status
