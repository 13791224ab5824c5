"""A stage is a function with a rule. A step is one call of it, and one Snakemake job.

A step's name is a hash of all that shapes its output: its spec, and the steps that it needs.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar

import msgspec

from freshmt.config.folder import Folder
from freshmt.corpus.slices import Slice, pairs_in
from freshmt.errors import FreshmtError
from freshmt.formats.units import Pair
from freshmt.records import Record, content_name

if TYPE_CHECKING:
    from freshmt.corpus.project import Project

# "<stage>/<name>": a step, and the folder that it makes.
Ref = str

# A step that joins shards needs them under this name and a number.
SHARD = "shard"
# In each step's folder: the step, what its stage returned, and what that cost.
BUILT = "built.json"
# Ends the name of an unfinished step's checkpoint, which lies where its folder will.
CHECKPOINT = ".checkpoint"

PROGRESS_MARK = "progress: "

T = TypeVar("T")


class Step(Record, frozen=True):
    stage: str
    # The stage's own record. A job reads it as the type that the stage's function names.
    spec: Any
    needs: dict[str, Ref]
    # The rest is no part of the name.
    label: str
    pairs: int
    # The folders of the store that it reads.
    stored: list[str] = []

    @property
    def title(self) -> str:
        return f"{self.stage} ({self.label})" if self.label else self.stage

    def describe(self, ref: Ref) -> dict[str, Any]:
        return {"stage": self.stage, "label": self.label, "pairs": self.pairs, "output": ref}


class Built(Record, Generic[T], frozen=True):
    facts: T
    step: Step
    cpu_seconds: float
    peak_mb: int
    seconds: float = 0


class Environment(Record, frozen=True):
    """The settings that say where and how work runs. None has an effect on what is trained."""

    threads: int
    memory_mb: int
    device: Literal["auto", "cpu", "cuda"]
    moses_root: str | None
    mgiza_root: str | None
    programs: dict[str, str]
    beam: int = 2

    @classmethod
    def of(cls, project: "Project") -> Self:
        def located(path: str) -> str:
            return str(project.root / os.path.expanduser(path))  # noqa: PTH111

        settings, moses = project.settings, project.settings.moses
        return cls(
            project.threads,
            settings.memory_mb,
            settings.neural.device,
            moses.root and located(moses.root),
            moses.mgiza_root and located(moses.mgiza_root),
            {name: located(path) for name, path in moses.programs.items()},
            settings.neural.beam,
        )


@dataclass(frozen=True)
class Job:
    """What a stage is given. It fills `out`, and may return facts about what it made."""

    folder: Folder
    needs: dict[str, Ref]
    out: Path
    scratch: Path
    environment: Environment
    # A file that outlasts a kill, for a long stage to resume from. It goes when the step is done.
    checkpoint: Path | None = None

    @property
    def threads(self) -> int:
        return self.environment.threads

    @property
    def memory_mb(self) -> int:
        return self.environment.memory_mb

    def input(self, need: str) -> Path:
        return self.folder.output(self.needs[need])

    def inputs(self, prefix: str) -> list[Path]:
        return [self.input(need) for need in self.needs if need.startswith(prefix)]

    def report(self, progress: str) -> None:
        """For the log, and the progress bar."""
        print(f"{PROGRESS_MARK}{progress}", flush=True)

    def pairs(self, data: list[Slice]) -> list[Pair]:
        return list(pairs_in(self.folder.store, data))


class Graph:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.steps: dict[Ref, Step] = {}

    def add(
        self,
        stage: Callable[[Job, T], object],
        spec: T,
        needs: dict[str, Ref],
        label: str = "",
        pairs: int = 0,
        *,
        stored: Iterable[str] = (),
        name: str | None = None,
    ) -> Ref:
        ref = f"{stage.__name__}/{name or content_name([spec, needs])}"
        step = Step(stage.__name__, spec, needs, label, pairs, sorted(set(stored)))
        if name or ref not in self.steps:
            self.steps[ref] = step
        return ref

    def spread(self, ref: Ref, shards: Iterable[Ref]) -> None:
        """Have a step join shards. Its output stays the same, and so does its name."""
        step = self.steps[ref]
        self.steps[ref] = msgspec.structs.replace(step, needs=step.needs | as_shards(shards))

    def unbuilt(self, targets: Iterable[Ref]) -> dict[Ref, Step]:
        """What must run to make the targets, each step after those that it needs."""
        steps: dict[Ref, Step] = {}

        def visit(ref: Ref) -> None:
            if ref in steps or self.folder.output(ref).is_dir():
                return
            if ref not in self.steps:
                raise FreshmtError(
                    f"{self.folder.output(ref)} is missing, and the live release was built from "
                    "it. Restore it, or rebuild everything with `freshmt slow --full --no-gate`."
                )
            for need in self.steps[ref].needs.values():
                visit(need)
            steps[ref] = self.steps[ref]

        for target in targets:
            visit(target)
        return steps


def as_shards(refs: Iterable[Ref]) -> dict[str, Ref]:
    return {f"{SHARD}{number}": ref for number, ref in enumerate(refs)}


def read_built(output: Path) -> Built[Any]:
    return msgspec.json.decode((output / BUILT).read_bytes(), type=Built)


def read_facts(output: Path, kind: type[T]) -> T:
    """What the stage returned that made this folder."""
    return msgspec.convert(read_built(output).facts, kind)
