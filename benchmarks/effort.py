"""The CPU time of `freshmt effort` on a year of post-edits.

    python benchmarks/effort.py POST_EDITS.jsonl

Each line has a `source`, an `mt` and a `target`. They are repeated, as other segments, to fill it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from sacrebleu.metrics.ter import TER

from freshmt.config.settings import Settings
from freshmt.corpus.intake import add_pairs
from freshmt.corpus.project import create_project
from freshmt.formats.units import Origin, Unit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("post_edits", type=Path)
    parser.add_argument("--days", type=int, default=250)
    parser.add_argument("--daily", type=int, default=400)
    asked = parser.parse_args()
    rows = [json.loads(line) for line in asked.post_edits.read_text("utf-8").splitlines()]
    started = time.process_time()
    TER().corpus_score([row["mt"] for row in rows], [[row["target"] for row in rows]])
    each, size = (time.process_time() - started) / len(rows), asked.days * asked.daily
    print(f"sacrebleu: {1000 * each:.2f} ms a segment, so {each * size:.0f} s for {size:,}")
    with tempfile.TemporaryDirectory() as folder:
        project = create_project(Path(folder), Settings(source="en", target="de"))
        stream, first = cycle(rows), time.time() - asked.days * 86400
        for day in range(asked.days):
            origin = Origin(f"day {day}", time=first + day * 86400)
            units = (
                Unit(r["source"], r["target"], n, None, r["mt"], origin._replace(segment=str(n)))
                for n, r in enumerate(islice(stream, asked.daily))
            )
            add_pairs(project, units, f"day {day}", "in", "train")
        for run in ("first", "second"):
            before = sum(os.times()[2:4])
            command = [sys.executable, "-m", "freshmt", "effort", folder, "--json"]
            weeks = json.loads(subprocess.check_output(command))
            segments = sum(week["segments"] for week in weeks)
            print(f"{run} run: {sum(os.times()[2:4]) - before:.1f} s for {segments:,} segments")


if __name__ == "__main__":
    main()
