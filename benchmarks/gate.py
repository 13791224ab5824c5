"""How often the gate refuses a clean night, and how often it lets a harmed release through.

`build` makes real releases, and has each translate a pool of held-out pairs once. A release's true
change is its change in BLEU on the whole pool. `judge` draws gate samples from the pool, with
replacement, and gives each to the gate's own rule.
"""

import argparse
import json
import os
import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import yaml
from sacrebleu.metrics.bleu import BLEU
from sample_project import corpus_lines, freshmt

from freshmt.config.settings import Gate, HeldOut
from freshmt.corpus.pairs import conventions_of
from freshmt.corpus.project import open_project
from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.steps import Environment
from freshmt.evaluate.bootstrap import resample
from freshmt.evaluate.metrics import bleu, bleu_metric, segment_statistics
from freshmt.files import read_lines, write_lines
from freshmt.translate.pipeline import open_system

Pair = tuple[str, str]

NIGHT_SIZES = (200, 20, 100, 50)
HARM = 2
CLEAN = ("quick", "slow")
KINDS = (*CLEAN, "weights", "noisy")


class Trials:
    """A folder with each release's translation of the pool, and a list of what to compare."""

    def __init__(self, work: Path, original: Path, pool: list[Pair]) -> None:
        self.work, self.project = work, work / "project"
        shutil.copytree(original, self.project, symlinks=True)
        config = self.project / "config.yaml"
        settings = yaml.safe_load(config.read_text())
        # The gate is to see the harm that screening misses.
        settings["cleaning"] = settings.get("cleaning", {}) | {"screen": False}
        config.write_text(yaml.safe_dump(settings))
        self.opened = open_project(self.project)
        self.sources, self.references = zip(*pool, strict=True)
        write_lines(work / "reference.txt", self.references)
        self.live, self.live_bleu = "first", self._translate("first", self.project / "live/smt")

    def clean(self, name: str, pairs: list[Pair], command: str = "quick") -> None:
        self._update(self.project, pairs, command)
        change = self._record(command, name, self.project / "live/smt")
        self.live, self.live_bleu = name, self.live_bleu + change

    def untranslated(self, pairs: list[Pair], name: str, count: float) -> float:
        night = [(source, source) for source, _ in pairs[: round(count)]]
        project = shutil.copytree(self.project, self._scratch(), symlinks=True)
        self._update(project, night, "quick")
        return self._record("noisy", f"{name}-{len(night)}-pairs", project / "live/smt")

    def perturbed(self, seed: int, name: str, spread: float) -> float:
        live = (self.project / "live/smt").resolve()
        system = shutil.copytree(live, self._scratch(), copy_function=os.link)
        ini, rng = read_ini(live / "moses.ini"), random.Random(seed)
        for feature, weights in ini.weights.items():
            ini.weights[feature] = [w * rng.lognormvariate(0, spread) for w in weights]
        (system / "moses.ini").unlink()
        ini.write(system / "moses.ini")
        return self._record("weights", name, system)

    def _scratch(self) -> Path:
        shutil.rmtree(self.work / "scratch", ignore_errors=True)
        return self.work / "scratch"

    def _update(self, project: Path, pairs: list[Pair], command: str) -> None:
        settings = self.opened.settings
        files = [self.work / f"night.{side}" for side in (settings.source, settings.target)]
        for file, lines in zip(files, zip(*pairs, strict=True), strict=True):
            write_lines(file, lines)
        freshmt(project, "add", *files)
        freshmt(project, command, "--no-gate")

    def _translate(self, name: str, system: Path) -> float:
        environment, conventions = Environment.of(self.opened), conventions_of(self.opened)
        with closing(open_system(system.resolve(), environment, conventions)) as translator:
            output = translator.translate(self.sources)
        write_lines(self.work / f"{name}.txt", output)
        return bleu(output, self.references, lowercase=False, language=self.opened.settings.target)

    def _record(self, kind: str, name: str, system: Path) -> float:
        change = self._translate(name, system) - self.live_bleu
        trial = {"kind": kind, "name": name, "live": self.live, "change": change}
        with (self.work / "trials.jsonl").open("a") as file:
            print(json.dumps(trial), file=file)
        print(f"{name:32}{change:+6.2f}", flush=True)
        return change


