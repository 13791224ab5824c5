"""Cost and test BLEU of a sharded slow update on a cluster, beside an unsharded one here.

Each system is also scored with the other's weights, which tells the models' share from tuning's.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean

from sample_project import INI, Sample, add_data_arguments, freshmt, megabytes
from timed_project import TimedProject

from freshmt.engines.phrase.decode.ini import read_ini


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, pairs=8000)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--profile", default="slurm")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--dev", type=int, default=500, help="dev pairs to use")
    parser.add_argument("--iterations", type=int, default=4)
    parser.add_argument("--work", type=Path, help="a new folder that the nodes share, to keep")
    args = parser.parse_args()
    shard = -(-args.pairs // args.shards)
    sharded = {"shard_pairs": shard, "table_shard_pairs": shard, "threads": args.threads}
    whole = {"shard_pairs": args.pairs}
    runs = {"cluster": sharded | {"profile": args.profile}, "local": whole}

    with tempfile.TemporaryDirectory() as temporary:
        work = args.work or Path(temporary)
        sample = Sample.take(args, work / "data", dev=args.dev)
        for name, cluster in runs.items():
            tuning = {"iterations": args.iterations}
            project = sample.configure(
                work / name,
                cluster=cluster,
                tuning=tuning,
                live={"tuning_iterations": 0},
                threads=args.threads,
            )
            freshmt(project, "add", *sample.files("out"), "--domain", "out")
            freshmt(project, "add", *sample.files("in1"))
            freshmt(project, "add", *sample.files("dev"), "--role", "dev")
            TimedProject(project, sample).update("slow", parts={}).show(name)
            for stage in sorted((project / "models").iterdir()):
                jobs = len(list(stage.iterdir()))
                print(f"  {stage.name:12}{jobs:3} jobs {megabytes(stage):7.1f} MB of disk")

        inis = {name: read_ini(work / name / INI) for name in runs}
        print(f"BLEU with the weights of: {', '.join(runs)}; mean")
        for name, ini in inis.items():
            scores = []
            for other in inis.values():
                replace(ini, weights=other.weights).write(work / name / INI)
                scores.append(sample.bleu_of(work / name))
            ini.write(work / name / INI)
            print(f"{name:12}", *(f"{bleu:6.2f}" for bleu in [*scores, mean(scores)]), flush=True)


if __name__ == "__main__":
    main()
