"""Shows an update's progress on standard error, and only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from freshmt.engines.steps import PROGRESS_MARK, Step
from freshmt.update.frozen import FrozenPlan
from freshmt.update.scheduler import Tick


@contextmanager
def showing_progress(kind: str) -> Iterator[Tick]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.SpinnerColumn(),
        kind,
        rich.BarColumn(20),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.description}", markup=False),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def tick(plan: FrozenPlan) -> None:
            left, total = plan.unfinished(), len(plan.read().targets)
            running = [_activity(s, log) for r, s in left.items() if (log := plan.log(r)).exists()]
            bar.update(
                task, total=total, completed=total - len(left), description=", ".join(running)
            )

        yield tick


def _activity(step: Step, log: Path) -> str:
    _, found, said = log.read_text("utf-8", "replace").rpartition(PROGRESS_MARK)
    return " ".join([step.title, *said.splitlines()[: bool(found)]])