def aim(harm: Callable[[str, float], float], name: str, dose: float, power: float) -> None:
    """Harm near the limit is the hardest to see. It grows about as the dose to this power."""
    for attempt in range(3):
        drop = -harm(f"{name}-{attempt}", dose)
        if HARM - 0.25 <= drop <= HARM + 0.5:
            return
        dose *= min(3, ((HARM + 0.1) / max(drop, 0.1)) ** (1 / power))


def read_pairs(parts: list[str], languages: list[str]) -> Iterator[Pair]:
    for part in parts:
        stem, start, stop = part.rsplit(":", 2)
        sides = (corpus_lines(Path(stem), language) for language in languages)
        yield from islice(zip(*sides, strict=True), int(start), int(stop))


def build(args: argparse.Namespace) -> None:
    settings = open_project(args.project).settings
    languages = [settings.source, settings.target]
    trials = Trials(args.work, args.project, list(read_pairs(args.pool, languages)))
    arriving = read_pairs(args.stream, languages)
    for night, size in zip(range(args.nights), cycle(NIGHT_SIZES)):
        trials.clean(f"night{night}-{size}-pairs", list(islice(arriving, size)))
    for seed in args.perturb:
        aim(partial(trials.perturbed, seed), f"weights{seed}", 0.5, 2)
    rest = list(arriving)
    aim(partial(trials.untranslated, rest), "untranslated", 600, 1)
    for week in range(args.slow):
        trials.clean(f"slow{week}", rest[week * 200 : (week + 1) * 200], "slow")


def refusal_rate(
    metric: BLEU, systems: np.ndarray, size: int, draws: int, gate: Gate, level: bool
) -> float:
    """`level` swaps each drawn pair's two translations at random: the same noise, and no gain."""
    rng, refused = np.random.default_rng(1), 0
    for _ in range(draws):
        drawn = systems[:, rng.integers(systems.shape[1], size=size)]
        if level:
            drawn = np.where(rng.random((size, 1)) < 0.5, drawn, drawn[::-1])
        # The bootstrap takes most of the time, and cannot refuse a drop that is tolerated.
        if resample(metric, drawn, 1, samples=0).drop > gate.tolerated_drop:
            refused += resample(metric, drawn, 1).is_worse(gate.significance, gate.tolerated_drop)
    return 100 * refused / draws


def judge(args: argparse.Namespace) -> None:
    metric = bleu_metric(lowercase=False, language=args.language)
    references, gate = list(read_lines(args.work / "reference.txt")), Gate(tolerance=args.tolerance)

    @cache
    def statistics(name: str) -> list[list[int]]:
        return segment_statistics(metric, list(read_lines(args.work / f"{name}.txt")), references)

    print(f"{'release':32}change  % refused  % with no gain")
    for trial in map(json.loads, read_lines(args.work / "trials.jsonl")):
        if trial["kind"] in args.kinds and args.range[0] <= trial["change"] <= args.range[1]:
            systems = np.array([statistics(trial[side]) for side in ("name", "live")], float)
            levels = (False, True) if trial["kind"] in CLEAN else (False,)
            rates = [refusal_rate(metric, systems, args.size, args.draws, gate, x) for x in levels]
            print(f"{trial['name']:32}{trial['change']:+6.2f}", *(f"{r:10.2f}" for r in rates))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    builder = commands.add_parser("build")
    builder.set_defaults(run=build)
    builder.add_argument("work", type=Path, help="a new folder")
    builder.add_argument("project", type=Path, help="with a tuned release; it is copied")
    for name in ("--stream", "--pool"):
        builder.add_argument(name, nargs="+", required=True, metavar="STEM:START:STOP")
    builder.add_argument("--nights", type=int, default=12)
    builder.add_argument("--perturb", type=int, nargs="*", default=[], metavar="SEED")
    builder.add_argument("--slow", type=int, default=0, help="slow updates at the end")
    judging = commands.add_parser("judge")
    judging.set_defaults(run=judge)
    judging.add_argument("work", type=Path)
    judging.add_argument("--language", default="de", help="the target")
    judging.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    judging.add_argument("--range", nargs=2, type=float, default=[-100, 100], help="of true change")
    judging.add_argument("--size", type=int, default=HeldOut().gate, help="of a gate sample")
    judging.add_argument("--draws", type=int, default=300, help="gate samples for each release")
    judging.add_argument("--tolerance", type=float, default=Gate().tolerance)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
