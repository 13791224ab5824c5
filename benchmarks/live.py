"""What a post-edit costs the server, at the 100th pair and the 10,000th, and what it costs others.

    python benchmarks/live.py PROJECT SOURCE POST_EDITS

It works on a copy of PROJECT, which needs a live release with a tier. The files need 12,000 pairs:
the last 400 sources are translated, and the others are sent as post-edits.
"""

import argparse
import http.client
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from freshmt.config.folder import Folder
from freshmt.formats.aligned_text import read_aligned

PAIRS_NEEDED = 12_000
SENTENCES = 400
# Post-edits timed around each size.
WINDOW = 100
EDITS_A_SECOND = 10


class Client:
    def __init__(self, address: str) -> None:
        self._connection = http.client.HTTPConnection(address, timeout=600)

    def ask(self, path: str, body: object = None) -> dict:
        sent = ("POST", path, json.dumps(body)) if body else ("GET", path, None)
        self._connection.request(*sent, {"Content-Type": "application/json"})
        reply = self._connection.getresponse()
        answer = json.load(reply)
        if reply.status != 200:
            sys.exit(f"{path}: {answer['error']}")
        return answer

    def milliseconds(self, path: str, body: object) -> float:
        started = time.perf_counter()
        self.ask(path, body)
        return 1000 * (time.perf_counter() - started)

    def translate(self, sentences: list[str]) -> list[float]:
        return [self.milliseconds("/v1/translate", {"text": text}) for text in sentences]

    def engine(self) -> dict:
        return self.ask("/v1/status")["engines"]["smt"]

    def correct_around(self, size: int, edits: Iterator[dict]) -> list[float]:
        while (lacking := size - WINDOW // 2 - self.engine()["tier_pairs"]) > 0:
            self.ask("/v1/post-edits/bulk", {"edits": list(islice(edits, min(lacking, 1000)))})
        return [self.milliseconds("/v1/post-edits", edit) for edit in islice(edits, WINDOW)]

    def close(self) -> None:
        self._connection.close()


@contextmanager
def serving(project: Path) -> Iterator[tuple[str, psutil.Process, float]]:
    """The address, the worker, and the seconds until it served."""
    command = [sys.executable, "-m", "freshmt", "-C", project, "serve", "--host", "127.0.0.1"]
    started = time.monotonic()
    with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (address := server.stdout.readline().partition("http://")[2].strip()):
                sys.exit(1)
            with closing(Client(address)) as client:
                while not (engine := client.engine())["serving"]:
                    if engine["failed"] or not engine["live"]:
                        sys.exit("The project has no live release that starts.")
                    time.sleep(0.05)
            if engine["tier_pairs"] is None:
                sys.exit("The live release has no tier, or it is switched off.")
            (worker,) = psutil.Process(server.pid).children()
            yield address, worker, time.monotonic() - started
        finally:
            server.terminate()


def keep_correcting(address: str, edits: Iterator[dict], stop: threading.Event) -> int:
    sent, started = 0, time.monotonic()
    with closing(Client(address)) as client:
        while not stop.wait(started + sent / EDITS_A_SECOND - time.monotonic()):
            client.ask("/v1/post-edits", next(edits))
            sent += 1
    return sent


def own_megabytes(process: psutil.Process) -> float:
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 2**20


def measure(project: Path, edits: Iterator[dict], sentences: list[str]) -> None:
    times = {}
    with serving(project) as (address, worker, empty_start), closing(Client(address)) as client:
        client.translate(sentences)  # Brings the models' pages in.
        times["translation, empty tier"] = client.translate(sentences)
        times["100th post-edit"] = client.correct_around(100, edits)
        before = own_megabytes(worker)
        times["10,000th post-edit"] = client.correct_around(10_000, edits)
        grown = own_megabytes(worker) - before
        times["translation, idle"] = client.translate(sentences)
        stop, started = threading.Event(), time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            correcting = pool.submit(keep_correcting, address, edits, stop)
            try:
                times["translation, amid post-edits"] = client.translate(sentences)
            finally:
                stop.set()
        rate = correcting.result() / (time.monotonic() - started)
    with serving(project) as (*_, full_start):
        pass
    print("| request | p50 ms | p99 ms |\n| --- | --- | --- |")
    rows = {name: np.percentile(taken, [50, 99]) for name, taken in times.items()}
    for name, (p50, p99) in rows.items():
        print(f"| {name} | {p50:.1f} | {p99:.1f} |")
    empty, early, late, idle, busy = rows.values()
    print(f"\npost-edit / translation: {max(early[0], late[0]) / empty[0]:.2f}")
    print(f"10,000th / 100th: {late[0] / early[0]:.2f}")
    print(f"p99 at {rate:.1f} post-edits a second / idle: {busy[1] / idle[1]:.2f}")
    print(f"10,000 pairs take {grown:.0f} MB")
    print(f"start: {empty_start:.1f} s with an empty tier, {full_start:.1f} s with this one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("project", "source", "post_edits"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    pairs = list(read_aligned(args.source, args.post_edits, print))
    if len(pairs) < PAIRS_NEEDED:
        sys.exit(f"{args.source} has {len(pairs):,} lines, and {PAIRS_NEEDED:,} are needed.")
    sentences = [source for source, _ in pairs[-SENTENCES:]]
    asked = set(sentences)  # None may be answered from memory.
    edits = cycle({"source": s, "target": t} for s, t in pairs if s not in asked)
    original = Folder(args.project.resolve())
    unneeded = shutil.ignore_patterns(original.models.name, original.cycles.name)
    # Beside the project, so that the ledger is timed on the same disk.
    with tempfile.TemporaryDirectory(dir=original.root.parent) as scratch:
        copy = shutil.copytree(original.root, Path(scratch, "copy"), symlinks=True, ignore=unneeded)
        measure(copy, edits, sentences)


if __name__ == "__main__":
    main()
