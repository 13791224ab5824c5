"""A neural release that goes on learning from the post-edits sent to the server.

The ledger is the truth. What was learnt is saved only to spare a restart from learning it again.
"""

import sys
import threading
from collections.abc import Sequence
from itertools import chain, islice

from freshmt.errors import FreshmtError
from freshmt.files import content_name
from freshmt.nmt.extra import require_extra
from freshmt.plan.neural import FIXED_BY_SLOW, NeuralLineage
from freshmt.plan.selection import Selection
from freshmt.plan.slices import Slice, size_of
from freshmt.release.manifest import read_manifest
from freshmt.release.neural import read_neural
from freshmt.release.system import probe_with
from freshmt.store.batchfiles import Pair, read_pairs
from freshmt.store.edits import next_edit, withdrawn_edits
from freshmt.store.normalize import normalize
from freshmt.store.project import Project
from freshmt.store.snapshot import take_snapshot

_POLL_SECONDS = 0.1
_PROBE_PAIRS = 16
_REPLAY_PAIRS = 5000
_HALF_RATE_PAIRS = 1000
_LEAST_RATE_SHARE = 0.2


def _rate_share(pairs: int) -> float:
    """The rate that suits a model new to the domain harms one that was tuned on it."""
    return max(_LEAST_RATE_SHARE, _HALF_RATE_PAIRS / (_HALF_RATE_PAIRS + pairs))


class LearningEngine:
    def __init__(self, project: Project, release: str) -> None:
        require_extra()
        from freshmt.nmt.online import OnlineLearner

        self._project = project
        self._manifest = read_manifest(project, release)
        lineage = NeuralLineage.model_validate(self._manifest.lineage)
        with project.ledger() as ledger:
            selection = Selection(
                take_snapshot(project, ledger, with_unsealed=False), lineage.sample
            )
            self._withdrawn = withdrawn_edits(ledger)
        model, trained_with, languages = read_neural(project.releases / release)
        rate = project.settings.neural.relative_rate * _rate_share(size_of(lineage.trained))
        settings = project.settings.neural.model_copy(
            update=trained_with.model_dump(include=FIXED_BY_SLOW) | {"relative_rate": rate}
        )
        state = project.state / "learned" / content_name([release, self._withdrawn])
        for stale in set(state.parent.glob("[!.]*")) - {state}:
            stale.unlink(missing_ok=True)
        self._learner = OnlineLearner(
            model,
            settings,
            languages,
            state=state,
            probe=self._pairs(selection.held_out("dev"), _PROBE_PAIRS),
            older=self._pairs(
                selection.trainable(lineage.trained), _REPLAY_PAIRS * bool(settings.replay)
            ),
        )
        self._closing = threading.Event()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def translate(self, segments: Sequence[str]) -> list[str]:
        if not self.alive():
            raise FreshmtError("the neural model is starting again from its release")
        return self._learner.translate(segments)

    def probe(self) -> None:
        probe_with(self.translate)

    def alive(self) -> bool:
        """False once it may know a post-edit that has been withdrawn."""
        return self._feeder.is_alive()

    def close(self) -> None:
        self._closing.set()
        self._feeder.join()
        self._learner.close()

    def _feed(self) -> None:
        last, checked = self._learner.last_number, None
        with self._project.ledger() as ledger:
            while not self._closing.is_set():
                withdrawals = ledger.withdrawals()
                if withdrawals != checked and withdrawn_edits(ledger) != self._withdrawn:
                    return
                checked = withdrawals
                edit = next_edit(ledger, last, self._manifest.batches)
                if edit is None:
                    self._closing.wait(_POLL_SECONDS)
                    continue
                last, source, target = edit
                outcome = self._learner.learn(last, normalize(source), normalize(target)).result()
                if outcome != "learned":
                    print(
                        f"The neural model did not keep post-edit {last}: {outcome}.",
                        file=sys.stderr,
                    )

    def _pairs(self, slices: list[Slice], limit: int) -> list[Pair]:
        def of(piece: Slice) -> list[Pair]:
            stored = list(islice(read_pairs(self._project.store, piece.batch), piece.stop))
            return [stored[row] for row in piece.rows()]

        chosen = islice(chain.from_iterable(map(of, slices)), limit)
        return [(normalize(source), normalize(target)) for source, target in chosen]
