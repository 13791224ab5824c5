"""Products that skip the zeros of training on a CPU.

Few words are likely anywhere in a batch, so most of the output layer has no gradient to speak of.
And few of the units after a ReLU are above zero, so five of a feed-forward block's six products
are sparse. `embedding_bag` is PyTorch's fast product of a sparse and a dense matrix.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, linear

# A word counts if its gradient is anywhere this share of the largest.
_LEAST_SHARE = 2e-5


def install(network: Any) -> None:
    """Call it once the tuned weights are chosen."""
    output = network.get_output_embeddings()
    if type(output) is torch.nn.Linear and not any(w.requires_grad for w in output.parameters()):
        output.forward = partial(_output_layer, output)
    for block in network.modules():
        if is_relu_block(block):
            # A unit's outgoing weights must lie side by side.
            block.wo.weight.data = block.wo.weight.data.T.contiguous().T
            block.forward = partial(_feed_forward, block)


def is_relu_block(block: Any) -> bool:
    return type(block).__name__ == "T5DenseActDense" and type(block.act) is torch.nn.ReLU


def _output_layer(layer: Any, states: Tensor) -> Any:
    return _OutputLayer.apply(states, layer.weight, layer.bias)


def _feed_forward(block: Any, states: Tensor) -> Any:
    rows = _FeedForward.apply(states.flatten(0, -2), block.wi.weight, block.wo.weight.T)
    return rows.view_as(states)


class _OutputLayer(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, states: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(weights)
        return linear(states, weights, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (weights,) = context.saved_tensors
        rows = gradient.flatten(0, -2)
        sizes = torch.maximum(rows.amax(0), -rows.amin(0))
        words = (sizes > _LEAST_SHARE * sizes.max()).nonzero().flatten()
        product = rows.index_select(1, words) @ weights.index_select(0, words).to(rows.dtype)
        return product.view(*gradient.shape[:-1], -1), None, None


class _FeedForward(torch.autograd.Function):  # type: ignore[misc]
    """relu(states @ into.T) @ out_of, with a row of each matrix for each unit."""

    @staticmethod
    def forward(context: Any, states: Tensor, into: Tensor, out_of: Tensor) -> Tensor:
        hidden = linear(states, into).flatten().float()
        # NumPy finds them several times faster. A NaN is kept, so that the loss shows it.
        places = torch.from_numpy((~(hidden.numpy() <= 0)).nonzero()[0])
        tokens, units, values = places // len(into), places % len(into), hidden[places]
        context.save_for_backward(states, into, out_of, tokens, units, values)
        return _product(_starts(tokens, len(states)), units, values, out_of)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, into, out_of, tokens, units, values = context.saved_tensors
        gradient, by_token = gradient.contiguous(), _starts(tokens, len(states))
        # For each active unit, the dot product of its weights and its token's gradient.
        hidden = torch.ops.aten._embedding_bag_per_sample_weights_backward(
            gradient, out_of.detach(), units, by_token, tokens, 0
        )
        # NumPy has a radix sort for numbers of 16 bits.
        narrow = units.numpy().astype(np.min_scalar_type(len(into)))
        order = torch.from_numpy(narrow.argsort(kind="stable"))
        by_unit, tokens = _starts(units, len(into)), tokens[order]
        return (
            _product(by_token, units, hidden, into),
            _product(by_unit, tokens, hidden[order], states),
            _product(by_unit, tokens, values[order], gradient),
        )


def _starts(rows: Tensor, count: int) -> Tensor:
    sizes = torch.bincount(rows, minlength=count)
    return sizes.cumsum(0) - sizes


def _product(starts: Tensor, columns: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    return embedding_bag(columns, dense.detach(), starts, mode="sum", per_sample_weights=values)
