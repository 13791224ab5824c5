"""What every decoder gives back. All text here is tokenised and escaped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Feature name -> one weight for each of its values, as under [weight] in a moses.ini.
Weights = dict[str, list[float]]


class Form(NamedTuple):
    words: tuple[str, ...]
    # In the language models' units: natural logarithms, before their weight.
    cost: float = 0.0


class Constraint(NamedTuple):
    """Source words that must be translated by one of these forms. `end` is one past the last."""

    start: int
    end: int
    # The first is the term as it was given.
    forms: Sequence[Form]
    # How it is spelt at the start of a compound, and further in. Empty if it stands in none.
    initial: str = ""
    inner: str = ""
    # One word for one, which takes the place of its usual translation in longer phrases too.
    is_corrected: bool = False


# Those of each sentence, in order and apart. Empty if no sentence has any.
Constraints = Sequence[Sequence[Constraint]]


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
        self,
        sentences: Sequence[str],
        nbest: int = 1,
        distinct: bool = True,
        constraints: Constraints = (),
    ) -> list[list[Hypothesis]]:
        """For each sentence, at least one and at most `nbest` translations, best first."""

    def close(self) -> None: ...
