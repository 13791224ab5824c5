"""The sentences whose translation the last release changed most."""

from contextlib import closing
from dataclasses import dataclass
from difflib import SequenceMatcher
from math import ceil
from typing import Any

from sacrebleu.metrics.chrf import CHRF

from freshmt.corpus.project import Project
from freshmt.corpus.selection import Selection
from freshmt.corpus.slices import pairs_in
from freshmt.corpus.snapshot import Snapshot
from freshmt.engines.release import Manifest
from freshmt.translate.pipeline import open_release

_MOST_TRANSLATED = 300
_MOST_SHOWN = 10

# Stretches of a translation, each with whether the other translation lacks it.
Marked = list[tuple[str, bool]]


@dataclass(frozen=True)
class Change:
    source: str
    reference: str
    before: Marked
    after: Marked
    words: int
    chrf_gain: float


@dataclass(frozen=True)
class Changes:
    release: str
    replaced: str
    role: str
    translated: int
    changed: int
    most: list[Change]


def find_changes(
    project: Project, snapshot: Snapshot, release: Manifest[Any], replaced: str
) -> Changes | None:
    """None if no pairs are held out."""
    selection = Selection(snapshot, release.lineage.sample)
    role = next((role for role in ("gate", "test", "dev") if selection.held_out(role)), None)
    if role is None:
        return None
    pairs = list(pairs_in(project.store, selection.held_out(role)))
    pairs = pairs[:: ceil(len(pairs) / _MOST_TRANSLATED)]
    outputs = []
    for each in (replaced, release.id):
        with closing(open_release(project, each)) as translator:
            outputs.append(translator.translate([source for source, _ in pairs]))
    changes = [
        describe_change(source, reference, before, after)
        for (source, reference), before, after in zip(pairs, *outputs, strict=True)
        if before != after
    ]
    changes.sort(key=lambda change: -change.words)
    return Changes(release.id, replaced, role, len(pairs), len(changes), changes[:_MOST_SHOWN])


def describe_change(source: str, reference: str, before: str, after: str) -> Change:
    old, new = before.split(), after.split()
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    chrf = [CHRF().sentence_score(output, [reference]).score for output in (before, after)]
    return Change(
        source,
        reference,
        before=[(" ".join(old[i:j]), edit != "equal") for edit, i, j, _, _ in edits if i < j],
        after=[(" ".join(new[k:m]), edit != "equal") for edit, _, _, k, m in edits if k < m],
        words=sum(max(j - i, m - k) for edit, i, j, k, m in edits if edit != "equal"),
        chrf_gain=chrf[1] - chrf[0],
    )
