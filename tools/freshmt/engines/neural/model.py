"""A Hugging Face encoder-decoder with its tokenizer: loading, saving and running it."""

import copy
import hashlib
import shutil
import threading
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural.subwords import Subwords
from freshmt.engines.neural.vocabulary import Languages, require_target_language, vocabulary_of
from freshmt.engines.release import ABOUT
from freshmt.errors import InputError
from freshmt.files import atomically
from freshmt.formats.units import Pair

MAX_TOKENS = 512
# Those that freshmt can run, each with the class that converts it for CTranslate2.
FAMILIES = {
    "t5": "T5Loader",
    "mt5": "MT5Loader",
    "umt5": "UMT5Loader",
    "marian": "BartLoader",
    "m2m_100": "M2M100Loader",
    "mbart": "MBartLoader",
    "bart": "BartLoader",
}
# Marian's tokenizer asks for it, but does not use it to encode or decode.
UNUSED_LIBRARY = "Recommended: pip install sacremoses"
# transformers changes settings of the whole process while it loads a model.
_LOADING = threading.Lock()


class Example(NamedTuple):
    source: list[int]
    target: list[int]


class Model:
    """It is in evaluation mode, but for a step of training that asks for dropout."""

    def __init__(self, name: str | Path, settings: NeuralSettings, languages: Languages) -> None:
        self.device = _device(settings.device)
        with _LOADING:
            self.network, tokenizer = _load(str(name))
        self.tokenizer = tokenizer
        self.network.to(self.device).eval()
        for weights in self.network.parameters():  # A .bin file may hold transposed views.
            weights.data = weights.data.contiguous()
        config, generation = self.network.config, self.network.generation_config
        try:
            if not (Path(name).parent / ABOUT).exists():  # A release is past choosing.
                require_target_language(tokenizer, settings)
            self.subwords = Subwords(vocabulary_of(tokenizer, config, settings, languages))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        self.max_tokens = min(MAX_TOKENS, getattr(config, "max_position_embeddings", MAX_TOKENS))
        self.pad: int = tokenizer.pad_token_id
        self.end: int = tokenizer.eos_token_id
        self.unknown: int = tokenizer.unk_token_id
        if generation.decoder_start_token_id is None:
            raise InputError(f"{name}: its config.json has no decoder_start_token_id. Add it.")
        self.opening: list[int] = [generation.decoder_start_token_id, *self.subwords.forced]
        # Decoding would drop these without a trace. Spare rows past the vocabulary are among them.
        rows = self.network.get_output_embeddings().weight.shape[0]
        spare = () if getattr(tokenizer, "separate_vocabs", False) else range(len(tokenizer), rows)
        silent = {*tokenizer.all_special_ids, *spare} - {self.end}
        self.banned = sorted(token for token in silent if token < rows)
        self._penalty = torch.zeros(rows, device=self.device)
        self._penalty[self.banned] = -torch.inf
        if self.device.type == "cuda":
            _fuse_norms(self.network)

    def save(self, folder: Path) -> None:
        """Write a new Hugging Face model folder, whole or not at all."""
        network = copy.copy(self.network)
        try:
            network.generation_config.validate(strict=True)
        except ValueError:  # transformers loads options for `generate` that it refuses to save.
            network.generation_config = transformers.GenerationConfig(
                decoder_start_token_id=self.opening[0], eos_token_id=self.end, pad_token_id=self.pad
            )
        with atomically(folder) as draft:
            network.save_pretrained(draft)
            self.tokenizer.save_pretrained(draft)
            # They are written for their owner alone, and the server may run as another user.
            for weights in draft.glob("*.safetensors"):
                shutil.copymode(draft / "config.json", weights)

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for weights in self.network.parameters():
            digest.update(weights.detach().cpu().contiguous().numpy())
        return digest.hexdigest()

    def examples(self, pairs: Iterable[Pair]) -> list[Example]:
        """Those of the pairs that can be learned: no side empty, too long or holding `<unk>`."""
        encoded = (
            Example(self.subwords.source(source), self.subwords.target(target))
            for source, target in pairs
            if source.strip() and target.strip()
        )
        return [
            example
            for example in encoded
            if all(len(side) <= self.max_tokens and self.unknown not in side for side in example)
        ]

    def pad_rows(self, rows: Sequence[list[int]], filler: int) -> Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

    def encode(self, sources: Tensor) -> Tensor:
        encoder = self.network.get_encoder()
        states: Tensor = encoder(input_ids=sources, attention_mask=sources != self.pad)[0]
        return states

    def best_next(
        self, sources: Tensor, states: Tensor, targets: Tensor, cache: Any = None
    ) -> Tensor:
        """The likeliest token after each of `targets`, which follow those in the cache."""
        logits: Tensor = self.network(
            encoder_outputs=(states,),
            attention_mask=sources != self.pad,
            decoder_input_ids=targets,
            past_key_values=cache,
            use_cache=cache is not None,
        ).logits
        return logits.add_(self._penalty).max(-1).indices


def new_cache() -> Any:
    return transformers.EncoderDecoderCache(
        transformers.DynamicCache(), transformers.DynamicCache()
    )


def _device(choice: str) -> torch.device:
    if choice == "cuda" and not torch.cuda.is_available():
        raise InputError("The setting device is cuda, but PyTorch sees no GPU. Set it to auto.")
    return torch.device("cuda" if choice != "cpu" and torch.cuda.is_available() else "cpu")


def _load(name: str) -> tuple[Any, Any]:
    library: Any = transformers
    library.logging.disable_progress_bar()
    warnings.filterwarnings("ignore", UNUSED_LIBRARY)
    try:
        # Plain attention is the faster on sentences, and UMT5's other kind sees what is to come.
        network, found = library.AutoModelForSeq2SeqLM.from_pretrained(
            name,
            dtype=torch.float32,
            trust_remote_code=False,
            attn_implementation="eager",
            output_loading_info=True,
        )
        tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        saved_config, _ = library.PreTrainedConfig.get_config_dict(name)
    except Exception as error:  # A damaged file can raise any kind, even a bare Exception.
        raise InputError(
            f"{name}: cannot be loaded as a translation model: {_cause(error)}. "
            "Give the Hugging Face name or the folder of an encoder-decoder."
        ) from error
    if (family := network.config.model_type) not in FAMILIES:
        raise InputError(
            f"{name}: freshmt cannot run this {family} model. Choose a Marian, T5, NLLB or M2M one."
        )
    # transformers fills them with random numbers, or a T5's output layer with its embeddings.
    missing = sorted(found["missing_keys"])
    is_tied = network.get_output_embeddings().weight is network.get_input_embeddings().weight
    if is_tied and saved_config.get("tie_word_embeddings") is False:
        missing.append("lm_head.weight")
    if missing:
        raise InputError(
            f"{name}: its checkpoint lacks {len(missing)} of the model's tensors, such as "
            f"{missing[0]}. Download it again, or save the whole model with `save_pretrained`."
        )
    return network, tokenizer


def _cause(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0].rstrip(".:")
    return f"{type(error).__name__}: {first_line}"


def _fuse_norms(network: Any) -> None:
    """T5 writes its normalisation as six operations; PyTorch has it as one kernel."""
    for name, module in list(network.named_modules()):
        if type(module).__name__ == "T5LayerNorm":
            fused = torch.nn.RMSNorm(module.weight.shape, module.variance_epsilon)
            fused.weight = module.weight
            network.set_submodule(name, fused)
