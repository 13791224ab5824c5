"""What the commands share: flags, and ways to print."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from msgspec import to_builtins

from freshmt.corpus.project import Project, is_project, open_project, project_roots
from freshmt.errors import InputError
from freshmt.formats.units import Pair
from freshmt.text.normalize import normalize

_HERE = Path()


@Parameter(name="*")
@dataclass(frozen=True)
class Where:
    root: Annotated[Path, Parameter(name="-C", metavar="DIR", help="The project folder.")] = _HERE

    def open(self) -> Project:
        return open_project(self.root)

    def alone(self, projects: Sequence[Path]) -> Project | None:
        """The one project that a command is given, by name or by -C. None if it may be many."""
        if not projects:
            return self.open()
        path = self.root / projects[0]
        return open_project(path) if len(projects) == 1 and is_project(path) else None

    def roots(self, projects: Sequence[Path]) -> list[Path]:
        """Of `PROJECT...`, each a project or a folder of them. They are not opened."""
        paths = [self.root / path for path in projects] or [self.root]
        for path in paths:
            if not project_roots([path]):
                raise InputError(f"{path} is not a project, and holds none: no config.yaml.")
        return project_roots(paths)


HERE = Where()
Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, Parameter(help="Show the work; do none of it.")]
EngineName = Annotated[
    str | None, Parameter(help="smt or nmt. Default: the one that `status` names.")
]
ReleaseId = Annotated[str | None, Parameter(metavar="ID", help="Default: the live release.")]
Lines = Annotated[
    int | None, Parameter(validator=validators.Number(gte=1), help="Use only the first N pairs.")
]


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2, default=to_builtins))


def print_records(
    as_json: bool, title: str, keys: list[str], rows: list[dict[str, object]]
) -> None:
    if as_json:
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
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.2f}"
    return "" if value is None else normalize(str(value))


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Before a long run, rather than after it."""
    if output.exists() and not output.is_file():
        raise InputError(f"{output}: is not a plain file. Choose another --output.")
    if output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"{output}: is one of the input files. Choose another --output.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.open("a").close()
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}. Choose another --output.") from error


def read_segments(source: Path, target: Path) -> list[Pair]:
    """Line for line, less the empty lines at the end."""
    from freshmt.formats.aligned_text import read_aligned

    pairs = [
        (normalize(one), normalize(other)) for one, other in read_aligned(source, target, warn)
    ]
    while pairs and not any(pairs[-1]):
        pairs.pop()
    if not pairs:
        raise InputError(f"{source} is empty. Give one segment on each line.")
    return pairs
