"""A model that learns post-edits one by one, and undoes a harmful update."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

import torch
from msgspec import to_builtins

from freshmt.config.neural import NeuralSettings
from freshmt.corpus.project import Project
from freshmt.corpus.selection import Selection
from freshmt.corpus.slices import pairs_in, size_of
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines.neural import checkpoint
from freshmt.engines.neural.engine import NeuralLineage
from freshmt.engines.neural.loss import fit
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.stages import MODEL
from freshmt.engines.neural.strategies import replayed
from freshmt.engines.neural.subwords import Languages
from freshmt.engines.neural.trainer import Trainer, rate_share
from freshmt.engines.release import Manifest
from freshmt.errors import FreshmtError
from freshmt.formats.units import Pair
from freshmt.records import content_name
from freshmt.text.plain import training_pairs
from freshmt.text.spans import SpanFinder

Outcome = Literal["learned", "unusable", "not-finite", "probe-fell", "out-of-memory"]

CHECKPOINT_SECONDS = 300
_PROBE_PAIRS = 16
_REPLAY_PAIRS = 5000

_log = logging.getLogger(__name__)


class OnlineLearner:
    """It tunes its `model` a posteriori."""

    def __init__(
        self,
        name: str | Path,
        settings: NeuralSettings,
        languages: Languages,
        *,
        state: Path,
        probe: Sequence[Pair],
        older: Sequence[Pair] = (),
    ) -> None:
        """`probe` is a few held-out pairs, and `older` is what replay draws from.

        The file `state` keeps what was learned. It is ignored if the model or settings have
        changed. After a restart, send again every post-edit numbered above `last_number`.
        """
        self._settings, self._state, self._older = settings, state, older
        self.model = model = Model(name, settings, languages)
        self._probe = model.examples(probe)
        self._first_loss = self._probe_loss()
        self._run = content_name([model.fingerprint(), settings.model_dump(), languages])
        self._trainer = Trainer(model, settings)
        # The highest number among the post-edits dealt with, whatever their outcome.
        self.last_number: int = checkpoint.progress(state, self._run) or 0
        if self.last_number:
            self._trainer.load(checkpoint.load(state))
        self._loss = self._probe_loss() if self.last_number else self._first_loss
        self._saved_number, self._saved_at = self.last_number, time.monotonic()

    def close(self) -> None:
        self._save()

    def learn(self, number: int, source: str, post_edit: str) -> Outcome:
        """Numbers start above 0 and rise."""
        outcome = self._update(number, (source, post_edit))
        self.last_number = max(self.last_number, number)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save()
        return outcome

    def _update(self, number: int, pair: Pair) -> Outcome:
        settings = self._settings
        if not (examples := self.model.examples([pair])):
            return "unusable"
        examples += self.model.examples(replayed(settings.replay, number, self._older))
        self._trainer.remember()
        accepted = False
        try:
            if not all(self._trainer.step(examples) for _ in range(settings.epochs)):
                return "not-finite"
            # The last step may itself have ruined the weights.
            if not fit(self.model, examples).loss < float("inf"):
                return "not-finite"
            # Held to the first loss as well, or many small falls would add up unnoticed.
            loss = self._probe_loss()
            if not loss <= min(self._loss, self._first_loss) * (1 + settings.probe_tolerance):
                return "probe-fell"
            self._loss = loss
            accepted = True
            return "learned"
        except torch.OutOfMemoryError:  # Or every restart would fail on the same post-edit.
            return "out-of-memory"
        finally:
            if not accepted:
                self._trainer.restore()

    def _probe_loss(self) -> float:
        return fit(self.model, self._probe).loss if self._probe else 0.0

    def _save(self) -> None:
        try:
            if self.last_number != self._saved_number:
                checkpoint.save(self._state, self._trainer.state(), self._run, self.last_number)
                self._saved_number = self.last_number
        except FreshmtError as error:  # It only spares a restart from learning again.
            _log.warning("%s", error)
        self._saved_at = time.monotonic()


def open_learner(project: Project, release: Manifest[NeuralLineage], state: Path) -> OnlineLearner:
    lineage, settings = release.lineage, project.settings
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
    selection = Selection(snapshot, lineage.sample)
    rate = settings.neural.relative_rate * rate_share(settings.neural, size_of(lineage.trained))
    older = pairs_in(project.store, selection.trainable(lineage.trained))
    dev = pairs_in(project.store, selection.held_out("dev"))
    plain = partial(training_pairs, finder=SpanFinder(settings.protected))
    return OnlineLearner(
        project.releases / release.id / MODEL,
        settings.neural.model_copy(update=to_builtins(lineage.fixed) | {"relative_rate": rate}),
        (settings.source, settings.target),
        state=state,
        probe=list(plain(islice(dev, _PROBE_PAIRS))),
        older=list(plain(islice(older, _REPLAY_PAIRS * bool(settings.neural.replay)))),
    )
