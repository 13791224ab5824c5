"""Serves copies of one project: their memory, a client's latency while another floods, and swaps.

    python benchmarks/many_projects.py PROJECT SENTENCES

PROJECT needs a live release and the one before it. It is only read. SENTENCES has one source
segment on each line. The exit status is 1 if a request was lost.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psutil
import yaml
from serving import freshmt

from freshmt.textfile import user_lines

# Connections, and segments in each request. None waits before it sends again, even after a 429.
FLOODS = {
    "bulk translation": (16, 20),
    "single segments": (200, 1),
    "bulk post-edits": (8, 100),
    "fuzzy matches": (32, 1),
    "files": (8, 50),
}
SWAPPED = 5
# The measured client's pause between two requests.
PAUSE_SECONDS = 0.005


def copy(project: Path, folder: Path, count: int) -> None:
    """Real copies, so that no two share their models' pages. Each one's key is its name."""
    settings = yaml.safe_load((project / "config.yaml").read_text(encoding="utf-8"))
    for name in map("client{:02}".format, range(count)):
        unneeded = shutil.ignore_patterns("models", "cycles")
        shutil.copytree(project, folder / name, symlinks=True, ignore=unneeded)
        own = settings | {"server": {"api_key": name}}
        (folder / name / "config.yaml").write_text(yaml.safe_dump(own), encoding="utf-8")


def request(client: int, line: str, body: dict | str = "", kind: str = "application/json") -> bytes:
    sent = (body if isinstance(body, str) else json.dumps(body)).encode()
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nX-API-Key: client{client:02}\r\n"
    head += f"Content-Type: {kind}\r\nContent-Length: {len(sent)}\r\n\r\n"
    return head.encode() + sent


def translations(client: int, sentences: list[str]) -> Iterator[bytes]:
    return (request(client, "POST /v1/translate", {"text": s}) for s in itertools.cycle(sentences))


def flooding(kind: str, sentences: list[str]) -> Iterator[bytes]:
    endless = itertools.cycle(sentences)
    while True:
        some = list(itertools.islice(endless, FLOODS[kind][1]))
        if kind == "bulk post-edits":
            edits = [{"source": f"{s} {time.time()}", "target": s[::-1]} for s in some]
            yield request(1, "POST /v1/post-edits/bulk", {"edits": edits})
        elif kind == "files":
            part = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.md"\r\n\r\n'
            form = part + "\n\n".join(some) + "\r\n--b--\r\n"
            yield request(1, "POST /v1/files", form, "multipart/form-data; boundary=b")
        elif kind == "fuzzy matches":
            yield request(1, f"GET /v1/matches?text={quote(some[0])}")
        else:
            yield request(1, "POST /v1/translate", {"text": some})


async def send(port: int, requests: Iterator[bytes], log: list, pause: float = 0) -> None:
    """Logs each status and its milliseconds. Bare HTTP, to leave the cores to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        for sent in requests:
            started = time.perf_counter()
            writer.write(sent)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
            log.append((int(head.split()[1]), 1000 * (time.perf_counter() - started)))
            await asyncio.sleep(pause)
    finally:
        writer.close()


async def send_for(seconds: float, port: int, connections: list, pause: float = 0) -> list:
    log: list = []
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
            for requests in connections:
                group.create_task(send(port, requests, log, pause))
    return log


def flood(port: int, kind: str, sentences: list[str], seconds: float) -> list:
    return asyncio.run(send_for(seconds, port, [flooding(kind, sentences)] * FLOODS[kind][0]))


def swap(folder: Path) -> None:
    """Twice for each project, there and back, with the real commands."""
    live = json.loads(freshmt(folder / "client00", "status", "--json"))["live_release"]
    for number in [*range(SWAPPED)] * 2:
        project = folder / f"client{number:02}"
        freshmt(project, "rollback")
        if brought := json.loads(freshmt(project, "status", "--json"))["quarantined"]:
            freshmt(project, "readmit", *brought)
        freshmt(project, "promote", live)


@contextmanager
def peak_memory(pid: int) -> Iterator[list[int]]:
    """Proportional set size of the server and all its processes, mapped models included."""
    peak, stop = [0], threading.Event()

    def watch() -> None:
        server = psutil.Process(pid)
        while not stop.wait(0.7):
            total = 0
            for process in (server, *server.children(recursive=True)):
                with suppress(psutil.Error):
                    total += process.memory_full_info().pss
            peak[0] = max(peak[0], total)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        stop.set()
        watcher.join()


def lost(log: list) -> int:
    return sum(status != 200 for status, _ in log)


