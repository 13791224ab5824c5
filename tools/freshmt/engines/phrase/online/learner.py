"""A phrase-based model that learns each post-edit into its tier."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from freshmt.corpus.pairs import StoredEdit
from freshmt.corpus.slices import Slice
from freshmt.engines.interface import Learner
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.lineage import PhraseLineage
from freshmt.engines.phrase.model import PhraseModel
from freshmt.engines.phrase.online.tier import Tier
from freshmt.engines.phrase.online.weights import read_tier
from freshmt.engines.phrase.system import INI
from freshmt.formats.units import Pair
from freshmt.text.tokenizer import Tokenizer

_PAIRS_AT_ONCE = 200


class TierLearner(PhraseModel, Learner):
    def __init__(self, system: Path, lineage: PhraseLineage, threads: int, capacity: int) -> None:
        priors, weights = read_tier(system)
        self._tier = Tier(priors, capacity)
        self.capacity, self.numbers = capacity, self._tier.numbers
        decoder = EmbeddedDecoder(system / INI, threads=threads)
        super().__init__(system, decoder.with_tier(self._tier.native, weights))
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

    def learn(self, edits: Sequence[StoredEdit]) -> None:
        for first in range(0, len(edits), _PAIRS_AT_ONCE):
            some = edits[first : first + _PAIRS_AT_ONCE]
            pairs = self._tokens([(edit.source, edit.target) for edit in some])
            for edit, pair in zip(some, pairs, strict=True):
                self._tier.learn(edit.number, *pair)

    def forget(self, numbers: Collection[int]) -> None:
        for number in numbers:
            self._tier.forget(number)

    def close(self) -> None:
        for tokenizer in self._tokenizers:
            tokenizer.close()
        super().close()

    def _tokens(self, pairs: Sequence[Pair]) -> list[Pair]:
        """As training text is prepared: line for line, not split into sentences."""
        sources, targets = (
            map(caser.apply, tokenizer.tokenize([pair[side] for pair in pairs]))
            for side, (tokenizer, caser) in enumerate(
                zip(self._tokenizers, self.casers, strict=True)
            )
        )
        return list(zip(sources, targets, strict=True))
