"""grow-diag-final-and, link for link as Moses's symal does it, on many sentences at once."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from freshmt.engines.phrase.align.numbered import MAX_LENGTH, Integers, NumberedText

UNLINKED = -1

# (target step, source step) in symal's order, on which the result depends.
_NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


@dataclass(frozen=True)
class TwoWayAlignment:
    """Tokens are counted through the whole text, not from the start of their sentence."""

    source: NumberedText
    target: NumberedText
    # The source token of each target token, or UNLINKED; and the other way round.
    forward: Integers
    reverse: Integers


def grow_diag_final_and(alignment: TwoWayAlignment) -> list[str]:
    """One line of `source-target` links for each sentence pair."""
    sources, targets = _union(alignment)
    sentences = alignment.target.sentence_of_tokens()[targets]
    in_forward = alignment.forward[targets] == sources
    agreed = in_forward & (alignment.reverse[sources] == targets)

    # The loops below need the speed of bytearrays; NumPy looks at the same memory.
    kept = bytearray(agreed.tobytes())
    source_covered = bytearray(len(alignment.reverse))
    target_covered = bytearray(len(alignment.forward))
    source_view = np.frombuffer(source_covered, bool)
    target_view = np.frombuffer(target_covered, bool)
    source_view[sources[agreed]] = target_view[targets[agreed]] = True

    candidates = np.flatnonzero(~(source_view[sources] & target_view[targets]))
    origins, points = _growth_steps(sources, targets, sentences, candidates)
    columns = [origins, points, sources[points], targets[points]]
    steps = list(zip(*(column.tolist() for column in columns), strict=True))
    grew = True
    while grew:
        grew, waiting = False, []
        for step in steps:
            origin, point, source, target = step
            if source_covered[source] and target_covered[target]:
                continue
            if kept[origin]:
                kept[point] = source_covered[source] = target_covered[target] = grew = True
            else:
                waiting.append(step)
        steps = waiting

    free = ~(source_view[sources] | target_view[targets])
    last = np.concatenate([np.flatnonzero(free & in_forward), np.flatnonzero(free & ~in_forward)])
    for point, source, target in np.column_stack([last, sources[last], targets[last]]).tolist():
        if not (source_covered[source] or target_covered[target]):
            kept[point] = source_covered[source] = target_covered[target] = True

    chosen = np.frombuffer(kept, bool)
    return _lines(alignment, sources[chosen], targets[chosen], sentences[chosen])


def _union(alignment: TwoWayAlignment) -> tuple[Integers, Integers]:
    """The points of either direction, ordered by target token and then by source token."""
    targets = np.flatnonzero(alignment.forward != UNLINKED)
    sources = np.flatnonzero(alignment.reverse != UNLINKED)
    sources = sources[alignment.forward[alignment.reverse[sources]] != sources]
    forward = _key(alignment.forward[targets], targets)
    keys = np.sort(np.concatenate([forward, _key(sources, alignment.reverse[sources])]))
    return keys & 0xFFFFFFFF, keys >> 32


def _key(sources: Integers, targets: Integers) -> Integers:
    return (targets << 32) + sources


def _growth_steps(
    sources: Integers, targets: Integers, sentences: Integers, candidates: Integers
) -> tuple[Integers, Integers]:
    """Each (point, candidate beside it), in the order in which symal would try them."""
    keys = _key(sources, targets)
    origins, points = [], []
    for target_step, source_step in _NEIGHBOURS:
        wanted = _key(sources[candidates] - source_step, targets[candidates] - target_step)
        origin = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        found = (keys[origin] == wanted) & (sentences[origin] == sentences[candidates])
        origins.append(origin[found])
        points.append(candidates[found])
    order = np.argsort(np.concatenate(origins), kind="stable")
    return np.concatenate(origins)[order], np.concatenate(points)[order]


def _lines(
    alignment: TwoWayAlignment, sources: Integers, targets: Integers, sentences: Integers
) -> list[str]:
    codes = (sources - alignment.source.starts[sentences]) * MAX_LENGTH
    codes += targets - alignment.target.starts[sentences]
    used = np.flatnonzero(np.bincount(codes)).tolist()
    names = {code: f"{code // MAX_LENGTH}-{code % MAX_LENGTH}" for code in used}
    links = list(map(names.__getitem__, codes.tolist()))
    bounds = np.searchsorted(sentences, np.arange(len(alignment.source) + 1)).tolist()
    return [" ".join(links[start:end]) for start, end in pairwise(bounds)]


def link_copied_runs(alignment: TwoWayAlignment) -> None:
    """Link token to token the runs, such as `= = =`, that both sides have equally often.

    No word model can tell their copies apart.
    """
    target_runs = _runs(alignment.target)
    for (sentence, word, length), sources in _runs(alignment.source).items():
        targets = target_runs.get((sentence, word, length), [])
        if len(sources) == len(targets):
            for source, target in zip(sources, targets, strict=True):
                alignment.forward[target : target + length] = range(source, source + length)
                alignment.reverse[source : source + length] = range(target, target + length)


def _runs(text: NumberedText) -> dict[tuple[int, bytes, int], list[int]]:
    """The first tokens of the runs of each sentence, word and length."""
    sentences = text.sentence_of_tokens()
    repeats = (np.diff(text.tokens) == 0) & (np.diff(sentences) == 0)
    edges = np.flatnonzero(np.diff(repeats, prepend=False, append=False))
    runs = defaultdict(list)
    for first, last in edges.reshape(-1, 2).tolist():
        runs[int(sentences[first]), text.words[text.tokens[first]], last - first + 1].append(first)
    return runs
