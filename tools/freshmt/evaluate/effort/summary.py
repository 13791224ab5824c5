"""Sums segments up by day, week, batch, user or engine, and says in words what they show."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from freshmt.errors import counted
from freshmt.evaluate.effort.segments import Score, Segment
from freshmt.formats.units import FUZZY, MEMORY

By = Literal["day", "week", "batch", "user", "engine"]

# Fewer say nothing about the segments that they stand for.
_LEAST_SAMPLED = 20
# With fewer than four days on each side, no order of them is unlikely enough.
TREND_DAYS, _MOST_TREND_DAYS = 8, 40
_SHUFFLES, _SIGNIFICANCE = 4000, 0.05
_MOST_NAMED = 3


@dataclass(frozen=True)
class Effort:
    segments: int
    words: int
    # The segments whose draft was kept, and those that were drafted anew for an estimate.
    measured: int
    sampled: int
    # Shares of the segments. These and the TER are None if nothing is known of the drafts.
    from_memory: float | None
    unedited: float | None
    ter: float | None
    corrected_again: int | None

    @property
    def estimated(self) -> bool:
        return self.sampled > 0


@dataclass(frozen=True)
class Trend:
    # Each TER is of this many days.
    days: int
    before: float
    after: float
    is_clear: bool


def grouped(segments: Sequence[Segment], by: By) -> dict[str | None, list[Segment]]:
    """In the order of their first segments. Days are this machine's, and weeks are ISO's."""
    names: dict[By, Callable[[Segment], str | None]] = {
        "day": lambda segment: date.fromtimestamp(segment.time).isoformat(),
        "week": lambda segment: date.fromtimestamp(segment.time).strftime("%G-W%V"),
        "batch": lambda segment: segment.batch,
        "user": lambda segment: segment.user,
        "engine": lambda segment: segment.score.origin if segment.score else None,
    }
    groups = defaultdict(list)
    for segment in segments:
        groups[names[by](segment)].append(segment)
    return dict(groups)


def sum_up(segments: Sequence[Segment]) -> Effort:
    measured = [segment.score for segment in segments if segment.score]
    sampled = [segment.estimate for segment in segments if segment.estimate]
    represented = sum(segment.can_estimate for segment in segments)
    if len(sampled) < min(represented, _LEAST_SAMPLED):
        sampled = []
    weight = represented / len(sampled) if sampled else 0

    def total(value: Callable[[Score], int]) -> float:
        return sum(map(value, measured)) + weight * sum(map(value, sampled))

    size, length = total(lambda _: 1), total(lambda score: score.length)
    has_origins = any(score.origin for score in measured + sampled)
    return Effort(
        segments=len(segments),
        words=sum(segment.words for segment in segments),
        measured=len(measured),
        sampled=len(sampled),
        from_memory=total(lambda s: s.origin in (MEMORY, FUZZY)) / size if has_origins else None,
        unedited=total(lambda score: score.unedited) / size if size else None,
        ter=100 * total(lambda score: score.edits) / length if length else None,
        corrected_again=sum(len(segment.again) for segment in segments) if measured else None,
    )


def find_trend(segments: Sequence[Segment]) -> Trend | None:
    """The later half of the last days against the earlier half. None if there are too few.

    A day's segments are much alike, so it is the days that are shuffled to see what chance does.
    """
    days = grouped([segment for segment in segments if segment.score], "day").values()
    scores = [[segment.score for segment in day if segment.score] for day in days]
    counts = [(sum(s.edits for s in day), sum(s.length for s in day)) for day in scores]
    half = min(len(counts), _MOST_TREND_DAYS) // 2
    if 2 * half < TREND_DAYS:
        return None
    orders = np.tile(np.arange(2 * half), (_SHUFFLES + 1, 1))
    orders[1:] = np.random.default_rng(1).permuted(orders[1:], axis=1)
    sums = np.array(counts[-2 * half :])[orders].reshape(-1, 2, half, 2).sum(axis=2)
    ters = 100 * sums[..., 0] / np.maximum(sums[..., 1], 1)
    gaps = np.abs(ters[:, 1] - ters[:, 0])
    before, after = ters[0].tolist()
    return Trend(half, before, after, bool((gaps >= gaps[0]).mean() < _SIGNIFICANCE))


def describe_effort(effort: Effort, when: str = "In all") -> str:
    """In sentences, for someone who does not know what TER is."""
    size = f"{counted(effort.segments, 'segment')} ({counted(effort.words, 'word')})"
    if effort.ter is None or effort.unedited is None:
        return f"{when}, translators delivered {size}, but not the drafts that they started from."
    about = "an estimated " if effort.estimated else ""
    is_partial = not effort.estimated and effort.measured < effort.segments
    known = f" in the {effort.measured:,} with a known draft" if is_partial else ""
    saved = f", {100 - effort.ter:.0f}% fewer than typing it all" if effort.ter < 99.5 else ""
    memory = f", and {effort.from_memory:.0%} came from memory" if effort.from_memory else ""
    return (
        f"{when}, translators delivered {size}. They made {about}{effort.ter:.0f} edits for every "
        f"100 words{known} (TER {effort.ter:.1f}){saved}. "
        f"{effort.unedited:.0%} of the drafts needed no edit{memory}."
    )


def describe_estimate(segments: Sequence[Segment], releases: list[str]) -> Iterator[str]:
    """What was done about the segments with no draft."""
    total, estimable = sum_up(segments), sum(segment.can_estimate for segment in segments)
    if total.estimated:
        yield (
            f"~ marks an estimate: {counted(estimable, 'segment')} came with no draft, so "
            f"{total.sampled:,} of them got a new one from the memory, or from a release that had "
            f"not learnt them ({', '.join(releases) or 'none was needed'})."
        )
    if unknown := total.segments - total.measured - estimable:
        yield (
            f"There is no estimate for {counted(unknown, 'segment')} with no draft: no release is "
            "kept that has not learnt them. A post-edit with its `mt` needs none."
        )


def describe_trend(trend: Trend) -> str:
    figures = (
        f"TER was {trend.after:.1f} in the last {trend.days} working days, and {trend.before:.1f} "
        f"in the {trend.days} before"
    )
    if not trend.is_clear:
        return f"The editing shows no clear trend: {figures}, which is within the daily scatter."
    return f"The drafts need {'less' if trend.after < trend.before else 'more'} editing: {figures}."


def describe_repeats(segments: Sequence[Segment]) -> str | None:
    again = Counter(pair for segment in segments for pair in segment.again)
    named = (f"“{old}” to “{new}” ({n:,})" for (old, new), n in again.most_common(_MOST_NAMED))
    listing = f"had to be made again, most often {', '.join(named)}."
    return f"{counted(again.total(), 'correction')} {listing}" if again else None
