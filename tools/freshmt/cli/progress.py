"""Shows an update's progress on standard error, and only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from freshmt.cycle.frozen import FrozenPlan
from freshmt.cycle.update import Tick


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
            left = [ref for ref in plan.steps if not plan.receipt(ref).exists()]
            running = [_activity(plan, ref) for ref in left if plan.log(ref).exists()]
            total = len(plan.steps)
            bar.update(
                task, total=total, completed=total - len(left), description=", ".join(running)
            )

        yield tick


def _activity(plan: FrozenPlan, ref: str) -> str:
    step = plan.steps[ref]
    if step.stage != "tune":
        return step.title
    lines = plan.log(ref).read_text("utf-8", "replace").splitlines()
    return " ".join([step.title, *[line for line in lines if line.startswith("iteration")][-1:]])
