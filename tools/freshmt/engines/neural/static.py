"""Translation with a model that is not learning."""

import logging
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import search
from freshmt.engines.neural.links import Span, word_links
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.subwords import Languages

# Converting a model for CTranslate2 takes as long as PyTorch loses on about this many segments.
CONVERT_FROM = 130
_CHECKED_ROWS = 4

_log = logging.getLogger(__name__)
# The converter reads a deprecated field of the model's config, which users can do nothing about.
logging.getLogger("transformers.configuration_utils").addFilter(
    lambda record: "`torch_dtype` is deprecated" not in record.getMessage()
)


class Translator:
    """Greedy search in batches. Several threads may call `translate` and `links` at once."""

    def __init__(self, name: str | Path, settings: NeuralSettings, languages: Languages) -> None:
        self._name = str(name)
        self._model = Model(name, settings, languages)
        self.subwords = self._model.subwords
        self._lock = threading.Lock()
        self._may_convert = self._model.device.type == "cpu"
        self._converted: search.Search | None = None

    def translate(self, segments: Sequence[str]) -> list[str]:
        with self._lock:
            if self._may_convert and len(segments) >= CONVERT_FROM:
                self._converted = self._convert(segments)
                self._may_convert = False
        return search.translate(self._model, segments, self._converted)

    def links(
        self, source: str, source_words: Sequence[Span], target: str, target_words: Sequence[Span]
    ) -> list[tuple[int, int]]:
        return word_links(self._model, source, source_words, target, target_words)

    def _convert(self, segments: Sequence[str]) -> search.Search | None:
        """CTranslate2 does not know every kind of model, so it must first agree with PyTorch."""
        model = self._model
        sample = [segment for segment in segments if segment.strip()][:_CHECKED_ROWS]
        try:
            converted = ctranslate2_search(self._name, model)
            if search.translate(model, sample, converted) == search.translate(model, sample):
                return converted
            _log.info("%s: CTranslate2 translates differently; using PyTorch", self._name)
        except (ImportError, OSError, ValueError, RuntimeError, AttributeError) as error:
            _log.info("%s: CTranslate2 cannot run it (%s); using PyTorch", self._name, error)
        return None


def ctranslate2_search(name: str, model: Model) -> search.Search:
    import ctranslate2

    is_marian = model.network.config.model_type == "marian"
    # The difference may be too small to show in the first few translations.
    if is_marian and model.network.get_decoder().get_input_embeddings().weight[model.pad].any():
        raise ValueError("it starts from a zero embedding, and this model does not")
    with tempfile.TemporaryDirectory(prefix="freshmt-") as folder:
        converter = ctranslate2.converters.TransformersConverter(name)
        converter.convert(folder, quantization="float32", force=True)
        engine = ctranslate2.Translator(folder, intra_threads=torch.get_num_threads())
    tokenizer: Any = model.subwords.tokenizer
    pieces, forced = tokenizer.convert_ids_to_tokens, model.subwords.forced
    # CTranslate2 takes Marian's padding token out of the vocabulary.
    absent = {model.pad} if is_marian else set()
    banned = [[piece] for piece in pieces(sorted({*tokenizer.all_special_ids} - absent))]
    banned = [one for one in banned if one not in (pieces([model.end]), pieces(forced))]

    def run(sources: list[list[int]]) -> list[list[int]]:
        if not sources:
            return []
        limits = [len(forced) + search.longest_output(model, source) for source in sources]
        results = engine.translate_batch(
            [pieces(source) for source in sources],
            target_prefix=[pieces(forced)] * len(sources) if forced else None,
            beam_size=1,
            batch_type="tokens",
            max_batch_size=2048,
            min_decoding_length=0,
            max_decoding_length=max(limits),
            suppress_sequences=banned,
        )
        return [
            tokenizer.convert_tokens_to_ids(result.hypotheses[0][len(forced) : limit])
            for result, limit in zip(results, limits, strict=True)
        ]

    return run
