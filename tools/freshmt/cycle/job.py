"""What a stage function is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from freshmt.cycle.frozen import facts_of
from freshmt.plan.slices import Slice
from freshmt.plan.steps import Step
from freshmt.store.batchfiles import Pair, read_pairs
from freshmt.store.folder import Folder
from freshmt.store.normalize import normalize

if TYPE_CHECKING:
    from freshmt.moses.tools import Toolbox

T = TypeVar("T")
Facts = dict[str, Any]


@dataclass(frozen=True)
class Job:
    folder: Folder
    step: Step
    out: Path
    scratch: Path
    threads: int
    memory_mb: int
    moses: dict[str, Any]

    @property
    def spec(self) -> dict[str, Any]:
        return self.step.spec

    def slices(self, key: str = "data") -> list[Slice]:
        return [Slice(b, start, stop, tuple(skip)) for b, start, stop, skip in self.spec[key]]

    @property
    def tools(self) -> "Toolbox":
        from freshmt.moses.configured import toolbox

        return toolbox(self.folder.root, self.moses)

    def input(self, need: str) -> Path:
        return self.folder.models / self.step.needs[need]

    def facts(self, need: str) -> Any:
        return facts_of(self.folder.models, self.step.needs[need])

    def inputs(self, prefix: str) -> list[Path]:
        return [self.input(need) for need in self.step.needs if need.startswith(prefix)]

    def select(self, read_batch: Callable[[str], Iterator[T]], key: str = "data") -> Iterator[T]:
        """The items of this job's data, reading a batch once for all its adjacent slices."""
        for batch, group in groupby(self.slices(key), key=lambda piece: piece.batch):
            pieces = list(group)
            wanted = bytearray(max(piece.stop for piece in pieces))
            for piece in pieces:
                wanted[piece.start : piece.stop] = b"\1" * (piece.stop - piece.start)
                for row in piece.skip:
                    wanted[row] = 0
            yield from compress(read_batch(batch), wanted)

    def lines(self, file_of: Callable[[str], Path], key: str = "data") -> Iterator[str]:
        """From files with a line for each row of a batch. Only the chosen lines are decoded."""
        chosen = self.select(lambda batch: _raw_lines(file_of(batch)), key)
        return (line.decode().removesuffix("\n") for line in chosen)

    def tokens(self, side: str, key: str = "data") -> Iterator[str]:
        return self.lines(lambda batch: self.input(batch) / f"{side}.txt", key)

    def pairs(self, key: str = "data") -> list[Pair]:
        """As raw text, under the whitespace rule."""
        raw = self.select(partial(read_pairs, self.folder.store), key)
        return [(normalize(source), normalize(target)) for source, target in raw]


def _raw_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file
