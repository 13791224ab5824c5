"""What a system carries for its tier: priors and weights.

The weights are kept in units of the release's, so they outlast its retuning.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from freshmt import _native
from freshmt.engines.phrase.decode.ini import TABLE_KINDS, MosesIni
from freshmt.engines.phrase.decode.supported import LM
from freshmt.errors import FreshmtError
from freshmt.files import share
from freshmt.records import Record, read_record, write_record

# In the order of tools/native/live/features.hpp. They were tuned on software manuals.
DEFAULT_WEIGHTS = [
    *(-0.41, -0.6, 0.25, 0.42, -0.02, 0.06, -0.48),
    *(-0.24, 0.25, 0.0, 0.15, 0.06, 0.12, -0.1, -0.19),
    *(0.12, 0.28, 0.25, 0.15, 0.05, 0.51),
    *(0.14, 0.43, 0.73, 0.63, 0.38, 0.06, -0.19, 0.14, -0.33, 0.01, -0.12, -0.25, -0.04),
]
# Mmsapt's, in the order of decode/mmsapt.py. They were tuned on the same manuals.
MMSAPT_WEIGHTS = [0.0, 0.0, 0.22, -0.41, -0.51, 0.29, 0.18, 0.17, -0.6, 0.39]

_ABOUT = "live/live.json"


class TierWeights(Record, frozen=True):
    weights: list[float]
    history: list[float]


class _StoredTier(Record, frozen=True):
    priors: list[str]
    weights: list[float]


def write_tier(system: Path, priors: Sequence[Path], weights: list[float]) -> None:
    names = [f"priors{number}.bin" for number in range(len(priors))]
    for original, name in zip(priors, names, strict=True):
        share(original, (system / _ABOUT).with_name(name))
    write_record(system / _ABOUT, _StoredTier(names, weights))


def has_tier(system: Path) -> bool:
    return (system / _ABOUT).exists()


def read_tier(
    system: Path, features: int = _native.LIVE_FEATURES
) -> tuple[list[Path], list[float]]:
    """The priors that its aligner starts from, and the decoder's weights."""
    path = system / _ABOUT
    stored = read_record(path, _StoredTier)
    if len(stored.weights) < features:
        raise FreshmtError(f"{path} is damaged (it lacks weights). Restore it from a copy.")
    # Releases of freshmt 0.1 have one more, which is no longer used.
    return [path.with_name(name) for name in stored.priors], stored.weights[:features]


def decoder_weights(ini: MosesIni, weights: list[float]) -> list[float]:
    return [unit_of(ini) * weight for weight in weights]


def unit_of(ini: MosesIni) -> float:
    """The weight of the release's language models, and of one of its tables."""

    sizes = [(f.kind, sum(map(abs, ini.weights.get(f.name, ())))) for f in ini.features]
    lms = sum(size for kind, size in sizes if kind == LM)
    return (lms + fmean(size for kind, size in sizes if kind in TABLE_KINDS)) or 1.0
