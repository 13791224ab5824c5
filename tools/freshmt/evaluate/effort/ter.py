"""One segment's TER: sacrebleu's result, in a fraction of its time.

sacrebleu tries each shift by a table of edit distances, in Python. Here its own search runs, but
RapidFuzz gives the distance wherever that is sure to be the same.
"""

from collections import Counter

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import lib_ter
from sacrebleu.metrics.ter import TER

# sacrebleu looks only so far from the table's diagonal. Fewer gaps than this cannot leave that.
_SAFE_GAPS = lib_ter._BEAM_WIDTH - 2


def ter_counts(metric: TER, draft: str, post_edit: str) -> tuple[int, int]:
    """The edits, and the words of the post-edit."""
    words, wanted = (metric._preprocess_segment(text).split() for text in (draft, post_edit))
    if not wanted:
        return len(words), 0
    table = lib_ter.BeamEditDistance(wanted)

    def distance(tried: list[str]) -> int:
        quick = Levenshtein.distance(tried, wanted)
        if quick < _SAFE_GAPS or _gaps(tried, wanted) < _SAFE_GAPS:
            return quick
        return table(tried)[0]

    def with_trace(tried: list[str]) -> tuple[int, str]:
        """The search reads the trace only of the words that it starts from."""
        return table(tried) if tried is words else (distance(tried), "")

    # No order of these words comes closer.
    least = max(len(words), len(wanted)) - (Counter(words) & Counter(wanted)).total()
    shifts = tries = 0
    while (left := distance(words)) > least:
        gain, shifted, tries = lib_ter._shift(words, wanted, with_trace, tries)
        if gain <= 0 or tries >= lib_ter._MAX_SHIFT_CANDIDATES:
            break
        words, shifts = shifted, shifts + 1
    return shifts + left, len(wanted)


def _gaps(words: list[str], wanted: list[str]) -> int:
    return sum(edit.tag != "replace" for edit in Levenshtein.editops(words, wanted))
