"""What becomes of a built candidate: the gate, the release, and going live."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from freshmt.cycle.frozen import FrozenPlan, facts_of
from freshmt.errors import FreshmtError
from freshmt.plan.candidates import Candidate, Request
from freshmt.release.gate import judge
from freshmt.release.manifest import Manifest, release_id, write_release
from freshmt.release.pointer import live_id, live_manifest
from freshmt.release.switching import go_live, probe, switching, withdrawn_batches
from freshmt.store.ledger import Ledger, now
from freshmt.store.project import Project

# `overtaken`: the live release changed meanwhile. `withdrawn`: some of its data was taken out.
Outcome = Literal["live", "held", "refused", "failed", "overtaken", "withdrawn"]


@dataclass(frozen=True)
class Result:
    track: str
    outcome: Outcome
    message: str
    release: str | None = None
    scores: dict[str, Any] = field(default_factory=dict)
    components: dict[str, int] = field(default_factory=dict)
    # Pairs by batch that the live release did not have.
    new_batches: dict[str, int] = field(default_factory=dict)
    # After a refusal: the batches that later updates will go on without.
    blamed: list[str] = field(default_factory=list)


def conclude(
    project: Project,
    ledger: Ledger,
    plan: FrozenPlan,
    request: Request,
    candidate: Candidate,
    active: set[str],
) -> Result:
    """`active` are the batches that were in force when the candidate was planned."""
    track = candidate.track
    scores = _scores(project, candidate)
    live = live_manifest(project, track)
    known = live.batches if live else {}
    new = {batch: pairs for batch, pairs in candidate.batches.items() if batch not in known}

    def result(outcome: Outcome, message: str, release: str | None = None) -> Result:
        return Result(track, outcome, message, release, scores, candidate.components, new)

    if not scores["gate"]["passed"]:
        gate = scores["gate"]
        verdict = f"Refused by the gate: {gate['note']} (p = {gate['p_worse']:.3f})."
        return result("refused", f"{verdict} {candidate.live} stays live.")
    cycle = int(plan.folder.name)
    manifest = Manifest(
        id=release_id(track, cycle),
        track=track,
        kind=request.kind,
        created=now(),
        system=candidate.system,
        batches=candidate.batches,
        tuned_on=candidate.tuned_on,
        components=candidate.components,
        scores=scores,
        lineage=candidate.lineage,
    )
    release = manifest.id
    try:
        write_release(project, manifest, plan.scratch)
        if request.hold:
            probe(project, release)
        ledger.add_release(release, track, cycle, request.hold)
        if request.hold:
            return result("held", f"{release} is held for `freshmt promote {release}`.", release)
        with switching(project):
            if withdrawn_batches(ledger, active & set(manifest.used_batches)):
                return result("withdrawn", f"Data of {release} was taken out.", release)
            if live_id(project, track) != candidate.live:
                return result("overtaken", f"Another release went live before {release}.", release)
            go_live(project, ledger, manifest)
    except FreshmtError as error:
        return result("failed", str(error), release)
    return result("live", f"{release} is live.", release)


def _scores(project: Project, candidate: Candidate) -> dict[str, Any]:
    scores: dict[str, Any] = {"gate": judge(project.models, candidate.trial, candidate.settings)}
    if candidate.weights:
        scores["dev_bleu"] = facts_of(project.models, candidate.weights)["dev_bleu"]
    if candidate.test:
        scores["test"] = facts_of(project.models, candidate.test)
    return scores


def with_blame(ledger: Ledger, refusal: Result, blamed: list[str]) -> Result:
    lines = [refusal.message]
    lines += [
        f"  {'to blame' if batch.id in blamed else 'also new'}: batch {batch.id}, {batch.name}"
        for batch in ledger.batches()
        if batch.id in blamed or batch.id in refusal.new_batches
    ]
    if blamed:
        lines.append("Later updates go on without what is to blame, until `freshmt readmit BATCH`.")
    lines.append("--no-gate releases it anyway.")
    return replace(refusal, message="\n".join(lines), blamed=blamed)
