"""Judges a candidate against the live release, by paired bootstrap on the gate pairs."""

from pathlib import Path
from typing import Any

from freshmt.config.settings import Settings
from freshmt.files import read_lines
from freshmt.plan.candidates import Trial


def judge(models: Path, trial: Trial | str, settings: Settings) -> dict[str, Any]:
    if isinstance(trial, str):
        return {"passed": True, "note": trial}
    from freshmt.score.bootstrap import compare

    references = list(read_lines(models / trial.candidate / "reference.txt"))
    result = compare(
        list(read_lines(models / trial.candidate / "output.txt")),
        list(read_lines(models / trial.live / "output.txt")),
        references,
        lowercase=settings.casing == "lower",
        language=settings.target,
        seed=settings.tuning.seed,
    )
    significant = result.p_worse < settings.gate.significance
    drop = result.baseline_bleu - result.candidate_bleu
    return {
        "passed": not (significant and drop > settings.gate.tolerance),
        "note": f"BLEU {result.candidate_bleu:.2f} against the live release's "
        f"{result.baseline_bleu:.2f} on {len(references):,} pairs",
        "pairs": len(references),
        "bleu": result.candidate_bleu,
        "live_bleu": result.baseline_bleu,
        "p_worse": result.p_worse,
    }
