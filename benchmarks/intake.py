"""Time and peak memory of `freshmt add`: for ever larger TMX files, and for those it refuses."""

import argparse
import gzip
import lzma
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from pathlib import Path

MEGABYTE = 10**6
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
LAUGHS = f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, nargs="*", default=[1, 100_000, 1_000_000])
    args = parser.parse_args()
    print(f"{'file':18} {'MB':>6} {'CPU s':>6} {'peak MB':>8}  result")
    measure("line.tsv", 2, lambda file: write(file, many("a", 100)))
    measure("node.tmx", 2, lambda file: write(file, ["<tmx><tu><tuv><seg>"], many("a", 100)))
    measure("entities.tmx", 2, lambda file: write(file, [LAUGHS, "<tmx><tu>&e9;</tu></tmx>"]))
    # Both formats allow one packed stream after another, which makes a gigabyte cheap to write.
    for name, pack in (("bomb.tsv.gz", gzip.compress), ("bomb.tsv.xz", lzma.compress)):
        measure(name, 2, lambda file, pack=pack: file.write_bytes(pack(b"\n" * 10**7) * 100))
    measure("bomb.xlsx", 2, lambda file: workbook(file, "", many("<row/>", 100)))
    measure(
        "entities.xlsx", 2, lambda file: workbook(file, LAUGHS, ["<row><c><v>&e9;</v></c></row>"])
    )
    for units in args.units:
        measure(f"{units}.tmx", 0, lambda file, units=units: write(file, tmx(units)))


def measure(name: str, expected: int, make: Callable[[Path], object]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text("source: en\ntarget: fr\n")
        file = Path(folder, name)
        # A child's peak memory starts from its parent's, so this process stays small.
        if not os.fork():
            make(file)
            os._exit(0)
        os.wait()
        command = [sys.executable, "-m", "freshmt", "add", name]
        child = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        said = child.stdout.read().decode().splitlines()[0]
        _, status, usage = os.wait4(child.pid, 0)
        print(
            f"{name:18} {file.stat().st_size / MEGABYTE:6.1f}",
            f"{usage.ru_utime + usage.ru_stime:6.1f}",
            f"{usage.ru_maxrss * 1024 / MEGABYTE:8.0f}  {said.removeprefix('freshmt: ')[:90]}",
            flush=True,
        )
        if os.waitstatus_to_exitcode(status) != expected:
            sys.exit(f"FAILED: {name} should exit {expected}")


def write(file: Path, *parts: Iterable[str]) -> None:
    with file.open("w", encoding="utf-8") as text:
        for part in parts:
            text.writelines(part)


def many(text: str, megabytes: int) -> Iterator[str]:
    return repeat(text * (MEGABYTE // len(text)), megabytes)


def tmx(units: int) -> Iterator[str]:
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioulmnrsté", k=rng.randint(2, 8))) for _ in range(20_000)]
    halves = [" ".join(rng.choices(words, k=4)) for _ in range(20_000)]
    yield '<tmx version="1.4"><header srclang="en-US"/><body>\n'
    for _ in range(units):
        source, target = (" ".join(rng.choices(halves, k=2)) for _ in range(2))
        yield (
            f'<tu><tuv xml:lang="en-US"><seg>{source}.</seg></tuv>'
            f'<tuv xml:lang="fr-FR"><seg>{target}.</seg></tuv></tu>\n'
        )
    yield "</body></tmx>\n"


def workbook(file: Path, prologue: str, rows: Iterable[str]) -> None:
    import openpyxl

    openpyxl.Workbook().save(empty := file.with_name("empty.xlsx"))
    sheet, space = "xl/worksheets/sheet1.xml", openpyxl.xml.constants.SHEET_MAIN_NS
    text = (
        f'{prologue}<worksheet xmlns="{space}"><sheetData>{"".join(rows)}</sheetData></worksheet>'
    )
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, text if name == sheet else old.read(name))


if __name__ == "__main__":
    main()
