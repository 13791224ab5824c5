"""What the benchmarks share: a sample of a corpus, and a project made of it."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import sacrebleu
import yaml
from stopwatch import timed

from freshmt.files import read_lines, write_lines
from freshmt.textfile import user_lines

FRESHMT = [sys.executable, "-m", "freshmt"]
INI = "live/smt/moses.ini"
DATA_HELP = "holds out, in1, in2, dev and test, each as NAME.SOURCE and NAME.TARGET, or with .xz"


def freshmt(project: Path, *args: object) -> Any:
    command = [*FRESHMT, "-C", project, *map(str, args), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def megabytes(folder: Path) -> float:
    """A file with several hard links counts once."""
    files = (path.lstat() for path in folder.rglob("*"))
    return sum({file.st_ino: file.st_blocks for file in files}.values()) * 512 / 1e6


def corpus_lines(stem: Path, language: str) -> Iterator[str]:
    text = Path(f"{stem}.{language}")
    for file in (text, Path(f"{text}.xz")):
        if file.exists():
            return user_lines(file)
    sys.exit(f"There is no {text}, nor {text.name}.xz. --help says which files are needed.")


def add_data_arguments(parser: argparse.ArgumentParser, pairs: int) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help=DATA_HELP)
    parser.add_argument("--languages", nargs=2, default=["en", "fr"])
    parser.add_argument("--out", default="out", metavar="NAME", help="if not called out")
    parser.add_argument("--pairs", type=int, default=pairs, help="out-of-domain pairs to use")


@dataclass(frozen=True)
class Sample:
    folder: Path
    languages: list[str]

    @classmethod
    def take(cls, args: argparse.Namespace, folder: Path, **most: int) -> "Sample":
        """The first lines of each set: as many as `most` says, or all."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("out", "in1", "in2", "dev", "test"):
            for language in args.languages:
                lines = corpus_lines(args.data / (args.out if name == "out" else name), language)
                size = args.pairs if name == "out" else most.get(name)
                taken = write_lines(folder / f"{name}.{language}", islice(lines, size))
            if size and taken < size:
                print(f"{name} has only {taken:,} pairs, whatever is said below.", file=sys.stderr)
        return cls(folder, args.languages)

    def files(self, name: str) -> list[Path]:
        return [self.folder / f"{name}.{language}" for language in self.languages]

    def excerpt(self, name: str, of: str, start: int, stop: int) -> None:
        for original, file in zip(self.files(of), self.files(name), strict=True):
            write_lines(file, list(islice(read_lines(original), start, stop)))

    def configure(self, project: Path, **settings: object) -> Path:
        project.mkdir(exist_ok=True)
        source, target = self.languages
        settings |= {"source": source, "target": target, "casing": "lower"}
        (project / "config.yaml").write_text(yaml.safe_dump(settings))
        return project

    def bleu(self, output: Path) -> float:
        references = [list(read_lines(self.files("test")[1]))]
        return sacrebleu.corpus_bleu(list(read_lines(output)), references, lowercase=True).score

    def bleu_of(self, project: Path) -> float:
        output = self.folder / "output"
        timed(
            *FRESHMT,
            "-C",
            project,
            "translate",
            "--no-memory",
            stdin=self.files("test")[0],
            stdout=output,
        )
        return self.bleu(output)