async def measure_memory(port: int, pid: int, sentences: list[str], count: int) -> int:
    each = (itertools.islice(translations(n, sentences[n:]), 20) for n in range(count))
    shared = itertools.chain.from_iterable(list(each))
    with peak_memory(pid) as peak:
        log = await send_for(3600, port, [shared] * 2)
    # The slowest are the first of each project.
    first = np.median(sorted(ms for _, ms in log)[-count:])
    print(f"{count} projects: {len(log):,} requests, {lost(log)} lost, ", end="")
    print(f"{peak[0] / 1e6:,.0f} MB at most, {len(psutil.Process(pid).children())} engines left.")
    print(f"A request that loads an engine takes {first:,.0f} ms.\n")
    return lost(log)


async def measure_floods(
    port: int, other: ProcessPoolExecutor, sentences: list[str], seconds: float
) -> int:
    """Quiet and flooded spells take turns, so that a change of load hits all alike."""
    loop, logs = asyncio.get_running_loop(), {kind: [] for kind in ("none", *FLOODS)}
    statuses: dict[str, Counter] = {kind: Counter() for kind in logs}
    # The same sentences in each spell, and none for the first time.
    own = sentences[:100]
    warm = [itertools.islice(translations(0, own), len(own))]
    await send_for(3600, port, warm + [itertools.islice(flooding(k, own), 1) for k in FLOODS])
    await loop.run_in_executor(other, time.sleep, 0)
    for kind in [*logs] * 3:
        if kind != "none":
            theirs = loop.run_in_executor(other, flood, port, kind, sentences, seconds + 0.4)
            await asyncio.sleep(0.3)
        logs[kind] += await send_for(seconds, port, [translations(0, own)], PAUSE_SECONDS)
        if kind != "none":
            statuses[kind].update(status for status, _ in await theirs)
            # Answered only once what was left of the flood is out of the way.
            await send_for(3600, port, [itertools.islice(flooding(kind, own), 1)])
    print("| flood | its replies | other's requests | p50 ms | p99 ms | p99 over quiet |")
    print("| --- | --- | --- | --- | --- | --- |")
    quiet = np.percentile([ms for _, ms in logs["none"]], 99)
    for kind, log in logs.items():
        p50, p99 = np.percentile([ms for _, ms in log], [50, 99])
        replies = ", ".join(f"{n:,} of {status}" for status, n in sorted(statuses[kind].items()))
        print(f"| {kind} | {replies} | {len(log):,} | {p50:.1f} | {p99:.1f} | {p99 / quiet:.2f} |")
    return sum(map(lost, logs.values()))


async def measure_swaps(
    port: int, pid: int, other: ProcessPoolExecutor, sentences: list[str], folder: Path
) -> int:
    swapping = asyncio.get_running_loop().run_in_executor(other, swap, folder)
    connections = [
        itertools.takewhile(lambda _: not swapping.done(), translations(n, sentences))
        for n in [*range(SWAPPED)] * 2
    ]
    with peak_memory(pid) as peak:
        log = await send_for(3600, port, connections, pause=0.15)
    await swapping
    print(f"\n{4 * SWAPPED} swaps across {SWAPPED} projects: {len(log):,} requests, ", end="")
    print(f"{lost(log)} lost, {peak[0] / 1e6:,.0f} MB at most.")
    return lost(log)


def main() -> int:
    parts = ["memory", "floods", "swaps"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--projects", type=int, default=50, help=f"at least {SWAPPED}")
    parser.add_argument("--memory", type=int, default=2000, help="the server's limit, in MB")
    parser.add_argument("--spell", type=float, default=2.5, help="seconds; each flood has three")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    sentences = [line for line in user_lines(args.sentences) if line.strip()]
    with tempfile.TemporaryDirectory() as name:
        copy(args.project, folder := Path(name), args.projects)
        command = [sys.executable, "-m", "freshmt", "serve", folder, "--port=0"]
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                [*command, f"--memory={args.memory}"], stdout=subprocess.PIPE, stderr=log
            ) as server,
            # Apart from the measured client, whose times would suffer from a shared interpreter.
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other,
        ):
            try:
                port, pid = int(server.stdout.readline().rpartition(b":")[2]), server.pid
                runs = {
                    "memory": lambda: measure_memory(port, pid, sentences, args.projects),
                    "floods": lambda: measure_floods(port, other, sentences, args.spell),
                    "swaps": lambda: measure_swaps(port, pid, other, sentences, folder),
                }
                failures = sum(asyncio.run(runs[part]()) for part in args.only)
            finally:
                server.terminate()
                server.wait()
                log.seek(0)
                sys.stderr.writelines(line for line in log if ": Serving " not in line)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
