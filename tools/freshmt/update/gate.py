"""Plans what every candidate goes through, whatever its engine: gate, test and release."""

from typing import Any

from freshmt.corpus.sampling import MIN_GATE
from freshmt.corpus.selection import Selection
from freshmt.corpus.slices import Sample, Slice, size_of
from freshmt.corpus.snapshot import Snapshot
from freshmt.engines.interface import Candidate, Lineage, Planning
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Ref
from freshmt.evaluate.stages import ScoreOptions, plan_translation
from freshmt.update.stages import Comparing, Probing, gate, release


def plan_gate(planning: Planning, candidate: Candidate[Any], live: Manifest[Any] | None) -> Ref:
    graph, snapshot, settings, _ = planning

    def probe(reason: str) -> Ref:
        return graph.add(gate, Probing(reason), {"system": candidate.system})

    if live is None:
        return probe("this is the first release")
    pairs = unseen_gate_pairs(snapshot, candidate.lineage.sample, [candidate.lineage, live.lineage])
    if (size := size_of(pairs)) < MIN_GATE:
        return probe(
            f"there are {size} unseen gate pairs (not counting training, dev or test pairs) "
            f"and a comparison needs {MIN_GATE}"
        )
    needs = {
        side: plan_translation(planning, f"gate, {side}", system, pairs)
        for side, system in (("candidate", candidate.system), ("live", live.system))
    }
    limits = settings.gate.significance, settings.gate.tolerated_drop
    return graph.add(
        gate, Comparing(size, ScoreOptions.of(settings), settings.tuning.seed, *limits), needs
    )


def unseen_gate_pairs(snapshot: Snapshot, sample: Sample, lineages: list[Lineage]) -> list[Slice]:
    """What any of the releases trained or tuned on cannot judge between them."""
    selection = Selection(snapshot, sample)
    seen = [piece for made in lineages for piece in made.slices() + made.dev()]
    seen += selection.held_out("dev") + selection.held_out("test")
    return selection.unlike(selection.held_out("gate"), seen)


def plan_release(
    planning: Planning, candidate: Candidate[Any], manifest: Manifest[Any], verdict: Ref | None
) -> Ref:
    """In place of any earlier step for this release."""
    graph, snapshot, settings, _ = planning
    needs = {"system": candidate.system, "gate": verdict, "weights": candidate.weights}
    wanted = {"always": True, "slow": candidate.retuned, "never": False}[settings.gate.report_test]
    if wanted and (pairs := Selection(snapshot, candidate.lineage.sample).held_out("test")):
        score = ScoreOptions.of(settings)
        needs["test"] = plan_translation(planning, "test", candidate.system, pairs, score)
    given = {need: ref for need, ref in needs.items() if ref}
    return graph.add(release, manifest, given, manifest.id, name=manifest.id)
