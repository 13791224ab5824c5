"""A model that learns post-edits one by one, and undoes a harmful update."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

import torch
from msgspec import to_builtins

from freshmt.config.neural import NeuralSettings
from freshmt.corpus.pairs import withdrawn_edits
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
from freshmt.engines.neural.trainer import Trainer, known_pairs, rate_share
from freshmt.engines.neural.vocabulary import Languages
from freshmt.engines.release import Manifest, live_id
from freshmt.errors import FreshmtError
from freshmt.files import remove
from freshmt.formats.units import Pair
from freshmt.records import content_name
from freshmt.text.plain import training_pairs
from freshmt.text.spans import SpanFinder

Outcome = Literal["learned", "unusable", "not-finite", "probe-fell", "out-of-memory"]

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
        known: int = 0,
        is_current: Callable[[], bool] = lambda: True,
    ) -> None:
        """`probe` is a few held-out pairs, and `older` is what replay draws from. The model has
        had at least `known` in-domain pairs.

        The file `state` keeps what was learned, while `is_current`. It is ignored if the model or
        settings have changed. After a restart, send every post-edit again.
        """
        self._settings, self._state, self._older = settings, state, older
        self._is_current = is_current
        self.model = model = Model(name, settings, languages)
        self._rate_share = rate_share(settings, max(known, known_pairs(model)))
        self._probe = model.examples(probe)
        self._first_loss = self._probe_loss()
        self._run = content_name([model.fingerprint(), settings.model_dump(), languages])
        self._trainer = Trainer(model, settings)
        # By number and text: a readmitted one comes late, and a restored ledger reuses numbers.
        self._outcomes: dict[str, Outcome] = checkpoint.progress(state, self._run) or {}
        if self._outcomes:
            self._trainer.load(checkpoint.load(state))
        self._loss = self._probe_loss() if self._outcomes else self._first_loss
        self._saved_count, self._saved_at = len(self._outcomes), time.monotonic()

    def close(self) -> None:
        self._save()

    def learn(self, number: int, source: str, post_edit: str) -> Outcome:
        """One that it has had already changes nothing."""
        if (key := content_name([number, source, post_edit])) not in self._outcomes:
            self._outcomes[key] = self._update(number, (source, post_edit))
        if time.monotonic() - self._saved_at >= checkpoint.SECONDS_APART:
            self._save()
        return self._outcomes[key]

    def _update(self, number: int, pair: Pair) -> Outcome:
        settings = self._settings
        if not (examples := self.model.examples([pair])):
            return "unusable"
        examples += self.model.examples(replayed(settings.replay, number, self._older))
        self._trainer.remember()
        accepted = False
        try:
            if not all(
                self._trainer.step(examples, self._rate_share) for _ in range(settings.epochs)
            ):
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
        return fit(self.model, self._probe, self._settings.margin).loss if self._probe else 0.0

    def _save(self) -> None:
        try:
            if len(self._outcomes) != self._saved_count and self._is_current():
                checkpoint.save(self._state, self._trainer.state(), self._run, self._outcomes)
                self._saved_count = len(self._outcomes)
                if not self._is_current():  # An erasure has cleared the folder meanwhile.
                    remove(self._state)
        except FreshmtError as error:  # It only spares a restart from learning again.
            _log.warning("%s", error)
        self._saved_at = time.monotonic()


def open_learner(
    project: Project, release: Manifest[NeuralLineage], state: Path, withdrawn: list[int]
) -> OnlineLearner:
    """`withdrawn` are the post-edits that are known to be so. It will be sent none of them."""
    lineage, settings = release.lineage, project.settings
    with project.ledger() as ledger:
        snapshot = take_snapshot(project, ledger, with_unsealed=False)

    def is_current() -> bool:
        with project.ledger() as ledger:
            is_live = live_id(project, release.engine) == release.id
            return is_live and withdrawn_edits(ledger) == withdrawn

    selection = Selection(snapshot, lineage.sample)
    older = pairs_in(project.store, selection.trainable(lineage.trained))
    dev = pairs_in(project.store, selection.held_out("dev"))
    plain = partial(training_pairs, finder=SpanFinder(settings.protected))
    # The machine that serves need not have the GPU of the one that trains.
    device = "cpu" if settings.neural.device == "cpu" else "auto"
    return OnlineLearner(
        project.releases / release.id / MODEL,
        settings.neural.model_copy(update=to_builtins(lineage.fixed) | {"device": device}),
        (settings.source, settings.target),
        state=state,
        probe=list(plain(islice(dev, _PROBE_PAIRS))),
        older=list(plain(islice(older, _REPLAY_PAIRS * bool(settings.neural.replay)))),
        known=size_of(lineage.trained),
        is_current=is_current,
    )
