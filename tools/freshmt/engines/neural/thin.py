"""Linear layers for the few rows that one sentence gives, on a CPU.

Their products run in freshmt's own kernels. Their gradients are kept as two thin factors, so that
nothing as large as the weights is written until the step itself.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from freshmt import _native

# Beyond either, PyTorch's own products are as fast: the kernels run on one thread.
MOST_ROWS = 128
MOST_THREADS = 2

# For each matrix of weights: the inputs of each product, and the gradient of its outputs.
_Factors = dict[Tensor, list[tuple[Tensor, Tensor]]]
_NOTED: ContextVar[_Factors | None] = ContextVar("factors", default=None)


def suits(rows: int, weights: Tensor) -> bool:
    few = rows <= MOST_ROWS and torch.get_num_threads() <= MOST_THREADS
    return few and weights.dtype == torch.float32


def install(network: Any) -> bool:
    """False if this processor cannot run the kernels."""
    if not _native.thin_available():
        return False
    for module in network.modules():
        if type(module) is torch.nn.Linear and module.in_features % _native.THIN_LANES == 0:
            module.__class__ = _Linear
    # Or each lookup would have a gradient as large as the vocabulary.
    for part in network.get_encoder(), network.get_decoder():
        part.get_input_embeddings().sparse = True
    return True


class FactoredGradient:
    def __init__(self, loss: Callable[[], Tensor], tuned: list[Tensor]) -> None:
        noted: _Factors = defaultdict(list)
        token = _NOTED.set(noted)
        try:
            value = loss()
        finally:
            _NOTED.reset(token)
        found = torch.autograd.grad(value, tuned, allow_unused=True)
        self.loss = value.detach()
        self._factors = {
            weights: tuple(map(torch.cat, zip(*pairs, strict=True)))
            for weights, pairs in noted.items()
        }
        # Of biases, norms and the rows of embeddings that were looked up.
        self._rest = {
            weights: part.coalesce() if part.is_sparse else part
            for weights, part in zip(tuned, found, strict=True)
            if part is not None
        }

    def length(self) -> float:
        """The Euclidean norm, as if the factors had been multiplied out."""
        terms = [(_gram(x) * _gram(y)).sum() for x, y in self._factors.values()]
        for weights, part in self._rest.items():
            values = part.values() if part.is_sparse else part
            terms.append(values.square().sum())
            if weights in self._factors:  # The embeddings are the output layer too.
                x, y = self._factors[weights]
                terms.append(2 * (y[:, part.indices()[0]] @ values * x).sum())
        return math.sqrt(torch.stack(terms).sum().clamp(min=0))

    def add_to(self, target: Callable[[Tensor], Tensor], scale: Callable[[Tensor], float]) -> None:
        """Add each tuned tensor's gradient, times its `scale`, to its `target`."""
        for weights, (x, y) in self._factors.items():
            _native.thin_update(_array(target(weights)), _array(x), _array(y), scale(weights))
        for weights, part in self._rest.items():
            target(weights).detach().add_(part, alpha=scale(weights))


class _Linear(torch.nn.Linear):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        if (noted := _NOTED.get()) is not None:
            y: Tensor = _NotedProduct.apply(x, self.weight, noted)
        elif not torch.is_grad_enabled() and suits(x.numel() // self.in_features, self.weight):
            y = _product(x, self.weight)
        else:
            return super().forward(x)
        return y if self.bias is None else y + self.bias


class _NotedProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Tensor, weights: Tensor, noted: _Factors) -> Tensor:
        context.save_for_backward(x)
        context.weights, context.noted = weights, noted
        return _product(x, weights)

    @staticmethod
    def backward(context: Any, y: Tensor) -> tuple[Tensor | None, None, None]:
        (x,), weights, y = context.saved_tensors, context.weights, _rows(y)
        if weights.requires_grad:
            context.noted[weights].append((_rows(x.detach()), y))
        if not context.needs_input_grad[0]:
            return None, None, None
        gradient = x.new_empty(x.shape)
        _native.thin_backward(_array(weights), _array(_rows(gradient)), _array(y))
        return gradient, None, None


def _product(x: Tensor, weights: Tensor) -> Tensor:
    y = x.new_empty((*x.shape[:-1], weights.shape[0]))
    _native.thin_forward(_array(weights), _array(_rows(x)), _array(_rows(y)))
    return y


def _gram(rows: Tensor) -> Tensor:
    return _product(rows, rows) if rows.shape[1] % _native.THIN_LANES == 0 else rows @ rows.T


def _rows(tensor: Tensor) -> Tensor:
    return tensor.flatten(0, -2).contiguous()


def _array(tensor: Tensor) -> Any:
    return tensor.detach().numpy()
