"""The optimiser and strategy tables of Turchi et al. (2017), on any stream and model."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from freshmt.config.neural import PAPER_PRESET, NeuralSettings
from freshmt.engines.neural import search
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.pool import Pool
from freshmt.engines.neural.stream import run_stream
from freshmt.engines.neural.vocabulary import Languages
from freshmt.evaluate.bootstrap import compare
from freshmt.files import write_lines
from freshmt.formats.units import Pair
from freshmt.locks import locked, locked_if_free

# The paper's BLEU on English-German IT text.
_STATIC = 42.7
_OPTIMIZERS = {
    ("sgd", 1.0): 37.2,
    ("sgd", 0.1): 50.2,
    ("sgd", 0.01): 47.5,
    ("sgd", 0.001): 44.0,
    ("adam", 0.01): 39.1,
    ("adagrad", 0.01): 30.1,
    ("adadelta", 0.01): 44.4,
}
_STRATEGIES = {
    "a-priori-no-pe": {1: 42.8, 5: 40.9},
    "a-priori-keep-general": {1: 43.3, 5: 41.7},
    "a-priori-keep-local": {1: 44.5, 5: 41.8},
    "a-posteriori": {1: 50.2, 5: 49.2},
    "double-update-general": {1: 50.0, 5: 47.9},
    "double-update-local": {1: 48.4, 5: 46.3},
}


def table_runs(base: NeuralSettings) -> list[tuple[str, str, NeuralSettings, float | None]]:
    """Table, row, settings and the paper's BLEU. The last table has `base`'s own optimiser."""

    def paper(**changes: Any) -> NeuralSettings:
        return base.model_copy(update=PAPER_PRESET | {"strategy": "a-posteriori"} | changes)

    runs: list[tuple[str, str, NeuralSettings, float | None]] = []
    for (name, rate), bleu in _OPTIMIZERS.items():
        settings = paper(optimizer=name, learning_rate=rate)
        runs.append(("optimizers", f"{name}-{rate:g}", settings, bleu))
    for name, scores in _STRATEGIES.items():
        for epochs, bleu in scores.items():
            settings = paper(strategy=name, epochs=epochs)
            runs.append(("strategies", f"{name}-{epochs}", settings, bleu))
    runs += [("defaults", s, base.model_copy(update={"strategy": s}), None) for s in _STRATEGIES]
    return runs


def reproduce(
    name: str,
    base: NeuralSettings,
    languages: Languages,
    pairs: Sequence[Pair],
    folder: Path,
    training: Sequence[Pair],
    jobs: int,
    advance: Callable[[int], object],
    paper_only: bool = False,
) -> list[dict[str, Any]]:
    """Run every row, `jobs` at a time. The translations stay in `folder`, so it can resume.

    Processes that are given the same folder share the rows between them.
    """
    sources, references = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    untuned = Model(name, base, languages)
    static = search.translate(untuned, sources)
    index, locks = folder / "pool.state", folder / "locks.state"
    with locked(locks, "start"):
        write_lines(folder / "static.txt", static)
        Pool(index, training)
    runs = [run for run in table_runs(base) if run[3] or not paper_only]
    # One setting is in two tables.
    outputs = {settings: folder / f"{table}.{row}.txt" for table, row, settings, _ in runs}
    done = dict.fromkeys(outputs, 0)
    stopping = threading.Event()

    def run(settings: NeuralSettings) -> list[str]:
        def count(lines: int) -> None:
            if stopping.is_set():  # Only the main thread hears of Ctrl-C.
                raise KeyboardInterrupt
            done[settings] = lines
            advance(sum(done.values()) // len(done))

        model, output = Model(name, settings, languages), outputs[settings]
        return run_stream(model, settings, languages, pairs, output, training, count, index)[0]

    def run_if_free(settings: NeuralSettings) -> list[str] | None:
        with locked_if_free(locks, outputs[settings].stem) as free:
            return run(settings) if free else None

    def scored(table: str, row: str, output: list[str], paper: float | None) -> dict[str, Any]:
        found = compare(output, static, references, lowercase=False, language=languages[1], seed=1)
        figures = {"bleu": found.candidate_bleu, "p_better": found.p_better, "paper_bleu": paper}
        return {"table": table, "row": row} | figures

    longest_first = sorted(outputs, key=lambda settings: -settings.epochs)
    with ThreadPoolExecutor(jobs) as workers:
        try:
            own = dict(zip(longest_first, workers.map(run_if_free, longest_first), strict=True))
        finally:
            stopping.set()
    stopping.clear()
    results = {}
    for settings, output in outputs.items():
        with locked(locks, output.stem):  # Waits for a row that another process has taken.
            results[settings] = own[settings] or run(settings)
    rows = [scored(table, row, results[settings], paper) for table, row, settings, paper in runs]
    return [scored("static", "static", static, _STATIC), *rows]
