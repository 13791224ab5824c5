"""The sentences that open the report."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import starmap
from math import sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

from freshmt.config.settings import Gate
from freshmt.engines import engine_named
from freshmt.engines.release import Manifest
from freshmt.errors import counted
from freshmt.evaluate.effort import summary
from freshmt.evaluate.effort.segments import Segment
from freshmt.evaluate.report.cycles import Built

_RECENT_SECONDS = 28 * 24 * 3600
_RECENT_UPDATES = 30
# The gate's bootstrap resolves nothing finer.
_LEAST_P = 0.001


class Status(NamedTuple):
    """What the report needs of `freshmt status`."""

    warnings: list[str]
    pending_pairs: int
    pending_out_pairs: int
    # Batches that the gate refused, or a rollback quarantined.
    kept_out: int


class Gain(NamedTuple):
    """In BLEU, summed over an engine's last updates."""

    bleu: float
    updates: int
    is_clear: bool


def answers(
    segments: Sequence[Segment],
    history: Sequence[Built],
    live: Sequence[Manifest[Any]],
    status: Status,
    gate: Gate,
) -> dict[str, list[str]]:
    """By question."""
    recent = [s for s in segments if s.time > segments[-1].time - _RECENT_SECONDS]
    trend = summary.find_trend(segments)
    improving = [summary.describe_trend(trend)] if trend else []
    gains = {release.engine: find_gain(release.engine, history, gate) for release in live}
    improving += starmap(_describe_gain, gains.items())
    is_worse = any(gain.is_clear and gain.bleu < 0 for gain in gains.values())
    is_worse |= bool(trend and trend.is_clear and trend.after > trend.before)
    if recent and not trend:
        days = summary.TREND_DAYS
        improving.append(f"A trend in the editing will show after {days} days of measured drafts.")
    return {
        "Is it improving?": improving or ["Nothing is live yet."],
        "How much editing?": [_editing(recent)],
        "What to do next": list(_next_steps(recent, bool(live), is_worse, status))
        or ["Nothing: there is no warning, and no new pair is waiting."],
    }


def find_gain(engine: str, history: Sequence[Built], gate: Gate) -> Gain:
    """By the gate's comparisons, each of a release and the one before on the same unseen pairs.

    As at the gate, a change must be both significant and material. Stouffer's method joins the
    p-values.
    """
    compared = [
        (built.gate_bleu - built.live_bleu, min(max(built.p_worse, _LEAST_P), 1 - _LEAST_P))
        for built in history
        if built.engine == engine and built.state in ("live", "replaced")
        if built.gate_bleu is not None and built.live_bleu is not None and built.p_worse is not None
    ][-_RECENT_UPDATES:]
    gain, normal = sum(change for change, _ in compared), NormalDist()
    # The same output on both sides has a p-value of 1, and is no evidence.
    z = sum(normal.inv_cdf(p) for change, p in compared if change) / sqrt(len(compared) or 1)
    is_significant = 2 * normal.cdf(-abs(z)) < gate.significance and z * gain > 0
    return Gain(gain, len(compared), is_significant and abs(gain) > gate.tolerated_drop)


def _describe_gain(engine: str, gain: Gain) -> str:
    name = f"{engine_named(engine).title} engine"
    if not gain.updates:
        return f"It is too early to tell for the {name}: no update of it has been compared yet."
    updates = "update" if gain.updates == 1 else counted(gain.updates, "update")
    figure = f"{gain.bleu:+z.1f} BLEU on unseen text over its last {updates}"
    if not gain.is_clear:
        return f"The {name} shows no clear change: {figure}."
    return f"The {name} has got {'better' if gain.bleu > 0 else 'worse'}: {figure}, beyond chance."


def _editing(recent: Sequence[Segment]) -> str:
    if not recent:
        return "Not known yet: no post-edits have come."
    first, last = (date.fromtimestamp(recent[end].time) for end in (0, -1))
    when = f"On {last}" if first == last else f"From {first} to {last}"
    return summary.describe_effort(summary.sum_up(recent), when)


def _next_steps(
    recent: Sequence[Segment], is_live: bool, is_worse: bool, status: Status
) -> Iterator[str]:
    if not is_live:
        yield "Add translations with `freshmt add`, and run `freshmt slow`."
        return
    if status.warnings:
        yield f"See to the {'warnings' if status.warnings[1:] else 'warning'} below."
    if is_worse:
        yield "Look for bad data or a new subject, with `freshmt effort --by batch`."
    if status.kept_out:
        batches = counted(status.kept_out, "batch", "batches")
        yield f"Readmit or retract the {batches} that the gate or a rollback keeps out."
    for count, kind in ((status.pending_pairs, "quick"), (status.pending_out_pairs, "slow")):
        if count:
            yield f"Let `freshmt {kind}` learn the {counted(count, 'new pair')}."
    if repeats := summary.describe_repeats(recent):
        yield f"{repeats} If that is a term, settle it with `freshmt glossary set`."
    if not any(segment.score for segment in recent):
        yield (
            "To have the editing measured, pre-translate files with `freshmt translate FILE "
            "--output PATH`, or send post-edits with their `mt`."
        )
