"""The project's updates, as the ledger recorded them."""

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
    release: str | None
    # The release whose place it took, if it ever went live.
    replaced: str | None
    new_batches: list[str]
    gate_bleu: float | None
    # The live release's, on the same gate pairs.
    live_bleu: float | None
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


def read_cycles(ledger: Ledger) -> list[Cycle]:
    """Those that built something, oldest first."""
    return [
        Cycle(
            **{key: cycle[key] for key in ("id", "kind", "started", "outcome", "seconds")},
            stages={stage: work["seconds"] for stage, work in cycle["stages"].items()},
            built=[_built(ledger, cycle, result) for result in cycle["results"]],
        )
        for cycle in reversed(list(ledger.cycles()))
        if any(result["scores"] for result in cycle.get("results", []))
    ]


def _built(ledger: Ledger, cycle: dict[str, Any], result: dict[str, Any]) -> Built:
    gate, release = result["scores"].get("gate", {}), result["release"]
    return Built(
        cycle=cycle["id"],
        kind=cycle["kind"],
        engine=result["track"],
        outcome=result["outcome"],
        release=release,
        replaced=ledger.replaced_by(release) if release else None,
        new_batches=list(result["new_batches"]),
        gate_bleu=gate.get("bleu"),
        live_bleu=gate.get("live_bleu"),
        test_bleu=result["scores"].get("test", {}).get("bleu"),
    )
