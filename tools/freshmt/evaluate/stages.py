"""Translates held-out pairs with a finished system, exactly as a user would."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import to_builtins

from freshmt.corpus.slices import Slice, size_of
from freshmt.engines.interface import Planning
from freshmt.engines.release import Metrics
from freshmt.engines.steps import Job, Ref
from freshmt.files import read_lines, write_lines
from freshmt.records import Record
from freshmt.text.style import Conventions

if TYPE_CHECKING:
    from freshmt.config.settings import Settings
    from freshmt.evaluate.bootstrap import Comparison

_OUTPUT, _REFERENCE = "output.txt", "reference.txt"


class ScoreOptions(Record, frozen=True):
    lowercase: bool
    language: str

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        return cls(settings.casing == "lower", settings.target)


class Translating(Record, frozen=True, omit_defaults=True):
    data: list[Slice]
    conventions: Conventions
    score: ScoreOptions | None = None
    # The job has it from its environment. Here it gives the step another name.
    beam: int = 2


def translate(job: Job, spec: Translating) -> Metrics | None:
    from freshmt.translate.pipeline import open_system

    pairs = job.pairs(spec.data)
    references = [target for _, target in pairs]
    with closing(open_system(job.input("system"), job.environment, spec.conventions)) as translator:
        outputs = translator.translate([source for source, _ in pairs])
    write_lines(job.out / _OUTPUT, outputs)
    write_lines(job.out / _REFERENCE, references)
    if spec.score is None:
        return None
    from freshmt.evaluate.metrics import evaluate

    return evaluate(outputs, references, **to_builtins(spec.score))


def plan_translation(
    planning: Planning,
    label: str,
    system: Ref,
    data: list[Slice],
    score: ScoreOptions | None = None,
) -> Ref:
    graph, snapshot, settings, _ = planning
    conventions = Conventions(snapshot.style, settings.protected)
    spec = Translating(data, conventions, score, settings.neural.beam)
    stored = (piece.batch for piece in data)
    return graph.add(translate, spec, {"system": system}, label, size_of(data), stored=stored)


def compare_translations(ours: Path, theirs: Path, score: ScoreOptions, seed: int) -> "Comparison":
    """Of two `translate` steps on the same pairs."""
    from freshmt.evaluate.bootstrap import compare

    files = ours / _OUTPUT, theirs / _OUTPUT, ours / _REFERENCE
    candidate, baseline, references = (list(read_lines(file)) for file in files)
    return compare(candidate, baseline, references, seed=seed, **to_builtins(score))
