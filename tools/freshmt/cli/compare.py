"""`freshmt compare`."""

import signal
from textwrap import fill
from typing import TYPE_CHECKING

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of

if TYPE_CHECKING:
    from freshmt.compare.result import Comparison, Measured
    from freshmt.compare.running import Work

_COLUMNS = ("row", "BLEU", "p", "chrF", "TER", "sent. BLEU", "not re-tuned", "pairs", "CPU s")


def add_commands(commands: Commands) -> None:
    parser = command(commands, "compare", compare, json_flag=True)
    parser.add_argument(
        "--rows",
        nargs="+",
        default=[],
        metavar="ROW",
        help="such as in-out 3-tables, or all (default: the baselines and the layouts)",
    )
    split = parser.add_mutually_exclusive_group()
    split.add_argument("--since", metavar="BATCH", help="the first batch after the slow update")
    split.add_argument(
        "--new", type=int, metavar="PAIRS", help="how many came after it (default: about a quarter)"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the work; do none of it")


def compare(args: Args) -> None:
    """replay this project's history under each layout, and recommend one"""
    from freshmt.cli.progress import showing_progress
    from freshmt.compare.running import comparing, plan_comparison, run_comparison

    project = project_of(args)
    if args.dry_run:
        _print_work(plan_comparison(project, args.rows, args.since, args.new), args.json)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with comparing(project), showing_progress("compare") as tick:
        work = plan_comparison(project, args.rows, args.since, args.new)
        comparison = run_comparison(project, work, tick)
    if args.json:
        print_json(comparison.model_dump())
    else:
        _print_comparison(comparison)


def _print_work(work: "Work", as_json: bool) -> None:
    from freshmt.cycle.summary import describe_step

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


def _print_comparison(comparison: "Comparison") -> None:
    def cells(row: "Measured") -> list[object]:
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
