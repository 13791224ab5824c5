"""The state of a project, as `status --json` gives it."""

from typing import Any

from freshmt.cycle.planning import require_known_batches, still_known
from freshmt.cycle.staleness import why_stale
from freshmt.plan.lineage import Lineage, inherit_settings
from freshmt.plan.phrase_based import TRACK, outgrown, pending_pairs
from freshmt.release.handshake import server_state
from freshmt.release.pointer import TRACKS, live_manifest
from freshmt.store.inbox import rejected_folders
from freshmt.store.ledger import Ledger
from freshmt.store.locks import is_locked
from freshmt.store.project import Project
from freshmt.store.snapshot import Snapshot, take_snapshot

_RECENT_CYCLES = 10


def project_status(project: Project) -> dict[str, Any]:
    with project.ledger() as ledger:
        return _status(project, ledger)


def _status(project: Project, ledger: Ledger) -> dict[str, Any]:
    # The releases are read first: a later snapshot has all their batches.
    releases = {track: live_manifest(project, track) for track in TRACKS}
    snapshot = take_snapshot(project, ledger, with_unsealed=True)
    cycles = ledger.cycles(_RECENT_CYCLES)
    for cycle in cycles:
        if cycle["outcome"] == "running" and not is_locked(project.state, cycle["kind"]):
            cycle["outcome"] = "interrupted"
    live = releases[TRACK]
    require_known_batches(snapshot, live)
    lineage = Lineage.model_validate(live.lineage) if live else None
    settings = inherit_settings(project.settings, lineage) if lineage else project.settings
    training = [b for b in snapshot.batches if b.role == "train" and b.state != "retracted"]
    known = live.batches if live else {}
    blamed = snapshot.refusals.get(TRACK, {})
    due = outgrown(settings, lineage) if lineage else []
    if rejected := rejected_folders(project):
        due.append(
            f"The inbox rejected the files in {', '.join(map(str, rejected))}. "
            "Read REASON there, then mend and move them back, or delete them."
        )
    stale = [] if any(releases.values()) else ["There is no live release."]
    stale += [*why_stale(ledger, settings.stale), *due]
    return {
        "source": settings.source,
        "target": settings.target,
        "layout": settings.layout,
        "live_release": live.id if live else None,
        "live_releases": {track: release and release.id for track, release in releases.items()},
        "components": live.components if live else {},
        "scores": live.scores if live else {},
        "pairs": {d: sum(b.pairs for b in training if b.domain == d) for d in ("in", "out")},
        "pending_pairs": _pending(snapshot, lineage),
        "pending_out_pairs": sum(
            batch.pairs
            for batch in snapshot.active("train", domain="out")
            if batch.id not in known and not blamed.get(batch.id)
        ),
        "imported_system": snapshot.imported and snapshot.imported["name"],
        "quarantined": [batch.id for batch in snapshot.batches if batch.state == "quarantined"],
        "refused": [
            batch.id
            for batch in snapshot.batches
            if batch.state != "retracted"
            and any(batch.id in by for by in snapshot.refusals.values())
        ],
        "server": server_state(project),
        "warnings": due
        + [w for r in releases.values() if r for w in still_known(project, snapshot, r)],
        "stale": stale,
        "cycles": cycles,
    }


def _pending(snapshot: Snapshot, live: Lineage | None) -> int:
    """A batch that the gate blamed is tried again only while nothing else is waiting."""
    blamed = snapshot.refusals.get(TRACK, {})
    pending = pending_pairs(snapshot.without(blamed), live)
    if pending or not blamed:
        return pending
    return pending_pairs(snapshot.without([batch for batch in blamed if blamed[batch]]), live)
