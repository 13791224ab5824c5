"""The subwords that a project's translations use. A search among them spares most of the output
layer, which is two fifths of a small model's work on one sentence."""

from collections.abc import Iterable, Sequence

from freshmt.engines.neural.subwords import Subwords
from freshmt.formats.units import Pair
from freshmt.records import Record

# Fewer pairs lack too many of the target language's common subwords.
_LEAST_PAIRS = 2000


class Shortlist(Record, frozen=True):
    pairs: int = 0
    sources: frozenset[int] = frozenset()
    targets: frozenset[int] = frozenset()

    @classmethod
    def of(cls, pairs: Iterable[Pair], subwords: Subwords) -> "Shortlist":
        whole = [pair for pair in pairs if all(pair)]
        sources = frozenset(token for source, _ in whole for token in subwords.source(source))
        targets = frozenset(token for _, target in whole for token in subwords.target(target))
        return cls(len(whole), sources, targets)

    def __add__(self, other: "Shortlist") -> "Shortlist":
        sources, targets = self.sources | other.sources, self.targets | other.targets
        return Shortlist(self.pairs + other.pairs, sources, targets)

    def serves(
        self, tokens: list[int], text: str, terms: Sequence[str], subwords: Subwords
    ) -> bool:
        """Whether it has seen each of the source's subwords translated, and can write each of its
        names, numbers and terms. The source's own subwords are candidates too."""
        if self.pairs < _LEAST_PAIRS or not self.sources.issuperset(tokens):
            return False
        kept = " ".join([*(word for word in text.split() if not word.islower()), *terms])
        own = tokens if subwords.vocabulary.is_shared else ()
        return all(token in self.targets or token in own for token in subwords.target(kept))
