"""Commands that keep a project running: serve and schedule."""

from datetime import datetime, time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from freshmt.cli.common import HERE, Where
from freshmt.errors import InputError
from freshmt.ops.schedule import (
    DAYS,
    Run,
    cron_lines,
    replace_cron_lines,
    replace_systemd_units,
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
        if memory:
            raise InputError("--memory is for many projects. One served alone stays loaded.")
        serve_alone(project, where.roots(projects)[0], host, port)
    else:
        serve_many([where.root / path for path in projects], host, port, memory)


def schedule(
    *,
    systemd: bool = False,
    install: bool = False,
    remove: bool = False,
    quick_at: str = "02:00",
    slow_at: str = "03:00",
    slow_on: str = "sun",
    where: Where = HERE,
) -> None:
    """Print or install a nightly quick and a weekly slow update.

    Args:
        systemd: systemd timers, not cron lines.
        install: Install them for this user.
        remove: Remove what --install put there.
        quick_at: Local time, as HH:MM.
        slow_at: Local time, as HH:MM.
        slow_on: The slow update's day, from mon to sun.
    """
    if install and remove:
        raise InputError("Give --install or --remove, not both.")
    if slow_on.lower() not in DAYS:
        raise InputError(f"--slow-on {slow_on}: give one of {', '.join(DAYS)}.")
    if remove:  # The project itself may be gone.
        root = where.root.resolve()
        if systemd:
            replace_systemd_units(root, {})
        else:
            replace_cron_lines(root, [])
        print(f"{root} has no {'timers' if systemd else 'cron lines'} of freshmt's now.")
        return
    project = where.open()
    runs = [Run("quick", _time(quick_at)), Run("slow", _time(slow_at), slow_on.lower())]
    if systemd:
        units = systemd_units(project, runs)
        if install:
            folder = replace_systemd_units(project.root, units)
            print(f"Installed in {folder}. `loginctl enable-linger` keeps them on after logout.")
        else:
            print("\n".join(f"# {name}\n{text}" for name, text in units.items()), end="")
        return
    lines = cron_lines(project, runs)
    if install:
        replace_cron_lines(project.root, lines)
        print("Installed in your crontab:")
    print("\n".join(lines))


def _time(text: str) -> time:
    try:
        return datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise InputError(f"'{text}' is not a time such as 02:30.") from None
