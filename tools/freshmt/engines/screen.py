"""Screening, with the lexicon of the live release."""

from collections.abc import Callable, Sequence
from functools import partial

from freshmt.corpus.project import Project
from freshmt.corpus.screening import screen
from freshmt.engines import all_engines
from freshmt.engines.release import live_id
from freshmt.formats.units import Pair


def live_screen(project: Project) -> Callable[[Sequence[Pair]], list[str | None]]:
    """Gives each normalised pair a reason to set it aside, or None. Pass them in their order.

    It serves until another release goes live. With no lexicon, it does not judge fit.
    """
    lexicons = (
        engine.lexicon(project.releases / release)
        for name, engine in all_engines().items()
        if (release := live_id(project, name))
    )
    languages = project.settings.source, project.settings.target
    return partial(screen, languages=languages, lexicon=next(filter(None, lexicons), None))
