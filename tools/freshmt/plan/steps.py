"""A step is one workflow job. Its name is a hash of all that shapes its output."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from freshmt.files import content_name

# "<stage>/<hash>": a step, and the folder under models/ that it makes.
Ref = str
# A step that joins shards needs them under this name and a number.
SHARD = "shard"


@dataclass(frozen=True)
class Step:
    stage: str
    spec: dict[str, Any]
    needs: dict[str, Ref]
    # For people; no part of the name.
    label: str
    pairs: int

    @property
    def title(self) -> str:
        return f"{self.stage} ({self.label})" if self.label else self.stage

    def describe(self, ref: Ref) -> dict[str, Any]:
        return {"stage": self.stage, "label": self.label, "pairs": self.pairs, "output": ref}


@dataclass
class Graph:
    steps: dict[Ref, Step] = field(default_factory=dict)

    def add(self, stage: str, label: str, pairs: int, needs: dict[str, Ref], **spec: Any) -> Ref:
        ref = f"{stage}/{content_name([spec, needs])}"
        self.steps.setdefault(ref, Step(stage, spec, needs, label, pairs))
        return ref

    def spread(self, ref: Ref, shards: Iterable[Ref]) -> None:
        """Have a step join shards. Its output stays the same, and so does its name."""
        step = self.steps[ref]
        self.steps[ref] = replace(step, needs=step.needs | as_shards(shards))


def as_shards(refs: Iterable[Ref]) -> dict[str, Ref]:
    return {f"{SHARD}{number}": ref for number, ref in enumerate(refs)}
