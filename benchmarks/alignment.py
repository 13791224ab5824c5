"""The embedded aligner's error rate and CPU time, cold, warm, in shards and online.

    python benchmarks/alignment.py SMALL LARGE GOLD

SMALL and LARGE name tokenised text, as SMALL.en and SMALL.fr. GOLD also has GOLD.gold, with a line
of links from 1 for each pair: `i-j` is sure, `ipj` possible. Its pairs are appended to the text.
Settings are chosen on its odd lines. The rates are those of the even ones.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from freshmt.corpus.slices import shard_bounds
from freshmt.engines.phrase.align.embedded import align
from freshmt.engines.phrase.align.priors import merge_priors
from freshmt.engines.phrase.online.tier import Tier
from freshmt.files import read_lines

Pairs = list[tuple[str, str]]
SHARDS = 4


def error_rate(lines: list[str], gold: list[str]) -> float:
    hits = size = 0
    for line, right in list(zip(lines[-len(gold) :], gold, strict=True))[1::2]:
        found = set(re.sub(r"\d+", lambda number: str(int(number[0]) + 1), line).split())
        sure = {link for link in right.split() if "-" in link}
        hits += len(found & sure) + len(found & set(right.replace("p", "-").split()))
        size += len(found) + len(sure)
    return 100 * (1 - hits / size)


def whole(pairs: Pairs, folder: Path, **options) -> list[str]:
    align(*zip(*pairs, strict=True), folder / "links", threads=1, **options)
    return list(read_lines(folder / "links"))


def sharded(pairs: Pairs, folder: Path) -> list[str]:
    bounds = shard_bounds(len(pairs), -(-len(pairs) // SHARDS))
    shards = {folder / f"survey{start}": pairs[start:stop] for start, stop in bounds}
    for survey, shard in shards.items():
        whole(shard, folder, save_priors=survey, part="survey")
    merge_priors(list(shards), folder / "pooled")
    options = {"priors": [folder / "pooled"], "part": "last"}
    return [line for shard in shards.values() for line in whole(shard, folder, **options)]


def online(pairs: Pairs, priors: Path) -> list[str]:
    tier = Tier([priors], len(pairs))
    found = (tier.learn(number, *pair) for number, pair in enumerate(pairs))
    return [" ".join(f"{i}-{j}" for i, j in links) for links in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("small", "large", "gold"):
        parser.add_argument(name)
    names = parser.parse_args()
    small, large, hansards = (
        list(zip(*(read_lines(Path(f"{name}.{side}")) for side in ("en", "fr")), strict=True))
        for name in (names.small, names.large, names.gold)
    )
    gold = list(read_lines(Path(f"{names.gold}.gold")))

    def show(name: str, run: Callable[[], list[str]]) -> None:
        started = time.process_time()
        lines = run()
        seconds = time.process_time() - started
        print(f"{name:32} AER {error_rate(lines, gold):5.1f} {seconds:7.2f} CPU s", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder, priors = Path(name), Path(name, "priors")
        whole(large, folder, save_priors=priors)
        show("small, cold", lambda: whole(small + hansards, folder))
        show("small, from large's priors", lambda: whole(small + hansards, folder, priors=[priors]))
        show("large, cold", lambda: whole(large + hansards, folder))
        show(f"large, in {SHARDS} shards", lambda: sharded(large + hansards, folder))
        show("online, from large's priors", lambda: online(hansards, priors))


if __name__ == "__main__":
    main()
