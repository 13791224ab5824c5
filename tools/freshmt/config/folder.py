"""Where things are in a project folder. Jobs use this too, so it knows no settings."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def config(self) -> Path:
        return self.root / "config.yaml"

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def releases(self) -> Path:
        return self.root / "releases"

    @property
    def cycles(self) -> Path:
        return self.root / "cycles"

    def cycle(self, number: int) -> Path:
        return self.cycles / str(number)

    def cycle_numbers(self) -> list[int]:
        """Of the cycles that have a folder, oldest first."""
        return sorted(int(path.name) for path in self.cycles.glob("*") if path.name.isdecimal())

    def live(self, engine: str) -> Path:
        return self.root / "live" / engine

    def output(self, step: str) -> Path:
        """The folder that a step makes."""
        stage, _, name = step.partition("/")
        return self.releases / name if stage == "release" else self.models / step
