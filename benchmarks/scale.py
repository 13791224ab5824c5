"""How the embedded toolchain's updates grow with the corpus, and a night with the layout.

Wall times need a machine that does nothing else. With --work, `freshmt compare` can go on in its
projects.
"""

import argparse
import os
import tempfile
from pathlib import Path

from sample_project import Sample, add_data_arguments, megabytes
from timed_project import TimedProject, median_nights, prepare_machine

from freshmt.evaluate.layouts.rows import QUICK_ROWS

LAYOUTS = ("3-tables", "3-tables-by-domain", "in-out")


def new_project(root: Path, sample: Sample, layout: str) -> TimedProject:
    settings = {"reserve": 0, "held_out": {"dev": 0, "gate": 0}, **QUICK_ROWS[layout].settings}
    return TimedProject(sample.configure(root, gate={"report_test": "never"}, **settings), sample)


def by_size(args: argparse.Namespace, work: Path) -> None:
    projects = {}
    for pairs in args.sizes or (args.pairs // 100, args.pairs // 10, args.pairs):
        folder = work / str(pairs)
        sample = Sample.take(argparse.Namespace(**vars(args) | {"pairs": pairs}), folder / "data")
        project = projects[f"on {pairs:,}"] = new_project(folder / "project", sample, "3-tables")
        # Held out from the start, so that a later comparison shares OUT. Nothing is tuned.
        project.add("dev", "--role=gate")
        project.add("test", "--role=test")
        print(f"\nSlow build: {pairs:,} pairs")
        project.build().show("embedded")
        show_disk(project.root)
    print("\nadd and quick --no-gate")
    nights = {name: (project, ["--no-gate"]) for name, project in projects.items()}
    median_nights(nights, args.repeats)


def show_disk(project: Path) -> None:
    parts = [*sorted((project / "live/smt").iterdir()), project / "live/smt", project / "store"]
    for part in filter(Path.is_dir, [*parts, *sorted((project / "models").iterdir()), project]):
        print(f"  {part.relative_to(project)!s:32}{megabytes(part):10,.1f} MB of disk", flush=True)


def by_layout(args: argparse.Namespace, work: Path) -> None:
    """The in-domain pairs are the next of the same corpus, which is good for timing alone."""
    out, earlier = args.pairs // 20, args.pairs // 25
    whole = Sample.take(args, work / "data")
    whole.excerpt("in1", "out", out, out + earlier)
    whole.excerpt("out", "out", 0, out)
    first = new_project(work / "project", whole, "3-tables")
    first.build()
    nights = {}
    for layout in LAYOUTS:
        project = first.copy(layout)
        new_project(project.root, whole, layout).update("slow", "--no-gate")
        nights[layout] = project, ["--no-gate"]
    print(f"\nadd and quick --no-gate, after {earlier:,} in-domain pairs")
    seconds = median_nights(nights, args.repeats)
    for layout, own in zip(LAYOUTS, seconds, strict=True):
        print(f"{layout}: {own / seconds[0]:.2f}x the time of 3-tables")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser, pairs=1_000_000)
    parser.add_argument("--by", nargs="+", choices=["size", "layout"], default=["size", "layout"])
    parser.add_argument("--sizes", nargs="+", type=int, help="if not 1%%, 10%% and all of --pairs")
    parser.add_argument("--repeats", type=int, default=5, help="of each night")
    parser.add_argument("--threads", type=int, default=min(2, len(os.sched_getaffinity(0))))
    parser.add_argument("--work", type=Path, help="a new folder, to keep")
    args = parser.parse_args()
    prepare_machine(args.threads)
    with tempfile.TemporaryDirectory() as temporary:
        work = (args.work or Path(temporary)).resolve()
        for name in args.by:
            {"size": by_size, "layout": by_layout}[name](args, work / name)


if __name__ == "__main__":
    main()
