"""The embedded toolchain beside stock Moses, in one run, on the same data and cores.

Both build 3-TABLES: out and in1 in a slow update, in2 in a quick one, and then tune on dev.
Needs MOSES_ROOT and MGIZA_ROOT, and a machine that does nothing else.
"""

import argparse
import compileall
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median_low

from sample_project import FRESHMT, INI, Sample, add_data_arguments, freshmt
from stock_moses import Stock
from stopwatch import Usage, timed, total

from freshmt.decode.nbest import read_nbest
from freshmt.files import read_json, read_lines, write_lines

COMPONENTS = {"Out": "out", "In": "in1", "New": "in2"}
GATE_PAIRS = 300
# Stages that are parts of another, where a large corpus is sharded.
PART_OF = {"tokens": "tokenize", "survey": "align", "priors": "align", "links": "align"}


class Comparison:
    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        self.args, self.work = args, work
        sizes = {"in1": args.night, "in2": args.night, "dev": args.dev, "test": args.test}
        self.sample = Sample.take(args, work / "data", **sizes)
        self.stock = None if args.no_moses else Stock(work / "stock", args.languages, args.threads)
        self.project = self.sample.configure(
            work / "project",
            reserve=0,
            held_out={"dev": 0},
            tuning={"iterations": args.iterations},
            # The gate is timed before there are tuned weights, so its verdict must not count.
            gate={"significance": 1e-9},
        )
        self.verdicts: list[str] = []

    def slow(self) -> None:
        print(f"\nSlow build: {self.args.pairs:,} + {self.args.night:,} pairs")
        gate = [self.work / f"gate.{language}" for language in self.args.languages]
        for dev, file in zip(self.sample.files("dev"), gate, strict=True):
            write_lines(file, list(read_lines(dev))[:GATE_PAIRS])
        freshmt(self.project, "add", *gate, "--role", "gate")
        adding = total(
            [self._add(self.project, "out", "--domain=out"), self._add(self.project, "in1")]
        )
        own = total([adding, self._update(self.project, "slow")])
        show("freshmt", {"add": adding, **self._stages(self.project)}, own)
        if self.stock:
            out = self.stock.train("out", self.sample.files("out"), reordering=True)
            in1 = self.stock.train("in1", self.sample.files("in1"))
            stages = {stage: total([out[stage], in1[stage]]) for stage in out}
            self._judge("slow build, tuning apart", show("Moses", stages).seconds / own.seconds, 15)

    def quick(self) -> None:
        print(f"\nQuick update: {self.args.night:,} pairs")
        nights: dict[str, Usage] = {}
        for flags in ([], ["--no-gate"]):
            runs = []
            for _ in range(self.args.repeats):
                copy = self.work / "night"
                shutil.rmtree(copy, ignore_errors=True)
                timed("cp", "--archive", self.project, copy)
                os.sync()
                adding = self._add(copy, "in2")
                runs.append(total([adding, self._update(copy, "quick", *flags)]))
            name = "freshmt" if flags else "freshmt, gated"
            nights[name] = show(name, {"add": adding, **self._stages(copy)}, median_low(runs))
        self.project, own = copy, nights["freshmt"].seconds
        if self.stock:
            stock = show("Moses", self.stock.train("in2", self.sample.files("in2")))
            self._judge("add and quick --no-gate", stock.seconds / own, 10)
        gate = max(nights["freshmt, gated"].seconds - own, 0.01)
        self._judge("that update's time over the gate's", own / gate, 1)

    def tune(self) -> None:
        print(f"\nTuning: {self.args.dev:,} pairs, at most {self.args.iterations} iterations")
        untuned = (self.project / INI).resolve()
        self._add(self.project, "dev", "--role=dev")
        own = self._update(self.project, "tune", "--no-gate")
        show("freshmt", self._stages(self.project), own)
        scores = f"freshmt {self.sample.bleu_of(self.project):.2f}"
        if self.stock:
            for name in ("dev", "test"):
                self.stock.tokenize(name, self.sample.files(name))
            ini = self.stock.system(untuned, COMPONENTS)
            stock, ini = self.stock.tune(ini, "dev", self.args.iterations)
            self._judge("tuning", show("Moses", {"tune": stock}).seconds / own.seconds, 4)
            scores += f", Moses {self.sample.bleu(self.stock.translate(ini, 'test')):.2f}"
        self.verdicts.append(f"test BLEU: {scores}")

    def decode(self) -> None:
        if not self.stock:
            return
        print("\nDecoding the test set with the same models, loading apart")
        tokens, _ = self.stock.tokens("test")
        timed(*FRESHMT, "-C", self.project, "export", self.work / "export")
        ini = self.stock.binarized(self.work / "export/moses.ini", tokens, self.work / "binary")
        decoders = {
            "freshmt": [*FRESHMT, "decode", "-f", self.project / INI],
            "moses2": [self.stock.root / "bin/moses2", "-f", ini],
        }
        write_lines(self.work / "one", [next(read_lines(tokens))])
        for threads in sorted({1, self.args.threads}):
            seconds = {}
            for name, decoder in decoders.items():
                command = [*decoder, "-threads", threads]
                whole, loading = (
                    median_low(timed(*command, stdin=text) for _ in range(self.args.repeats))
                    for text in (tokens, self.work / "one")
                )
                seconds[name] = max(whole.seconds - loading.seconds, 0.01)
                print(f"  {name:14} {threads} thr.  {whole}, {loading.seconds:.2f} s of it loading")
            self._judge(
                f"decoding, threads: {threads}", seconds["moses2"] / seconds["freshmt"], 1.5
            )
        scores = []
        for name, decoder in decoders.items():
            best = self.work / "best"
            timed(*decoder, "-threads", self.args.threads, "-n-best-list", best, 1, stdin=tokens)
            scores.append(f"{name} {mean(each.score for _, each in read_nbest(best)):.4f}")
        self.verdicts.append(f"mean model score: {', '.join(scores)}")

    def _add(self, project: Path, name: str, *flags: str) -> Usage:
        return timed(*FRESHMT, "-C", project, "add", *self.sample.files(name), *flags)

    def _update(self, project: Path, *command: str) -> Usage:
        return timed(*FRESHMT, "-C", project, *command, "--json", stdout=self.work / "cycle.json")

    def _stages(self, project: Path) -> dict[str, Usage]:
        """Of the last update. Jobs overlap, so their times need not add up to the whole."""
        stages = defaultdict(list)
        for step in read_json(self.work / "cycle.json")["steps"]:
            built = read_json(project / "models" / step["output"] / "built.json")
            used = Usage(step["seconds"], built["cpu_seconds"], built["peak_mb"])
            stages[PART_OF.get(step["stage"], step["stage"])].append(used)
        return {stage: total(used) for stage, used in stages.items()}

    def _judge(self, work: str, ratio: float, target: float) -> None:
        verdict = "met" if ratio >= target else "MISSED"
        self.verdicts.append(f"{work:36}{ratio:6.1f}x   target {target:g}x, {verdict}")


