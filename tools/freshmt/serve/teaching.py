"""Keeps a release's live tier equal to the post-edits in force that the release does not hold."""

from collections import defaultdict
from contextlib import ExitStack, closing
from itertools import chain, islice

from freshmt.plan.lineage import Lineage
from freshmt.plan.slices import Slice
from freshmt.release.live import LiveTranslator
from freshmt.release.manifest import read_manifest
from freshmt.store.edits import StoredEdit, edits_in_force, replaced_since
from freshmt.store.ledger import Ledger
from freshmt.store.project import Project


class Teacher:
    """Its methods must be called on one and the same thread, to which its ledger belongs."""

    def __init__(self, project: Project, release: str, learner: LiveTranslator) -> None:
        self._project, self._learner = project, learner
        self._ledger: Ledger | None = None
        self._opened = ExitStack()
        # By row: one that an update held out for dev or the gate is still the tier's to know.
        self._trained: defaultdict[str | None, list[Slice]] = defaultdict(list)
        lineage = Lineage.model_validate(read_manifest(project, release).lineage)
        for piece in lineage.slices():
            # Under `update: lm`, a batch is in no table until a slow update has aligned it.
            if piece.batch in lineage.alignments.batches:
                self._trained[piece.batch].append(piece)
        self._last = 0
        self._withdrawals: int | None = None

    def catch_up(self) -> int:
        """Returns how many pairs the tier then has."""
        self._ledger = ledger = self._ledger or self._opened.enter_context(self._project.ledger())
        tier = self._learner.tier
        # Read first: a withdrawal after this is seen by the next call.
        withdrawals = ledger.withdrawals()
        afresh = withdrawals != self._withdrawals
        with closing(edits_in_force(ledger, 0 if afresh else self._last)) as edits:
            newest = list(islice(edits, 1))
            unheld = filter(self._is_new, chain(newest, edits))
            wanted = {edit.number: edit for edit in islice(unheld, tier.max_pairs)}
        if afresh:
            known = set(tier.numbers)
            stale, fresh = known - wanted.keys(), wanted.keys() - known
        else:
            stale, fresh = replaced_since(ledger, self._last), set(wanted)
        for number in stale:
            tier.forget(number)
        self._learner.learn([(n, wanted[n].source, wanted[n].target) for n in sorted(fresh)])
        self._last = max([self._last, *(edit.number for edit in newest)])
        self._withdrawals = withdrawals
        return len(tier.numbers)

    def close(self) -> None:
        self._opened.close()
        self._learner.close()

    def _is_new(self, edit: StoredEdit) -> bool:
        return edit.row is None or not any(
            piece.start <= edit.row < piece.stop and edit.row not in piece.skip
            for piece in self._trained.get(edit.batch, ())
        )
