"""A project whose updates are timed, as whole processes and by stage."""

import compileall
import os
import shutil
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from sample_project import FRESHMT, Sample
from stopwatch import Usage, timed, total

from freshmt.config.folder import Folder
from freshmt.engines.steps import read_built
from freshmt.files import read_json

# Stages that are parts of another.
PART_OF = {
    "tokens": "tokenize",
    **dict.fromkeys(
        ("survey", "priors", "links", "join_links", "giza_text", "classes", "giza"), "align"
    ),
    **dict.fromkeys(("phrases", "extract", "score", "reordering"), "table"),
}


class Timing(NamedTuple):
    whole: Usage
    # Jobs overlap, so their times need not add up to the whole.
    stages: dict[str, Usage]

    @classmethod
    def in_turn(cls, stages: dict[str, Usage]) -> "Timing":
        return cls(total(stages.values()), stages)

    def after(self, adding: Usage) -> "Timing":
        return Timing(total([adding, self.whole]), {"add": adding} | self.stages)

    def show(self, name: str) -> float:
        for stage, used in (self.stages | {"all": self.whole}).items():
            print(f"  {name:22} {stage:10}{used}", flush=True)
        return self.whole.seconds


@dataclass(frozen=True)
class TimedProject:
    root: Path
    sample: Sample

    def add(self, name: str, *flags: str) -> Usage:
        return timed(*FRESHMT, "-C", self.root, "add", *self.sample.files(name), *flags)

    def update(self, *command: str, parts: dict[str, str] = PART_OF) -> Timing:
        report = self.root.with_name("cycle.json")
        whole = timed(*FRESHMT, "-C", self.root, *command, "--json", stdout=report)
        stages = defaultdict(list)
        for step in read_json(report)["steps"]:
            built = read_built(Folder(self.root).output(step["output"]))
            used = Usage(built.seconds, built.cpu_seconds, built.peak_mb)
            stages[parts.get(step["stage"], step["stage"])].append(used)
        return Timing(whole, {stage: total(used) for stage, used in stages.items()})

    def build(self) -> Timing:
        """The first slow update, on out and in1."""
        adding = total([self.add("out", "--domain=out"), self.add("in1")])
        return self.update("slow").after(adding)

    def night(self, *flags: str) -> Timing:
        adding = self.add("in2")
        return self.update("quick", *flags).after(adding)

    def copy(self, name: str) -> "TimedProject":
        """Only the state and the settings are ever changed in place, so all else is shared."""

        def share(file: str, to: str) -> None:
            changes = Path(to).parent.name == "state" or Path(to).name == "config.yaml"
            (shutil.copy2 if changes else os.link)(file, to)

        root = self.root.with_name(name)
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.root, root, symlinks=True, copy_function=share)
        os.sync()
        return replace(self, root=root)


def median_nights(nights: dict[str, tuple[TimedProject, list[str]]], repeats: int) -> list[float]:
    """Each project's night, with its flags, on a copy. They take turns, as a machine drifts."""
    runs = defaultdict(list)
    for _ in range(repeats):
        for name, (project, flags) in nights.items():
            runs[name].append(project.copy("night").night(*flags))
    return [median_low(timings).show(name) for name, timings in runs.items()]


def prepare_machine(threads: int) -> None:
    # As pip does on installing; a checkout under PYTHONDONTWRITEBYTECODE has no bytecode.
    compileall.compile_dir(Path(find_spec("freshmt").origin).parent, quiet=1)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
