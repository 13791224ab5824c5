"""The tier's weights. They are kept in units of the release's, so they outlast its retuning."""

from statistics import fmean

from freshmt.decode.ini import MosesIni
from freshmt.decode.supported import LM, TABLE

# In the order of tools/native/live/features.hpp. They were tuned on software manuals.
DEFAULT_WEIGHTS = [
    *(-0.41, -0.6, 0.25, 0.42, -0.02, 0.06, -0.48),
    *(-0.24, 0.25, 0.0, 0.15, 0.06, 0.12, -0.1, -0.19),
    *(0.12, 0.28, 0.25, 0.15, 0.05, 0.51),
    *(0.14, 0.43, 0.73, 0.63, 0.38, 0.06, -0.19, 0.14, -0.33, 0.01, -0.12, -0.25, -0.04),
]
# Enough to overrule the release. Tuning would undo it: in a dev set, few changes of word are meant.
_CORRECTED_TERM = 7.0


def decoder_weights(ini: MosesIni, weights: list[float]) -> list[float]:
    """All that the decoder needs, given the tunable ones."""
    return [unit_of(ini) * weight for weight in (*weights, _CORRECTED_TERM)]


def unit_of(ini: MosesIni) -> float:
    """The weight of the release's language models, and of one of its tables."""

    def sizes(kind: str) -> list[float]:
        return [sum(map(abs, ini.weights[f.name])) for f in ini.features if f.kind == kind]

    return (sum(sizes(LM)) + fmean(sizes(TABLE))) or 1.0
