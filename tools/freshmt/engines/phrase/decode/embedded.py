"""The embedded decoder: a moses.ini and its models, searched by the native kernel."""

import tempfile
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Self, TypeVar

from freshmt import _native
from freshmt.engines.phrase.decode.ini import Feature, read_ini
from freshmt.engines.phrase.decode.results import Constraints, Hypothesis, NBestLists, Weights
from freshmt.engines.phrase.decode.supported import (
    LM,
    PENALTIES,
    REORDERING,
    TABLE,
    UNKNOWN_WORDS,
    check_ini,
    check_weights,
    feature_weights,
    search_limits,
    value_count,
)
from freshmt.engines.phrase.model_files import MAPPED, check_range, check_resources, to_mapped
from freshmt.errors import FreshmtError, InputError

MAX_SENTENCE_WORDS = _native.MAX_SENTENCE_WORDS
MAX_NBEST = 100_000
# The name of the tier's features.
LIVE = "Live"

_KENLM_MAGIC = b"mmap lm "
_Kind = _native.TableKind
_Model = TypeVar("_Model")


class EmbeddedDecoder:
    """A loaded system. `overrides` replace sections of the ini, such as {"stack": ["100"]}.

    If it `protects`, it uses no phrase pair that changes, adds or drops a protected span.
    """

    def __init__(
        self,
        ini: Path,
        *,
        threads: int = 1,
        overrides: dict[str, list[str]] | None = None,
        protects: bool = True,
    ) -> None:
        check_resources(threads)
        config = read_ini(ini)
        config = replace(config, sections=config.sections | (overrides or {}))
        check_ini(config, ini)
        self._threads, self._protects = threads, protects
        self._weights = config.weights
        self._limits = search_limits(config)
        self._features = sorted(config.features, key=_column_order)
        starts = [0, *accumulate(value_count(feature) for feature in self._features)]
        self._columns = {
            feature.name: slice(start, end)
            for feature, start, end in zip(self._features, starts, starts[1:], strict=False)
            if feature.kind != UNKNOWN_WORDS
        }
        self._width = starts[-1]
        self._placed = list(zip(self._features, starts, strict=False))

        def load(kind: str, opener: Callable[[Feature, Path], _Model]) -> list[tuple[_Model, int]]:
            return [
                (opener(feature, ini.parent / feature.options["path"]), column)
                for feature, column in self._placed
                if feature.kind == kind
            ]

        self._tables = load(TABLE, _open_table)
        self._reorderings = load(REORDERING, _open_reordering)
        self._lms = load(LM, _open_lm)
        self._tier: _native.LiveTier | None = None
        self._tier_weights: list[float] = []
        self._decoder: _native.Decoder | None = self._with_weights(self._weights)

    def with_tier(self, tier: _native.LiveTier, weights: list[float]) -> Self:
        """Another decoder of the same models, which also uses whatever the tier then holds."""
        self._require_open()
        if len(weights) != _native.LIVE_FEATURES:
            raise FreshmtError(f"The tier needs {_native.LIVE_FEATURES} weights.")
        other = copy(self)
        other._tier, other._tier_weights = tier, weights
        other._columns = self._columns | {
            LIVE: slice(self._width + 1, self._width + 1 + len(weights))
        }
        other._decoder = other._with_weights(self._weights)
        return other

    def translate(
        self,
        sentences: Sequence[str],
        nbest: int = 1,
        distinct: bool = True,
        constraints: Constraints = (),
    ) -> list[list[Hypothesis]]:
        """For each sentence, at least one and at most `nbest` translations, best first."""
        check_range("The n-best size", nbest, 1, MAX_NBEST)
        decoder, lines = self._require_open(), _as_utf8(sentences)
        lists = decoder.translate(lines, nbest, distinct, self._threads, constraints)
        columns = self._columns.items()
        return [
            [
                Hypothesis(text, score, {name: row[span] for name, span in columns}, links, phrases)
                for text, score, row, links, phrases in translations
            ]
            for translations in lists
        ]

    def nbest_lists(self, sentences: Sequence[str], weights: Weights, size: int) -> NBestLists:
        """Distinct n-best lists under other weights. A feature left out keeps the ini's."""
        import numpy as np  # Here, so that translating does not pay for the import.

        check_range("The n-best size", size, 1, MAX_NBEST)
        self._require_open()
        weights = self._weights | weights
        check_weights(self._features, weights)
        decoder = self._with_weights(weights)
        sizes, texts, values = decoder.nbest_lists(_as_utf8(sentences), size, self._threads)
        columns = {name: span.stop - span.start for name, span in self._columns.items()}
        width = self._width + 1 + len(self._tier_weights)
        features = np.frombuffer(values, dtype=np.float32).reshape(len(texts), width)
        return NBestLists(
            columns,
            np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
            texts,
            np.hstack([features[:, span] for span in self._columns.values()]),
        )

    def close(self) -> None:
        """Unmap the models, once the calls in progress have finished."""
        self._decoder = None
        self._tables, self._reorderings, self._lms = [], [], []

    def _require_open(self) -> _native.Decoder:
        if (decoder := self._decoder) is None:
            raise FreshmtError("The decoder is closed.")
        return decoder

    def _with_weights(self, weights: Weights) -> _native.Decoder:
        # A penalty that the ini lacks goes to a spare column, whose weight is 0.
        columns = dict.fromkeys(PENALTIES, self._width) | {f.kind: at for f, at in self._placed}
        values = (value for f in self._features for value in feature_weights(f, weights))
        return _native.Decoder(
            tables=self._tables,
            table_limits=[
                int(f.options.get("table-limit", 20)) for f in self._features if f.kind == TABLE
            ],
            reorderings=self._reorderings,
            lms=self._lms,
            distortion_column=columns["Distortion"],
            word_column=columns["WordPenalty"],
            phrase_column=columns["PhrasePenalty"],
            unknown_column=columns[UNKNOWN_WORDS],
            weights=[*values, 0.0, *self._tier_weights],
            distortion_limit=self._limits.distortion,
            pop_limit=self._limits.pops,
            stack_size=self._limits.stack,
            max_phrase_length=self._limits.phrase_length,
            protects=self._protects,
            tier=self._tier,
            tier_column=self._width + 1,
        )


