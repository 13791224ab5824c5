"""What neural settings gain on a stream, and what they cost on general text.

    python benchmarks/nmt_settings.py MODEL STREAM GENERAL '{}' '{"replay": 1}' ...

STREAM and GENERAL are paths without the endings .en and .de. Each further argument is one run's
settings; with "pool": true, the lines of GENERAL that are never scored are its training data.
"""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.search import translate
from freshmt.engines.neural.stream import run_stream
from freshmt.evaluate.metrics import bleu
from freshmt.formats.units import Pair
from freshmt.textfile import user_lines

LANGUAGES = ("en", "de")
# Of every 50 general lines, these are scored: one sample to choose on, another to report.
SAMPLES = {"dev": {1}, "report": {0, 25}}


def read(stem: str) -> list[Pair]:
    source, target = (user_lines(Path(f"{stem}.{language}")) for language in LANGUAGES)
    return list(zip(source, target, strict=True))


def score(translations: list[str], pairs: list[Pair]) -> float:
    references = [target for _, target in pairs]
    return round(bleu(translations, references, lowercase=False, language=LANGUAGES[1]), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model", "stream", "general":
        parser.add_argument(name)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--lines", type=int)
    parser.add_argument("--sample", choices=SAMPLES, default="dev")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    pairs, general = read(args.stream)[: args.lines], read(args.general)
    sample = [pair for n, pair in enumerate(general) if n % 50 in SAMPLES[args.sample]]
    scored = set.union(*SAMPLES.values())
    pool = [pair for n, pair in enumerate(general) if n % 50 not in scored]

    sources = [source for source, _ in pairs]
    untuned = Model(args.model, NeuralSettings(), LANGUAGES)

    def run(text: str) -> tuple[Model, float]:
        changes = json.loads(text)
        training = pool if changes.pop("pool", False) else []
        settings = NeuralSettings(**changes)
        model = Model(args.model, settings, LANGUAGES)
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "output")
            result = run_stream(model, settings, LANGUAGES, pairs, output, training)
        return model, score(result.translations, pairs)

    static = score(translate(untuned, sources), pairs)
    with ThreadPoolExecutor(args.jobs) as workers:
        results = [(untuned, static), *workers.map(run, args.runs)]
    print("stream\tgeneral\tsettings", flush=True)
    for text, (model, on_stream) in zip(["static", *args.runs], results, strict=True):
        on_general = score(translate(model, [source for source, _ in sample]), sample)
        print(on_stream, on_general, text, sep="\t", flush=True)


if __name__ == "__main__":
    main()
