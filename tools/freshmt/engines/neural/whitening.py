"""Damps the part of a layer's gradient that lies along its commonest inputs.

A few directions hold most of what any sentence puts into a layer. A step along them changes every
translation, so they limit the rate, and what is particular to a pair is hardly learnt. This is the
input side of K-FAC (Martens and Grosse 2015), of low rank and tracked by subspace iteration.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

_DIRECTIONS = 48
# The estimate forgets over about this many tokens.
_TOKENS = 1500
# A direction is damped down to this many times the mean's strength.
_MOST_STRENGTH = 2.0


class Layer(NamedTuple):
    """`weights` has a row for each output, and multiplies what `reader` is called with."""

    reader: torch.nn.Module
    weights: Tensor


class Whitening:
    """For all the layers of one width together: a GPU would spend its time starting small jobs."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers, width = layers, layers[0].weights.shape[1]
        count = min(_DIRECTIONS, width // 4)
        start = torch.randn(width, count, generator=torch.Generator().manual_seed(0))
        start = torch.linalg.qr(start).Q.to(layers[0].weights.device)
        # For each layer, each direction times its strength. The mean strength of all is 1.
        self.directions: Tensor = start.repeat(len(layers), 1, 1)
        self._inputs: dict[torch.nn.Module, Tensor] = {}

    def note(self, reader: torch.nn.Module, arguments: tuple[Tensor, ...]) -> None:
        self._inputs[reader] = arguments[0].detach().flatten(0, -2).float()

    def apply(self) -> None:
        strengths = _lengths(self.directions)
        units = self.directions / strengths
        damped = units * ((_MOST_STRENGTH / strengths).clamp(max=1) - 1)
        for n, (reader, weights) in enumerate(self.layers):
            if weights.grad is None:  # Dropout has skipped the layer.
                continue
            weights.grad.addmm_(weights.grad @ damped[n], units[n].T)
            inputs = self._inputs[reader]
            share = len(inputs) / (len(inputs) + _TOKENS)
            along = (inputs @ units[n]).div_(inputs.norm().square().clamp(min=1e-12))
            self.directions[n].addmm_(
                inputs.T, along, beta=1 - share, alpha=share * inputs.shape[1]
            )
        self._inputs.clear()
        self.directions.copy_(_orthogonal(self.directions))


def _lengths(columns: Tensor) -> Tensor:
    return columns.square().sum(1, keepdim=True).sqrt().clamp(min=1e-9)


def _orthogonal(columns: Tensor) -> Tensor:
    """Each column less its part along those before it. Unlike QR, Cholesky runs in batches."""
    lengths = _lengths(columns)
    units = (columns / lengths).double()
    identity = torch.eye(units.shape[2], dtype=units.dtype, device=units.device)
    factor = torch.linalg.cholesky_ex(units.mT @ units + 1e-10 * identity, upper=True).L
    inverse = torch.linalg.solve_triangular(factor, identity, upper=True)
    result: Tensor = units @ (inverse * factor.diagonal(0, 1, 2)[:, None] * lengths)
    return result


@contextmanager
def noting_inputs(whitenings: Iterable[Whitening]) -> Iterator[None]:
    with ExitStack() as hooks:
        for one in whitenings:
            for reader, _ in one.layers:
                hooks.enter_context(reader.register_forward_pre_hook(one.note))
        yield
