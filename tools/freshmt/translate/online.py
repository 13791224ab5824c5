"""Online learning: keeps a learner equal to the post-edits in force that its release lacks."""

from contextlib import ExitStack, closing
from itertools import chain, islice

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import edits_in_force, replaced_since, withdrawn_edits
from freshmt.corpus.project import Project
from freshmt.engines.interface import Learner
from freshmt.errors import FreshmtError


class OnlineLearning:
    """Its methods must be called on one and the same thread, to which its ledger belongs."""

    def __init__(self, project: Project, learner: Learner) -> None:
        self._project, self._learner = project, learner
        self._ledger: Ledger | None = None
        self._opened = ExitStack()
        self._last = 0
        self._changes: int | None = None
        # Whether the learner may know a post-edit that was withdrawn, and must be loaded again.
        self.outdated = False

    def catch_up(self) -> int:
        """Returns how many post-edits the learner then has."""
        self._ledger = ledger = self._ledger or self._opened.enter_context(self._project.ledger())
        learner = self._learner
        # Read first: a change after this is seen by the next call.
        changes = ledger.changes()
        afresh = changes != self._changes
        if afresh and learner.withdrawn is not None:
            self.outdated = self.outdated or withdrawn_edits(ledger) != learner.withdrawn
        if self.outdated:
            raise FreshmtError("the model is starting again from its release")
        with closing(edits_in_force(ledger, 0 if afresh else self._last)) as edits:
            newest = list(islice(edits, 1))
            lacking = (edit for edit in chain(newest, edits) if not learner.in_release(edit))
            wanted = {edit.number: edit for edit in islice(lacking, learner.capacity)}
        if afresh:
            known = set(learner.numbers)
            stale, fresh = known - wanted.keys(), wanted.keys() - known
        else:
            stale, fresh = replaced_since(ledger, self._last), set(wanted)
        learner.forget(stale)
        learner.learn([wanted[number] for number in sorted(fresh)])
        self._last = max([self._last, *(edit.number for edit in newest)])
        self._changes = changes
        return len(learner.numbers)

    def close(self) -> None:
        self._opened.close()
