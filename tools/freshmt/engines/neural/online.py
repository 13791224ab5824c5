"""A model that serves translations while it learns post-edits."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import torch

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import checkpoint, search
from freshmt.engines.neural.links import Span, word_links
from freshmt.engines.neural.loss import fit
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.strategies import replayed
from freshmt.engines.neural.subwords import Languages
from freshmt.engines.neural.trainer import Trainer
from freshmt.errors import FreshmtError
from freshmt.formats.units import Pair
from freshmt.records import content_name

Outcome = Literal["learned", "unusable", "not-finite", "probe-fell", "out-of-memory"]

CHECKPOINT_SECONDS = 300

_log = logging.getLogger(__name__)


class OnlineLearner:
    """Any thread may call any method.

    One background thread tunes a private model, a posteriori. Translation uses a frozen copy,
    replaced after each accepted update, so it never waits and never sees half an update.
    """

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
        self._model = model = Model(name, settings, languages)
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
        self._serving, self.subwords = model.frozen_copy(), model.subwords
        self._worker = ThreadPoolExecutor(1, "nmt-learner")

    def translate(self, segments: Sequence[str]) -> list[str]:
        return search.translate(self._serving, segments)

    def links(
        self, source: str, source_words: Sequence[Span], target: str, target_words: Sequence[Span]
    ) -> list[tuple[int, int]]:
        return word_links(self._serving, source, source_words, target, target_words)

    def learn(self, number: int, source: str, post_edit: str) -> Future[Outcome]:
        """Queue a post-edit and return at once. Numbers start above 0 and rise."""
        return self._worker.submit(self._learn, number, (source, post_edit))

    def close(self) -> None:
        """Finish the update in hand, cancel those that wait, and save."""
        self._worker.shutdown(cancel_futures=True)
        self._save()

    def _learn(self, number: int, pair: Pair) -> Outcome:
        outcome = self._update(number, pair)
        self.last_number = max(self.last_number, number)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save()
        return outcome

    def _update(self, number: int, pair: Pair) -> Outcome:
        settings = self._settings
        if not (examples := self._model.examples([pair])):
            return "unusable"
        examples += self._model.examples(replayed(settings.replay, number, self._older))
        self._trainer.remember()
        accepted = False
        try:
            if not all(self._trainer.step(examples) for _ in range(settings.epochs)):
                return "not-finite"
            # The last step may itself have ruined the weights.
            if not fit(self._model, examples).loss < float("inf"):
                return "not-finite"
            # Held to the first loss as well, or many small falls would add up unnoticed.
            loss = self._probe_loss()
            if not loss <= min(self._loss, self._first_loss) * (1 + settings.probe_tolerance):
                return "probe-fell"
            self._serving, self._loss = self._model.frozen_copy(), loss
            accepted = True
            return "learned"
        except torch.OutOfMemoryError:  # Or every restart would fail on the same post-edit.
            return "out-of-memory"
        finally:
            if not accepted:
                self._trainer.restore()

    def _probe_loss(self) -> float:
        return fit(self._model, self._probe).loss if self._probe else 0.0

    def _save(self) -> None:
        try:
            if self.last_number != self._saved_number:
                checkpoint.save(self._state, self._trainer.state(), self._run, self.last_number)
                self._saved_number = self.last_number
        except FreshmtError as error:  # It only spares a restart from learning again.
            _log.warning("%s", error)
        self._saved_at = time.monotonic()
