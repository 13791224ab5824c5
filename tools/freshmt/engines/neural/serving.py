"""A neural release as it translates: as it was built, or learning from post-edits.

The ledger is the truth. What was learnt is saved only to spare a restart from learning it again.
"""

import sys
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec import to_builtins

from freshmt.config.neural import NeuralSettings
from freshmt.corpus.pairs import StoredEdit, withdrawn_edits
from freshmt.corpus.project import Project
from freshmt.corpus.selection import Selection
from freshmt.corpus.slices import pairs_in, size_of
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines.interface import Learner, Model
from freshmt.engines.neural.engine import NeuralLineage
from freshmt.engines.neural.online import OnlineLearner, Outcome
from freshmt.engines.neural.stages import MODEL, NeuralAbout
from freshmt.engines.neural.static import Translator
from freshmt.engines.neural.trainer import rate_share
from freshmt.engines.release import ABOUT, Manifest
from freshmt.engines.steps import Environment
from freshmt.records import content_name, read_record
from freshmt.text.plain import PlainSentence, training_pairs
from freshmt.text.sentences import Sentence
from freshmt.text.spans import SpanFinder
from freshmt.text.words import Word

_PROBE_PAIRS = 16
_REPLAY_PAIRS = 5000


class _NeuralModel(Model):
    has_links = True
    _translator: Translator | OnlineLearner

    def translate(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        plain = [PlainSentence(one, self._translator.subwords.can_copy) for one in sentences]
        texts = self._translator.translate([one.text for one in plain])
        return [one.words(text) for one, text in zip(plain, texts, strict=True)]

    def link(self, sentence: Sentence, words: list[Word]) -> None:
        plain = PlainSentence(sentence, self._translator.subwords.can_copy)
        plain.link(words, self._translator.links)


class StaticModel(_NeuralModel):
    def __init__(self, system: Path, environment: Environment) -> None:
        about = read_record(system / ABOUT, NeuralAbout)
        # The machine that translates need not have the GPU of the one that trains.
        device = "cpu" if environment.device == "cpu" else "auto"
        settings = NeuralSettings(**to_builtins(about.neural) | {"device": device})
        self._translator = Translator(system / MODEL, settings, (about.source, about.target))


class NeuralLearner(_NeuralModel, Learner):
    def __init__(self, project: Project, release: Manifest[NeuralLineage]) -> None:
        self._release, lineage, settings = release, release.lineage, project.settings
        with project.ledger() as ledger:
            snapshot = take_snapshot(project, ledger, with_unsealed=False)
            self.withdrawn = withdrawn_edits(ledger)
        selection = Selection(snapshot, lineage.sample)
        rate = settings.neural.relative_rate * rate_share(settings.neural, size_of(lineage.trained))
        state = project.state / "learned" / content_name([release.id, self.withdrawn])
        for stale in set(state.parent.glob("[!.]*")) - {state}:
            stale.unlink(missing_ok=True)
        older = pairs_in(project.store, selection.trainable(lineage.trained))
        dev = pairs_in(project.store, selection.held_out("dev"))
        self._plain = plain = partial(training_pairs, finder=SpanFinder(settings.protected))
        self._translator = self._learner = OnlineLearner(
            project.releases / release.id / MODEL,
            settings.neural.model_copy(update=to_builtins(lineage.fixed) | {"relative_rate": rate}),
            (settings.source, settings.target),
            state=state,
            probe=list(plain(islice(dev, _PROBE_PAIRS))),
            older=list(plain(islice(older, _REPLAY_PAIRS * bool(settings.neural.replay)))),
        )
        # None for a post-edit that the saved state has.
        self._updates: dict[int, Future[Outcome] | None] = {}
        self.numbers = self._updates.keys()

    def in_release(self, edit: StoredEdit) -> bool:
        return edit.batch in self._release.batches

    def learn(self, edits: Sequence[StoredEdit]) -> None:
        for number, source, target, *_ in edits:
            update = None
            if number > self._learner.last_number:
                update = self._learner.learn(number, *next(self._plain([(source, target)])))
                update.add_done_callback(partial(_report, number))
            self._updates[number] = update

    def forget(self, numbers: Collection[int]) -> None:
        """One that is learnt already can only be overruled, by the edit that replaced it."""
        for number in numbers:
            if update := self._updates.pop(number, None):
                update.cancel()

    def close(self) -> None:
        self._learner.close()


def _report(number: int, update: Future[Outcome]) -> None:
    if not update.cancelled() and (outcome := update.exception() or update.result()) != "learned":
        print(f"The neural model did not keep post-edit {number}: {outcome}.", file=sys.stderr)
