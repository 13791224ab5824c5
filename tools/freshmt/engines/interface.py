"""What an engine must do. All else in freshmt knows engines only through this.

The registry loads every engine's `engine` module, even in a job, so those import what is heavy
inside the methods that need it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from freshmt.corpus.slices import Sample, Slice, overlap
from freshmt.engines.steps import Environment, Graph, Ref
from freshmt.errors import InputError
from freshmt.records import Record

if TYPE_CHECKING:
    from freshmt.config.settings import Settings
    from freshmt.corpus.evidence import Lexicon
    from freshmt.corpus.pairs import StoredEdit
    from freshmt.corpus.project import Project
    from freshmt.corpus.snapshot import Snapshot
    from freshmt.engines.release import Manifest
    from freshmt.text.sentences import Sentence
    from freshmt.text.words import Word

Kind = Literal["slow", "quick", "tune"]


class Request(Record, frozen=True):
    """What an update asks for."""

    kind: Kind
    tune: bool = False
    full: bool = False
    gate: bool = True
    hold: bool = False
    # One engine alone.
    engine: str | None = None
    # It rebuilds the live release's data without erased text, and takes in nothing new.
    erasing: bool = False
    # What an engine with no release starts from: another's, so that the two can be compared.
    sample: Sample = Sample()


class Planning(NamedTuple):
    """What a plan is a pure function of, and the graph that its steps are added to."""

    graph: Graph
    snapshot: Snapshot
    settings: Settings
    request: Request


class Lineage(Record, frozen=True):
    """What a release was made from: all that later updates need to know of it."""

    sample: Sample

    def slices(self) -> list[Slice]:
        """The data that it was trained on."""
        raise NotImplementedError

    def replayed(self) -> list[Slice]:
        """Data that it saw only a sample of, and that a rollback or the gate does not blame."""
        return []

    def dev(self) -> list[Slice]:
        """The data that its weights were fitted to."""
        return []

    def steps(self) -> list[Ref]:
        """Those, beside its system, that later updates build on. gc keeps them."""
        return []

    def imported_system(self) -> str | None:
        return None

    def settings_in_force(self, settings: Settings) -> Settings:
        """Today's settings, but for those that only a slow update changes."""
        return settings

    def forgotten_by(self, settings: Settings, data: Sequence[Slice]) -> set[Kind]:
        """For each of its models that was trained on some of the data, what rebuilds it."""
        return {"slow"} if overlap(self.slices() + self.replayed(), data) else set()

    def overdue(self, settings: Settings) -> list[str]:
        """Its own reasons why a slow update is due."""
        return []


L = TypeVar("L", bound=Lineage)


@dataclass(frozen=True)
class Candidate(Generic[L]):
    """A system that an engine has planned, and that may become a release."""

    # The step that packages it: a folder with a `system.json`, which `load` can open.
    system: Ref
    lineage: L
    # Pairs in training, by component.
    components: dict[str, int]
    # Whether it is fitted to the dev pairs anew.
    retuned: bool
    # The step that tuned it, if that gives a `dev_bleu`.
    weights: Ref | None = None
    warnings: list[str] = field(default_factory=list)


class Model(ABC):
    """A loaded system. Several threads may translate at once."""

    # Whether the links are its own, and not guessed from the order of the words.
    has_links: bool = False

    @abstractmethod
    def translate(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        """Spaced words, linked to each sentence's tokens. `text.plain` reads them from text."""

    def runner_up(self, rank: int) -> Model | None:
        """The same model, giving its next best translations for rank 1, and so on; if it can."""
        return None

    def decode(self, tokens: str, nbest: int, distinct: bool) -> list[Any]:
        """The best translations of tokenised text, for mosesserver's clients."""
        raise InputError("This engine takes no tokenised text.")

    def alive(self) -> bool:
        """Once false, the server loads it again."""
        return True

    def close(self) -> None:  # noqa: B027
        """Needed only for what is more than memory."""


class Learner(Model):
    """A model that learns post-edits between releases. One thread at a time teaches it."""

    # The post-edits that it has, and how many of the newest it can have.
    numbers: Collection[int]
    capacity: int | None = None
    # Set by one that cannot unlearn: the post-edits that were withdrawn when it was loaded.
    # When that changes, it is loaded again.
    withdrawn: list[int] | None = None

    @abstractmethod
    def in_release(self, edit: StoredEdit) -> bool:
        """Whether its release knows this post-edit already."""

    @abstractmethod
    def learn(self, edits: Sequence[StoredEdit]) -> None:
        """They come oldest first."""

    @abstractmethod
    def forget(self, numbers: Collection[int]) -> None: ...


class Engine(ABC, Generic[L]):
    # Lower-case letters: it starts the id of each release.
    name: ClassVar[str]
    # As in "the neural model".
    title: ClassVar[str]
    lineage: type[L]
    is_first: ClassVar[bool] = False
    # Whether `freshmt tune` applies to it.
    tunes: ClassVar[bool] = False
    # Stages whose outputs gc keeps for good.
    lasting_stages: ClassVar[tuple[str, ...]] = ()
    # How many of the server's calls it can work on together, in each thread.
    batched_calls: ClassVar[int] = 1

    def is_on(self, settings: Settings) -> bool:
        """Whether an update that names no engine builds it."""
        return True

    @abstractmethod
    def plan(self, planning: Planning, base: Manifest[L] | None) -> Candidate[L]:
        """Add an update's steps to the graph. `base` is the release that it builds on."""

    def require(self, settings: Settings, environment: Environment) -> None:
        """Raise InputError if a program or library that its steps run is missing."""

    @abstractmethod
    def load(self, system: Path, environment: Environment) -> Model: ...

    def serve(self, project: Project, release: Manifest[L]) -> Model:
        """The release as the server runs it: a `Learner`, if it learns online."""
        return self.load(project.releases / release.id, Environment.of(project))

    def advice(self, project: Project, release: Manifest[L]) -> list[str]:
        """Warnings for `status` on what a live release could do, but does not."""
        return []

    def lexicon(self, system: Path) -> Lexicon | None:
        """Its counts of word links, if it has any. Screening judges new pairs by them."""
        return None

    def word_translations(self, system: Path, words: Sequence[str]) -> dict[str, list[str]]:
        """The words that it may give for each, if it has a lexicon, which cannot list them."""
        return {word: [] for word in words}
