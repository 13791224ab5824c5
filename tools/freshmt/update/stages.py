"""The last two stages of every engine's update: the gate, and the release."""

from contextlib import closing
from typing import Any

from msgspec.structs import replace

from freshmt.checksums import CHECKSUMS
from freshmt.config.folder import Folder
from freshmt.corpus.ledger import now
from freshmt.engines.release import MANIFEST, Manifest, Metrics, Scores, Verdict
from freshmt.engines.steps import BUILT, Job, Ref, read_facts
from freshmt.errors import FreshmtError
from freshmt.evaluate.stages import ScoreOptions, compare_translations
from freshmt.files import share
from freshmt.records import Record, write_record
from freshmt.text.style import Conventions


class Comparing(Record, frozen=True, tag="compare"):
    pairs: int
    score: ScoreOptions
    seed: int
    significance: float
    tolerance: float


class Probing(Record, frozen=True, tag="probe"):
    # Why there is no comparison.
    reason: str


class _Tuned(Record, frozen=True):
    dev_bleu: float


def gate(job: Job, spec: Comparing | Probing) -> Verdict:
    """Paired bootstrap on the gate pairs, against the live release."""
    if isinstance(spec, Probing):
        from freshmt.translate.pipeline import open_system

        with closing(
            open_system(job.input("system"), job.environment, Conventions())
        ) as translator:
            translator.probe()
        return Verdict(True, f"only a check that it translates, as {spec.reason}")
    found = compare_translations(job.input("candidate"), job.input("live"), spec.score, spec.seed)
    ours, theirs = found.candidate_bleu, found.baseline_bleu
    passed = not found.is_worse(spec.significance, spec.tolerance)
    note = f"BLEU {ours:.2f} against the live release's {theirs:.2f} on {spec.pairs:,} pairs"
    return Verdict(passed, note, spec.pairs, ours, theirs, found.p_worse)


def release(job: Job, spec: Manifest[Any]) -> None:
    scores = read_scores(job.folder, job.needs)
    if not scores.gate.passed:
        raise FreshmtError(f"refused by the gate: {scores.gate.note}")
    for entry in job.input("system").glob("[!.]*"):
        if entry.name not in (BUILT, CHECKSUMS):
            share(entry, job.out / entry.name)
    write_record(job.out / MANIFEST, replace(spec, created=now(), scores=scores))


def read_scores(folder: Folder, needs: dict[str, Ref]) -> Scores:
    """From the steps that a release needs."""
    outputs = {need: folder.output(ref) for need, ref in needs.items()}
    gate, weights, test = map(outputs.get, ("gate", "weights", "test"))
    return Scores(
        read_facts(gate, Verdict) if gate else Verdict(True, "skipped with --no-gate"),
        read_facts(weights, _Tuned).dev_bleu if weights else None,
        read_facts(test, Metrics) if test else None,
    )
