"""The project's updates, as the ledger recorded them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from freshmt.corpus.ledger import Ledger


@dataclass(frozen=True)
class Built:
    """What one update made of one engine."""

    cycle: int
    kind: str
    engine: str
    outcome: str
    # As `outcome`, but a release that went live is by now live, replaced or rolled back.
    state: str
    release: str | None
    # The release whose place it took, if it ever went live.
    replaced: str | None
    new_batches: list[str]
    gate_bleu: float | None
    # The live release's, on the same gate pairs.
    live_bleu: float | None
    # The gate's p-value. Near 1, it is significantly better.
    p_worse: float | None
    test_bleu: float | None


@dataclass(frozen=True)
class Cycle:
    id: int
    kind: str
    started: str
    outcome: str
    seconds: float
    stages: dict[str, float]
    built: list[Built]


def read_cycles(ledger: Ledger, live: Mapping[str, str]) -> list[Cycle]:
    """Those that built something, oldest first. `live` has each engine's release."""
    states = _states(ledger, live)
    return [
        Cycle(
            **{key: cycle[key] for key in ("id", "kind", "started", "outcome", "seconds")},
            stages={stage: work["seconds"] for stage, work in cycle["stages"].items()},
            built=[_built(ledger, cycle, result, states) for result in cycle["results"]],
        )
        for cycle in reversed(list(ledger.cycles()))
        if any(result["scores"] for result in cycle.get("results", []))
    ]


def _states(ledger: Ledger, live: Mapping[str, str]) -> dict[str, str]:
    """Of each release that has been live. A rollback leaves one off the way to today's."""
    rows = {row["id"]: row for row in ledger.db.execute("SELECT * FROM releases WHERE NOT held")}
    states = dict.fromkeys(rows, "replaced")
    for engine, release in live.items():
        way: dict[str, int] = {}
        step = release
        while step in rows and step not in way:
            way[step], step = rows[step]["cycle"], rows[step]["replaced"]
        for name, row in rows.items():
            if way and row["track"] == engine and row["cycle"] > min(way.values()):
                states[name] = "replaced" if name in way else "rolled back"
        states[release] = "live"
    return states


def _built(
    ledger: Ledger, cycle: dict[str, Any], result: dict[str, Any], states: dict[str, str]
) -> Built:
    gate, release = result["scores"].get("gate", {}), result["release"]
    return Built(
        cycle=cycle["id"],
        kind=cycle["kind"],
        engine=result["track"],
        outcome=result["outcome"],
        state=states.get(release, result["outcome"]),
        release=release,
        replaced=ledger.replaced_by(release) if release else None,
        new_batches=list(result["new_batches"]),
        gate_bleu=gate.get("bleu"),
        live_bleu=gate.get("live_bleu"),
        p_worse=gate.get("p_worse"),
        test_bleu=result["scores"].get("test", {}).get("bleu"),
    )
