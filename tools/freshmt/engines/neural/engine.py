"""The neural engine, as the rest of freshmt sees it. Nothing here needs PyTorch."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from freshmt.corpus.slices import Slice
from freshmt.engines.interface import Candidate, Engine, Lineage, Model, Planning
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Environment, Ref
from freshmt.errors import InputError
from freshmt.records import Record

if TYPE_CHECKING:
    from freshmt.config.settings import Settings
    from freshmt.corpus.project import Project

_MODULES = ("ctranslate2", "torch", "transformers", "sentencepiece", "tantivy")


class ModelChoice(Record, frozen=True):
    """The settings that say which model it is. Only a slow update changes them."""

    model: str
    prefix: str | None
    source_code: str | None
    target_code: str | None


class NeuralLineage(Lineage, frozen=True):
    fixed: ModelChoice
    trained: list[Slice]
    general: list[Slice] = []
    # The step that trained its base model from nothing.
    base: Ref | None = None

    def slices(self) -> list[Slice]:
        return self.trained

    def replayed(self) -> list[Slice]:
        return self.general

    def steps(self) -> list[Ref]:
        return [self.base] if self.base else []


class NeuralEngine(Engine[NeuralLineage]):
    name = "nmt"
    title = "neural"
    lineage = NeuralLineage
    batched_calls = 8

    def is_on(self, settings: Settings) -> bool:
        return settings.neural.model is not None

    def plan(
        self, planning: Planning, base: Manifest[NeuralLineage] | None
    ) -> Candidate[NeuralLineage]:
        from freshmt.engines.neural.plan import plan_neural

        return plan_neural(planning, base)

    def require(self, settings: Settings, environment: Environment) -> None:
        require_extra()

    def load(self, system: Path, environment: Environment) -> Model:
        require_extra()
        from freshmt.engines.neural.serving import StaticModel

        return StaticModel(system, environment)

    def serve(self, project: Project, release: Manifest[NeuralLineage]) -> Model:
        if project.settings.neural.strategy == "static" or not self.is_on(project.settings):
            return super().serve(project, release)
        require_extra()
        from freshmt.engines.neural.serving import NeuralLearner

        return NeuralLearner(project, release)


def require_extra() -> None:
    """The libraries are an optional install. Call this before importing a module that uses one."""
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        raise InputError(
            f"The neural engine needs {', '.join(missing)}. Install the extra freshmt[nmt]: "
            "in freshmt's source folder, run pip install '.[nmt]'"
        )


ENGINE = NeuralEngine()
