"""Batches of examples, and a model's loss on them."""

import math
import os
import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from freshmt.engines.neural.model import Example, Model

_PADDING = -100  # The label that the loss ignores.
# Such a CPU multiplies at twice the speed in 16 bits. The weights themselves keep their 32.
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
# oneDNN, which does it, would keep its plans for a thousand shapes of batch: gigabytes.
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")


class Fit(NamedTuple):
    # Cross-entropy for each target token, and the share of them that the model ranks first.
    loss: float
    accuracy: float


def batches(examples: Sequence[Example], size: int, seed: int = 0) -> list[list[Example]]:
    """In random order, with `size` examples on average, and about as many tokens each.

    A batch is padded to its longest source and target. So the examples are cut into bands by the
    length of the target, and each band into batches by that of the source.
    """
    chance, count = random.Random(seed), math.ceil(len(examples) / size)
    ordered = sorted(chance.sample(examples, len(examples)), key=lambda one: len(one.target))
    rough, width = _cut(ordered, count), math.isqrt(count // 4) + 1
    cut = []
    for start in range(0, len(rough), width):
        band = rough[start : start + width]
        members = sorted((one for batch in band for one in batch), key=lambda one: len(one.source))
        cut += _cut(members, len(band))
    return chance.sample(cut, len(cut))


def _cut(examples: list[Example], count: int) -> list[list[Example]]:
    total, before = sum(map(_tokens, examples)), 0
    parts: list[list[Example]] = [[] for _ in range(count)]
    for example in examples:
        parts[before * count // total].append(example)
        before += _tokens(example)
    return [part for part in parts if part]


def _tokens(example: Example) -> int:
    return len(example.source) + len(example.target)


def batch_loss(
    model: Model, batch: Sequence[Example], dropout: bool = False, margin: float = 0
) -> Tensor:
    """Softmax-margin (Gimpel and Smith 2010). The model's config says how much `dropout` drops."""
    if dropout:
        model.network.train()
    try:
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            logits, targets = _predict(model, batch, margin)
    finally:
        if dropout:
            model.network.eval()
    return torch.nn.functional.cross_entropy(logits, targets, ignore_index=_PADDING)


@torch.no_grad()
def fit(model: Model, examples: Sequence[Example], margin: float = 0) -> Fit:
    loss = right = 0.0
    for batch in batches(examples, 8):
        logits, targets = _predict(model, batch, margin)
        loss += torch.nn.functional.cross_entropy(
            logits, targets, ignore_index=_PADDING, reduction="sum"
        ).item()
        given = logits.gather(1, targets.clamp(min=0)[:, None]).flatten()
        right += ((given == logits.amax(1)) & (targets != _PADDING)).sum().item()
    tokens = sum(len(example.target) for example in examples)
    return Fit(loss / tokens, right / tokens)


def _predict(model: Model, batch: Sequence[Example], margin: float) -> tuple[Tensor, Tensor]:
    """A row of scores for each target token, its own lowered by `margin`; and the tokens."""

    def padded(rows: list[list[int]], filler: int) -> Tensor:
        return model.pad_rows(rows, filler).to(model.device)

    sources = padded([example.source for example in batch], model.pad)
    before = padded([model.opening[:1] + example.target[:-1] for example in batch], model.pad)
    logits = model.network(
        input_ids=sources,
        attention_mask=sources != model.pad,
        decoder_input_ids=before,
        use_cache=False,
    ).logits
    logits = logits.flatten(0, 1).to(torch.get_default_dtype())
    targets = padded([example.target for example in batch], _PADDING).flatten()
    # A constant has no gradient, so it can be taken off in place.
    logits.detach()[torch.arange(len(targets)), targets.clamp(min=0)] -= margin
    return logits, targets
