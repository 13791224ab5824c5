"""Decides which batches need aligning, and from which priors."""

from collections.abc import Sequence

from msgspec.structs import replace

from freshmt.corpus.slices import Slice, size_of
from freshmt.engines.phrase.lineage import Aligned, Alignments
from freshmt.engines.phrase.recipes import Recipes

# A smaller text is filled up with older pairs. MGIZA learns from nothing else, and the priors lack
# the words of the nights since the last slow update.
_MIN_PAIRS = 1000


def unaligned(known: Alignments, slices: Sequence[Slice]) -> list[Slice]:
    """Of whole-batch slices, those with a pair that has no alignment yet."""
    return [
        piece
        for piece in slices
        if piece.batch not in known.batches
        or not set(known.batches[piece.batch].skip) <= set(piece.skip)
    ]


def align_for_slow(
    recipes: Recipes, kept: Alignments, out: Sequence[Slice], in_domain: Sequence[Slice]
) -> Alignments:
    """Out-of-domain alignments stay. In-domain ones are redone together, from their priors."""
    batches = {
        piece.batch: kept.batches[piece.batch] for piece in out if piece.batch in kept.batches
    }
    in_use = {aligned.ref for aligned in batches.values()}
    out_priors = [ref for ref in kept.out_priors if ref in in_use]
    in_priors = []
    if missing := unaligned(kept, out):
        out_priors = [*out_priors, recipes.alignment("out-of-domain", missing, out_priors)]
        batches |= _records(missing, out_priors[-1])
    if in_domain:
        context = _filling(in_domain, out)
        in_priors = [recipes.alignment("in-domain", in_domain, out_priors, context)]
        batches |= _records(in_domain, in_priors[-1])
    return Alignments(
        made_by=kept.made_by, batches=batches, out_priors=out_priors, in_priors=in_priors
    )


def align_for_quick(
    recipes: Recipes, known: Alignments, out: Sequence[Slice], in_domain: Sequence[Slice]
) -> Alignments:
    missing = unaligned(known, in_domain)
    if not missing:
        return known
    context = _filling(missing, [*(p for p in reversed(in_domain) if p not in missing), *out])
    ref = recipes.alignment("new pairs", missing, known.priors, context, save=False)
    return replace(known, batches=known.batches | _records(missing, ref))


def _filling(data: Sequence[Slice], others: Sequence[Slice]) -> list[Slice]:
    filling: list[Slice] = []
    for piece in others:
        if (lacking := _MIN_PAIRS - size_of([*data, *filling])) > 0:
            filling.append(piece.cut(piece.start, min(piece.stop, piece.start + lacking)))
    return filling


def _records(slices: Sequence[Slice], ref: str) -> dict[str, Aligned]:
    return {piece.batch: Aligned(ref=ref, skip=piece.skip) for piece in slices}
