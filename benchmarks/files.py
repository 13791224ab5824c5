"""Time and peak memory of `freshmt translate FILE`, for ever larger PO and XLIFF files."""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sample_project import FRESHMT, freshmt
from stopwatch import timed

from freshmt.files import write_lines

PAIRS = 2000
PO = (
    'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"',
    '\nmsgid "{1}"\nmsgstr ""',
    "",
)
XLIFF = (
    '<xliff version="1.2"><file source-language="en" target-language="fr"><body>',
    '<trans-unit id="{0}"><source>{1}</source></trans-unit>',
    "</body></file></xliff>",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, nargs="*", default=[10_000, 100_000])
    args = parser.parse_args()
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioulmnrst", k=rng.randint(4, 8))) for _ in range(1000)]
    memory = [rng.choices(words, k=8) for _ in range(PAIRS)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(folder, memory)
        for ending, (start, unit, end) in {"po": PO, "xlf": XLIFF}.items():
            for size in args.segments:
                file, said = folder / f"{size}.{ending}", folder / "analysis.json"
                body = map(unit.format, range(size), sources(size, words, memory))
                write_lines(file, (line for part in ([start], body, [end]) for line in part))
                command = "translate", file, "--output", folder / "out", "--json"
                usage = timed(*FRESHMT, "-C", folder, *command, stdout=said)
                print(
                    f"{file.name:12}{usage}  {json.loads(said.read_text())['filled']}", flush=True
                )


def build(folder: Path, memory: list[list[str]]) -> None:
    """Its target language spells each word backwards."""
    settings = {"threads": 1, "cleaning": {"screen": False}, "tuning": {"iterations": 1}}
    (folder / "config.yaml").write_text(json.dumps({"source": "en", "target": "fr"} | settings))
    pairs = (f"{sentence(one)}\t{sentence([word[::-1] for word in one])}" for one in memory)
    write_lines(folder / "memory.tsv", pairs)
    freshmt(folder, "add", folder / "memory.tsv")
    freshmt(folder, "slow")


def sources(size: int, words: list[str], memory: list[list[str]]) -> Iterator[str]:
    """Six in ten are in the memory, one is close to it, and three are new."""
    rng = random.Random(2)
    for n in range(size):
        changed = (8, 8, 8, 1, 0, 0, 0, 0, 0, 0)[n % 10]
        yield sentence(rng.choice(memory)[: 8 - changed] + rng.choices(words, k=changed))


def sentence(words: list[str]) -> str:
    return " ".join(words).capitalize() + "."


if __name__ == "__main__":
    main()
