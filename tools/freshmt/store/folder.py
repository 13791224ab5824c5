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
    def models(self) -> Path:
        return self.root / "models"

    @property
    def releases(self) -> Path:
        return self.root / "releases"

    def cycle(self, number: int) -> Path:
        return self.root / "cycles" / str(number)

    def live(self, track: str) -> Path:
        return self.root / "live" / track
