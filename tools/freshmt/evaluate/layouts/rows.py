"""The rows of a comparison: the layouts, and the variants of Mirkin and Cancedda's tables."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from freshmt.config.settings import Settings
from freshmt.engines.phrase.lineage import OUT, components
from freshmt.errors import InputError

OUT_ONLY, BEFORE, CONFIGURED = "out-only", "before", "configured"
ROW_SETTINGS = ("layout", "update", "lms")


class Row(NamedTuple):
    name: str
    # The update that takes in the new pairs, if any does.
    kind: Literal["quick", "slow"] | None
    layout: str
    update: str = "both"
    lms: str = "separate"

    @property
    def settings(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in ROW_SETTINGS}

    def applied_to(self, settings: Settings) -> Settings:
        return settings.model_copy(update=self.settings)


_LAYOUTS = [Row(layout, "quick", layout) for layout in ("old-new", "batch", "in-out", "3-tables")]
_SINGLE_LM = Row("old-new-single-lm", "quick", "old-new", lms="single")
_VARIANTS = [
    Row("batch-complete", "slow", "batch"),
    *(Row(f"{row.name}-table", "quick", row.layout, "table", "single") for row in _LAYOUTS),
    Row("lm-single", "quick", "batch", "lm", "single"),
    Row("lm-separate", "quick", "batch", "lm", "by-domain"),
    Row("batch-separate-lms", "quick", "batch", lms="by-domain"),
    _SINGLE_LM,
    Row("3-tables-by-domain", "quick", "3-tables", lms="by-domain"),
]
QUICK_ROWS = {row.name: row for row in [*_LAYOUTS, *_VARIANTS] if row.kind == "quick"}


def choose_rows(
    names: Sequence[str], settings: Settings, has_out: bool, imported: bool
) -> tuple[list[Row], str | None]:
    """The rows to replay, and the name of the one that config.yaml describes, if it is there."""
    own = Row(CONFIGURED, "quick", settings.layout, settings.update, settings.lms)
    baselines = [own._replace(name=BEFORE, kind=None)]
    if has_out or imported:
        baselines.insert(0, Row(OUT_ONLY, None, "in-out"))
    known = {row.name: row for row in [*baselines, *_LAYOUTS, *_VARIANTS, own]}

    def shape(row: Row) -> object:
        """Equal for rows that build the same models, as some do without OUT."""
        if row.kind is None:
            return row.name
        splits = (components(row.applied_to(settings), model) for model in ("table", "lm"))
        absent = set() if has_out else {OUT}
        held = (frozenset(frozenset(p) - absent for p in split.values()) for split in splits)
        return row.kind, row.update, *(parts - {frozenset()} for parts in held)

    if names and "all" not in names:
        for name in names:
            if name == OUT_ONLY and name not in known:
                raise InputError(f"Row {name} needs pairs added with `--domain out`. Leave it out.")
            if name not in known:
                raise InputError(f"There is no row '{name}'. Choose from: all, {', '.join(known)}.")
        rows = [known[name] for name in dict.fromkeys(names)]
    else:
        alike = [row for row in _VARIANTS if shape(row) == shape(own)]
        variants = _VARIANTS if names else [*([] if has_out else [_SINGLE_LM]), *alike]
        distinct: dict[object, Row] = {}
        for row in [*baselines, *_LAYOUTS, *variants, own]:
            distinct.setdefault(shape(row), row)
        rows = list(distinct.values())
    return rows, next((row.name for row in rows if shape(row) == shape(own)), None)