def _as_utf8(sentences: Sequence[str]) -> list[str]:
    """A lone surrogate, which JSON can carry and UTF-8 cannot, becomes a question mark."""
    return [sentence.encode(errors="replace").decode() for sentence in sentences]


def _column_order(feature: Feature) -> tuple[bool, bool]:
    """As Moses prints them: those that keep a state first. It never prints unknown words'."""
    return feature.kind == UNKNOWN_WORDS, feature.kind not in (REORDERING, "Distortion", LM)


def _open_table(feature: Feature, path: Path) -> _native.PairTable:
    table = _open(path, "table", lambda mapped: _native.PairTable(mapped, _Kind.PHRASE))
    if table.score_count not in (0, value_count(feature)):  # Empty text has no count.
        raise InputError(
            f"{path}: has {table.score_count} scores for each pair, but {feature.name} says "
            f"num-features={value_count(feature)}. Make them agree."
        )
    return table


def _open_reordering(_: Feature, path: Path) -> _native.PairTable:
    return _open(path, "reordering", lambda mapped: _native.PairTable(mapped, _Kind.REORDERING))


def _open_lm(_: Feature, path: Path) -> _native.LanguageModel:
    return _open(path, "lm", _native.LanguageModel)


def _open(path: Path, role: str, load: Callable[[Path], _Model]) -> _Model:
    """Map a model. Text is packed first, into a file that lasts as long as the mapping."""
    try:
        # Moses also finds a table whose name in the ini lacks the .gz.
        if not path.exists() and Path(f"{path}.gz").exists():
            path = Path(f"{path}.gz")
        with path.open("rb") as file:
            magic = file.read(len(_native.MAGIC))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check path=.") from error
    # A release's model that was cut to nothing is damaged, not an empty text.
    if magic == _native.MAGIC or path.name == MAPPED:
        return load(path)
    if magic == _KENLM_MAGIC:
        raise InputError(f"{path}: is in KenLM's binary format. Give the ARPA file instead.")
    with tempfile.TemporaryDirectory(prefix="freshmt-") as folder:
        to_mapped(role, path, Path(folder, "packed"))
        return load(Path(folder, "packed"))
