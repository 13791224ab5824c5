"""A cycle's folder: the frozen plan and, for each step, a log and a link to what it made.

Snakemake and the jobs read only this, so they all see one plan and need no ledger.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from freshmt.config.folder import Folder
from freshmt.engines.steps import Environment, Ref, Step
from freshmt.files import remove
from freshmt.records import Record, read_record, write_record

# Snakemake's, in each folder that a job has made.
_TIMESTAMP = ".snakemake_timestamp"


class Schedule(Record, frozen=True):
    # Only those whose output did not exist yet.
    steps: dict[Ref, Step]
    # The ones to run now. A refusal by the gate adds more to a cycle.
    targets: list[Ref]
    environment: Environment


@dataclass(frozen=True)
class FrozenPlan:
    project: Folder
    cycle: int

    @property
    def folder(self) -> Path:
        return self.project.cycle(self.cycle)

    def freeze(self, schedule: Schedule) -> None:
        write_record(self.folder / "plan.json", schedule)
        self.discard_scratch()
        self.scratch.mkdir()
        # Snakemake fails a job whose input is dated later than its output, as a copy's may be.
        for step in schedule.steps.values():
            outputs = map(self.project.output, step.needs.values())
            for folder in (*outputs, *(self.project.store / name for name in step.stored)):
                for path in (folder, folder / _TIMESTAMP):
                    with suppress(OSError):
                        if path.stat().st_mtime > time.time():
                            os.utime(path)

    def read(self) -> Schedule:
        return read_record(self.folder / "plan.json", Schedule)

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

    def link(self, ref: Ref) -> Path:
        """It exists once the step is done."""
        return self.folder / ref

    def log(self, ref: Ref) -> Path:
        return self.folder / f"{ref}.log"

    def unfinished(self) -> dict[Ref, Step]:
        schedule = self.read()
        return {ref: schedule.steps[ref] for ref in schedule.targets if not self.link(ref).exists()}
