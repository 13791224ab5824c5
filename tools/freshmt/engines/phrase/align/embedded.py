"""Word alignment of a whole text by the native aligner, cold or from earlier runs' priors."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from freshmt import _native
from freshmt.engines.phrase.align.numbered import UNLINKED, TwoWayAlignment, numbered
from freshmt.engines.phrase.align.priors import Priors
from freshmt.errors import FreshmtError

# A cold start sweeps about this many pairs, within these bounds: a larger text needs fewer sweeps.
_COLD_PAIRS, _FEWEST_COLD, _MOST_COLD = 200_000, 4, 8
_WARM = 3


def align(
    sources: Iterable[str],
    targets: Iterable[str],
    links: Path,
    *,
    priors: Sequence[Path] = (),
    save_priors: Path | None = None,
    effort: float = 1.0,
    part: Literal["whole", "survey", "last"] = "whole",
    threads: int,
) -> None:
    """Write one line of links for each pair of tokenised lines, ignoring case.

    `priors` are summed. `save_priors` gets this text's counts alone, so the two can be summed
    later. `effort` scales the sweeps. A shard's survey has all of them but the last, which has the
    counts of all the surveys among its priors.
    """
    texts = numbered(sources), numbered(targets)
    if len(texts[0]) != len(texts[1]):
        raise FreshmtError(f"Cannot align {len(texts[0]):,} lines with {len(texts[1]):,} lines.")
    known = Priors.over(*texts)
    known.load(priors)
    # Priors that hold less evidence than the text itself are too weak to start from alone.
    is_cold = known.sides[0].links.sum() < len(texts[0].tokens)
    cold = min(max(_COLD_PAIRS / (len(texts[0]) or 1), _FEWEST_COLD), _MOST_COLD)
    whole = max(2, round(effort * (cold if is_cold else _WARM)))
    sweeps = {"whole": whole, "survey": whole - 1, "last": 1}[part]
    reverse, forward = origins = [np.full(len(text.tokens), UNLINKED) for text in texts]
    source, target = (
        (
            [word.decode() for word in text.words],
            text.tokens,
            text.starts,
            side.tokens,
            side.links,
            side.jumps,
            found,
        )
        for text, side, found in zip(texts, known.sides, origins, strict=True)
    )
    _native.align_corpus(source, target, known.lexicon(), sweeps, threads, links)
    if save_priors:
        learned = Priors.over(*texts)
        learned.count(TwoWayAlignment(*texts, forward, reverse))
        learned.save(save_priors)
