"""Gradient steps on a model, and exact undoing of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural.model import Example, Model

# Every tuned weight and all of the optimiser's state, by name.
State = dict[str, Tensor]

_USUAL_RATES = {"sgd": 0.1, "adadelta": 0.1, "adagrad": 0.001}
# Tensors that start at zero, such as biases, must still be able to move.
_SMALLEST_SCALE = 2**-7


class Trainer:
    """A model has one trainer at most.

    The tuned weights are moved into one long vector, and their gradients into another. Clipping,
    a step or a copy is then a few large operations, and no step allocates memory.
    """

    def __init__(self, model: Model, settings: NeuralSettings) -> None:
        self._model, self._settings = model, settings
        self._saved: State = {}
        self._is_as_saved = False
        by_rate = rates(model.network, settings)
        model.network.requires_grad_(False)
        size = sum(weights.numel() for members in by_rate.values() for weights in members)
        self._weights = torch.empty(size, device=model.device)
        self._gradient = torch.zeros_like(self._weights)
        groups, end = [], 0
        for rate, members in by_rate.items():
            first = end
            for weights in members:
                start, end = end, end + weights.numel()
                weights.data = self._weights[start:end].view_as(weights).copy_(weights)
                weights.requires_grad_(True).grad = self._gradient[start:end].view_as(weights)
            span = self._weights[first:end]
            span.grad = self._gradient[first:end]
            groups.append({"params": [span], "rate": rate})
        optimizers: dict[str, Any] = {
            "sgd": torch.optim.SGD,
            "adam": partial(torch.optim.Adam, betas=(settings.momentum, 0.999), fused=True),
            "adagrad": torch.optim.Adagrad,
            "adadelta": torch.optim.Adadelta,
        }
        self._optimizer: torch.optim.Optimizer = optimizers[settings.optimizer](groups)

    def step(self, examples: Sequence[Example], rate_factor: float = 1.0) -> bool:
        """One step on the mean loss. If that or its gradient is not finite: no step, and False."""
        self._is_as_saved = False
        loss = self._model.backward(examples, self._gradient)
        length = torch.dot(self._gradient, self._gradient).sqrt().item()
        if not math.isfinite(length + loss.item()):
            return False
        limit = self._settings.clip_norm
        clip = limit / length if 0 < limit < length else 1.0
        if clip < 1:
            self._gradient.mul_(clip)
        for group in self._optimizer.param_groups:
            group["lr"] = rate_factor * group["rate"]
        self._optimizer.step()
        return True

    def state(self) -> State:
        """The live tensors, not copies."""
        state = {"weights": self._weights}
        for number, group in enumerate(self._optimizer.param_groups):
            moments = self._optimizer.state.get(group["params"][0], {})
            state |= {f"{number}.{name}": value for name, value in moments.items()}
        return state

    def load(self, state: State) -> None:
        live, self._is_as_saved = self.state(), False
        self._optimizer.state.clear()
        self._weights.copy_(state["weights"])
        for key in state.keys() - {"weights"}:
            number, name = key.split(".")
            span = self._optimizer.param_groups[int(number)]["params"][0]
            self._optimizer.state[span][name] = _copy(state[key], live.get(key), span.device)

    def remember(self) -> None:
        """Note the weights and the optimiser's state, for `restore`."""
        if not self._is_as_saved:
            self._saved = {
                key: _copy(value, self._saved.get(key), value.device)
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


def _copy(value: Tensor, reusable: Tensor | None, device: torch.device) -> Tensor:
    return value.to(device, copy=True) if reusable is None else reusable.copy_(value)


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
