"""The state of a project, as `status --json` gives it."""

from typing import Any

from freshmt.plan.lineage import Lineage, inherit_settings
from freshmt.plan.phrase_based import TRACK, outgrown, pending_pairs
from freshmt.release.handshake import server_state
from freshmt.release.pointer import TRACKS, live_id, live_manifest
from freshmt.store.locks import is_locked
from freshmt.store.project import Project
from freshmt.store.snapshot import take_snapshot

_RECENT_CYCLES = 10


def project_status(project: Project) -> dict[str, Any]:
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=True)
        cycles = ledger.cycles(_RECENT_CYCLES)
    for cycle in cycles:
        if cycle["outcome"] == "running" and not is_locked(project.state, cycle["kind"]):
            cycle["outcome"] = "interrupted"
    live = live_manifest(project, TRACK)
    lineage = Lineage.model_validate(live.lineage) if live else None
    settings = inherit_settings(project.settings, lineage) if lineage else project.settings
    training = [b for b in snapshot.batches if b.role == "train" and b.state != "retracted"]
    known = live.batches if live else {}
    return {
        "source": settings.source,
        "target": settings.target,
        "layout": settings.layout,
        "live_release": live.id if live else None,
        "live_releases": {track: live_id(project, track) for track in TRACKS},
        "components": live.components if live else {},
        "scores": live.scores if live else {},
        "pairs": {d: sum(b.pairs for b in training if b.domain == d) for d in ("in", "out")},
        "pending_pairs": pending_pairs(snapshot, lineage),
        "pending_out_pairs": sum(
            batch.pairs for batch in snapshot.active("train", domain="out") if batch.id not in known
        ),
        "imported_system": snapshot.imported and snapshot.imported["name"],
        "quarantined": [batch.id for batch in snapshot.batches if batch.state == "quarantined"],
        "server": server_state(project),
        "warnings": outgrown(settings, lineage) if lineage else [],
        "cycles": cycles,
    }