def show(name: str, stages: dict[str, Usage], whole: Usage | None = None) -> Usage:
    whole = whole or total(stages.values())
    for stage, used in (stages | {"all": whole}).items():
        print(f"  {name:14} {stage:10}{used}", flush=True)
    return whole


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, pairs=50_000)
    parser.add_argument("--night", type=int, default=2000, help="pairs of in1, and of in2")
    parser.add_argument("--dev", type=int, default=1000, help="dev pairs to use")
    parser.add_argument("--test", type=int, help="test pairs to use")
    parser.add_argument("--iterations", type=int, default=8)
    parser.add_argument("--threads", type=int, default=min(2, len(cores)))
    parser.add_argument("--repeats", type=int, default=3, help="of a short timing, for its median")
    parser.add_argument("--until", choices=["slow", "quick", "tune", "decode"], default="decode")
    parser.add_argument("--no-moses", action="store_true", help="time freshmt alone")
    parser.add_argument("--work", type=Path, help="a new folder, to keep")
    args = parser.parse_args()
    if not args.no_moses and not {"MOSES_ROOT", "MGIZA_ROOT"} <= os.environ.keys():
        sys.exit("Set MOSES_ROOT and MGIZA_ROOT, or pass --no-moses.")
    # As pip does on installing; a checkout under PYTHONDONTWRITEBYTECODE has no bytecode.
    compileall.compile_dir(Path(find_spec("freshmt").origin).parent, quiet=1)
    os.sched_setaffinity(0, cores[: args.threads])
    with tempfile.TemporaryDirectory() as temporary:
        comparison = Comparison(args, (args.work or Path(temporary)).resolve())
        for part in (comparison.slow, comparison.quick, comparison.tune, comparison.decode):
            part()
            if part.__name__ == args.until:
                break
    print("", *comparison.verdicts, sep="\n")


if __name__ == "__main__":
    main()
