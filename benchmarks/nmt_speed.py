"""freshmt's neural loop beside the plain one, and batched translation beside CTranslate2.

    python benchmarks/nmt_speed.py MODEL STREAM --lines 100

STREAM is a path without the endings .en and .de. Times are CPU seconds on one thread. Both loops
use the default settings' rates and token numbers, so they should translate alike. The plain one
tunes the word embeddings too.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from nmt_settings import LANGUAGES, read, score

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import search
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.static import ctranslate2_search
from freshmt.engines.neural.stream import run_stream
from freshmt.engines.neural.trainer import rates
from freshmt.formats.units import Pair

SETTINGS = NeuralSettings(device="cpu")


def plain_loop(network: Any, model: Model, pairs: list[Pair]) -> list[str]:
    """transformers' `generate`, then a step of PyTorch's Adam on every weight."""
    groups = rates(network, SETTINGS.model_copy(update={"layers": "all"}))
    optimizer = torch.optim.Adam(
        [{"params": weights, "lr": rate} for rate, weights in groups.items()],
        betas=(SETTINGS.momentum, 0.999),
    )
    translations = []
    for source, post_edit in pairs:
        row = model.subwords.source(source)
        limit = search.longest_output(model, row)
        tokens = network.generate(
            torch.tensor([row]), max_new_tokens=limit, num_beams=1, suppress_tokens=model.banned
        )
        translations.append(model.subwords.text(tokens[0].tolist()))
        optimizer.zero_grad()
        labels = torch.tensor([model.subwords.target(post_edit)])
        network(torch.tensor([row]), labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), SETTINGS.clip_norm)
        optimizer.step()
    return translations


def freshmt_loop(model: Model, pairs: list[Pair]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        return run_stream(model, SETTINGS, LANGUAGES, pairs, Path(folder, "output")).translations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("stream")
    parser.add_argument("--lines", type=int, default=100)
    parser.add_argument("--only", choices=["loops", "static"])
    args = parser.parse_args()
    torch.set_num_threads(1)
    pairs = read(args.stream)[: args.lines]
    sources = [source for source, _ in pairs]

    def measure(label: str, work: Callable[[Model], list[str]]) -> None:
        model = Model(args.model, SETTINGS, LANGUAGES)
        start = time.process_time()
        translations = work(model)
        seconds = (time.process_time() - start) / len(pairs)
        print(f"{label:20}{seconds:7.3f} s a sentence, BLEU {score(translations, pairs)}")

    if args.only != "static":
        # A Model's own network has freshmt's kernels in its layers.
        stock = transformers.AutoModelForSeq2SeqLM.from_pretrained(args.model).eval()
        measure("plain loop", lambda model: plain_loop(stock, model, pairs))
        measure("freshmt loop", lambda model: freshmt_loop(model, pairs))
    if args.only != "loops":
        start = time.process_time()
        converted = ctranslate2_search(args.model, Model(args.model, SETTINGS, LANGUAGES))
        print(f"{'conversion':20}{time.process_time() - start:7.3f} s, once")
        measure("PyTorch batches", lambda model: search.translate(model, sources))
        measure("CTranslate2", lambda model: search.translate(model, sources, converted))


if __name__ == "__main__":
    main()
