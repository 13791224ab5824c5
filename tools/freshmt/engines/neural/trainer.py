"""Gradient steps on a model, and exact undoing of them."""

import ctypes
import math
import platform
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import sparse
from freshmt.engines.neural.loss import batch_loss
from freshmt.engines.neural.model import Example, Model
from freshmt.engines.neural.whitening import Whitening, noting_inputs

# Every tuned weight and all of the optimiser's state, by name.
State = dict[str, Tensor]

_USUAL_RATES = {"sgd": 0.1, "adadelta": 0.1, "adagrad": 0.001}
# Tensors that start at zero, such as biases, must still be able to move.
_SMALLEST_SCALE = 2**-7
_HALF_RATE_PAIRS = 1000
_LEAST_RATE_SHARE = 0.2
_USUAL_PASSES = 4
# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class Trainer:
    """A model has one trainer at most."""

    def __init__(self, model: Model, settings: NeuralSettings) -> None:
        self._model, self._settings = model, settings
        self._saved: State = {}
        self._is_as_saved = False
        by_rate = rates(model.network, settings)
        self._tuned = [weights for members in by_rate.values() for weights in members]
        model.network.requires_grad_(False)
        for weights in self._tuned:
            weights.requires_grad_(True)
        if model.device.type == "cpu":
            sparse.install(model.network)
            _keep_freed_memory()
        whitens = settings.whitening and settings.optimizer == "adam"
        self._whitenings = _whitenings(model.network, self._tuned) if whitens else {}
        optimizers: dict[str, Any] = {
            "sgd": torch.optim.SGD,
            "adam": partial(torch.optim.Adam, betas=(settings.momentum, 0.999), fused=True),
            "adagrad": torch.optim.Adagrad,
            "adadelta": torch.optim.Adadelta,
        }
        groups = [{"params": members, "rate": rate} for rate, members in by_rate.items()]
        self._optimizer: torch.optim.Optimizer = optimizers[settings.optimizer](groups)

    def step(
        self, examples: Sequence[Example], rate_factor: float = 1.0, dropout: bool = False
    ) -> bool:
        """One step on the mean loss. If that or its gradient is not finite: no step, and False."""
        self._is_as_saved = False
        try:
            with noting_inputs(self._whitenings.values()):
                loss = batch_loss(self._model, examples, dropout, self._settings.margin)
            torch.autograd.backward(loss)
            gradients = [_flat(w.grad) for w in self._tuned if w.grad is not None]
            length = torch.stack([torch.dot(one, one) for one in gradients]).sum().sqrt().item()
            if not math.isfinite(length + loss.item()):
                return False
            if 0 < self._settings.clip_norm < length:
                torch._foreach_mul_(gradients, self._settings.clip_norm / length)
            for whitening in self._whitenings.values():
                whitening.apply()
            for group in self._optimizer.param_groups:
                group["lr"] = rate_factor * group["rate"]
            self._optimizer.step()
            return True
        finally:
            self._optimizer.zero_grad()

    def weights(self) -> State:
        return {f"{number}.weights": one.detach() for number, one in enumerate(self._tuned)}

    def state(self) -> State:
        """The live tensors, not copies."""
        state = self.weights()
        state |= {f"{number}.directions": w.directions for number, w in self._whitenings.items()}
        for number, weights in enumerate(self._tuned):
            moments = self._optimizer.state.get(weights, {})
            state |= {f"{number}.{name}": value for name, value in moments.items()}
        return state

    def load(self, state: State) -> None:
        live, self._is_as_saved = self.state(), False
        self._optimizer.state.clear()
        for key, value in state.items():
            number, name = key.split(".")
            weights = self._tuned[int(number)]
            if key not in live:  # A moment must lie in memory as its weights do.
                like = weights if value.shape == weights.shape else value
                live[key] = torch.empty_like(like, device=weights.device)
            live[key].copy_(value)
            if name not in ("weights", "directions"):
                self._optimizer.state[weights][name] = live[key]

    def remember(self) -> None:
        """Note the weights and the optimiser's state, for `restore`."""
        if not self._is_as_saved:
            self._saved = {
                key: self._saved[key].copy_(value) if key in self._saved else value.clone()
                for key, value in self.state().items()
            }

    def restore(self) -> None:
        self.load(self._saved)
        self._is_as_saved = True


def rates(network: Any, settings: NeuralSettings) -> dict[float, list[Tensor]]:
    """The tuned tensors, by learning rate."""
    fixed = settings.learning_rate or _USUAL_RATES.get(settings.optimizer)
    by_rate = defaultdict(list)
    for weights in _tuned(network, settings.layers):
        by_rate[fixed or settings.relative_rate * _scale(weights)].append(weights)
    return by_rate


def known_pairs(model: Model) -> int:
    """How many in-domain pairs updates have taught it. The count travels in its config.json."""
    return int(getattr(model.network.config, "freshmt_pairs", 0))


def set_known_pairs(model: Model, pairs: int) -> None:
    model.network.config.freshmt_pairs = pairs


def rate_share(settings: NeuralSettings, known: int, passes: int = _USUAL_PASSES) -> float:
    """The rate that suits a model new to the domain harms one that has `known` pairs of it.

    And an update of few passes needs a higher rate than one of many, to get as far.
    """
    if settings.learning_rate or settings.optimizer != "adam":
        return 1.0
    share = max(_LEAST_RATE_SHARE, _HALF_RATE_PAIRS / (_HALF_RATE_PAIRS + known))
    return share * math.sqrt(_USUAL_PASSES / passes)


def _whitenings(network: Any, tuned: list[Tensor]) -> dict[int, Whitening]:
    """By the place of their weights in `tuned`.

    Not for a layer that narrows, whose inputs are sparse, nor for the output layer.
    """
    readers = {}
    for block in network.modules():
        for layer in block.children():
            if isinstance(layer, torch.nn.Linear) and layer.in_features <= layer.out_features:
                # A sparse block does not call its first layer.
                readers[id(layer.weight)] = block if sparse.is_relu_block(block) else layer
    readers.pop(id(network.get_output_embeddings().weight), None)
    return {n: Whitening(readers[id(w)], w) for n, w in enumerate(tuned) if id(w) in readers}


def _flat(dense: Tensor) -> Tensor:
    """In the order of memory, so that it is never a copy."""
    return dense.as_strided((dense.numel(),), (1,))


def _keep_freed_memory() -> None:
    """Or the system takes back, and clears, hundreds of megabytes at each step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def _scale(weights: Tensor) -> float:
    """The root mean square, to the nearest power of two, so that tensors fall into few groups."""
    size = weights.detach().square().mean().sqrt().item()
    if not _SMALLEST_SCALE < size < math.inf:
        return _SMALLEST_SCALE
    return 2.0 ** round(math.log2(size))


def _tuned(network: Any, layers: str) -> list[Tensor]:
    # Marian's table of positions is computed, and is not saved with the model.
    computed = [module for module in network.modules() if "Sinusoidal" in type(module).__name__]
    fixed = [weights for module in computed for weights in module.parameters()]
    if layers != "all":
        words = [network.get_encoder(), network.get_decoder()]
        fixed += [part.get_input_embeddings().weight for part in words]
        fixed += [network.get_input_embeddings().weight, network.get_output_embeddings().weight]
    marks = {
        "encoder": ("encoder.",),
        "decoder": ("decoder.",),
        "attention": ("attention.", "attn."),
    }.get(layers, ("",))
    return [
        weights
        for name, weights in network.named_parameters()
        if any(mark in name.lower() for mark in marks) and not any(weights is w for w in fixed)
    ]
