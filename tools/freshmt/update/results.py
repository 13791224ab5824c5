"""What becomes of a candidate that Snakemake has built, and how that is told."""

import shutil
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.engines.release import Scores, live_id, live_manifest
from freshmt.engines.steps import Ref, Step
from freshmt.errors import DISK_FULL, FreshmtError, GateRefusedError
from freshmt.records import Record
from freshmt.update.frozen import FrozenPlan
from freshmt.update.plan import NOTHING, PlannedRelease
from freshmt.update.scheduler import explain_failure
from freshmt.update.stages import read_scores
from freshmt.update.switching import go_live, probe, retracted_in, switching, withdrawn_batches

# `overtaken`: the live release changed meanwhile. `withdrawn`: some of its data was taken out.
Outcome = Literal["failed", "refused", "withdrawn", "overtaken", "held", "live"]

_NEARLY_NO_BYTES = 10**7


class Result(Record, frozen=True):
    engine: str = msgspec.field(name="track")
    outcome: Outcome
    message: str
    release: str | None = None
    scores: Scores | dict[str, None] = {}
    components: dict[str, int] = {}
    # Pairs by batch that the live release did not have.
    new_batches: dict[str, int] = {}
    # After a refusal: the batches that later updates will go on without.
    blamed: list[str] = []


def conclude(
    project: Project, ledger: Ledger, plan: FrozenPlan, planned: PlannedRelease, active: set[str]
) -> Result:
    """`active` are the batches that were in force when it was planned."""
    manifest, unbuilt = planned.manifest, planned.unbuilt()
    engine, release, before = manifest.engine, manifest.id, planned.live and planned.live.id
    if unbuilt.keys() - {planned.release}:
        return Result(engine, "failed", _failure(plan, unbuilt))
    scores = read_scores(project, planned.planning.graph.steps[planned.release].needs)
    live = live_manifest(project, engine)
    new = {b: pairs for b, pairs in manifest.batches.items() if not (live and b in live.batches)}

    def result(outcome: Outcome, message: str) -> Result:
        made = None if unbuilt else release
        return Result(engine, outcome, message, made, scores, manifest.components, new)

    if not scores.gate.passed:
        verdict = f"Refused by the gate: {scores.gate.note} (p = {scores.gate.p_worse:.3f})."
        return result("refused", f"{verdict} {before} stays live.")
    if unbuilt:
        return result("failed", _failure(plan, unbuilt))
    try:
        if planned.planning.request.hold:
            probe(project, release)
            ledger.hold_release(release, engine, manifest.cycle)
            return result("held", f"{release} is held for `freshmt promote {release}`.")
        with switching(project):
            in_use = active & set(manifest.used_batches)
            if withdrawn_batches(ledger, in_use) or retracted_in(ledger, manifest, planned.live):
                return result("withdrawn", f"Data of {release} was taken out.")
            if live_id(project, engine) != before:
                return result("overtaken", f"Another release went live before {release}.")
            go_live(project, ledger, manifest)
    except FreshmtError as error:
        return result("failed", str(error))
    return result("live", f"{release} is live.")


def _failure(plan: FrozenPlan, steps: dict[Ref, Step]) -> str:
    # A job on a full disk cannot even log its cause.
    is_full = shutil.disk_usage(plan.folder).free < _NEARLY_NO_BYTES
    return f"{DISK_FULL}\n" * is_full + explain_failure(plan, steps)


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


def worst_outcome(results: list[Result]) -> str:
    outcomes = {result.outcome for result in results}
    return next((outcome for outcome in get_args(Outcome) if outcome in outcomes), "nothing")


def error_for(results: list[Result]) -> FreshmtError | None:
    error = {"failed": FreshmtError, "refused": GateRefusedError}.get(worst_outcome(results))
    bad = [result.message for result in results if result.outcome in ("failed", "refused")]
    return error("\n".join(bad)) if error else None


def raise_for(results: list[Result]) -> None:
    if error := error_for(results):
        raise error


def summarize(results: list[Result]) -> str:
    """Only the successes: a failure or a refusal is an error message."""
    lines = [] if results else [NOTHING]
    for result in results:
        if result.outcome in ("live", "held") and isinstance(scores := result.scores, Scores):
            lines += [result.message, f"  gate: {scores.gate.note}"]
            if test := scores.test:
                lines.append(f"  test: BLEU {test['bleu']:.2f}, chrF {test['chrf']:.2f}")
    return "".join(f"{line}\n" for line in lines)
