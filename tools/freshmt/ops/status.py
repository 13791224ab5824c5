"""The state of a project, as `status --json` gives it."""

import sqlite3
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from freshmt.config.settings import Stale
from freshmt.corpus.inbox import rejected_folders
from freshmt.corpus.ledger import PENDING_ERASURE, UNFINISHED_ERASURE, Ledger
from freshmt.corpus.project import Project, open_project
from freshmt.corpus.selection import Selection
from freshmt.corpus.slices import size_of
from freshmt.corpus.snapshot import Snapshot, take_snapshot
from freshmt.engines import all_engines, engine_named
from freshmt.engines.release import Manifest, default_engine, live_id, live_manifests
from freshmt.errors import FreshmtError, as_freshmt_error
from freshmt.locks import is_locked
from freshmt.update.handshake import server_state
from freshmt.update.plan import require_known_batches, still_known
from freshmt.update.screening import much_set_aside

_RECENT_CYCLES = 10


def project_status(project: Project) -> dict[str, Any]:
    with project.ledger() as ledger:
        return _status(project, ledger)


def status_among_many(root: Path) -> dict[str, Any]:
    """A project that cannot be read has an `error`, and does not hide the others."""
    named = {"project": root.name, "folder": str(root)}
    try:
        return named | project_status(open_project(root))
    except (FreshmtError, OSError, sqlite3.Error) as cause:
        error = str(as_freshmt_error(cause))
        return named | {"error": error, "stale": [error]}


def _status(project: Project, ledger: Ledger) -> dict[str, Any]:
    # The releases are read first: a later snapshot has all their batches.
    releases, first = live_manifests(project), engine_named(None).name
    snapshot = take_snapshot(project, ledger, with_unsealed=True)
    history = list(ledger.cycles())
    cycles = history[:_RECENT_CYCLES]
    for cycle in cycles:
        if cycle["outcome"] == "running" and not is_locked(project.state, cycle["kind"]):
            cycle["outcome"] = "interrupted"
    live = next((release for release in releases if release.engine == first), None)
    require_known_batches(snapshot, live)
    settings = live.lineage.settings_in_force(project.settings) if live else project.settings
    training = [b for b in snapshot.batches if b.role == "train" and b.state != "retracted"]
    known = live.batches if live else {}
    blamed = snapshot.refusals.get(first, {})
    due = [reason for release in releases for reason in release.lineage.overdue(settings)]
    if rejected := rejected_folders(project):
        due.append(
            f"The inbox rejected the files in {', '.join(map(str, rejected))}. "
            "Read REASON there, then mend and move them back, or delete them."
        )
    if night := next((cycle["night"] for cycle in history if cycle.get("night")), None):
        due += much_set_aside(ledger, night)
    if ledger.fact(PENDING_ERASURE) and not is_locked(project.state, "erase"):
        due.append(UNFINISHED_ERASURE)
    advice = [one for r in releases for one in engine_named(r.engine).advice(project, r)]
    stale = [] if releases else ["There is no live release."]
    for name, engine in all_engines().items():
        tried = any(name in cycle.get("engines", ()) for cycle in cycles)
        if engine.is_on(settings) and (tried or live_id(project, name)):
            stale += why_stale(history, name, settings.stale)
    return {
        "source": settings.source,
        "target": settings.target,
        "layout": settings.layout,
        "live_release": live.id if live else None,
        "live_releases": dict.fromkeys(all_engines()) | {one.engine: one.id for one in releases},
        "default_engine": to_builtins(default_engine(project)),
        "components": live.components if live else {},
        "scores": to_builtins(live.scores) if live else {},
        "pairs": {d: sum(b.pairs for b in training if b.domain == d) for d in ("in", "out")},
        "pending_pairs": pending_pairs(snapshot, next(iter(releases), None)),
        "pending_out_pairs": sum(
            batch.pairs
            for batch in snapshot.active("train", domain="out")
            if batch.id not in known and not blamed.get(batch.id)
        ),
        "imported_system": snapshot.imported and snapshot.imported.name,
        "quarantined": [batch.id for batch in snapshot.batches if batch.state == "quarantined"],
        "refused": [
            batch.id
            for batch in snapshot.batches
            if batch.state != "retracted"
            and any(batch.id in by for by in snapshot.refusals.values())
        ],
        "server": server_state(project),
        "warnings": due + advice + [w for r in releases for w in still_known(project, snapshot, r)],
        "stale": stale + due,
        "cycles": cycles,
    }


def pending_pairs(snapshot: Snapshot, live: Manifest[Any] | None) -> int:
    """A batch that the gate blamed is tried again only while nothing else is waiting."""
    if live is None:
        return sum(batch.pairs for batch in snapshot.active("train", domain="in"))

    def without(left_out: Collection[str]) -> int:
        selection = Selection(snapshot.without(left_out), live.lineage.sample)
        return size_of(selection.parallel(selection.arrivals(live.lineage.slices())))

    blamed = snapshot.refusals.get(live.engine, {})
    return without(blamed) or without([batch for batch in blamed if blamed[batch]])


# An update that finds nothing to do has shown that the live release is current.
_GOOD = ("live", "nothing")


def why_stale(history: list[dict[str, Any]], engine: str, limits: Stale) -> Iterator[str]:
    """`history` is every cycle, newest first."""

    def last(kinds: Collection[str], *outcomes: str) -> dict[str, Any] | None:
        alike = (c for c in history if c["kind"] in kinds and _outcome(c, engine) in outcomes)
        return next(alike, None)

    for kinds, what, hours in (
        (["quick", "slow"], "update", limits.hours),
        (["slow"], "slow update", 24 * limits.slow_days),
    ):
        if good := last(kinds, *_GOOD) or last(kinds, "held"):
            ended = _age(good["started"]) - good.get("seconds", 0) / 3600
            if ended > hours:
                yield f"{engine}: the last good {what} was {ended:,.0f} hours ago."
    for kind, mended_by in (("quick", ["quick", "slow"]), ("slow", ["slow"])):
        bad, good = last([kind], "failed", "refused"), last(mended_by, *_GOOD)
        if bad and (not good or good["id"] < bad["id"]):
            how = "failed" if _outcome(bad, engine) == "failed" else "was refused"
            yield f"{engine}: the last {kind} update {how} (cycle {bad['id']})."


def _outcome(cycle: dict[str, Any], engine: str) -> str | None:
    """None if the cycle was not for this engine. One that does not say was for those it names."""
    results: dict[str, str] = {one["track"]: one["outcome"] for one in cycle.get("results", [])}
    if engine not in cycle.get("engines", results or [engine]):
        return None
    return results.get(engine, "nothing") if results else str(cycle["outcome"])


def _age(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)) / timedelta(hours=1)
