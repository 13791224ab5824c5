"""Where no draft was kept: makes drafts anew for a sample, by releases that have not learnt it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from heapq import nsmallest
from typing import Any

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import source_key
from freshmt.corpus.project import Project
from freshmt.engines.release import Manifest, default_engine, live_id, read_manifest, release_ids
from freshmt.evaluate.effort.segments import Score, Segment, Track, untracked
from freshmt.evaluate.effort.ter import ter_counts
from freshmt.evaluate.metrics import ter_metric
from freshmt.formats.units import MEMORY
from freshmt.text.normalize import normalize
from freshmt.translate.pipeline import open_release

SAMPLE = 500
# Each has to be loaded.
_MOST_RELEASES = 10


def estimate(
    project: Project, ledger: Ledger, segments: Sequence[Segment], track: Track = untracked
) -> list[str]:
    """Marks the segments, and returns the releases that translated."""
    undrafted = [segment for segment in segments if segment.score is None]
    releases = _releases(project, ledger) if undrafted else []
    unlearnt: dict[int, Manifest[Any]] = {}
    for segment in undrafted:
        fit = (
            release
            for release, made, batches in releases
            if (segment.batch not in batches if segment.batch else made <= segment.time)
        )
        if release := next(fit, None):
            unlearnt[segment.number], segment.can_estimate = release, True
    eligible = (segment for segment in undrafted if segment.can_estimate)
    # By a hash, so that a second run gives the same figure.
    sample = nsmallest(SAMPLE, eligible, key=lambda segment: source_key(str(segment.number)))

    metric = ter_metric(project.settings.target)

    def score(origin: str, draft: str, target: str) -> Score:
        return Score(
            origin, normalize(draft) == normalize(target), *ter_counts(metric, draft, target)
        )

    jobs: dict[str, list[tuple[Segment, str, str]]] = defaultdict(list)
    for segment in sample:
        query = "SELECT source, target FROM work WHERE number = ?"
        for source, target in ledger.db.execute(query, (segment.number,)).fetchall():
            release = unlearnt[segment.number]
            if known := _known_translation(ledger, segment, source, release):
                segment.estimate = score(MEMORY, known, target)
            else:
                jobs[release.id].append((segment, source, target))
    used = sorted(jobs)
    for place in track(range(len(used)), "Translating a sample"):
        name = used[place]
        with closing(open_release(project, name)) as translator:
            drafts = translator.translate([source for _, source, _ in jobs[name]])
        for (segment, _, target), draft in zip(jobs[name], drafts, strict=True):
            segment.estimate = score(unlearnt[segment.number].engine, draft, target)
    return used


def _releases(project: Project, ledger: Ledger) -> list[tuple[Manifest[Any], float, set[str]]]:
    """The default engine's live one and those that led to it, with their times and batches."""
    name = live_id(project, default_engine(project).engine)
    kept, own = release_ids(project), dict[str, Manifest[Any]]()
    while name in kept and name not in own and len(own) < _MOST_RELEASES:
        own[name] = read_manifest(project, name)
        name = ledger.replaced_by(name)
    return [
        (release, datetime.fromisoformat(release.created).timestamp(), set(release.used_batches))
        for release in own.values()
    ]


def _known_translation(
    ledger: Ledger, segment: Segment, source: str, release: Manifest[Any]
) -> str | None:
    """What the memory had by then. Whatever the release learnt of this source is there too."""
    query = (
        "SELECT target, batch, time, sent FROM admitted JOIN batches ON id = batch "
        "WHERE source_key = ? AND use != 'training' "
        "ORDER BY time DESC, number DESC"
    )
    for target, batch, time, sent in ledger.db.execute(query, (source_key(source),)).fetchall():
        is_earlier = time < segment.time and (sent or batch != segment.batch)
        if is_earlier or batch in release.batches:
            return str(target)
    return None
