"""`freshmt compare`."""

import signal
from textwrap import fill
from typing import Annotated

from cyclopts import Parameter
from msgspec import to_builtins

from freshmt.cli.common import HERE, DryRun, Json, Where, print_json, print_table
from freshmt.cli.progress import showing_progress
from freshmt.errors import InputError
from freshmt.evaluate.layouts.result import Comparison, Measured
from freshmt.records import FORMAT
from freshmt.update.comparison import Work, comparing, plan_comparison, run_comparison
from freshmt.update.plan import describe_step

_COLUMNS = ("row", "BLEU", "p", "chrF", "TER", "sent. BLEU", "not re-tuned", "pairs", "CPU s")


def compare(
    *,
    rows: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    since: str | None = None,
    new: int | None = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    where: Where = HERE,
) -> None:
    """Replay this project's history under each layout, and recommend one.

    Args:
        rows: Such as in-out 3-tables, or all. Default: the baselines and the layouts.
        since: The first batch after the slow update.
        new: How many pairs came after it. Default: about a quarter.
    """
    if since is not None and new is not None:
        raise InputError("Give --since or --new, not both.")
    project = where.open()
    if dry_run:
        _print_work(plan_comparison(project, rows, since, new), as_json)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with comparing(project), showing_progress("compare") as tick:
        comparison = run_comparison(project, plan_comparison(project, rows, since, new), tick)
    if as_json:
        print_json({"format": FORMAT, **to_builtins(comparison)})
    else:
        _print_comparison(comparison)


def _print_work(work: Work, as_json: bool) -> None:
    rows, pairs = [each.row for each in work.replay.rows], work.replay.history.sizes
    if as_json:
        steps = [step.describe(ref) for ref, step in work.steps.items()]
        listed = [{"name": row.name, "settings": row.settings} for row in rows]
        print_json({"rows": listed, "pairs": pairs, "steps": steps})
        return
    print(f"Rows: {', '.join(row.name for row in rows)}")
    print(f"Pairs: {', '.join(f'{count:,} {name}' for name, count in pairs.items())}")
    tunings = sum(step.stage == "tune" for step in work.steps.values())
    print(f"Would run, tuning {tunings} times:" if work.steps else "Everything is built already.")
    for step in work.steps.values():
        print(describe_step(step))


def _print_comparison(comparison: Comparison) -> None:
    def cells(row: Measured) -> list[object]:
        tuned, kept, cost = row.tuned, row.not_retuned, row.cost
        return [
            row.name + (" *" if row.name == comparison.configured else ""),
            tuned.bleu,
            None if row.name == comparison.against else f"{tuned.p:.3f}",
            *(tuned.chrf, tuned.ter, tuned.sentence_bleu),
            f"{kept.bleu - tuned.bleu:+.2f}" if kept else None,
            *((cost.pairs, f"{cost.cpu_seconds:.1f}") if cost else (None, None)),
        ]

    print(fill(comparison.summary, 100))
    print_table("", _COLUMNS, map(cells, comparison.rows))
    own = "* is config.yaml's. " if comparison.configured else ""
    print(
        f"{own}p is against {comparison.against}. Pairs and CPU s are the update's, tuning apart."
    )
    print(comparison.signature)
    if advice := comparison.recommendation:
        print(f"\nRecommended: {advice.row}\n{fill(advice.reason, 100)}")
        if advice.row != comparison.configured:
            lines = ", ".join(f"`{key}: {value}`" for key, value in advice.settings.items())
            print(f"Set {lines} in config.yaml, and run `freshmt slow`.")
