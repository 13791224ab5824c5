"""What a system carries for its live tier, and a translator that uses one."""

import math
from collections.abc import Sequence
from pathlib import Path

from freshmt import _native
from freshmt.decode.embedded import EmbeddedDecoder
from freshmt.errors import FreshmtError
from freshmt.files import read_json, share, write_json
from freshmt.release.translator import Translator, text_pipeline

FORMAT = 1
_ABOUT = "live/live.json"
_PAIRS_AT_ONCE = 200

NO_TIER = "has no live tier, which needs the embedded decoder and the embedded aligner."


def write_tier(system: Path, priors: Sequence[Path], weights: list[float]) -> None:
    names = [f"priors{number}.bin" for number in range(len(priors))]
    for original, name in zip(priors, names, strict=True):
        share(original, (system / _ABOUT).with_name(name))
    write_json(system / _ABOUT, {"format": FORMAT, "priors": names, "weights": weights})


def has_tier(system: Path) -> bool:
    return (system / _ABOUT).exists()


class LiveTranslator:
    """One thread at a time may teach it. `static`, the system's own translator, is unaffected."""

    def __init__(self, system: Path, static: Translator, max_pairs: int) -> None:
        from freshmt.live.tier import Tier

        priors, weights = _read_tier(system)
        assert isinstance(static.decoder, EmbeddedDecoder)
        self.tier = Tier(priors, max_pairs)
        self.translator = static.with_decoder(static.decoder.with_tier(self.tier.native, weights))
        # Its own, so that no translation queues behind it for a tokeniser.
        self._text = text_pipeline(system)

    def warm_up(self) -> None:
        """Start the tokenisers, so that the first post-edit is as quick as any."""
        self._tokens(["a"], ["a"])

    def learn(self, pairs: Sequence[tuple[int, str, str]]) -> None:
        """Each is a number that rises with time, a raw source, and its raw target."""
        for first in range(0, len(pairs), _PAIRS_AT_ONCE):
            numbers, sources, targets = zip(*pairs[first : first + _PAIRS_AT_ONCE], strict=True)
            for pair in zip(numbers, *self._tokens(sources, targets), strict=True):
                self.tier.learn(*pair)

    def close(self) -> None:
        self._text.close()
        self.translator.decoder.close()

    def _tokens(
        self, sources: Sequence[str], targets: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        return self._text.model_lines(sources, "source"), self._text.model_lines(targets, "target")


def _read_tier(system: Path) -> tuple[list[Path], list[float]]:
    path = system / _ABOUT
    try:
        about = read_json(path)
        if about["format"] > FORMAT:
            raise FreshmtError(f"{system} was written by a newer freshmt. Upgrade freshmt.")
        weights = [float(weight) for weight in about["weights"]]
        if len(weights) != _native.LIVE_FEATURES or not all(map(math.isfinite, weights)):
            raise ValueError(f"it needs {_native.LIVE_FEATURES} weights")
        return [path.with_name(name) for name in about["priors"]], weights
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise FreshmtError(f"{path} is damaged ({error}). Restore it from a copy.") from error
