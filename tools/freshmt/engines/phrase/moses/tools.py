"""Finds the user's own Moses, MGIZA and KenLM programs."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from freshmt.engines.steps import Environment
from freshmt.errors import InputError

if TYPE_CHECKING:
    from freshmt.config.settings import Settings

DecoderProgram = Literal["moses", "moses2"]

_MGIZA = {
    "mkcls": "word classes for MGIZA",
    "snt2cooc": "word co-occurrences for MGIZA",
    "mgiza": "word alignment",
}
_MOSES = {
    "symal": "joining the two alignment directions",
    "extract": "phrase extraction",
    "score": "phrase scoring",
    "consolidate": "joining the halves of a phrase table",
    "lexical-reordering-score": "the reordering table",
    "CreateProbingPT": "binary phrase tables",
    "processLexicalTableMin": "binary reordering tables",
    "lmplz": "language models",
    "build_binary": "binary language models",
    "moses": "decoding",
    "moses2": "faster decoding and serving",
    "mosesserver": "serving",
    "kbmira": "tuning",
}
# Moses builds these only with Mmsapt, its sampling phrase table.
_MMSAPT = dict.fromkeys(["mtt-build", "symal2mam", "mmlex-build"], "online learning")
PURPOSES = {**_MGIZA, **_MOSES, **_MMSAPT, "sort": "sorting phrases"}
NO_MMSAPT = (
    "Between updates, this Moses learns only exact repeats. For words and phrases too, "
    "rebuild it with `--with-mm`, and restart the server."
)

# Moses's programs cannot say how they were built, but each option leaves its library's symbols.
_OPTION_MARKS = {
    "cmph": b"cmph_",
    "xmlrpc-c": b"xmlrpc_c",
    "Mmsapt": b"PhraseDictionaryBitextSampling",
}
_WANTED_OPTIONS = {
    "moses": ["cmph", "xmlrpc-c"],
    "moses2": ["cmph", "xmlrpc-c"],
    "mosesserver": ["cmph", "xmlrpc-c", "Mmsapt"],
    "processLexicalTableMin": ["cmph"],
}


@dataclass(frozen=True)
class ToolReport:
    name: str
    path: Path | None
    purpose: str
    built_with: list[str]
    # What to do about a missing program or build option; empty when all is well.
    advice: str


@dataclass(frozen=True)
class Toolbox:
    moses_root: Path | None = None
    mgiza_root: Path | None = None
    # A program's name -> its path. Nothing else is tried for that program.
    programs: Mapping[str, str] = field(default_factory=dict)

    def find(self, name: str) -> Path:
        """The program's absolute path: from the config, the environment's root, or PATH."""
        path = self._locate(name)
        if path is None:
            raise InputError(f"Cannot find {name}. {self._cure(name)}")
        return path

    def require(self, names: Iterable[str]) -> None:
        """Stop before any work, naming every program that is missing."""
        missing: dict[str, list[str]] = {}
        for name in dict.fromkeys(names):
            if self._locate(name) is None:
                missing.setdefault(self._cure(name), []).append(name)
        if missing:
            raise InputError(
                "\n".join(f"Cannot find {', '.join(n)}. {cure}" for cure, n in missing.items())
            )

    def built_with(self, name: str) -> list[str]:
        """Which of the build options that matter to this program it has."""
        wanted, path = _WANTED_OPTIONS.get(name, []), self._locate(name)
        binary = path.read_bytes() if wanted and path else b""
        return [option for option in wanted if _OPTION_MARKS[option] in binary]

    def lacks_mmsapt(self) -> bool:
        missing = any(self._locate(name) is None for name in _MMSAPT)
        return missing or "Mmsapt" not in self.built_with("mosesserver")

    def survey(self) -> list[ToolReport]:
        return [self._report(name) for name in PURPOSES]

    def _report(self, name: str) -> ToolReport:
        path = self._locate(name)
        if path is None:
            return ToolReport(name, None, PURPOSES[name], [], self._cure(name))
        options = self.built_with(name)
        lacking = [option for option in _WANTED_OPTIONS.get(name, []) if option not in options]
        advice = f"Rebuild Moses with {' and '.join(lacking)}." if lacking else ""
        if lacking == ["Mmsapt"]:
            advice = NO_MMSAPT
        return ToolReport(name, path, PURPOSES[name], options, advice)

    def _locate(self, name: str) -> Path | None:
        if name in self.programs:
            candidates = [self.programs[name]]
        else:
            folders = [folder for root in self._roots(name) for folder in (root / "bin", root)]
            candidates = [*(str(folder.absolute() / name) for folder in folders), name]
        found = next(filter(None, map(shutil.which, candidates)), None)
        return Path(found).absolute() if found else None

    def _roots(self, name: str) -> list[Path]:
        moses = [self.moses_root, os.environ.get("MOSES_ROOT")]
        mgiza = [self.mgiza_root, os.environ.get("MGIZA_ROOT")]
        # MGIZA ships a symal of its own, so aligning needs no Moses.
        roots = mgiza if name in _MGIZA else moses + mgiza if name == "symal" else moses
        return [Path(root) for root in roots if root]

    def _cure(self, name: str) -> str:
        if name in self.programs:
            return f"The config gives {self.programs[name]}, which is not a program. Correct it."
        if name in _MGIZA:
            return "Install MGIZA, and set MGIZA_ROOT to the folder of its programs."
        if name in _MMSAPT:
            return NO_MMSAPT
        if name in _MOSES:
            return (
                "Build Moses with cmph and xmlrpc-c, and set MOSES_ROOT to the folder that "
                "holds its bin/."
            )
        return "Install GNU coreutils, or put its folder on PATH."


def programs_for(settings: "Settings") -> list[str]:
    """Those that an update with these settings runs."""
    by_stage = {
        "align": ["mkcls", "snt2cooc", "mgiza", "symal"],
        "table": ["extract", "sort", "score", "consolidate", "lexical-reordering-score"],
        "lm": ["lmplz"],
        "decode": [settings.moses.decoder, "CreateProbingPT", "build_binary"],
        "tune": ["kbmira"],
    }
    on_moses = (stage for stage in by_stage if settings.toolchain_of(stage) == "moses")
    return [name for stage in on_moses for name in by_stage[stage]]


def toolbox(environment: Environment) -> Toolbox:
    roots = (environment.moses_root, environment.mgiza_root)
    moses, mgiza = (Path(root) if root else None for root in roots)
    return Toolbox(moses, mgiza, environment.programs)
