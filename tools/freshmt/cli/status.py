"""status."""

from collections.abc import Iterator
from typing import Any

from freshmt.cli.common import Args, Commands, command, print_json, print_table, project_of, warn
from freshmt.errors import FreshmtError
from freshmt.wording import counted


def add_commands(commands: Commands) -> None:
    command(commands, "status", status, json_flag=True).add_argument(
        "--check", action="store_true", help="only say whether it is stale, and if so exit 1"
    )


def status(args: Args) -> None:
    """show the live release, what is pending, and the recent cycles"""
    from freshmt.cycle.status import project_status

    state = project_status(project_of(args))
    if args.json:
        print_json(state)
    elif not args.check:
        _print_status(state)
    elif not state["stale"]:
        print(f"{state['live_release'] or state['live_releases']['nmt']} is live and current.")
    if args.check and state["stale"]:
        raise FreshmtError(f"Stale. {' '.join(state['stale'])}")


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
    neural = state["live_releases"]["nmt"]
    label = "live phrase-based release" if neural and not state["live_release"] else "live release"
    yield label, state["live_release"] or "none yet: run `freshmt slow`"
    for name, pairs in state["components"].items():
        yield f"- {name}", counted(pairs, "pair")
    if neural:
        yield "live neural release", neural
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
