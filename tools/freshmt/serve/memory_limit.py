"""Keeps a server of many projects within its memory, by unloading the least used engines."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from freshmt.serve.instance import Instance

MB = 1_000_000
# What an engine is taken to need until it has been measured.
_USUAL_BYTES = 150 * MB
# Engines grow between two measurements.
_FULL = 0.9
_MEASURE_EVERY_SECONDS = 2
_PATIENCE_SECONDS = 10

_log = logging.getLogger(__name__)


def usual_limit_mb() -> int:
    """Half of the machine's memory, or of the container's. Updates need the rest."""
    total = psutil.virtual_memory().total
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            total = min(total, int(Path("/sys/fs/cgroup", name).read_bytes()))
    return int(total // 2 // MB)


class MemoryLimit:
    def __init__(self, megabytes: int) -> None:
        self._megabytes = megabytes
        # Each with when it was last measured.
        self._loaded: dict[Instance, float] = {}
        self._own_bytes = _bytes_of([psutil.Process()])
        self._line = asyncio.Lock()
        self._admitted_at = -float("inf")

    @asynccontextmanager
    async def room_for(self, instance: Instance) -> AsyncIterator[None]:
        """Held while its process runs. An engine at work is never unloaded."""
        async with self._line:
            while not self._make_room(_size(instance)) and self._loaded:
                # One that came in just now will soon be idle. Older work may last for hours.
                if time.monotonic() - self._admitted_at > _PATIENCE_SECONDS and all(
                    one.is_wanted for one in self._loaded
                ):
                    _log.warning("Going over --memory %d: every engine is busy.", self._megabytes)
                    break
                await asyncio.sleep(0.02)
            self._loaded[instance] = self._admitted_at = time.monotonic()
        try:
            yield
        finally:
            del self._loaded[instance]

    async def measure(self, instance: Instance, pid: int) -> None:
        self._loaded[instance] = time.monotonic()
        instance.size = await asyncio.to_thread(_bytes_with_children, pid)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_MEASURE_EVERY_SECONDS)
            self._own_bytes = await asyncio.to_thread(_bytes_of, [psutil.Process()])
            for instance in list(self._loaded):
                was_used = instance.used_at > self._loaded.get(instance, 0) or not instance.is_idle
                if instance.pid and was_used:
                    await self.measure(instance, instance.pid)
            # The last one stays, however large it is.
            if len(self._loaded) > 1:
                self._make_room(0, keep=max(self._loaded, key=lambda one: one.used_at))

    def _make_room(self, needed: int, keep: Instance | None = None) -> bool:
        """Whether there is room now. Those that it unloads take a moment to go."""
        room = _FULL * self._megabytes * MB - self._own_bytes - needed
        staying = sorted((one for one in self._loaded if one.is_wanted), key=lambda i: i.used_at)
        excess = sum(map(_size, staying)) - room
        for instance in staying:
            if excess > 0 and instance.is_idle and instance is not keep:
                instance.unload()
                excess -= _size(instance)
        return sum(map(_size, self._loaded)) <= room


def _size(instance: Instance) -> int:
    return instance.size or _USUAL_BYTES


def _bytes_with_children(pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return _bytes_of([process, *process.children(recursive=True)])
    return 0


def _bytes_of(processes: Iterable[psutil.Process]) -> int:
    """A page that several processes map, such as a library's, is split among them."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total
