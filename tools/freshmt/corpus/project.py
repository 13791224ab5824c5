"""A project as the head process and the server see it: folder, settings and ledger."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from freshmt.config.folder import Folder
from freshmt.config.settings import Settings
from freshmt.config.yaml_file import load_settings, render_config
from freshmt.corpus.ledger import Ledger
from freshmt.errors import InputError
from freshmt.files import atomically


@dataclass(frozen=True)
class Project(Folder):
    settings: Settings

    @property
    def state(self) -> Path:
        # Path.expanduser raises on an unknown user; like a shell, this leaves the name alone.
        return self.root / os.path.expanduser(self.settings.state_dir)  # noqa: PTH111

    @property
    def ledger_file(self) -> Path:
        return self.state / "ledger.sqlite"

    @property
    def threads(self) -> int:
        return self.settings.threads or len(os.sched_getaffinity(0))

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        path = self.ledger_file
        if not path.exists() and any(self.store.glob("[!.]*")):
            raise InputError(
                f"{path} is missing, though {self.store} holds data. "
                "Move the state folder there, or correct `state_dir` in config.yaml."
            )
        with closing(Ledger(path, self.store)) as ledger:
            ledger.check_languages(self.settings.source, self.settings.target)
            if not self.state.resolve().is_relative_to(self.root):
                self._claim(ledger)
            yield ledger

    @contextmanager
    def ledger_to_read(self) -> Iterator[Ledger]:
        """It opens on a full disk too, where SQLite cannot make its files beside the ledger."""
        with ExitStack() as opened:
            try:
                ledger = opened.enter_context(self.ledger())
            except sqlite3.OperationalError:
                if (wal := Path(f"{self.ledger_file}-wal")).exists() and wal.stat().st_size:
                    raise
                ledger = Ledger(self.ledger_file, self.store, immutable=True)
                opened.callback(ledger.close)
            yield ledger

    def _claim(self, ledger: Ledger) -> None:
        """A copy of the project must not write to the original's ledger. A move is welcome."""
        owner = ledger.fact("project_folder")
        if owner == str(self.root):
            return
        if owner and Folder(Path(owner)).config.is_file():
            other = open_project(Path(owner))
            if not other.root.samefile(self.root) and other.state.resolve() == self.state.resolve():
                raise InputError(
                    f"{self.state} belongs to the project in {owner}. Copy that folder too, "
                    f"and name the copy as `state_dir` in {self.config}."
                )
        ledger.set_fact("project_folder", str(self.root))


def open_project(root: Path, overrides: Mapping[str, Any] | None = None) -> Project:
    folder = Folder(root.resolve())
    if not folder.config.is_file():
        raise InputError(
            f"{folder.root} is not a project: it has no config.yaml. "
            "Name one with -C DIR, or make one with `freshmt init DIR --source en --target fr`."
        )
    return Project(folder.root, load_settings(folder.config, overrides))


def project_roots(paths: Sequence[Path]) -> list[Path]:
    """Each path is a project, or a folder of them. A project is named by its path's last part.

    Links are not followed, so that one can give a project another name.
    """
    roots: dict[Path, Path] = {}
    for path in (Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Name a project, or a folder of projects.")
        for root in [path] if is_project(path) else filter(is_project, sorted(path.glob("[!.]*"))):
            roots.setdefault(root.resolve(), root)
    return list(roots.values())


def is_project(path: Path) -> bool:
    # Path.is_file raises in a folder that may not be read, such as lost+found.
    return os.path.isfile(Folder(path).config)  # noqa: PTH113


def create_project(root: Path, settings: Settings) -> Project:
    project = Project(root.resolve(), settings)
    if project.config.exists():
        raise InputError(f"{project.config} already exists. Edit it, or choose another folder.")
    # It holds keys and a client's text.
    project.root.mkdir(parents=True, exist_ok=True)
    project.root.chmod(0o700)
    with atomically(project.config) as draft:
        draft.write_text(render_config(settings), encoding="utf-8")
    project.inbox.mkdir(exist_ok=True)
    return project
