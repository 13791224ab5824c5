"""Screens pairs by the live release, and tells of a night in which much was set aside."""

from collections.abc import Sequence
from functools import lru_cache

from freshmt.corpus.intake import Screen
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.engines import all_engines
from freshmt.engines.release import live_id
from freshmt.formats.units import Pair

# Fewer rows than this, or a smaller share, are the usual slips of translators and of screening.
_MANY_ROWS, _LARGE_SHARE = 10, 0.1
_TOLD = "told_through"
TERMS_READ = "terms_through"


def screen_for(project: Project) -> Screen | None:
    """It loads when first used, and again when another release goes live."""

    @lru_cache(1)
    def loaded(*live: str | None) -> Screen:
        from freshmt.engines.screen import live_screen

        return live_screen(project)

    def screen(pairs: Sequence[Pair]) -> list[str | None]:
        return loaded(*(live_id(project, engine) for engine in all_engines()))(pairs)

    return screen if project.settings.cleaning.screen else None


def terms_read_through(ledger: Ledger) -> int:
    """The last pair whose terms were read. An upgraded project starts with its new pairs."""
    if (done := ledger.fact(TERMS_READ)) is None:
        ledger.set_fact(TERMS_READ, done := ledger.fact(_TOLD) or 0)
    return int(done)


def take_night(ledger: Ledger) -> list[int]:
    """The first and the last number of the pairs that came since the update before."""
    with ledger.transaction():
        last = ledger.db.execute("SELECT coalesce(max(number), 0) FROM pairs").fetchone()[0]
        first = (ledger.fact(_TOLD) or 0) + 1
        ledger.set_fact(_TOLD, last)
    return [first, last]


def much_set_aside(ledger: Ledger, night: Sequence[int]) -> list[str]:
    """A warning, for as long as those pairs stay set aside."""
    rows = ledger.db.execute(
        "SELECT batch, count(*), total(o.state = 'set_aside') FROM pairs JOIN batches b ON id = "
        "batch LEFT JOIN left_out o USING (batch, row) WHERE number BETWEEN ? AND ? "
        "AND b.state = 'active' AND use != 'training' GROUP BY batch",
        night,
    )
    return [
        f"{aside:,.0f} of the {pairs:,} pairs of batch {batch} were set aside. "
        f"`freshmt set-aside {batch}` says why, and `freshmt readmit {batch}` overrules it."
        for batch, pairs, aside in rows
        if aside >= max(_MANY_ROWS, _LARGE_SHARE * pairs)
    ]
