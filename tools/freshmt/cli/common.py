"""What the commands share. Each imports its machinery when it runs, so that start-up is short."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from freshmt.store.project import Project

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Args = argparse.Namespace


def command(
    commands: Commands, name: str, run: Callable[[Args], int | None], *, json_flag: bool = False
) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    if json_flag:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def project_of(args: Args) -> "Project":
    from freshmt.store.project import open_project

    return open_project(args.project)


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_records(args: Args, title: str, keys: list[str], rows: list[dict[str, object]]) -> None:
    if args.json:
        print_json([{key: row[key] for key in keys} for row in rows])
    else:
        header = [key.replace("_", " ") for key in keys]
        print_table(title, header, ([row[key] for key in keys] for row in rows))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in header)
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(_cell, row))
    # File names and segments are the user's text, never rich's markup.
    width = None if sys.stdout.isatty() else 160
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def _cell(value: object) -> str:
    from freshmt.store.normalize import normalize

    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.2f}"
    return "" if value is None else normalize(str(value))
