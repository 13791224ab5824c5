"""Eight clients translate while the live release is rolled back and promoted again.

    python benchmarks/serving.py PROJECT SENTENCES

PROJECT needs a live release and the one before it, and no running server. It is left as it was,
unless the run is interrupted. SENTENCES has one source segment on each line.
"""

import argparse
import http.client
import io
import itertools
import json
import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path

import numpy as np
import psutil

from freshmt.cli.main import main as run_command
from freshmt.textfile import user_lines

CLIENTS = 8
WARM_UP_SECONDS = 1
POLL_SECONDS = 0.05


def freshmt(project: Path, *args: str) -> str:
    """In this process, so that the run is not spent on starting Python."""
    with redirect_stdout(io.StringIO()) as output:
        if status := run_command(["-C", str(project), *args]):
            sys.exit(status)
    return output.getvalue()


def client(address: str, sentences: list[str], first: int, stop: threading.Event) -> list:
    """(start, end, whether it succeeded) of each request."""
    requests = []
    with closing(http.client.HTTPConnection(address, timeout=600)) as connection:
        for sentence in itertools.islice(itertools.cycle(sentences), first, None):
            if stop.is_set():
                break
            body, started = json.dumps({"text": sentence}), time.monotonic()
            try:
                headers = {"Content-Type": "application/json"}
                connection.request("POST", "/v1/translate", body, headers)
                reply = connection.getresponse()
                answer = json.load(reply)
                succeeded = reply.status == 200 and bool(answer["translations"][0]["text"])
            except (OSError, ValueError, http.client.HTTPException):
                connection.close()
                succeeded = False
            requests.append((started, time.monotonic(), succeeded))
    return requests


def footprint(server: psutil.Process) -> tuple[int, int, int, float, float]:
    """The least seen in half a second, since requests in progress hold descriptors of their own."""
    samples = []
    for _ in range(10):
        with suppress(psutil.NoSuchProcess):
            family = [server, *server.children(recursive=True)]
            held = [process.num_fds() for process in family]
            # Less the pages of mapped models, which the system can take back.
            memories = [process.memory_info() for process in family]
            sizes = [(memory.rss - memory.shared) / 2**20 for memory in memories]
            samples.append((len(family), held[0], sum(held), sizes[0], sum(sizes)))
        time.sleep(POLL_SECONDS)
    return tuple(map(min, zip(*samples, strict=True)))


def swap(project: Path, server: psutil.Process, *args: str) -> tuple[float, float]:
    """From the start of the command, which loads the release too, until the old one is gone."""
    started, workers = time.monotonic(), len(server.children())
    freshmt(project, *args)
    while len(server.children()) > workers:
        time.sleep(POLL_SECONDS)
    return started, time.monotonic()


def exercise(project: Path, pid: int, rounds: int, steady_s: float) -> tuple:
    server = psutil.Process(pid)
    while not (status := json.loads(freshmt(project, "status", "--json")))["server"]["serving"]:
        if status["server"]["failed"] or not status["live_release"]:
            sys.exit("The project has no live release that starts.")
        time.sleep(POLL_SECONDS)
    time.sleep(WARM_UP_SECONDS)
    started = time.monotonic()
    time.sleep(steady_s)
    steady, swaps, footprints = [(started, time.monotonic())], [], []
    for number in range(1, rounds + 1):
        swaps.append(swap(project, server, "rollback"))
        quarantined = json.loads(freshmt(project, "status", "--json"))["quarantined"]
        if brought := set(quarantined) - set(status["quarantined"]):
            freshmt(project, "readmit", *brought)
        swaps.append(swap(project, server, "promote", status["live_release"]))
        if number in (1, rounds // 2, rounds):
            footprints.append((number, *footprint(server)))
    return steady, swaps, footprints


def report(requests: list, steady: list, swaps: list, footprints: list) -> int:
    failures = sum(not succeeded for _, _, succeeded in requests)
    print(f"{len(requests):,} requests, {len(swaps)} switches, {failures} failures\n")
    print("| | requests | p50 ms | p99 ms |\n| --- | --- | --- | --- |")
    for name, spans in (("steady", steady), ("during a swap", swaps)):
        taken = [
            1000 * (end - start)
            for start, end, _ in requests
            if any(first <= start < last for first, last in spans)
        ]
        p50, p99 = np.percentile(taken, [50, 99])
        print(f"| {name} | {len(taken):,} | {p50:.0f} | {p99:.0f} |")
    print("\n| after round | processes | server descriptors | all | server MB | all |")
    print("| --- | --- | --- | --- | --- | --- |")
    for row in footprints:
        print("| {} | {} | {} | {} | {:.0f} | {:.0f} |".format(*row))
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--rounds", type=int, default=10, help="each a rollback and a promotion")
    parser.add_argument("--steady", type=float, default=8, help="seconds before the first")
    args = parser.parse_args()
    sentences = [line for line in user_lines(args.sentences) if line.strip()]
    command = [sys.executable, "-m", "freshmt", "-C", args.project, "serve"]
    with (
        subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", "0"], stdout=subprocess.PIPE, text=True
        ) as server,
        ThreadPoolExecutor(CLIENTS) as pool,
        # Apart from the clients, whose times would suffer from sharing an interpreter.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as operator,
    ):
        stop = threading.Event()
        try:
            address = server.stdout.readline().partition("http://")[2].strip()
            if not address:
                return server.wait()
            firsts = (number * len(sentences) // CLIENTS for number in range(CLIENTS))
            clients = [pool.submit(client, address, sentences, first, stop) for first in firsts]
            plan = args.project, server.pid, args.rounds, args.steady
            measured = operator.submit(exercise, *plan).result()
        finally:
            stop.set()
            pool.shutdown()
            server.terminate()
    return int(report([request for one in clients for request in one.result()], *measured) > 0)


if __name__ == "__main__":
    sys.exit(main())
