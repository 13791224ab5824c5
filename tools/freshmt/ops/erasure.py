"""Erases text for good: from the corpus, and then from all that was built on it.

A step that read an erased row now has another name, and so has each step after it. So a full
update reuses nothing that holds the text, and whatever it does not use can go.
"""

import math
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any

from freshmt.corpus.erasure import Erasure, begin_erasure, clear_store
from freshmt.corpus.ledger import PENDING_ERASURE, Batch, Ledger
from freshmt.corpus.project import Project
from freshmt.engines import all_engines, engine_named
from freshmt.engines.interface import Request
from freshmt.engines.release import Manifest, live_manifests, point, release_ids
from freshmt.engines.steps import read_built
from freshmt.files import remove
from freshmt.locks import STORE_LOCK, locked
from freshmt.ops.gc import alone, keep_only
from freshmt.update.cycle import updating
from freshmt.update.results import raise_for
from freshmt.update.scheduler import Tick
from freshmt.update.switching import switching


def erase(project: Project, find: Callable[[Ledger], Erasure] | None, tick: Tick) -> list[str]:
    """With nothing to `find`, it finishes one that was cut short. Returns the new releases."""
    with locked(project.state, "erase", "An erasure is running."), project.ledger() as ledger:
        with alone(project), locked(project.state, STORE_LOCK):
            if find:
                begin_erasure(ledger, find(ledger), ledger.next_cycle(0) - 1)
            if not (pending := ledger.fact(PENDING_ERASURE)):
                return []
            for draft in project.store.glob(".*"):
                remove(draft)
            clear_store(project, ledger, pending["batches"])
            # A batch that no update has seen is in no release.
            seen = {batch.id for batch in _seen_by_updates(ledger)}
            _delete_all_but(project, ledger, pending["batches"], set(release_ids(project)))
        made = []
        if seen & set(pending["trained"]):
            outdated = [m for m in live_manifests(project) if m.cycle <= pending["cycle"]]
            made = [release for live in outdated for release in _rebuild(project, live, tick)]
            with alone(project):
                _delete_all_but(project, ledger, [], {live.id for live in live_manifests(project)})
        ledger.set_fact(PENDING_ERASURE, None)
        return made


def _seen_by_updates(ledger: Ledger) -> list[Batch]:
    """An update takes in the inbox after it starts, and runs for a known time if it ends."""
    ends = (
        datetime.fromisoformat(cycle["started"]).timestamp() + cycle.get("seconds", math.inf)
        for cycle in ledger.cycles()
    )
    last = max(ends, default=-math.inf)
    return [
        b
        for b in ledger.batches()
        if b.sealed and datetime.fromisoformat(b.added).timestamp() <= last + 1
    ]


def _rebuild(project: Project, live: Manifest[Any], tick: Tick) -> list[str]:
    with project.ledger() as ledger:
        batches = [batch for batch in ledger.batches_in_force() if batch.id in live.batches]
    has_data = live.lineage.imported_system() or any(
        b.pairs for b in batches if b.state == "active"
    )
    if not (has_data and engine_named(live.engine).is_on(project.settings)):
        with switching(project):
            point(project, live.engine, None)
        return []
    request = Request("slow", full=True, gate=False, engine=live.engine, erasing=True)
    with updating(project, request) as update:
        update.begin()
        update.build(tick)
        results = update.finish(tick)
    raise_for(results)
    return [result.release for result in results if result.release]


def _delete_all_but(
    project: Project, ledger: Ledger, changed: Collection[str], releases: set[str]
) -> None:
    """What stays for good is of one batch, and stays only if that is unchanged."""
    sound = [batch.id for batch in ledger.batches() if batch.id not in changed]
    stages = (stage for engine in all_engines().values() for stage in engine.lasting_stages)
    lasting = (folder for stage in stages for folder in project.models.glob(f"{stage}/[!.]*"))
    unsound = [f for f in lasting if not any(b in str(read_built(f).step.spec) for b in sound)]
    keep_only(project, releases, [*unsound, *project.models.glob("translate/[!.]*")])
    logs = (*project.cycles.glob("*/*/*.log"), *project.root.glob("comparison/cycles/*/*/*.log"))
    pages = project.root.glob("report/*.htm*")
    for path in (*logs, *pages, *project.state.glob("learned/*")):
        remove(path)
