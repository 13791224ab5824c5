"""The share of clean and of spoilt rows that screening sets aside, and the time that it takes."""

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from freshmt.cli.demo_data import fetch_pairs
from freshmt.corpus.project import create_project, open_project
from freshmt.corpus.screening import fault
from freshmt.engines.screen import live_screen
from freshmt.files import read_lines
from freshmt.formats.units import Pair
from freshmt.text.markup import find_markup
from freshmt.text.normalize import normalize

SIZES = (1, 20, 200, 1000)

# In a new process, with only what `add` has loaded before it screens.
TIMING = """
import ast, pathlib, sys, time
from freshmt.corpus.project import open_project
project, pairs = open_project(pathlib.Path(sys.argv[1])), ast.literal_eval(sys.stdin.read())
started = time.process_time()
from freshmt.engines.screen import live_screen
screen = live_screen(project)
screen(pairs)
loaded = time.process_time()
for pair in pairs:
    screen([pair])
each = (time.process_time() - loaded) / len(pairs)
print(f"CPU: {loaded - started:.2f} s for {len(pairs):,} pairs, {each * 1000:.1f} ms for one more")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--text", type=Path, nargs=2, metavar=("SOURCE", "TARGET"))
    data.add_argument("--catalogue", choices=["pretix", "Weblate", "plone.app.locales"])
    parser.add_argument("--downloads", type=Path, default=Path("demo/.demo-downloads"))
    parser.add_argument("--foreign", type=Path, help="sentences in a third language")
    parser.add_argument("--no-release", action="store_true", help="as before the first release")
    parser.add_argument("--show", action="store_true", help="list the clean rows set aside")
    args = parser.parse_args()
    project = open_project(args.project)
    if args.text:
        pairs = list(zip(*map(lines, args.text), strict=True))
    else:
        pairs = fetch_pairs(args.downloads)[args.catalogue]
    pairs = [pair for pair in pairs if not fault(*pair, project.settings.cleaning)]
    with tempfile.TemporaryDirectory() as folder:
        if args.no_release:
            project = create_project(Path(folder), project.settings)
        screen = live_screen(project)
        print(f"{f'% of {len(pairs):,} rows, in batches of':36}", *(f"{n:6}" for n in SIZES))
        report(screen, pairs, lines(args.foreign) if args.foreign else [])
        command = [sys.executable, "-c", TIMING, project.root]
        subprocess.run(command, input=ascii(pairs[:2000]), text=True, check=True)
    if args.show:
        for pair, reason in zip(pairs, screen(pairs), strict=True):
            if reason:
                print(reason, *pair, sep="\n    ")


def lines(file: Path) -> list[str]:
    return list(map(normalize, read_lines(file)))


def report(
    screen: Callable[[list[Pair]], list[str | None]], pairs: list[Pair], foreign: list[str]
) -> None:
    table: dict[str, dict[int, list[bool]]] = {}
    for size in SIZES:
        rng = random.Random(1)
        # One row cannot be sorted or shifted, so larger batches are spoilt and then taken apart.
        step = max(size, 20)
        for start in range(0, len(pairs), step):
            clean = pairs[start : start + step]
            for name, rows in versions(clean, foreign, rng):
                parts = (rows[at : at + size] for at in range(0, len(rows), size))
                reasons = [reason for part in parts for reason in screen(part)]
                for row, original, reason in zip(rows, clean, reasons, strict=True):
                    # Sorting leaves some rows in place, and a swap may change nothing.
                    label = name if row != original or name == "clean" else f"clean, among {name}"
                    if label == name or name.startswith("a tenth"):
                        table.setdefault(label, {}).setdefault(size, []).append(bool(reason))
    for name, by_size in table.items():
        print(f"{name:36}", *(f"{100 * sum(out) / len(out):6.1f}" for out in by_size.values()))


def versions(
    clean: list[Pair], foreign: list[str], rng: random.Random
) -> Iterator[tuple[str, list[Pair]]]:
    sources, targets = map(list, zip(*clean, strict=True))
    shifted = targets[1:] + targets[:1]
    columns = {
        "clean": (sources, targets),
        "swapped": (targets, sources),
        "untranslated": (sources, sources),
        "sorted": (sources, sorted(targets)),
        "shifted": (sources, shifted),
        "placeholder or tag lost": (sources, list(map(less_markup, targets))),
        "a tenth shifted": (
            sources,
            [rng.choices(both, (9, 1))[0] for both in zip(targets, shifted, strict=True)],
        ),
    }
    if foreign:
        columns["third language"] = sources, rng.choices(foreign, k=len(clean))
    for name, sides in columns.items():
        yield name, list(zip(*sides, strict=True))


def less_markup(text: str) -> str:
    found = [one for one in find_markup(text) if one[0] in "<%{$" and one != "%%"]
    return normalize(text.replace(found[-1], "", 1)) if found else text


if __name__ == "__main__":
    main()
