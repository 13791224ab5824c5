"""The tier's weights. They are kept in units of the release's, so they outlast its retuning."""

from statistics import fmean

from freshmt.decode.ini import MosesIni
from freshmt.decode.supported import LM, TABLE

# In the order of tools/native/live/features.hpp.
DEFAULT_WEIGHTS = [
    *(-0.08, -0.5, 0.23, 0.6, 0.02, 0.04, -0.5),
    *(-0.2, 0.05, 0.05, 0.3, 0.0, 0.05, 0.0, -0.12),
    *(0.05, 0.05, 0.05, 0.05, 0.05, 0.05),
    *(0.06, 0.29, 0.5, 0.7, 0.2, 0.0, 0.0, 0.0, 0.0, 0.02, 0.0, -0.38, -0.05),
]


def unit_of(ini: MosesIni) -> float:
    """The weight of the release's language models, and of one of its tables."""

    def sizes(kind: str) -> list[float]:
        return [sum(map(abs, ini.weights[f.name])) for f in ini.features if f.kind == kind]

    return (sum(sizes(LM)) + fmean(sizes(TABLE))) or 1.0
