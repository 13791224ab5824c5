"""Replay of a pass through the model as one CUDA graph.

On one sentence a GPU spends most of its time waiting for Python to launch small kernels.
"""

import gc
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

# CUDA allows one recording at a time.
_RECORDING = threading.Lock()


class Graphs:
    def __init__(self) -> None:
        self._recorded: dict[object, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def run(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """`function(*inputs)`. The next call with these shapes overwrites the result."""
        key = (function.__name__, *(tensor.shape for tensor in inputs))
        if key not in self._recorded:
            slots = [tensor.to("cuda", copy=True) for tensor in inputs]
            self._recorded[key] = _record(function, slots)
        graph, slots, result = self._recorded[key]
        for slot, tensor in zip(slots, inputs, strict=True):
            slot.copy_(tensor, non_blocking=True)
        graph.replay()
        return result


def side_by_side(jobs: int, device: str) -> ThreadPoolExecutor:
    """Threads with a CUDA stream each, so that their kernels share the GPU and need not queue."""
    if device == "cpu" or not torch.cuda.is_available():
        return ThreadPoolExecutor(jobs)
    # PyTorch has 32 streams to hand out.
    return ThreadPoolExecutor(
        min(jobs, 32), initializer=lambda: torch.cuda.set_stream(torch.cuda.Stream())
    )


def _record(
    function: Callable[..., Tensor], slots: list[Tensor]
) -> tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]:
    current = torch.cuda.current_stream()
    # Graphs recorded on one stream share cuBLAS's scratch memory, so a thread keeps to its own.
    stream = torch.cuda.Stream() if current == torch.cuda.default_stream() else current
    stream.wait_stream(current)
    graph = torch.cuda.CUDAGraph()
    with _RECORDING, torch.cuda.stream(stream):
        function(*slots)  # Libraries set themselves up on first use, which cannot be recorded.
        graph.capture_begin(capture_error_mode="thread_local")
        gc.disable()  # Freeing another graph here would spoil the recording.
        try:
            result = function(*slots)
        finally:
            gc.enable()
            graph.capture_end()
    current.wait_stream(stream)
    return graph, slots, result
