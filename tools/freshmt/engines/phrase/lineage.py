"""What a phrase-based release was made from, and the layouts that split its data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from freshmt.corpus.imported import Role
from freshmt.corpus.slices import Slice, overlap, size_of
from freshmt.engines.interface import Kind, Lineage
from freshmt.engines.steps import Ref
from freshmt.records import Record

if TYPE_CHECKING:
    from freshmt.config.settings import Settings

# The parts: out-of-domain, in-domain up to the last slow update, and in-domain since.
OUT, IN, NEW = "out", "in", "new"

Program = Literal["embedded", "moses", "moses2"]
Split = dict[str, tuple[str, ...]]

LAYOUTS: dict[str, Split] = {
    "old-new": {"Old": (OUT, IN), "New": (NEW,)},
    "in-out": {"Out": (OUT,), "In": (IN, NEW)},
    "3-tables": {"Out": (OUT,), "In": (IN,), "New": (NEW,)},
    "batch": {"All": (OUT, IN, NEW)},
}


# NEW has outgrown its weights when it passes both this factor and this many more pairs.
_OUTGROWN_FACTOR = 5
_OUTGROWN_PAIRS = 2000


def components(settings: "Settings", model: str) -> Split:
    """The split of the tables (`model` is "table") or of the language models ("lm")."""
    layout: str = settings.layout
    if model == "lm":
        layout = {"single": "batch", "by-domain": "in-out"}.get(settings.lms, layout)
    if updates_quickly(settings, model):
        return LAYOUTS[layout]
    # No quick update will fill NEW, so the reserve stays with the other in-domain pairs.
    return {
        name: (*parts, NEW) if IN in parts and NEW not in parts else parts
        for name, parts in LAYOUTS[layout].items()
        if parts != (NEW,)
    }


def updates_quickly(settings: "Settings", model: str) -> bool:
    return settings.update in ("both", model)


# The settings that a slow update fixes for the quick updates after it.
FIXED_BY_SLOW = (
    *("layout", "toolchain", "casing", "update", "lms", "stages"),
    *("alignment", "table", "lm"),
)


class Aligned(Record, frozen=True):
    ref: Ref
    # Rows that had no part in the alignment.
    skip: tuple[int, ...]


class Alignments(Record, frozen=True):
    # Alignments made by another aligner, or on other tokens, are not reused.
    made_by: str = ""
    batches: dict[str, Aligned] = {}
    out_priors: list[Ref] = []
    in_priors: list[Ref] = []

    @property
    def priors(self) -> list[Ref]:
        return self.out_priors + self.in_priors


class Component(Record, frozen=True):
    role: Role
    ref: Ref
    pairs: int = 0
    # For its line of moses.ini.
    options: dict[str, str] = {}
    # A hash of a table's data, which tells whether a quick update changes it.
    made_from: str = ""


class Tuned(Record, frozen=True):
    ref: Ref
    features: list[str]
    dev: list[Slice]
    new_pairs: int
    # A hash of all that shaped the weights, but for those that tuning started from.
    made_from: str = ""


class Text(Record, frozen=True):
    """How raw text becomes tokens."""

    options: list[str]
    casing: Ref
    patterns: list[str] = []
    revision: int = 1


class PhraseLineage(Lineage, frozen=True):
    # Those in FIXED_BY_SLOW.
    settings: dict[str, Any]
    decoder: Program
    imported: str | None
    imported_weights: dict[str, list[float]]
    text: Text
    parts: dict[str, list[Slice]]
    alignments: Alignments
    # By feature name.
    models: dict[str, Component]
    tuned: Tuned | None
    # The step that tuned online learning. Quick updates keep it, even when they tune.
    tier_weights: Ref | None = None

    def slices(self) -> list[Slice]:
        return [piece for part in self.parts.values() for piece in part]

    def dev(self) -> list[Slice]:
        return self.tuned.dev if self.tuned else []

    def steps(self) -> list[Ref]:
        made = [*self.alignments.batches.values(), *self.models.values(), self.tuned]
        refs = [self.text.casing, *self.alignments.priors, *(one.ref for one in made if one)]
        return list(dict.fromkeys(filter(None, [*refs, self.tier_weights])))

    def imported_system(self) -> str | None:
        return self.imported

    def settings_in_force(self, settings: "Settings") -> "Settings":
        merged = settings.model_dump()
        for key, fixed in self.settings.items():
            # A section may have gained a setting since, which the release then cannot have fixed.
            merged[key] = merged[key] | fixed if isinstance(fixed, dict) else fixed
        if self.decoder != "embedded":
            merged["moses"]["decoder"] = self.decoder
        return settings.model_validate(merged)

    def forgotten_by(self, settings: "Settings", data: Sequence[Slice]) -> set[Kind]:
        settings = self.settings_in_force(settings)
        holders = {part for part, slices in self.parts.items() if overlap(slices, data)}
        return {
            "quick" if NEW in parts and updates_quickly(settings, model) else "slow"
            for model in ("table", "lm")
            for parts in components(settings, model).values()
            if holders & set(parts)
        }

    def overdue(self, settings: "Settings") -> list[str]:
        if self.tuned is None:
            return []
        now, then = self.nightly_pairs(self.settings_in_force(settings)), self.tuned.new_pairs
        if now <= max(_OUTGROWN_FACTOR * then, then + _OUTGROWN_PAIRS):
            return []
        return [
            f"NEW has grown to {now:,} pairs, but its weights were tuned at {then:,}. "
            "A slow update is due."
        ]

    def nightly_pairs(self, settings: "Settings") -> int:
        """The size of the component that quick updates grow."""
        model = "lm" if settings.update == "lm" else "table"
        parts = next(parts for parts in components(settings, model).values() if NEW in parts)
        return sum(size_of(self.parts[part]) for part in parts)


def fixed_settings(settings: "Settings") -> dict[str, object]:
    return settings.model_dump(mode="json", include=set(FIXED_BY_SLOW))
