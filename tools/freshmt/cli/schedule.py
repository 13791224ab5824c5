"""`freshmt schedule`."""

import argparse
from datetime import datetime, time

from freshmt.cli.common import Args, Commands, command, project_of


def add_commands(commands: Commands) -> None:
    parser = command(commands, "schedule", schedule)
    parser.add_argument("--systemd", action="store_true", help="systemd timers, not cron lines")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--install", action="store_true", help="install them for this user")
    action.add_argument("--remove", action="store_true", help="remove what --install put there")
    for flag, default in (("--quick-at", "02:00"), ("--slow-at", "03:00")):
        parser.add_argument(
            flag, metavar="HH:MM", type=_time, default=default, help=f"local time ({default})"
        )
    parser.add_argument(
        "--slow-on",
        type=str.lower,
        choices=["mon", "tue", "wed", "thu", "fri", "sat", "sun"],
        default="sun",
        help="the slow update's day (sun)",
    )


def _time(text: str) -> time:
    try:
        return datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a time such as 02:30") from None


def schedule(args: Args) -> None:
    """print or install a nightly quick and a weekly slow update"""
    from freshmt.cycle import schedule

    if args.remove:  # The project itself may be gone.
        root = args.project.resolve()
        if args.systemd:
            schedule.replace_systemd_units(root, {})
        else:
            schedule.replace_cron_lines(root, [])
        print(f"{root} has no {'timers' if args.systemd else 'cron lines'} of freshmt's now.")
        return
    project = project_of(args)
    runs = [schedule.Run("quick", args.quick_at), schedule.Run("slow", args.slow_at, args.slow_on)]
    if args.systemd:
        units = schedule.systemd_units(project, runs)
        if args.install:
            folder = schedule.replace_systemd_units(project.root, units)
            print(f"Installed in {folder}. `loginctl enable-linger` keeps them on after logout.")
        else:
            print("\n".join(f"# {name}\n{text}" for name, text in units.items()), end="")
        return
    lines = schedule.cron_lines(project, runs)
    if args.install:
        schedule.replace_cron_lines(project.root, lines)
        print("Installed in your crontab:")
    print("\n".join(lines))
