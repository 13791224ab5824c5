"""What a comparison found. It is kept in the project, and `compare --json` prints it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from freshmt.config.folder import Folder
from freshmt.errors import FreshmtError
from freshmt.files import read_json, write_json

FORMAT = 1

SetName = Literal["test", "gate", "newest", "dev"]


class Scores(BaseModel):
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


class Work(BaseModel):
    pairs: int
    cpu_seconds: float


class Cost(Work):
    """`pairs` are those of the largest step."""

    stages: dict[str, Work]


class Measured(BaseModel):
    name: str
    settings: dict[str, str]
    components: dict[str, int]
    # Tested against the row `against`.
    tuned: Scores
    # Tested against `tuned`.
    not_retuned: Scores | None
    cost: Cost | None
    tuning_cpu_seconds: float | None


class Recommendation(BaseModel):
    row: str
    settings: dict[str, str]
    # Whether `quick --tune` pays, where that can be told.
    retune: bool | None
    reason: str
    # Each competing row's, on the deciding pairs.
    bleu: dict[str, float]


class Comparison(BaseModel):
    format: int = FORMAT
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
    write_json(workspace_of(project) / "result.json", comparison.model_dump())


def kept_comparison(project: Folder) -> Comparison | None:
    path = workspace_of(project) / "result.json"
    if not path.exists():
        return None
    try:
        fields = read_json(path)
        if fields["format"] > FORMAT:
            raise FreshmtError(f"{path} was written by a newer freshmt. Upgrade freshmt.")
        return Comparison.model_validate(fields)
    except (ValueError, TypeError, KeyError) as error:
        raise FreshmtError(f"{path} is damaged. Run `freshmt compare` again.") from error
