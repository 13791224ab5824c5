"""What every decoder gives back. All text here is tokenised and escaped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Feature name -> one weight for each of its values, as under [weight] in a moses.ini.
Weights = dict[str, list[float]]


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float
    features: dict[str, list[float]]
    # (source word, target word), counted from 0.
    links: list[tuple[int, int]]
    # (first source word, last source word, first target word) of each phrase, in target order.
    phrases: list[tuple[int, int, int]]


@dataclass(frozen=True)
class NBestLists:
    """The n-best lists of a whole corpus, in bulk: one row a hypothesis, each list best first."""

    # Tunable feature -> how many columns of `features` it takes, in column order.
    columns: dict[str, int]
    sentence: "NDArray[np.int32]"
    texts: list[str]
    features: "NDArray[np.float32]"


class Decoder(Protocol):
    """A loaded system. Several threads may call `translate` at once."""

    def translate(
        self, sentences: Sequence[str], nbest: int = 1, distinct: bool = True
    ) -> list[list[Hypothesis]]:
        """For each sentence, at least one and at most `nbest` translations, best first."""

    def close(self) -> None: ...
