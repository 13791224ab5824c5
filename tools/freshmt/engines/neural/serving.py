"""A neural release as it translates: as it was built, or learning from post-edits.

The ledger is the truth. What was learnt is saved only to spare a restart from learning it again.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from freshmt.corpus.pairs import StoredEdit, withdrawn_edits
from freshmt.corpus.project import Project
from freshmt.engines.interface import Learner, Model
from freshmt.engines.neural.engine import NeuralLineage
from freshmt.engines.neural.links import word_links
from freshmt.engines.neural.stages import QUANTIZED, quantize_system
from freshmt.engines.neural.static import Translator
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError
from freshmt.files import draft_of, remove
from freshmt.formats.units import Pair
from freshmt.records import content_name
from freshmt.text.plain import PlainSentence
from freshmt.text.sentences import Sentence
from freshmt.text.words import Word

# Their attention is held in memory together.
_SENTENCES_AT_ONCE = 2000
# While more post-edits wait, the weights are handed over this often.
_HANDOVER_SECONDS = 10


class StaticModel(Model):
    has_links = True

    def __init__(self, system: Path, environment: Environment) -> None:
        if (system / QUANTIZED).is_dir():
            self._translator = Translator(system / QUANTIZED, environment)
        else:  # An earlier freshmt built it.
            with tempfile.TemporaryDirectory(prefix="freshmt-") as scratch:
                quantize_system(system, Path(scratch, QUANTIZED), [])
                self._translator = Translator(Path(scratch, QUANTIZED), environment)

    def translate(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        translator, translations = self._translator, []
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            some = sentences[start : start + _SENTENCES_AT_ONCE]
            plain = [PlainSentence(one, translator.subwords.can_copy) for one in some]
            terms = [[term.target for term in one.terms] for one in some]
            outputs = translator.translate([one.text for one in plain], terms)
            for one, (text, attention) in zip(plain, outputs, strict=True):
                translations.append(one.words(text))
                one.link(translations[-1], partial(word_links, attention))
        return translations

    def close(self) -> None:
        self._translator.close()


class NeuralLearner(StaticModel, Learner):
    """A process of its own learns, from the first post-edit on, and hands over quantised weights.

    A thread would make translation wait for Python's lock, and could not be given a low priority.
    """

    def __init__(self, project: Project, release: Manifest[NeuralLineage]) -> None:
        super().__init__(project.releases / release.id, Environment.of(project))
        self._project, self._release = project, release
        with project.ledger() as ledger:
            self.withdrawn = withdrawn_edits(ledger)
        self._state = project.state / "learned" / content_name([release.id, self.withdrawn])
        self._handover = draft_of(self._state)
        for stale in set(self._state.parent.glob("*")) - {self._state}:
            remove(stale)
        self._edits: dict[int, Pair] = {}
        self.numbers = self._edits.keys()
        # Only this thread uses the process.
        self._teaching = ThreadPoolExecutor(1, "nmt-teaching")
        self._process: subprocess.Popen[bytes] | None = None
        self._taught: set[int] = set()
        self._is_closing = False

    def in_release(self, edit: StoredEdit) -> bool:
        return edit.batch in self._release.batches

    def learn(self, edits: Sequence[StoredEdit]) -> None:
        if edits:
            self._edits.update({number: (source, target) for number, source, target, *_ in edits})
            self._teaching.submit(self._teach)

    def forget(self, numbers: Collection[int]) -> None:
        """One that is learnt already can only be overruled, by the edit that replaced it."""
        for number in numbers:
            self._edits.pop(number, None)

    def close(self) -> None:
        self._is_closing = True
        self._teaching.shutdown()
        self._stop()
        super().close()

    def _teach(self) -> None:
        try:
            while self._next():
                due = time.monotonic() + _HANDOVER_SECONDS
                while time.monotonic() < due and (edit := self._next()):
                    self._taught.add(edit[0])
                    if (outcome := self._ask("learn", *edit)) != "learned":
                        _tell(f"did not keep post-edit {edit[0]}: {outcome}")
                if not self._is_closing:
                    self._ask("quantize")
                    self._translator.switch(self._handover)
                    remove(self._handover)
        except (OSError, EOFError, pickle.UnpicklingError, FreshmtError) as error:
            cause = "its process has ended" if isinstance(error, EOFError) else error
            _tell(f"has stopped learning until the next post-edit: {cause}")
            self._stop()

    def _next(self) -> tuple[int, Pair] | None:
        waiting = (edit for edit in self._edits.copy().items() if edit[0] not in self._taught)
        return None if self._is_closing else min(waiting, default=None)

    def _ask(self, *call: object) -> Any:
        if self._process is None:
            command = [sys.executable, "-P", "-m", "freshmt.engines.neural.learning_main"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._ask(self._project, self._release.id, self._state, self.withdrawn, self._handover)
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps(call))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def _stop(self) -> None:
        """It saves, and ends, when its input does."""
        if self._process:
            with suppress(OSError):
                self._process.communicate()
        remove(self._handover)
        self._process, self._taught = None, set()


def _tell(news: str) -> None:
    print(f"The neural model {news}.", file=sys.stderr, flush=True)
