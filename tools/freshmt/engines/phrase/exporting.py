"""Writes a release as a folder that stock Moses runs."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from freshmt.engines.phrase.decode.ini import Feature, read_ini
from freshmt.engines.phrase.model_files import KINDS, MAPPED, TEXT, to_text
from freshmt.engines.phrase.system import CASING_MODELS, INI
from freshmt.engines.release import ABOUT
from freshmt.errors import InputError
from freshmt.files import atomically

_ROLES = {kind: role for role, kind in KINDS.items()}


def export_system(system: Path, folder: Path, *, relative: bool) -> None:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Name a new or empty folder.")
    if not relative and re.search(r"[\s#]", str(folder)):
        raise InputError(f"Moses cannot read a path such as '{folder}'. Pass --relative.")
    ini = read_ini(system / INI)
    with atomically(folder) as draft:
        shutil.copytree(system / Path(CASING_MODELS[0]).parent, draft / "casing")
        shutil.copyfile(system / ABOUT, draft / ABOUT)
        prefix = Path() if relative else folder
        features = [_exported(feature, system, draft, prefix) for feature in ini.features]
        replace(ini, features=features).write(draft / INI)


def _exported(feature: Feature, system: Path, draft: Path, prefix: Path) -> Feature:
    if "path" not in feature.options:
        return feature
    path = Path(feature.options["path"])
    if path.name == MAPPED:
        role = _ROLES[feature.kind]
        mapped, path = system / path, Path(feature.name, TEXT[role])
        (draft / feature.name).mkdir()
        to_text(role, mapped, draft / path)
    else:
        shutil.copytree(system / feature.name, draft / feature.name)
    return replace(feature, options=feature.options | {"path": str(prefix / path)})
