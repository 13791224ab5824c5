"""Phrase-based models that learn each post-edit: into the tier, or into Moses's Mmsapt."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from freshmt.corpus.pairs import StoredEdit
from freshmt.corpus.project import Project
from freshmt.corpus.slices import Slice
from freshmt.engines.interface import Learner
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.decode.mmsapt import AlignedPair, MmsaptServer, aligned_pair
from freshmt.engines.phrase.decode.results import Decoder
from freshmt.engines.phrase.lineage import PhraseLineage
from freshmt.engines.phrase.model import PhraseModel
from freshmt.engines.phrase.moses.tools import toolbox
from freshmt.engines.phrase.online.tier import Tier
from freshmt.engines.phrase.online.weights import MMSAPT_WEIGHTS, read_tier
from freshmt.engines.phrase.system import INI
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Environment
from freshmt.formats.units import Pair
from freshmt.text.tokenizer import Tokenizer

_PAIRS_AT_ONCE = 200
# Each `updater` call copies Mmsapt's whole index. More pairs than this load sooner in a restart.
_MOST_UPDATES = 200


class PhraseLearner(PhraseModel, Learner):
    """What both decoders' learners do with a post-edit: tokenise it, and have the tier align it."""

    def __init__(self, system: Path, lineage: PhraseLineage, decoder: Decoder, tier: Tier) -> None:
        super().__init__(system, decoder)
        self._tier, self.capacity, self.numbers = tier, tier.max_pairs, tier.numbers
        # By row: a pair that an update held out for dev or the gate is still the tier's to know.
        self._trained: defaultdict[str | None, list[Slice]] = defaultdict(list)
        for piece in lineage.slices():
            # Under `update: lm`, a batch is in no table until a slow update has aligned it.
            if piece.batch in lineage.alignments.batches:
                self._trained[piece.batch].append(piece)
        # Its own, so that no translation queues behind it for a tokeniser.
        languages = self.about.source, self.about.target
        options, patterns = self.about.tokenizer_options, lineage.text.patterns
        self._tokenizers = [Tokenizer(one, options, patterns) for one in languages]
        self._tokens([("a", "a")])  # Starts them, so that the first post-edit is as quick as any.

    def in_release(self, edit: StoredEdit) -> bool:
        return edit.row is not None and any(
            piece.start <= edit.row < piece.stop and edit.row not in piece.skip
            for piece in self._trained.get(edit.batch, ())
        )

    def forget(self, numbers: Collection[int]) -> None:
        for number in numbers:
            self._tier.forget(number)

    def close(self) -> None:
        for tokenizer in self._tokenizers:
            tokenizer.close()
        super().close()

    def _tokenized(self, edits: Sequence[StoredEdit]) -> Iterator[tuple[int, str, str]]:
        for first in range(0, len(edits), _PAIRS_AT_ONCE):
            some = edits[first : first + _PAIRS_AT_ONCE]
            pairs = self._tokens([(edit.source, edit.target) for edit in some])
            yield from ((edit.number, *pair) for edit, pair in zip(some, pairs, strict=True))

    def _tokens(self, pairs: Sequence[Pair]) -> list[Pair]:
        """As training text is prepared: line for line, not split into sentences."""
        sources, targets = (
            map(caser.apply, tokenizer.tokenize([pair[side] for pair in pairs]))
            for side, (tokenizer, caser) in enumerate(
                zip(self._tokenizers, self.casers, strict=True)
            )
        )
        return list(zip(sources, targets, strict=True))


class TierLearner(PhraseLearner):
    def __init__(self, system: Path, lineage: PhraseLineage, threads: int, capacity: int) -> None:
        priors, weights = read_tier(system)
        tier = Tier(priors, capacity)
        decoder = EmbeddedDecoder(system / INI, threads=threads)
        super().__init__(system, lineage, decoder.with_tier(tier.native, weights), tier)

    def learn(self, edits: Sequence[StoredEdit]) -> None:
        for edit in self._tokenized(edits):
            self._tier.learn(*edit)


class MmsaptLearner(PhraseLearner):
    """Mmsapt cannot forget, so mosesserver is started again with the pairs that stay."""

    def __init__(self, system: Path, lineage: PhraseLineage, project: Project) -> None:
        settings = project.settings
        priors, weights = read_tier(system, len(MMSAPT_WEIGHTS))
        tier = Tier(priors, settings.live.max_pairs)
        self._server = MmsaptServer(
            toolbox(Environment.of(project)),
            system / INI,
            weights,
            threads=project.threads,
            accept_exposure=settings.moses.accept_exposed_server,
            deadline_s=settings.server.deadline_s,
        )
        super().__init__(system, lineage, self._server, tier)
        self._pairs: dict[int, AlignedPair] = {}
        self.numbers = self._pairs.keys()

    def learn(self, edits: Sequence[StoredEdit]) -> None:
        fresh = {}
        for number, source, target in self._tokenized(edits):
            if number not in self._pairs and (links := self._tier.learn(number, source, target)):
                fresh[number] = aligned_pair(source, target, links)
        self._pairs.update(fresh)
        if len(self._pairs) > (most := self._tier.max_pairs):
            # A tenth more go, or every post-edit from now on would cost a restart.
            self.forget(sorted(self._pairs)[: -(most - most // 10)])
        elif len(fresh) > _MOST_UPDATES:
            self._restart()
        else:
            for pair in fresh.values():
                self._server.add(pair)

    def forget(self, numbers: Collection[int]) -> None:
        super().forget(numbers)
        if known := self._pairs.keys() & numbers:
            for number in known:
                del self._pairs[number]
            self._restart()

    def alive(self) -> bool:
        return self._server.alive()

    def _restart(self) -> None:
        self._server.restart([self._pairs[number] for number in sorted(self._pairs)])


def open_learner(project: Project, release: Manifest[PhraseLineage]) -> PhraseLearner:
    system, lineage = project.releases / release.id, release.lineage
    if lineage.decoder == "embedded":
        return TierLearner(system, lineage, project.threads, project.settings.live.max_pairs)
    return MmsaptLearner(system, lineage, project)
