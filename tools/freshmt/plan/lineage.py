"""What a phrase-based release was made from: all that the next update needs to know of it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from freshmt.config.settings import Settings
from freshmt.plan.slices import Slice
from freshmt.plan.steps import Ref

# The settings that a slow update fixes for the quick updates after it.
FIXED_BY_SLOW = (
    *("layout", "toolchain", "casing", "update", "lms", "stages"),
    *("alignment", "table", "lm"),
)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Sample(Record):
    """In-domain pairs held out of training, as (batch, row). Gate pairs are newest first."""

    drawn_for: str = ""
    dev: list[tuple[str, int]] = []
    gate: list[tuple[str, int]] = []


class Aligned(Record):
    ref: Ref
    # Rows that had no part in the alignment.
    skip: tuple[int, ...]


class Alignments(Record):
    # Alignments made by another aligner, or on other tokens, are not reused.
    made_by: str = ""
    batches: dict[str, Aligned] = {}
    out_priors: list[Ref] = []
    in_priors: list[Ref] = []


class Model(Record):
    role: Literal["table", "lm", "reordering"]
    ref: Ref
    pairs: int = 0
    # For its line of moses.ini.
    options: dict[str, str] = {}
    # A hash of a table's data, which tells whether a quick update changes it.
    made_from: str = ""


class Tuned(Record):
    ref: Ref
    features: list[str]
    dev: list[Slice]
    new_pairs: int
    # A hash of all that shaped the weights, but for those that tuning started from.
    made_from: str = ""


class Text(Record):
    """How raw text becomes tokens."""

    options: list[str]
    casing: Ref


class Lineage(Record):
    settings: dict[str, object]
    decoder: str
    imported: str | None
    imported_weights: dict[str, list[float]]
    text: Text
    parts: dict[str, list[Slice]]
    sample: Sample
    alignments: Alignments
    # By feature name.
    models: dict[str, Model]
    tuned: Tuned | None
    # The step that tuned the live tier. Quick updates keep it, even when they tune.
    tier_weights: Ref | None = None

    def slices(self) -> list[Slice]:
        return [piece for part in self.parts.values() for piece in part]

    def dev(self) -> list[Slice]:
        return self.tuned.dev if self.tuned else []


def fixed_settings(settings: Settings) -> dict[str, object]:
    return settings.model_dump(mode="json", include=set(FIXED_BY_SLOW))


def inherit_settings(settings: Settings, base: Lineage) -> Settings:
    """Today's settings, but for those that the last slow update fixed."""
    merged: dict[str, Any] = settings.model_dump() | base.settings
    if base.decoder != "embedded":
        merged["moses"]["decoder"] = base.decoder
    return Settings.model_validate(merged)
