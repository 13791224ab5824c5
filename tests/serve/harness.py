"""A real `freshmt serve` on a copy of a toy project, and clients for it."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from freshmt.corpus.project import open_project
from freshmt.engines.release import point
from freshmt.update.handshake import await_server

OLD, NEW = "smt-0001", "smt-0002"
# Both releases know the words of the first sentence, and only the new one those of the second.
# Neither sentence is in the memory.
SOURCE, TARGET = "The bis bem bur the bam.", "Le mebet sibet rubet le mabet."
NEW_SOURCE, NEW_TARGET = "The dim den dor the dam.", "Le nedet midet rodet le madet."


def until(condition, seconds=120):
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
        pause = min(1.5 * pause, 0.2)
    return value


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    def __init__(self, folder, env=None, *arguments):
        """`arguments` may name projects, or folders of them, inside `folder`."""
        self.folder = folder
        self.project = None if arguments else open_project(folder)
        self._log = folder / "serve.log"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("FRESHMT_")}
        paths = str(Path(__file__).with_name("faults")), os.environ.get("PYTHONPATH")
        faults = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "freshmt", "-C", folder, "serve", "--port=0", *arguments],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=inherited | faults | (env or {}),
            )
        self.url = self.process.stdout.readline().removeprefix("Listening on ").strip()
        assert self.url, self.log
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)

    @property
    def log(self):
        return self._log.read_text()

    def ready(self):
        until(lambda: self.http.get("/health").status_code == 200)
        return self

    def translate(self, text, **fields):
        return self.http.post("/v1/translate", json={"text": text, **fields})

    def text(self, segment):
        reply = self.translate(segment)
        assert reply.status_code == 200, reply.text
        return reply.json()["translations"][0]["text"]

    def correct(self, source, target, headers=None, **fields):
        edit = {"source": source, "target": target} | fields
        reply = self.http.post("/v1/post-edits", json=edit, headers=headers)
        assert reply.status_code == 200, reply.text
        return reply.json()["status"]

    def engine(self):
        return self.http.get("/v1/status").json()["engines"]["smt"]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (one for family in families for one in family.samples)
        return sum(one.value for one in samples if (one.name, one.labels) == (name, labels))

    def switch(self, release):
        since = time.time()
        point(self.project, "smt", release)
        await_server(self.project, "smt", release, since)

    def edits(self):
        with self.project.ledger() as ledger:
            sent = "FROM pairs JOIN batches ON id = batch WHERE sent ORDER BY number"
            rows = ledger.db.execute(f"SELECT segment, source, target {sent}")
            return [tuple(row) for row in rows]

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def close(self):
        self.http.close()
        with self.process:
            self.process.terminate()
        assert "Traceback" not in self.log, self.log

    @contextmanager
    def clients(self, count=8):
        """They translate throughout the block. Each reply must be its release's own."""
        stop, releases = threading.Event(), set()

        def client(number):
            while True:
                last = stop.wait(0.2 + number / 40)  # out of step with the others
                reply = self.translate([SOURCE, NEW_SOURCE])
                assert reply.status_code == 200, reply.text
                known, new = (one["text"] for one in reply.json()["translations"])
                release = reply.json()["release"]
                assert (known, new == NEW_TARGET) == (TARGET, release == NEW)
                assert reply.headers["x-freshmt-release"] == release
                releases.add(release)
                if last:
                    return

        with ThreadPoolExecutor(count) as pool:
            clients = [pool.submit(client, number) for number in range(count)]
            try:
                until(lambda: releases or any(one.done() for one in clients))
                yield releases
            finally:
                stop.set()
        for one in clients:
            one.result()

    @contextmanager
    def stalled_request(self, *others, padding=0):
        """A request that the decoder is working on throughout the block."""
        go = self.folder / f"go-{time.monotonic_ns()}"
        with ThreadPoolExecutor(1) as pool:
            request = pool.submit(self.translate, [f"wait for {go}" + " " * padding, *others])
            try:
                until(lambda: go.with_suffix(".reached").exists() or request.done())
                yield request
            finally:
                go.touch()
