"""What a stage function is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from freshmt.cycle.frozen import facts_of
from freshmt.files import read_lines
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

    def select(self, read_batch: Callable[[str], Iterator[T]], key: str = "data") -> Iterator[T]:
        """The items of this job's data, reading a batch once for all its adjacent slices."""
        for batch, pieces in groupby(self.slices(key), key=lambda piece: piece.batch):
            rows = {row for piece in pieces for row in piece.rows()}
            items = islice(read_batch(batch), max(rows, default=-1) + 1)
            yield from (item for row, item in enumerate(items) if row in rows)

    def tokens(self, side: str, key: str = "data") -> Iterator[str]:
        return self.select(lambda batch: read_lines(self.input(batch) / f"{side}.txt"), key)

    def pairs(self, key: str = "data") -> list[Pair]:
        """As raw text, under the whitespace rule."""
        raw = self.select(partial(read_pairs, self.folder.store), key)
        return [(normalize(source), normalize(target)) for source, target in raw]
