"""A neural system is a Hugging Face model folder, with a `system.json` beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from freshmt.config.neural import NeuralSettings
from freshmt.files import write_json
from freshmt.nmt.extra import require_extra
from freshmt.release.system import ABOUT, FORMAT, describe, probe_with

MODEL = "model"


def write_about(system: Path, languages: list[str], neural: dict[str, Any]) -> None:
    source, target = languages
    about = {"track": "nmt", "source": source, "target": target, "neural": neural}
    write_json(system / ABOUT, {"format": FORMAT, **about})


def read_neural(system: Path) -> tuple[Path, NeuralSettings, tuple[str, str]]:
    """The model's folder, settings and languages."""
    about = describe(system)
    # The machine that translates need not have the GPU of the one that trained.
    device = "cpu" if about["neural"]["device"] == "cpu" else "auto"
    settings = NeuralSettings(**about["neural"] | {"device": device})
    return system / MODEL, settings, (about["source"], about["target"])


class NeuralTranslator:
    def __init__(self, system: Path) -> None:
        require_extra()
        from freshmt.nmt.static import Translator

        self._translator = Translator(*read_neural(system))

    def translate(self, segments: Sequence[str]) -> list[str]:
        return self._translator.translate(segments)

    def probe(self) -> None:
        probe_with(self.translate)

    def close(self) -> None:
        """It holds nothing but memory."""
