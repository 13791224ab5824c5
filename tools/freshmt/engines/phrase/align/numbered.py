"""A corpus as word numbers, the form that alignment works on."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

# Time goes with the square of the length. A longer sentence is taken as empty, and gets no links.
MAX_LENGTH = 1023
UNLINKED = -1

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class NumberedText:
    # Lower-cased. A word's number is its place here.
    words: list[bytes]
    tokens: NDArray[np.int32]
    # Sentence s is tokens[starts[s]:starts[s + 1]].
    starts: Integers

    def __len__(self) -> int:
        return len(self.starts) - 1

    def sentence_of_tokens(self) -> Integers:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))


@dataclass(frozen=True)
class TwoWayAlignment:
    """Tokens are counted through the whole text, not from the start of their sentence."""

    source: NumberedText
    target: NumberedText
    # The source token of each target token, or UNLINKED; and the other way round.
    forward: Integers
    reverse: Integers


def numbered(lines: Iterable[str]) -> NumberedText:
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    tokens, starts = array("i"), array("q", [0])
    for line in lines:
        # As bytes, only ASCII white space splits, which is how the phrase extractors count words.
        words = line.lower().encode().split()
        if len(words) <= MAX_LENGTH:
            tokens.extend(map(numbers.__getitem__, words))
        starts.append(len(tokens))
    return NumberedText(list(numbers), np.asarray(tokens, np.int32), np.asarray(starts, np.int64))
