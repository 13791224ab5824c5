"""Fuzzy lookups in a large memory, against a full scan. All times are CPU time.

    python benchmarks/matches.py SOURCE TARGET FOLDER [--pairs 1000000] [--queries 300]

The last lines of the corpus are held out. The queries are those lines, which seldom have a match,
and stored sources with up to a quarter of their words changed, which lie near the threshold.
FOLDER is filled once, without cleaning or screening, and used again by later runs.
"""

import argparse
import lzma
import random
import statistics
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from freshmt.corpus.ledger import Batch, Ledger
from freshmt.corpus.matches import USUAL_SCORE, find_matches, score
from freshmt.corpus.memory import Memory
from freshmt.corpus.pairs import store_file
from freshmt.corpus.templates import template_of
from freshmt.formats.units import Unit

HELD_OUT = 3000
IN_FORCE = "SELECT source FROM in_force"


def lines(file: Path) -> Iterator[str]:
    with (lzma.open if file.suffix == ".xz" else open)(file, "rt", encoding="utf-8") as text:
        yield from (line.strip() for line in text)


def fill(ledger: Ledger, source: Path, target: Path, size: int) -> None:
    pairs = islice(zip(lines(source), lines(target), strict=True), size)
    started = time.process_time()
    with ledger.transaction():
        ledger.add_batch(Batch("all", source.name, "in", "train", size))
        store_file(ledger, "all", (Unit(*pair, 0) for pair in pairs), time.time())
        ledger.set_fact("languages", ["en", "fr"])
    print(f"stored and indexed in {time.process_time() - started:.1f} s")


def edited(sentence: str, vocabulary: list[str], rng: random.Random) -> str:
    words = sentence.split()
    for _ in range(rng.randint(1, max(1, len(words) // 4))):
        place, (out, into) = rng.randrange(len(words) or 1), rng.choice([(1, 1), (1, 0), (0, 1)])
        words[place : place + out] = rng.choices(vocabulary, k=into)
    return " ".join(words)


class Scan:
    """The right answers, quickly: all in RAM, a character for each word, and no Python loop."""

    def __init__(self, ledger: Ledger) -> None:
        self.characters: dict[str, str] = {}
        self.sources = [source for (source,) in ledger.db.execute(IN_FORCE)]
        self.coded = list(map(self.code, self.sources))

    def code(self, text: str) -> str:
        known, words = self.characters, template_of(text).folded_words().split()
        return "".join(known.get(word) or known.setdefault(word, chr(len(known))) for word in words)

    def best(self, text: str) -> int:
        near = process.extract(
            self.code(text),
            self.coded,
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=USUAL_SCORE / 100 - 0.001,
            limit=None,
        )
        asked, sources = template_of(text), {self.sources[place] for *_, place in near}
        best = max((score(asked, template_of(source)) for source in sources), default=0)
        return best if best >= USUAL_SCORE else 0


def scan_ledger(ledger: Ledger, text: str) -> float:
    """The seconds that a lookup would take with no index, even with the words split and stored."""
    started, words = time.process_time(), template_of(text).folded_words().split()
    stored = (row[0].split() for row in ledger.db.execute("SELECT c0 FROM source_words_content"))
    process.extractOne(
        words, stored, scorer=Levenshtein.normalized_similarity, score_cutoff=USUAL_SCORE / 100
    )
    return time.process_time() - started


def compare(name: str, queries: list[str], ledger: Ledger, scan: Scan) -> None:
    lookups, scans, recalls, matched, agreed = [], [], [], 0, 0
    for text in queries:
        times = [time.process_time()]
        found = find_matches(ledger, text)
        times.append(time.process_time())
        best = scan.best(text)
        times.append(time.process_time())
        Memory(ledger).recall([text])
        recalls.append(time.process_time() - times[2])
        lookups.append(times[1] - times[0])
        scans.append(times[2] - times[1])
        matched += best > 0
        agreed += bool(found) and found[0].score == best
    mean, scanning = statistics.mean(lookups), statistics.mean(scans)
    reading = statistics.median(scan_ledger(ledger, text) for text in queries[:3])
    print(
        f"{name}: {len(queries)} queries, {matched} with a match, the best found for {agreed}\n"
        f"  lookup: mean {mean * 1e3:.1f} ms, median {statistics.median(lookups) * 1e3:.1f}, "
        f"most {max(lookups) * 1e3:.0f}; exact: median {statistics.median(recalls) * 1e3:.2f} ms\n"
        f"  scan of the ledger: {reading:.2f} s, {reading / mean:,.0f} times as long\n"
        f"  scan in RAM: {scanning * 1e3:.0f} ms, {scanning / mean:,.0f} times as long"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("source", "target", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    every = list(islice(lines(args.source), args.pairs + HELD_OUT))
    size, held_out, rng = len(every) - HELD_OUT, every[-HELD_OUT:], random.Random(args.seed)
    del every
    args.folder.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(file := args.folder / "ledger.sqlite", args.folder)
    if not ledger.batches():
        fill(ledger, args.source, args.target, size)
    scan = Scan(ledger)
    print(f"{len(scan.sources):,} pairs in force, {file.stat().st_size >> 20:,} MB")
    vocabulary = " ".join(held_out).split()
    near = [edited(one, vocabulary, rng) for one in rng.sample(scan.sources, args.queries)]
    compare("held out", rng.sample(held_out, args.queries), ledger, scan)
    compare("edited", near, ledger, scan)


if __name__ == "__main__":
    main()
