import enum
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAGIC: bytes
MAX_ORDER: int
MAX_DISTORTION: int
MAX_SENTENCE_WORDS: int
LIVE_FEATURES: int

_Integers = NDArray[np.int64]

class TableKind(enum.Enum):
    PHRASE = 0
    REORDERING = 1

# Words, tokens and sentence starts; the priors' tokens, links and jumps; origins, to be filled in.
_Text = tuple[list[str], NDArray[np.int32], _Integers, _Integers, _Integers, _Integers, _Integers]

def align_corpus(
    source: _Text,
    target: _Text,
    lexicon: tuple[_Integers, _Integers, _Integers],
    sweeps: int,
    threads: int,
    links: Path,
    /,
) -> None: ...
def run_mira(
    sentences: list[tuple[NDArray[np.float32], NDArray[np.float32]]],
    start: list[float],
    orders: list[list[int]],
    /,
) -> list[tuple[list[float], list[float]]]: ...
def build_table(
    source: Path,
    target: Path,
    links: Path,
    table: Path,
    reordering: bool,
    max_length: int,
    good_turing: bool,
    keep_best: int,
    prunable: int,
    threads: int,
    memory_mb: int,
    scratch: Path,
    /,
) -> int: ...
def join_tables(
    shards: list[Path],
    whole: Path,
    reordering: bool,
    smooth: bool,
    keep_best: int,
    memory_mb: int,
    scratch: Path,
    /,
) -> None: ...
def pack_table(
    text: Path, name: Path, table: Path, kind: TableKind, memory_mb: int, scratch: Path, /
) -> None: ...
def write_table_text(table: Path, text: Path, kind: TableKind, /) -> None: ...
def same_spans(source: str, target: str, /) -> bool: ...
def adds_span(source: str, target: str, /) -> bool: ...
def is_near_miss(word: str, other: str, /) -> bool: ...
def build_lm(
    text: Path, lm: Path, order: int, prunable: int, threads: int, memory_mb: int, scratch: Path, /
) -> int: ...
def pack_lm(arpa: Path, name: Path, lm: Path, /) -> None: ...
def write_arpa(lm: Path, arpa: Path, /) -> None: ...

class PairTable:
    def __init__(self, path: Path, kind: TableKind, /) -> None: ...
    @property
    def score_count(self) -> int: ...

class LanguageModel:
    def __init__(self, path: Path, /) -> None: ...
    @property
    def order(self) -> int: ...
    def score_words(self, sentence: str, /) -> list[tuple[float, bool]]: ...

class LiveTier:
    def __init__(self, priors: list[list[NDArray[np.int64]]]) -> None: ...
    def learn(
        self,
        number: int,
        source: str,
        target: str,
        source_keys: list[int],
        target_keys: list[int],
        /,
    ) -> list[tuple[int, int]]: ...
    def forget(self, number: int, /) -> None: ...
    @property
    def entries(self) -> int: ...

# Text, score, features, links, phrases.
_Translation = tuple[str, float, list[float], list[tuple[int, int]], list[tuple[int, int, int]]]
# First source word, one past the last, each form's words and cost, its spellings in compounds.
_Constraint = tuple[int, int, Sequence[tuple[Sequence[str], float]], str, str, bool]

class Decoder:
    def __init__(
        self,
        tables: list[tuple[PairTable, int]],
        table_limits: list[int],
        reorderings: list[tuple[PairTable, int]],
        lms: list[tuple[LanguageModel, int]],
        distortion_column: int,
        word_column: int,
        phrase_column: int,
        unknown_column: int,
        weights: list[float],
        distortion_limit: int,
        pop_limit: int,
        stack_size: int,
        max_phrase_length: int,
        protects: bool,
        tier: LiveTier | None = None,
        tier_column: int = 0,
    ) -> None: ...
    def translate(
        self,
        sentences: list[str],
        nbest: int,
        distinct: bool,
        threads: int,
        constraints: Sequence[Sequence[_Constraint]],
        /,
    ) -> list[list[_Translation]]: ...
    def nbest_lists(
        self, sentences: list[str], size: int, threads: int, /
    ) -> tuple[list[int], list[str], bytes]: ...
