"""Keeps the engine that scores best on held-out pairs as the default."""

from collections.abc import Callable

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.corpus.sampling import MIN_GATE
from freshmt.corpus.slices import size_of
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines.interface import Planning, Request
from freshmt.engines.release import DefaultEngine, best_engine, contenders, keep_best, read_manifest
from freshmt.engines.steps import Graph, Ref, Step
from freshmt.errors import FreshmtError
from freshmt.evaluate.stages import ScoreOptions, compare_translations, plan_translation
from freshmt.update.gate import unseen_gate_pairs


def compare_engines(
    project: Project, ledger: Ledger, build: Callable[[dict[Ref, Step]], None]
) -> DefaultEngine | None:
    """The new default, if there is one. The gate has mostly made these translations already."""
    releases = {name: read_manifest(project, id) for name, id in contenders(project).items()}
    if len(releases) < 2:
        return None
    settings, before = project.settings, best_engine(project).engine
    snapshot = take_snapshot(project, ledger, with_unsealed=False)
    planning = Planning(Graph(project), snapshot, settings, Request("quick"))
    lineages, best = [release.lineage for release in releases.values()], releases[before]
    pairs = unseen_gate_pairs(snapshot, best.lineage.sample, lineages)
    if (size := size_of(pairs)) < MIN_GATE:
        reason = f"{size} gate pairs are new to every engine, and a comparison needs {MIN_GATE}"
        keep_best(project, DefaultEngine(before, reason))
        return None
    steps = {
        name: plan_translation(planning, f"gate, {release.id}", release.system, pairs)
        for name, release in releases.items()
    }
    build(planning.graph.unbuilt(steps.values()))
    if failed := planning.graph.unbuilt(steps.values()):
        raise FreshmtError(f"{', '.join(step.title for step in failed.values())} failed")
    for rival in [release for release in releases.values() if release is not best]:
        outputs = (project.output(steps[one.engine]) for one in (rival, best))
        found = compare_translations(next(outputs), next(outputs), ScoreOptions.of(settings), 1)
        rows = [(best, found.baseline_bleu), (rival, found.candidate_bleu)]
        if found.p_better < settings.gate.significance:
            rows.reverse()
        (best, ours), (other, theirs) = rows
        reason = f"{best.id} scores {ours:.2f} BLEU and {other.id} {theirs:.2f} on {size:,} pairs"
        if (p := min(found.p_better, found.p_worse)) >= settings.gate.significance:
            reason += f", which is no significant difference (p = {p:.2f})"
    keep_best(project, chosen := DefaultEngine(best.engine, reason))
    return chosen if chosen.engine != before else None
