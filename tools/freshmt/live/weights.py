"""The tier's weights. They are kept in units of the release's, so they outlast its retuning."""

from statistics import fmean

from freshmt.decode.ini import MosesIni
from freshmt.decode.supported import LM, TABLE

# In the order of tools/native/live/features.hpp.
DEFAULT_WEIGHTS = [
    *(-0.3, 0.0, 0.15, 0.1, 0.08, 0.05, -0.2),
    *(0.1, 0.2, 0.2, 0.05, 0.03, -0.02),
    *(0.2, 0.1, 0.1, 0.1, 0.1, 0.02, 0.02, -0.2, -0.1),
]


def unit_of(ini: MosesIni) -> float:
    """The weight of the release's language models, and of one of its tables."""

    def sizes(kind: str) -> list[float]:
        return [sum(map(abs, ini.weights[f.name])) for f in ini.features if f.kind == kind]

    return (sum(sizes(LM)) + fmean(sizes(TABLE))) or 1.0
