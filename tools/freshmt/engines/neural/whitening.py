"""Damps the part of a layer's gradient that lies along its commonest inputs.

A few directions hold most of what any sentence puts into a layer. A step along them changes every
translation, so they limit the rate, and what is particular to a pair is hardly learnt. This is the
input side of K-FAC (Martens and Grosse 2015), of low rank and tracked by subspace iteration.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor

_DIRECTIONS = 48
# The estimate forgets over about this many tokens.
_TOKENS = 1500
# A direction is damped down to this many times the mean's strength.
_MOST_STRENGTH = 2.0


class Whitening:
    def __init__(self, reader: torch.nn.Module, weights: Tensor) -> None:
        """`weights` has a row for each output, and multiplies what `reader` is called with."""
        self.reader, self._weights, width = reader, weights, weights.shape[1]
        count = min(_DIRECTIONS, width // 4)
        start = torch.randn(width, count, generator=torch.Generator().manual_seed(0))
        # Each direction, times its strength. The mean strength of all directions is 1.
        self.directions: Tensor = torch.linalg.qr(start).Q.contiguous().to(weights.device)
        self._inputs: Tensor | None = None

    def note(self, _: torch.nn.Module, arguments: tuple[Tensor, ...]) -> None:
        self._inputs = arguments[0].detach().flatten(0, -2).float()

    def apply(self) -> None:
        gradient, inputs, self._inputs = self._weights.grad, self._inputs, None
        if gradient is None or inputs is None:
            return
        strengths = self.directions.norm(dim=0).clamp(min=1e-9)
        units = self.directions / strengths
        kept = (_MOST_STRENGTH / strengths).clamp(max=1)
        gradient.addmm_(gradient @ (units * (kept - 1)), units.T)

        pull = inputs.T @ (inputs @ units) * (len(units) / inputs.norm().square().clamp(min=1e-12))
        q, r = torch.linalg.qr(self.directions.lerp(pull, len(inputs) / (len(inputs) + _TOKENS)))
        torch.mul(q, r.diagonal(), out=self.directions)


@contextmanager
def noting_inputs(whitenings: Iterable[Whitening]) -> Iterator[None]:
    with ExitStack() as hooks:
        for one in whitenings:
            hooks.enter_context(one.reader.register_forward_pre_hook(one.note))
        yield
