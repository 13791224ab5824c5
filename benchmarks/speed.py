"""A quick update and decoding, beside stock Moses, in one run. Needs MOSES_ROOT and MGIZA_ROOT.

PROJECT is an embedded, lower-cased project after a slow update. It is copied, never changed.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

from freshmt.decode.ini import read_ini
from freshmt.decode.nbest import read_nbest
from freshmt.files import read_lines, write_lines
from freshmt.store.project import open_project

FRESHMT = [sys.executable, "-m", "freshmt"]
MOSES, MGIZA = Path(os.environ["MOSES_ROOT"]), Path(os.environ["MGIZA_ROOT"])
REPEATS = 3


def timed(*command: object, stdin: Path | None = None, stdout: Path | None = None) -> float:
    with ExitStack() as files:
        source = files.enter_context((stdin or Path(os.devnull)).open("rb"))
        sink = files.enter_context((stdout or Path(os.devnull)).open("wb"))
        started = time.perf_counter()
        done = subprocess.run(
            list(map(str, command)), stdin=source, stdout=sink, stderr=subprocess.PIPE
        )
        if done.returncode:
            sys.exit(done.stderr.decode(errors="replace")[-2000:])
        return time.perf_counter() - started


def stock_tokens(text: Path, language: str, tokens: Path) -> float:
    scripts, cased = MOSES / "scripts/tokenizer", tokens.with_name("cased")
    seconds = timed(scripts / "tokenizer.perl", "-a", "-l", language, stdin=text, stdout=cased)
    return seconds + timed(scripts / "lowercase.perl", stdin=cased, stdout=tokens)


def stock_update(night: list[Path], languages: list[str], work: Path) -> float:
    seconds = sum(
        stock_tokens(text, language, work / f"night.{language}")
        for text, language in zip(night, languages, strict=True)
    )
    target, arpa = work / f"night.{languages[1]}", work / "night.arpa"
    options = "-o 5 -S 500M --discount_fallback"
    seconds += timed(MOSES / "bin/lmplz", *options.split(), "-T", work, stdin=target, stdout=arpa)
    cores = len(os.sched_getaffinity(0))
    options = f"-mgiza -mgiza-cpus {cores} -cores {cores} -alignment grow-diag-final-and"
    return seconds + timed(
        MOSES / "scripts/training/train-model.perl",
        *("-root-dir", work / "stock", "-corpus", work / "night", "-external-bin-dir", MGIZA),
        *("-f", languages[0], "-e", languages[1], "-score-options=--GoodTuring", "-last-step", 6),
        *options.split(),
    )


def own_update(project: Path, night: list[Path], copy: Path, *flags: str) -> float:
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(project, copy, symlinks=True)
    os.sync()
    return timed(*FRESHMT, "-C", copy, "add", *night) + timed(*FRESHMT, "-C", copy, "quick", *flags)


def moses2_system(project: Path, tokens: Path, work: Path) -> Path:
    """The same models: tables filtered to the input and held in memory, and binary LMs."""
    timed(*FRESHMT, "-C", project, "export", work / "export")
    script = MOSES / "scripts/training/filter-model-given-input.pl"
    timed(script, work / "filtered", work / "export/moses.ini", tokens)
    ini = read_ini(work / "filtered/moses.ini")
    for index, feature in enumerate(ini.features):
        if feature.kind == "KENLM":
            binary = work / f"{feature.name}.kenlm"
            timed(MOSES / "bin/build_binary", feature.options["path"], binary)
            ini.features[index] = replace(feature, options=feature.options | {"path": str(binary)})
    ini.write(work / "moses2.ini")
    return work / "moses2.ini"


def decoding(command: list[object], tokens: Path, work: Path) -> str:
    write_lines(work / "one", [next(read_lines(tokens))])
    loading = timed(*command, stdin=work / "one")
    seconds = timed(*command, stdin=tokens) - loading
    timed(*command, "-n-best-list", work / "best", 1, stdin=tokens)
    scores = [hypothesis.score for _, hypothesis in read_nbest(work / "best")]
    return (
        f"{len(scores) / seconds:.0f} sentences/s, {loading:.2f} s to load, "
        f"mean model score {mean(scores):.4f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", metavar="PROJECT", type=Path)
    parser.add_argument("night", metavar="NIGHT", type=Path, nargs=2, help="source and target")
    parser.add_argument("test", metavar="TEST", type=Path, help="source text to decode")
    args = parser.parse_args()
    settings = open_project(args.project).settings
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        stock = stock_update(args.night, [settings.source, settings.target], work)
        print(f"stock Moses update: {stock:.1f} s", flush=True)
        for flags in ([], ["--no-gate"]):
            own = median(
                own_update(args.project, args.night, work / "copy", *flags) for _ in range(REPEATS)
            )
            print(f"add, quick {' '.join(flags)}: {own:.1f} s ({stock / own:.1f}x)", flush=True)
        tokens = work / "test.tokens"
        stock_tokens(args.test, settings.source, tokens)
        decoders = {
            "moses2": [MOSES / "bin/moses2", "-f", moses2_system(work / "copy", tokens, work)],
            "embedded": [*FRESHMT, "decode", "-f", work / "copy/live/smt/moses.ini"],
        }
        for decoder, command in decoders.items():
            print(f"{decoder}: {decoding([*command, '-threads', 1], tokens, work)}", flush=True)


if __name__ == "__main__":
    main()
