"""One side of a corpus as word numbers, the form that alignment works on."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from freshmt.files import read_lines

# eflomal's buffers are of a fixed size. A longer sentence is taken as empty, and gets no links.
MAX_LENGTH = 1023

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

    def part(self, first: int, size: int) -> "NumberedText":
        starts = self.starts[first : first + size + 1]
        return NumberedText(self.words, self.tokens[starts[0] : starts[-1]], starts - starts[0])

    def truncated(self, letters: int) -> "NumberedText":
        numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        stems = [numbers[word.decode()[:letters].encode()] for word in self.words]
        return NumberedText(list(numbers), np.array(stems, np.int32)[self.tokens], self.starts)

    def sentence_of_tokens(self) -> Integers:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))


def read_numbered(path: Path) -> NumberedText:
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    tokens, starts = array("i"), array("q", [0])
    for line in read_lines(path):
        # As bytes, only ASCII white space splits, which is how the phrase extractors count words.
        words = line.lower().encode().split()
        if len(words) <= MAX_LENGTH:
            tokens.extend(map(numbers.__getitem__, words))
        starts.append(len(tokens))
    return NumberedText(list(numbers), np.asarray(tokens, np.int32), np.asarray(starts, np.int64))
