"""`freshmt`: parses the command line, runs one command, and words any failure."""

import io
import os
import signal
import sqlite3
import sys
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from freshmt import __version__
from freshmt.errors import FreshmtError, InputError, as_freshmt_error
from freshmt.startup import shorten_start_and_exit

# By module.
COMMANDS = {
    "data": "init batches set-aside",
    "add": "add",
    "glossary": "glossary",
    "retract": "edits retract readmit retracted erase",
    "updates": "slow quick tune",
    "translate": "translate evaluate",
    "status": "status doctor report",
    "effort": "effort",
    "releases": "releases rollback promote gc",
    "operations": "serve schedule",
    "compare": "compare",
    "stream": "stream",
    "moses": "import-moses export",
    "decode": "decode",
    "nmt": "nmt",
    "demo": "demo",
}


def main(argv: list[str] | None = None) -> int:
    shorten_start_and_exit()
    for output in (sys.stdout, sys.stderr):
        if isinstance(output, io.TextIOWrapper):
            output.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        run_command(sys.argv[1:] if argv is None else argv)
    except CycloptsError as error:
        command = " ".join(["freshmt", *(error.command_chain or ())])
        return _fail(f"{error} See `{command} --help`.", InputError.exit_status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (FreshmtError, OSError, sqlite3.Error) as cause:
        failure = as_freshmt_error(cause)
        return _fail(str(failure), failure.exit_status)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 128 + signal.SIGINT)
    return 0


def run_command(words: list[str]) -> None:
    """`-C DIR` is a flag of each command, and may also stand before its name, as with make."""
    folder: list[str] = []
    while words and words[0].startswith("-C"):
        size = 2 if words[0] == "-C" else 1
        folder, words = words[:size], words[size:]
    if not words:
        raise InputError("Name a command. `freshmt --help` lists them.")
    if words[0] not in ("decode", "nmt"):  # They need no project.
        words = [words[0], *folder, *words[1:]]
    command, bound, _ = _app(words[0]).parse_args(
        words, print_error=False, exit_on_error=False, verbose=False
    )
    command(*bound.args, **bound.kwargs)


def _app(asked: str) -> App:
    """With only the module of the command in hand, if it is one, so that start-up is short."""
    app = App(
        name="freshmt",
        help="Keeps a machine-translation system current with its post-edits.",
        help_epilogue="Exit status: 0 done or nothing to do, 1 failed, 2 bad input or settings, "
        "3 refused by the gate, 4 the same kind of update is already running.",
        help_format="markdown",
        version=f"freshmt {__version__}",
        default_parameter=Parameter(negative=(), allow_repeating=True),
    )
    for module in [name for name in COMMANDS if asked in COMMANDS[name].split()] or COMMANDS:
        found = import_module(f"freshmt.cli.{module}")
        for name in COMMANDS[module].split():
            app.command(getattr(found, name.replace("-", "_")), name=name)
    return app


def _fail(message: str, status: int) -> int:
    print(f"freshmt: {message}", file=sys.stderr)
    return status
