"""What a comparison found. It is kept in the project, and `compare --json` prints it."""

from pathlib import Path
from typing import Literal

from freshmt.config.folder import Folder
from freshmt.records import Record, read_record, write_record

SetName = Literal["test", "gate", "newest", "dev"]


class Scores(Record, frozen=True):
    bleu: float
    chrf: float
    ter: float
    sentence_bleu: float
    # One-sided, by paired bootstrap on BLEU.
    p_better: float
    p_worse: float

    @property
    def p(self) -> float:
        return min(self.p_better, self.p_worse)


class Work(Record, frozen=True):
    pairs: int
    cpu_seconds: float


class Cost(Work, frozen=True):
    """`pairs` are those of the largest step."""

    stages: dict[str, Work]


class Measured(Record, frozen=True):
    name: str
    settings: dict[str, str]
    components: dict[str, int]
    # Tested against the row `against`.
    tuned: Scores
    # Tested against `tuned`.
    not_retuned: Scores | None
    cost: Cost | None
    tuning_cpu_seconds: float | None


class Recommendation(Record, frozen=True):
    row: str
    settings: dict[str, str]
    # Whether `quick --tune` pays, where that can be told.
    retune: bool | None
    reason: str
    # Each competing row's, on the deciding pairs.
    bleu: dict[str, float]


class Comparison(Record, frozen=True):
    created: str
    # out, earlier, new, dev, reported and deciding.
    pairs: dict[str, int]
    reported_on: SetName
    decided_on: SetName
    signature: str
    configured: str | None
    against: str
    rows: list[Measured]
    recommendation: Recommendation | None

    @property
    def summary(self) -> str:
        pairs = self.pairs
        out = f"{pairs['out']:,} out-of-domain and " if pairs["out"] else ""
        return (
            f"A slow update on {out}{pairs['earlier']:,} in-domain pairs, then {pairs['new']:,} "
            f"new ones. Scores are on the {pairs['reported']:,} {self.reported_on} pairs."
        )


def workspace_of(project: Folder) -> Path:
    return project.root / "comparison"


def keep_comparison(project: Folder, comparison: Comparison) -> None:
    write_record(workspace_of(project) / "result.json", comparison)


def kept_comparison(project: Folder) -> Comparison | None:
    path = workspace_of(project) / "result.json"
    return read_record(path, Comparison, "Run `freshmt compare` again.") if path.exists() else None
