"""The embedded toolchain beside stock Moses, in one run, on the same data and cores.

Both build 3-TABLES: out and in1 in a slow update, in2 in a quick one, and then tune on dev.
Needs MOSES_ROOT and MGIZA_ROOT, and a machine that does nothing else.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import mean, median_low

from sample_project import FRESHMT, INI, Sample, add_data_arguments
from stock_moses import Stock, missing_programs
from stopwatch import timed
from timed_project import TimedProject, Timing, median_nights, prepare_machine

from freshmt.engines.phrase.decode.nbest import read_nbest
from freshmt.files import read_lines, write_lines

GATE_PAIRS = 300
# The first is the default, and is moses2's.
POP_LIMITS = (400, 200, 100, 50)


class Comparison:
    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        self.args, self.work = args, work
        sizes = {"in1": args.night, "in2": args.night, "dev": args.dev, "test": args.test}
        self.sample = Sample.take(args, work / "data", **sizes)
        self.sample.excerpt("gate", "dev", 0, GATE_PAIRS)
        self.stock = None if args.no_moses else Stock(work / "stock", args.languages, args.threads)
        self.own = self._project("project")
        self.moses = self._project("moses", toolchain="moses", moses={"decoder": "moses2"})
        self.verdicts: list[str] = []

    def slow(self) -> None:
        print(f"\nSlow build: {self.args.pairs:,} + {self.args.night:,} pairs")
        self.own.add("gate", "--role=gate")
        own = self.own.build().show("embedded")
        if self.stock:
            timing = self.moses.build()
            training = timing.show("toolchain: moses") - timing.stages["pack"].seconds
            self._judge("slow build, tuning and packing apart", training / own, 15)

    def quick(self) -> None:
        print(f"\nQuick update: {self.args.night:,} pairs")
        nights = {"embedded": (self.own, ["--no-gate"]), "embedded, gated": (self.own, [])}
        own, gated = median_nights(nights, self.args.repeats)
        self.own.night("--no-gate")
        if self.stock:
            self.moses.night("--no-gate").show("toolchain: moses")
            scripts = Timing.in_turn(self.stock.train("in2", self.sample.files("in2")))
            target = 15 if self.args.night >= 20_000 else 6
            self._judge("add and quick --no-gate", scripts.show("train-model.perl") / own, target)
        self._judge("that update's time over the gate's", own / max(gated - own, 0.01), 1)

    def tune(self) -> None:
        print(f"\nTuning: {self.args.dev:,} pairs, at most {self.args.iterations} iterations")
        self.own.add("dev", "--role=dev")
        own = self.own.update("tune", "--no-gate").show("embedded")
        scores = f"embedded {self.sample.bleu_of(self.own.root):.2f}"
        if self.stock:
            for name in ("dev", "test"):
                self.stock.tokenize(name, self.sample.files(name))
            stock, ini = self.stock.tune(self._export(self.moses), "dev", self.args.iterations)
            self._judge("tuning", Timing(stock, {}).show("mert-moses.pl") / own, 4)
            scores += f", Moses {self.sample.bleu(self.stock.translate(ini, 'test')):.2f}"
        self.verdicts.append(f"test BLEU: {scores}")

    def decode(self) -> None:
        if not self.stock:
            return
        print("\nDecoding the test set with the same models, loading apart")
        tokens, _ = self.stock.tokens("test")
        ini = self.stock.binarized(self._export(self.own), tokens, self.work / "binary")
        moses2 = [self.stock.root / "bin/moses2", "-f", ini]
        to_match = self._model_score("moses2", moses2, tokens)
        decoders = {"moses2": moses2}
        for pops in POP_LIMITS:
            name = f"pop limit {pops}"
            decoder = [*FRESHMT, "decode", "-f", self.own.root / INI, "-cbp", pops]
            if self._model_score(name, decoder, tokens) < to_match:
                self.verdicts.append(f"{name}: a worse model score than moses2's")
                break
            decoders[name] = decoder
        for threads in sorted({1, self.args.threads}):
            seconds = self._decoding_seconds(decoders, threads, tokens)
            theirs = seconds.pop("moses2")
            for name, own in seconds.items():
                self._judge(f"decoding, {name}, {threads} thr.", theirs / own, 1.5)

    def _project(self, name: str, **settings: object) -> TimedProject:
        settings |= {"layout": "3-tables", "lms": "separate", "reserve": 0}
        settings |= {"held_out": {"dev": 0, "gate": 0}}
        settings |= {"tuning": {"iterations": self.args.iterations}}
        # The gate is timed before there are tuned weights, so its verdict must not count.
        settings |= {"gate": {"significance": 1e-9}}
        return TimedProject(self.sample.configure(self.work / name, **settings), self.sample)

    def _export(self, project: TimedProject) -> Path:
        timed(*FRESHMT, "-C", project.root, "export", folder := Path(f"{project.root}-export"))
        return folder / "moses.ini"

    def _model_score(self, name: str, decoder: list[object], tokens: Path) -> float:
        best = self.work / "best"
        timed(*decoder, "-threads", self.args.threads, "-n-best-list", best, 1, stdin=tokens)
        score = mean(each.score for _, each in read_nbest(best))
        print(f"  {name:22} mean model score {score:.4f}", flush=True)
        return score

    def _decoding_seconds(
        self, decoders: dict[str, list[object]], threads: int, tokens: Path
    ) -> dict[str, float]:
        write_lines(one := self.work / "one", [next(read_lines(tokens))])
        runs = {(name, text): [] for name in decoders for text in (tokens, one)}
        for _ in range(self.args.repeats):
            for (name, text), usages in runs.items():
                usages.append(timed(*decoders[name], "-threads", threads, stdin=text))
        seconds = {}
        for name in decoders:
            whole, loading = (median_low(runs[name, text]) for text in (tokens, one))
            seconds[name] = max(whole.seconds - loading.seconds, 0.01)
            print(f"  {name:22} {threads} thr.    {whole}, {loading.seconds:.2f} s of it loading")
        return seconds

    def _judge(self, work: str, ratio: float, target: float) -> None:
        verdict = "met" if ratio >= target else "MISSED"
        self.verdicts.append(f"{work:38}{ratio:6.1f}x   target {target:g}x, {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, pairs=50_000)
    parser.add_argument("--night", type=int, default=2000, help="pairs of in1, and of in2")
    parser.add_argument("--dev", type=int, default=1000, help="dev pairs to use")
    parser.add_argument("--test", type=int, help="test pairs to use")
    parser.add_argument("--iterations", type=int, default=8)
    parser.add_argument("--threads", type=int, default=min(2, len(os.sched_getaffinity(0))))
    parser.add_argument("--repeats", type=int, default=3, help="of a short timing, for its median")
    parser.add_argument("--until", choices=["slow", "quick", "tune", "decode"], default="decode")
    parser.add_argument("--no-moses", action="store_true", help="time freshmt alone")
    parser.add_argument("--work", type=Path, help="a new folder, to keep")
    args = parser.parse_args()
    if not args.no_moses and not {"MOSES_ROOT", "MGIZA_ROOT"} <= os.environ.keys():
        sys.exit("Set MOSES_ROOT and MGIZA_ROOT, or pass --no-moses.")
    if not args.no_moses and (missing := missing_programs()):
        sys.exit(f"Missing, or not executable: {', '.join(missing)}. See docs/speed.md.")
    prepare_machine(args.threads)
    with tempfile.TemporaryDirectory() as temporary:
        comparison = Comparison(args, (args.work or Path(temporary)).resolve())
        for part in (comparison.slow, comparison.quick, comparison.tune, comparison.decode):
            part()
            if part.__name__ == args.until:
                break
    print("", *comparison.verdicts, sep="\n")


if __name__ == "__main__":
    main()
