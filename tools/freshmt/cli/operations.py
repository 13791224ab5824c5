"""Commands that keep projects running: serve and schedule."""

import os
from datetime import datetime, time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from freshmt.cli.common import HERE, Where
from freshmt.corpus.project import Project, open_project, project_roots
from freshmt.errors import InputError
from freshmt.ops.schedule import (
    DAYS,
    Run,
    cron_lines,
    replace_cron_lines,
    replace_systemd_units,
    server_unit,
    staggered,
    systemd_units,
)

Megabytes = Annotated[int | None, Parameter(validator=validators.Number(gte=1), metavar="MB")]


def serve(
    *projects: Path,
    host: str | None = None,
    port: int | None = None,
    memory: Megabytes = None,
    where: Where = HERE,
) -> None:
    """Translate and take post-edits over HTTP, following the live release.

    Args:
        projects: Projects, or folders of them. Default: the project in hand.
        host: Address to listen on. Default: server.host, or 127.0.0.1 for many projects.
        port: 0 takes any free one. Default: server.port, or 8080 for many projects.
        memory: For many projects: past this, the least used engines are unloaded. Default: half
            of the machine's.
    """
    from freshmt.serve.server import serve_alone, serve_many

    if project := where.alone(projects):
        _check_memory(memory, project)
        serve_alone(project, where.roots(projects)[0], host, port)
    else:
        serve_many([where.root / path for path in projects], host, port, memory)


def schedule(
    *projects: Path,
    systemd: bool = False,
    install: bool = False,
    remove: bool = False,
    quick_at: str = "02:00",
    slow_at: str = "03:00",
    slow_on: str | None = None,
    apart: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    host: str | None = None,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=65535))] = None,
    memory: Megabytes = None,
    where: Where = HERE,
) -> None:
    """Print or install a nightly quick and a weekly slow update.

    Args:
        projects: Projects, or folders of them. Default: the project in hand.
        systemd: systemd timers, not cron lines; and a unit for the server.
        install: Install them for this user.
        remove: Remove what --install put there.
        quick_at: The first project's local time, as HH:MM.
        slow_at: The first project's local time, as HH:MM.
        slow_on: The slow update's day, from mon to sun. Default: sun for the first project, mon
            for the second, and so on.
        apart: Minutes from one project to the next. Default: 15, or less if the last would start
            over four hours after the first.
        host: For the server's unit, as for `serve`.
        port: Likewise.
        memory: Likewise.
    """
    if install and remove:
        raise InputError("Give --install or --remove, not both.")
    if (day := (slow_on or "sun").lower()) not in DAYS:
        raise InputError(f"--slow-on {slow_on}: give one of {', '.join(DAYS)}.")
    chosen = {"host": host, "port": port, "memory": memory}
    flags = [f"--{name}={value}" for name, value in chosen.items() if value]
    if flags and not systemd:
        raise InputError(f"{flags[0]} is for the server's unit. Add --systemd.")
    paths = [Path(os.path.abspath(where.root / path)) for path in projects or [Path()]]  # noqa: PTH100
    if remove:
        _remove_schedule(paths, systemd)
        return
    alone = where.alone(projects)
    _check_memory(memory, alone)
    opened = [alone] if alone else list(map(open_project, where.roots(projects)))
    first = [Run("quick", _time(quick_at)), Run("slow", _time(slow_at), day)]
    nights = zip(opened, staggered(first, len(opened), apart, slow_on is None), strict=True)
    roots = [project.root for project in opened]
    if not systemd:
        lines = [line for project, runs in nights for line in cron_lines(project, runs)]
        if install:
            replace_cron_lines(roots, lines)
            print("Installed in your crontab:")
        print("\n".join(lines))
        return
    units: dict[str, str] = {}
    for project, runs in nights:
        # Many would all catch up at the same moment.
        units |= systemd_units(project, runs, catch_up=bool(alone))
    server, text = server_unit(paths, opened, flags)
    units[server] = text
    if install:
        folder = replace_systemd_units(roots, paths, units)
        print(f"Installed in {folder}. `loginctl enable-linger` keeps them on after logout.")
        print(f"To run the server too: systemctl --user enable --now {server}")
    else:
        print("\n".join(f"# {name}\n{text}" for name, text in units.items()), end="")


def _remove_schedule(paths: list[Path], systemd: bool) -> None:
    # A project itself may be gone.
    roots = [*paths, *project_roots([path for path in paths if path.is_dir()])]
    if systemd:
        replace_systemd_units(roots, paths, {})
    else:
        replace_cron_lines(roots, [])
    for path in paths:
        print(f"{path} has no {'timers' if systemd else 'cron lines'} of freshmt's now.")


def _check_memory(memory: int | None, alone: Project | None) -> None:
    if memory and alone:
        raise InputError("--memory is for many projects. One that is served alone stays loaded.")


def _time(text: str) -> time:
    try:
        return datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise InputError(f"'{text}' is not a time such as 02:30.") from None
