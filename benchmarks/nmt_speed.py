"""A project's live neural release beside stock CTranslate2 on the same model, in one run.

    python benchmarks/nmt_speed.py PROJECT TEST --lines 300

TEST is a path without the languages' endings. Times are CPU milliseconds a sentence, with one
thread: set `threads: 1` in the project, and turn `live.memory` off. The server's time is that of
all its processes; stock CTranslate2's is that of tokenising and searching. They take turns
sentence by sentence, so that a busy machine slows both alike. Both use a GPU if there is one,
unless `neural.device` is cpu; then go by the clock.
"""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import ctranslate2
import httpx
import psutil
import transformers

from freshmt.corpus.project import open_project
from freshmt.engines.neural.stages import MODEL, QUANTIZED
from freshmt.engines.neural.static import load_cublas, read_description
from freshmt.engines.release import chosen_manifest
from freshmt.evaluate.metrics import bleu
from freshmt.textfile import user_lines
from freshmt.translate.pipeline import open_release

Translate = Callable[[list[str]], list[str]]
CLIENTS = 8
STOCK_BATCH = 32


def stock(system: Path, scratch: str, device: str) -> Callable[[str, int], Translate]:
    ctranslate2.converters.TransformersConverter(str(system / MODEL)).convert(scratch, force=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(system / MODEL)
    vocabulary = read_description(system / QUANTIZED).vocabulary
    prefix, forced = map(tokenizer.convert_ids_to_tokens, (vocabulary.prefix, vocabulary.forced))

    load_cublas()

    def opened(compute_type: str, beam: int) -> Translate:
        engine = ctranslate2.Translator(scratch, device, compute_type=compute_type, intra_threads=1)

        def translate(texts: list[str]) -> list[str]:
            results = engine.translate_batch(
                [[*prefix, *tokenizer.tokenize(text), tokenizer.eos_token] for text in texts],
                [forced] * len(texts) if forced else None,
                beam_size=beam,
                max_batch_size=STOCK_BATCH,
            )
            found = (result.hypotheses[0][len(forced) :] for result in results)
            return list(map(tokenizer.convert_tokens_to_string, found))

        return translate

    return opened


@contextmanager
def server(project: Path) -> Iterator[Translate]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("freshmt"), "-C", project, "serve", f"--port={port}"]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as http,
    ):

        def ask(text: str) -> str:
            reply = http.post("/v1/translate", json={"text": [text], "engine": "nmt"})
            return str(reply.raise_for_status().json()["translations"][0]["text"])

        try:
            while process.poll() is None:
                with suppress(httpx.HTTPError):
                    ask("This is a test.")
                    break
                time.sleep(1)
            with ThreadPoolExecutor(CLIENTS) as clients:
                yield lambda texts: list(clients.map(ask, texts))
        finally:
            process.terminate()


def cpu_seconds(own: bool) -> float:
    """Of this process's children, and with `own` of itself. The client's work is no server's."""
    times = [child.cpu_times() for child in psutil.Process().children(recursive=True)]
    return sum(one.user + one.system for one in times) + own * time.process_time()


def compare(
    rows: dict[str, Translate], sources: list[str], size: int, score: Callable[[list[str]], float]
) -> None:
    seconds: dict[str, float] = defaultdict(float)
    clock: dict[str, float] = defaultdict(float)
    outputs: dict[str, list[str]] = defaultdict(list)
    for start in range(0, len(sources), size):
        for label, translate in rows.items():
            before, began = cpu_seconds("server" not in label), time.monotonic()
            outputs[label] += translate(sources[start : start + size])
            clock[label] += time.monotonic() - began
            seconds[label] += cpu_seconds("server" not in label) - before
    for label, output in outputs.items():
        times = "".join(f"{1000 * one[label] / len(sources):9.1f}" for one in (seconds, clock))
        print(f"{label:36}{times}{score(output):8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("test")
    parser.add_argument("--lines", type=int, default=300)
    parser.add_argument("--only", choices=["server", "file"])
    args = parser.parse_args()
    project = open_project(args.project)
    settings, release = project.settings, chosen_manifest(project, "nmt", None).id
    sources, references = (
        list(user_lines(Path(f"{args.test}.{language}")))[: args.lines]
        for language in (settings.source, settings.target)
    )
    score = partial(bleu, references=references, lowercase=False, language=settings.target)
    beam = settings.neural.beam
    print(f"{'':36}{'CPU ms':>9}{'clock ms':>9}{'BLEU':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        peer = stock(project.releases / release, scratch, settings.neural.device)
        if args.only != "file":
            with server(args.project) as served:
                rows = {"one sentence, server": served, "  stock int8, greedy": peer("int8", 1)}
                compare(rows, sources, 1, score)
                compare({f"{CLIENTS} clients, server": served}, sources, len(sources), score)
        if args.only != "server":
            with closing(open_release(project, release)) as ours:
                ours.probe()
                rows = {
                    f"file, freshmt, beam {beam}": ours.translate,
                    f"  stock int8, beam {beam}": peer("int8", beam),
                    "  stock float32, greedy": peer("float32", 1),
                }
                compare(rows, sources, len(sources), score)


if __name__ == "__main__":
    main()
