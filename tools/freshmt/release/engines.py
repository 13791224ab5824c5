"""Opens a release of any track for translating."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from freshmt.moses.configured import toolbox
from freshmt.moses.tools import Toolbox
from freshmt.release.system import describe
from freshmt.release.translator import open_translator

if TYPE_CHECKING:
    from freshmt.store.project import Project


class Engine(Protocol):
    def translate(self, segments: Sequence[str]) -> list[str]: ...

    def probe(self) -> None:
        """Translate something for real, and raise FreshmtError if that fails."""

    def close(self) -> None: ...


def open_engine(system: Path, tools: Toolbox, threads: int) -> Engine:
    if describe(system)["track"] == "nmt":
        from freshmt.release.neural import NeuralTranslator

        return NeuralTranslator(system)
    return open_translator(system, tools, threads)


def open_release(project: "Project", release: str) -> Engine:
    return open_engine(project.releases / release, project_tools(project), project.threads)


def project_tools(project: "Project") -> Toolbox:
    return toolbox(project.root, project.settings.moses.model_dump())
