"""The toolbox that the `moses` section of the settings describes."""

import os
from pathlib import Path
from typing import Any

from freshmt.moses.tools import Toolbox


def toolbox(project: Path, moses: dict[str, Any]) -> Toolbox:
    def located(path: str | None) -> Path | None:
        return project / os.path.expanduser(path) if path else None  # noqa: PTH111

    programs = {name: str(located(path)) for name, path in moses["programs"].items()}
    return Toolbox(located(moses["root"]), located(moses["mgiza_root"]), programs)
