"""A cycle's folder: the frozen plan, and a log and a receipt for each step.

Snakemake and the jobs read only this, so they all see one plan and need no ledger.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from freshmt.files import read_json, remove, write_json
from freshmt.plan.steps import Ref, Step

# In each folder under models/: the step that made it, and the facts that its stage returned.
BUILT = "built.json"


@dataclass(frozen=True)
class FrozenPlan:
    folder: Path

    def freeze(self, steps: dict[Ref, Step], environment: dict[str, Any]) -> None:
        """`environment` is what jobs need to know that has no effect on their output."""
        listed = {ref: asdict(step) for ref, step in steps.items()}
        write_json(self.folder / "plan.json", {"steps": listed, "environment": environment})
        self.scratch.mkdir()

    @cached_property
    def _content(self) -> Any:
        return read_json(self.folder / "plan.json")

    @cached_property
    def steps(self) -> dict[Ref, Step]:
        """Only the steps whose output did not exist yet."""
        return {ref: Step(**step) for ref, step in self._content["steps"].items()}

    @property
    def environment(self) -> Any:
        return self._content["environment"]

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    def discard_scratch(self) -> None:
        """Drafts are renamed first: a job left on a cluster must not finish a half-deleted one."""
        with suppress(OSError):
            for draft in list(self.scratch.iterdir()):
                with suppress(OSError):
                    draft.rename(draft.with_suffix(".discarded"))
        remove(self.scratch)

    def receipt(self, ref: Ref) -> Path:
        return self.folder / f"{ref}.json"

    def log(self, ref: Ref) -> Path:
        return self.folder / f"{ref}.log"

    def receipts(self, needed_by: Ref | None = None) -> list[str]:
        """Of the steps that one step waits for, or else of all."""
        refs = dict.fromkeys(self.steps[needed_by].needs.values() if needed_by else self.steps)
        return [str(self.receipt(ref)) for ref in refs if ref in self.steps]


def facts_of(models: Path, ref: Ref) -> Any:
    return read_json(models / ref / BUILT)["facts"]
