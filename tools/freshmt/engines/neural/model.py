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
from freshmt.engines.neural.subwords import Languages, Subwords
from freshmt.errors import InputError
from freshmt.files import atomically
from freshmt.formats.units import Pair

MAX_TOKENS = 512
_TESTED_FAMILIES = {"t5", "marian", "m2m_100"}
# transformers changes settings of the whole process while it loads a model.
_LOADING = threading.Lock()


class Example(NamedTuple):
    source: list[int]
    target: list[int]


class Model:
    """Always in evaluation mode: there is no dropout, even while learning."""

    def __init__(self, name: str | Path, settings: NeuralSettings, languages: Languages) -> None:
        self.device = _device(settings.device)
        with _LOADING:
            self.network, tokenizer = _load(str(name))
        self.network.to(self.device).eval()
        for weights in self.network.parameters():  # A .bin file may hold transposed views.
            weights.data = weights.data.contiguous()
        config, generation = self.network.config, self.network.generation_config
        try:
            self.subwords = Subwords(tokenizer, config, settings, languages)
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
        if config.model_type not in _TESTED_FAMILIES:
            self._try_out(name)

    @torch.no_grad()
    def _try_out(self, name: str | Path) -> None:
        try:
            sources = torch.tensor([self.subwords.source("1")], device=self.device)
            targets = torch.tensor([self.opening], device=self.device)
            states, cache = self.encode(sources), new_cache()
            for _ in range(2):
                targets = self.best_next(sources, states, targets, cache)[:, -1:]
            cache.batch_select_indices(torch.tensor([0], device=self.device))
            cache.crop(-1)
            # Checking a draft takes several tokens in one pass, on top of the cache.
            if self.best_next(sources, states, targets.repeat(1, 2), cache).shape != (1, 2):
                raise ValueError("it decodes only one token at a time")
            self.network(input_ids=sources, decoder_input_ids=targets.repeat(1, 2), use_cache=False)
        except Exception as error:
            raise InputError(
                f"{name}: freshmt cannot run this {self.network.config.model_type} model "
                f"({_cause(error)}). Choose a Marian, T5, NLLB or M2M one."
            ) from error

    def frozen_copy(self) -> "Model":
        """The model as it is now, for any number of threads to translate with."""
        twin = copy.copy(self)
        twin.network = copy.deepcopy(self.network).requires_grad_(False)
        return twin

    def save(self, folder: Path) -> None:
        """Write a new Hugging Face model folder, whole or not at all."""
        network = self.frozen_copy().network
        try:
            network.generation_config.validate(strict=True)
        except ValueError:  # transformers loads options for `generate` that it refuses to save.
            network.generation_config = transformers.GenerationConfig(
                decoder_start_token_id=self.opening[0], eos_token_id=self.end, pad_token_id=self.pad
            )
        with atomically(folder) as draft:
            network.save_pretrained(draft)
            self.subwords.tokenizer.save_pretrained(draft)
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
    # Marian's tokenizer asks for sacremoses, but does not use it to encode or decode.
    warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
    try:
        # Plain attention is the faster on sentences, and UMT5's other kind sees what is to come.
        network = library.AutoModelForSeq2SeqLM.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, attn_implementation="eager"
        )
        return network, library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # A damaged file can raise any kind, even a bare Exception.
        raise InputError(
            f"{name}: cannot be loaded as a translation model: {_cause(error)}. "
            "Give the Hugging Face name or the folder of an encoder-decoder."
        ) from error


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
