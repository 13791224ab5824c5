"""Mirkin and Cancedda's comparison: a slow update on OUT and IN1, a quick one on IN2, `compare`.

DATA holds the out-of-domain corpus, in1, in2, dev and test, as NAME.SOURCE and NAME.TARGET. The
first may be compressed with xz. For more rows afterwards, run `freshmt compare` in PROJECT.
"""

import argparse
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import yaml
from sample_project import corpus_lines

from freshmt.files import write_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("project", metavar="PROJECT", type=Path, help="a new folder")
    parser.add_argument("--languages", nargs=2, default=["en", "fr"])
    parser.add_argument("--out", default="europarl", help="the out-of-domain corpus's name")
    parser.add_argument("--out-pairs", type=int, help="take only its first lines")
    parser.add_argument("--rows", nargs="+", default=["all"])
    parser.add_argument("--casing", default="lower")
    parser.add_argument("--reserve", type=int, default=0, help="0 is the paper's split")
    parser.add_argument("--toolchain", default="embedded")
    args = parser.parse_args()

    def freshmt(*words: object) -> None:
        command = [sys.executable, "-m", "freshmt", "-C", args.project, *words]
        subprocess.run(list(map(str, command)), check=True)

    def sides(name: str) -> list[Path]:
        return [args.data.resolve() / f"{name}.{side}" for side in args.languages]

    settings = dict(zip(("source", "target"), args.languages, strict=True))
    settings |= {key: getattr(args, key) for key in ("toolchain", "casing", "reserve")}
    settings |= {"layout": "3-tables", "lms": "separate", "held_out": {"dev": 0, "gate": 0}}
    args.project.mkdir(parents=True)
    (args.project / "config.yaml").write_text(
        yaml.safe_dump(settings | {"moses": {"decoder": "moses2"}})
    )
    with tempfile.TemporaryDirectory() as scratch:
        out = [Path(scratch, f"{args.out}.{language}") for language in args.languages]
        for file, language in zip(out, args.languages, strict=True):
            write_lines(file, islice(corpus_lines(args.data / args.out, language), args.out_pairs))
        freshmt("add", *out, "--domain", "out")
    freshmt("add", *sides("in1"))
    for role in ("dev", "test"):
        freshmt("add", *sides(role), "--role", role)
    freshmt("slow")
    freshmt("add", *sides("in2"))
    freshmt("quick")
    freshmt("compare", "--rows", *args.rows)


if __name__ == "__main__":
    main()
