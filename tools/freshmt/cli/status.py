"""Commands that tell how a project stands."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from freshmt.cli.common import HERE, Json, Where, print_json, print_table, warn
from freshmt.engines import engine_named
from freshmt.errors import FreshmtError, InputError, counted
from freshmt.files import atomically
from freshmt.ops.status import project_status, status_among_many


def status(
    *projects: Path, check: bool = False, as_json: Json = False, where: Where = HERE
) -> None:
    """Show the live release, what is pending, and the recent cycles.

    Args:
        projects: Projects, or folders of them, each on one line. Default: the project in hand.
        check: Only say whether it is stale, and if so exit 1.
    """
    if (project := where.alone(projects)) is None:
        _status_of_many(where.roots(projects), check, as_json)
        return
    state = project_status(project)
    if as_json:
        print_json(state)
    elif not check:
        _print_status(state)
    elif not state["stale"]:
        print(f"{next(filter(None, state['live_releases'].values()))} is live and current.")
    if check and state["stale"]:
        raise FreshmtError(f"Stale. {' '.join(state['stale'])}")


def doctor(*, as_json: Json = False, where: Where = HERE) -> None:
    """Check the programs, the disk and the live releases."""
    from freshmt.ops.doctor import examine

    checks = examine(where.open())
    if as_json:
        print_json(checks)
    else:
        rows = ([c.name, c.state, c.found, c.advice] for c in checks)
        print_table("", ["check", "state", "found", "what to do"], rows)
    if faults := [check.name for check in checks if check.state == "fault"]:
        raise FreshmtError(f"Needs attention: {', '.join(faults)}.")


def report(
    *, output: Path | None = None, stream: list[Path] | None = None, where: Where = HERE
) -> None:
    """Write one HTML page: whether it is improving, the editing it needs, and plots.

    Args:
        output: Default: report/index.html in the project.
        stream: Also plot what `stream --json` or `nmt stream --json` printed. May be repeated.
    """
    from freshmt.evaluate.report.answers import Status
    from freshmt.evaluate.report.page import render_report, report_folder
    from freshmt.evaluate.report.streams import read_stream

    project = where.open()
    output = output or report_folder(project) / "index.html"
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise InputError(f"--output {output}: give a file whose name ends in .html.")
    streams, state = [read_stream(path) for path in stream or ()], project_status(project)
    warnings = list(dict.fromkeys(state["warnings"] + state["stale"]))
    pending = state["pending_pairs"], state["pending_out_pairs"]
    kept_out = len({*state["refused"], *state["quarantined"]})
    page = render_report(project, streams, Status(warnings, *pending, kept_out))
    with atomically(output) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    print(output)


def _status_of_many(roots: list[Path], check: bool, as_json: bool) -> None:
    states = list(map(status_among_many, roots))
    stale = [f"{one['project']}: {why}" for one in states for why in one["stale"]]
    if as_json:
        print_json(states)
    elif not check:
        header = ["project", "state", "languages", "live", "pending", "last update", "server"]
        print_table("", header, map(_project_row, states))
        for one in states:
            for warning in dict.fromkeys(one.get("warnings", []) + one["stale"]):
                warn(f"{one['project']}: {warning}")
    elif not stale:
        print(f"{counted(len(states), 'project')} live and current.")
    if check and stale:
        raise FreshmtError("\n".join(["Stale.", *stale]))
    if unread := [one["project"] for one in states if "error" in one]:
        raise FreshmtError(f"Cannot read {', '.join(unread)}.")


def _project_row(state: dict[str, Any]) -> list[object]:
    if "error" in state:
        return [state["project"], "cannot be read"]
    last = next(iter(state["cycles"]), None)
    server = state["server"] or {}
    failed = [f"could not start {one['release']}" for one in server.get("failed", {}).values()]
    return [
        state["project"],
        "stale" if state["stale"] else "current",
        f"{state['source']} to {state['target']}",
        list(filter(None, state["live_releases"].values())),
        state["pending_pairs"],
        last and f"{last['started'][:16].replace('T', ' ')} {last['kind']}, {last['outcome']}",
        failed or server.get("address"),
    ]


def _print_status(state: dict[str, Any]) -> None:
    print_table("", [f"{state['source']} to {state['target']}", state["layout"]], _overview(state))
    if state["cycles"]:
        header = ["cycle", "started", "kind", "outcome", "release", "new pairs", "gate BLEU"]
        header += ["test BLEU", "seconds", "longest stages"]
        rows = (row for cycle in state["cycles"] for row in _cycle_rows(cycle))
        print_table("Recent cycles", header, rows)
    for warning in dict.fromkeys(state["warnings"] + state["stale"]):
        warn(warning)


def _overview(state: dict[str, Any]) -> Iterator[tuple[str, object]]:
    if not any(state["live_releases"].values()):
        yield "live release", "none yet: run `freshmt slow`"
    for engine, release in state["live_releases"].items():
        if release:
            yield f"live {engine_named(engine).title} release", release
        if release and release == state["live_release"]:
            yield from (
                (f"- {name}", counted(n, "pair")) for name, n in state["components"].items()
            )
    if sum(map(bool, state["live_releases"].values())) > 1:
        yield "default engine", "{engine}: {reason}".format(**state["default_engine"])
    yield "in-domain pairs", state["pairs"]["in"]
    yield "out-of-domain pairs", state["pairs"]["out"]
    yield "pending for quick", state["pending_pairs"]
    if state["pending_out_pairs"]:
        yield "pending for slow", state["pending_out_pairs"]
    if state["imported_system"]:
        yield "imported system", state["imported_system"]
    if state["quarantined"]:
        yield "quarantined batches", ", ".join(state["quarantined"])
    if state["refused"]:
        yield "refused by the gate", ", ".join(state["refused"])
    if server := state["server"]:
        yield "server", f"{server['address']}, serving {', '.join(server['serving'].values())}"
        for failure in server["failed"].values():
            yield "server could not start", f"{failure['release']}: {failure['cause']}"


def _cycle_rows(cycle: dict[str, Any]) -> Iterator[list[object]]:
    stages = sorted(cycle.get("stages", {}).items(), key=lambda item: -item[1]["seconds"])
    longest = ", ".join(f"{name} {work['seconds']:.1f}" for name, work in stages[:3])
    for result in cycle.get("results") or [{}]:
        scores = result.get("scores", {})
        yield [
            cycle["id"],
            cycle["started"][:16].replace("T", " "),
            cycle["kind"],
            result.get("outcome", cycle["outcome"]),
            result.get("release"),
            sum(result.get("new_batches", {}).values()),
            scores.get("gate", {}).get("bleu"),
            scores.get("test", {}).get("bleu"),
            cycle.get("seconds"),
            longest,
        ]
