"""The nightly and the weekly run, as cron lines or as systemd units."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import time
from pathlib import Path

from freshmt.corpus.project import Project
from freshmt.engines.phrase.moses.tools import programs_for
from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically
from freshmt.records import content_name

DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")

# Neither cron nor systemd passes these on from the shell. None is a secret.
_CARRIED = ("MOSES_ROOT", "MGIZA_ROOT", "PYTHONPATH", "HF_HOME", "SLURM_CONF")
_LONGEST_CRON_COMMAND = 998


@dataclass(frozen=True)
class Run:
    kind: str
    at: time
    # None is every day.
    day: str | None = None


def cron_lines(project: Project, runs: list[Run]) -> list[str]:
    environment = [f"{name}={_for_cron(value)}" for name, value in _environment(project).items()]
    lines = []
    for run in runs:
        words = [*environment, *map(_for_cron, _command(project, run)), "#", _name(project.root)]
        if len(os.fsencode(command := " ".join(words))) > _LONGEST_CRON_COMMAND:
            raise InputError("These paths make a line too long for cron. Use --systemd.")
        day = DAYS.index(run.day) if run.day else "*"
        lines.append(f"{run.at.minute} {run.at.hour} * * {day} {command}")
    return lines


def replace_cron_lines(root: Path, lines: list[str]) -> None:
    """Every line of the user's crontab that is not this project's stays as it is."""
    listed = _call("crontab", "-l", unless=b"no crontab for|No such file")
    mark = f"# {_name(root)}".encode()
    before = listed.removesuffix(b"\n").split(b"\n") if listed else []
    after = [line for line in before if not line.endswith(mark)] + list(map(os.fsencode, lines))
    if after != before:
        _call("crontab", "-", given=b"".join(line + b"\n" for line in after))


def systemd_units(project: Project, runs: list[Run]) -> dict[str, str]:
    """By file name."""
    units = {}
    for run in runs:
        name = f"{_name(project.root)}-{run.kind}"
        program, *arguments = _command(project, run)
        words = [program, *(argument.replace("$", "$$") for argument in arguments)]
        about = f"[Unit]\nDescription=freshmt {run.kind} in {_for_systemd(str(project.root))}\n"
        units[f"{name}.service"] = "\n".join(
            [
                about,
                "[Service]\nType=oneshot",
                *(
                    f"Environment={_for_systemd(f'{k}={v}')}"
                    for k, v in _environment(project).items()
                ),
                f"ExecStart={' '.join(map(_for_systemd, words))}\n",
            ]
        )
        when = f"{run.day.title() if run.day else ''} *-*-* {run.at:%H:%M}:00".strip()
        units[f"{name}.timer"] = (
            f"{about}\n[Timer]\nOnCalendar={when}\nPersistent=true\n\n"
            "[Install]\nWantedBy=timers.target\n"
        )
    return units


def replace_systemd_units(root: Path, units: dict[str, str]) -> Path:
    """They are the user's own units. Returns their folder."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    _call("systemctl", "--user", "daemon-reload")  # Fails early where systemd is not running.
    unwanted = [path for path in folder.glob(f"{_name(root)}-*") if path.name not in units]
    if timers := sorted(path.name for path in unwanted if path.suffix == ".timer"):
        _call("systemctl", "--user", "disable", "--now", *timers)
    for path in unwanted:
        path.unlink()
    for name, text in units.items():
        with atomically(folder / name) as draft:
            draft.write_bytes(os.fsencode(text))
    _call("systemctl", "--user", "daemon-reload")
    if timers := [name for name in units if name.endswith(".timer")]:
        _call("systemctl", "--user", "enable", "--now", *timers)
    return folder


def _name(root: Path) -> str:
    return f"freshmt-{content_name(str(root))[:8]}"


def _command(project: Project, run: Run) -> list[str]:
    # -P: the folder that cron starts in may hold a checkout called freshmt.
    python = [sys.executable, "-P", "-m", "freshmt"]
    return [*python, "-C", str(project.root), run.kind, "--unattended"]


def _environment(project: Project) -> dict[str, str]:
    def absolute(paths: str) -> str:
        return os.pathsep.join(
            str(Path(p).expanduser().absolute()) for p in paths.split(os.pathsep)
        )

    found = {name: absolute(os.environ[name]) for name in _CARRIED if os.environ.get(name)}
    programs = ["perl", "sbatch", *programs_for(project.settings)]
    folders = [
        str(Path(path).absolute().parent)
        for name in programs
        if (path := shutil.which(name)) and not shutil.which(name, path=os.defpath)
    ]
    if folders:
        found["PATH"] = os.pathsep.join(dict.fromkeys([*folders, os.defpath]))
    return found


def _for_cron(word: str) -> str:
    """To cron, % ends the command even inside quotes, and crons differ on a double backslash."""
    pieces = filter(None, re.split(r"(%|\\)", _one_line(word)))
    return "".join("\\%" if piece == "%" else shlex.quote(piece) for piece in pieces)


def _for_systemd(word: str) -> str:
    escaped = _one_line(word).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"' if re.search(r"[^\w/.=:-]", word) else word


def _one_line(word: str) -> str:
    if re.search(r"[\x00-\x1f]", word):
        raise InputError(
            f"{word!r} has a control character, which no schedule can hold. Rename it."
        )
    return word


def _call(*command: str, given: bytes = b"", unless: bytes | None = None) -> bytes:
    """A failure whose message matches `unless` gives no output."""
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, env=os.environ | {"LC_ALL": "C"}
        )
    except OSError as error:
        raise FreshmtError(f"Cannot run {command[0]}: {error.strerror}. Install it.") from error
    if not done.returncode:
        return done.stdout
    if unless and re.search(unless, done.stderr):
        return b""
    cause = done.stderr.decode(errors="replace").strip()
    raise FreshmtError(f"`{' '.join(command)}` failed: {cause}")
