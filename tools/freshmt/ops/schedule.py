"""The nightly and the weekly run, as cron lines or as systemd units; and a unit for the server."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from pathlib import Path

from freshmt.corpus.project import Project, is_project
from freshmt.engines.phrase.moses.tools import programs_for
from freshmt.errors import FreshmtError, InputError
from freshmt.files import atomically
from freshmt.records import content_name

DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")

# Neither cron nor systemd passes these on from the shell. None is a secret.
_CARRIED = ("MOSES_ROOT", "MGIZA_ROOT", "PYTHONPATH", "HF_HOME", "SLURM_CONF")
_LONGEST_CRON_COMMAND = 998
_MINUTES_APART, _NIGHT_MINUTES = 15, 240
# -P: the folder that cron starts in may hold a checkout called freshmt.
_FRESHMT = (sys.executable, "-P", "-m", "freshmt")


@dataclass(frozen=True)
class Run:
    kind: str
    at: time
    # None is every day.
    day: str | None = None

    def later(self, minutes: int, days: int = 0) -> "Run":
        past, minute = divmod(60 * self.at.hour + self.at.minute + minutes, 24 * 60)
        day = self.day and DAYS[(DAYS.index(self.day) + past + days) % len(DAYS)]
        return Run(self.kind, time(*divmod(minute, 60)), day)


def staggered(runs: list[Run], count: int, apart: int | None, spread_days: bool) -> list[list[Run]]:
    """The runs of each of `count` projects. By default, the last starts within four hours."""
    step = min(_MINUTES_APART, _NIGHT_MINUTES / count) if apart is None else apart
    return [[run.later(int(n * step), n * spread_days) for run in runs] for n in range(count)]


def cron_lines(project: Project, runs: list[Run]) -> list[str]:
    environment = [f"{name}={_for_cron(value)}" for name, value in _environment([project]).items()]
    lines = []
    for run in runs:
        words = [*environment, *map(_for_cron, _command(project, run)), "#", _name(project.root)]
        if len(os.fsencode(command := " ".join(words))) > _LONGEST_CRON_COMMAND:
            raise InputError("These paths make a line too long for cron. Use --systemd.")
        day = DAYS.index(run.day) if run.day else "*"
        lines.append(f"{run.at.minute} {run.at.hour} * * {day} {command}")
    return lines


def replace_cron_lines(roots: Sequence[Path], lines: list[str]) -> None:
    """Every line of the user's crontab that is not these projects' stays as it is."""
    listed = _call("crontab", "-l", unless=b"no crontab for|No such file")
    marks = tuple(f"# {_name(root)}".encode() for root in roots)
    before = listed.removesuffix(b"\n").split(b"\n") if listed else []
    after = [line for line in before if not line.endswith(marks)] + list(map(os.fsencode, lines))
    if after != before:
        _call("crontab", "-", given=b"".join(line + b"\n" for line in after))


def systemd_units(project: Project, runs: list[Run], catch_up: bool) -> dict[str, str]:
    """By file name. With `catch_up`, a run that was missed starts when the machine is back."""
    units = {}
    for run in runs:
        name = f"{_name(project.root)}-{run.kind}"
        about = f"[Unit]\nDescription=freshmt {run.kind} in {_for_systemd(str(project.root))}\n"
        service = _service([project], _command(project, run), "Type=oneshot")
        units[f"{name}.service"] = f"{about}\n{service}"
        when = f"{run.day.title() if run.day else ''} *-*-* {run.at:%H:%M}:00".strip()
        units[f"{name}.timer"] = (
            f"{about}\n[Timer]\nOnCalendar={when}\nPersistent={str(catch_up).lower()}\n\n"
            "[Install]\nWantedBy=timers.target\n"
        )
    return units


def server_unit(
    paths: Sequence[Path], projects: Sequence[Project], flags: Sequence[str]
) -> tuple[str, str]:
    """Its file name and its text. `paths` are what it serves: projects, or folders of them."""
    name = f"{_name(*paths)}-serve"
    lines = [
        "Restart=on-failure\nRestartSec=5\nRestartPreventExitStatus=2",
        "# The server finishes its requests, and then stops its decoders.\nKillMode=mixed",
        "# It restarts a decoder that was killed.\nOOMPolicy=continue",
    ]
    keys = [key for key in ("FRESHMT_API_KEY", "FRESHMT_WRITE_KEY") if os.environ.get(key)]
    if keys and is_project(paths[0]) and len(paths) == 1:
        lines += [
            f"# It does not start until this file sets {' and '.join(keys)}, as NAME=VALUE.",
            f"EnvironmentFile=%h/.config/{name}.env",
        ]
    service = _service(projects, [*_FRESHMT, "serve", *map(str, paths), *flags], *lines)
    text = f"[Unit]\nDescription=freshmt serve\n\n{service}\n[Install]\nWantedBy=default.target\n"
    return f"{name}.service", text


def _service(projects: Sequence[Project], command: list[str], *lines: str) -> str:
    program, *arguments = command
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    environment = (_for_systemd(f"{k}={v}") for k, v in _environment(projects).items())
    return "\n".join(
        [
            "[Service]",
            *lines,
            *(f"Environment={one}" for one in environment),
            f"ExecStart={' '.join(map(_for_systemd, words))}\n",
        ]
    )


def replace_systemd_units(
    roots: Sequence[Path], paths: Sequence[Path], units: dict[str, str]
) -> Path:
    """The user's own timers for the `roots`, and server for the `paths`. Returns their folder."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    _call("systemctl", "--user", "daemon-reload")  # Fails early where systemd is not running.
    patterns = [f"{_name(root)}-{kind}.*" for root in roots for kind in ("quick", "slow")]
    own = {path for one in (*patterns, f"{_name(*paths)}-serve.*") for path in folder.glob(one)}
    unwanted = [path for path in own if path.name not in units]
    if on := sorted(p.name for p in unwanted if p.name.endswith((".timer", "-serve.service"))):
        _call("systemctl", "--user", "disable", "--now", *on)
    for path in unwanted:
        path.unlink()
    for name, text in units.items():
        with atomically(folder / name) as draft:
            draft.write_bytes(os.fsencode(text))
    _call("systemctl", "--user", "daemon-reload")
    if timers := [name for name in units if name.endswith(".timer")]:
        _call("systemctl", "--user", "enable", "--now", *timers)
    return folder


def _name(*paths: Path) -> str:
    named = "\n".join(sorted(str(path.resolve()) for path in paths))
    return f"freshmt-{content_name(named)[:8]}"


def _command(project: Project, run: Run) -> list[str]:
    return [*_FRESHMT, "-C", str(project.root), run.kind, "--unattended"]


def _environment(projects: Sequence[Project]) -> dict[str, str]:
    def absolute(paths: str) -> str:
        return os.pathsep.join(
            str(Path(p).expanduser().absolute()) for p in paths.split(os.pathsep)
        )

    found = {name: absolute(os.environ[name]) for name in _CARRIED if os.environ.get(name)}
    programs = [
        "perl",
        "sbatch",
        *(name for one in projects for name in programs_for(one.settings)),
    ]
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
