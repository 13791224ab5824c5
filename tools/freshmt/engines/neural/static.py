"""Beam search with a quantised model, by CTranslate2. Nothing here needs PyTorch."""

import ctypes
import logging
import re
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np

from freshmt.engines.neural.links import Attention, Matrix
from freshmt.engines.neural.shortlist import Shortlist
from freshmt.engines.neural.subwords import Subwords, longest_output
from freshmt.engines.neural.vocabulary import Vocabulary
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError
from freshmt.records import Record, read_record

DESCRIPTION = "freshmt.json"
# CTranslate2 picks the candidates by the source's tokens. This one is read as the end token.
GENERAL_END = "general"

_BATCH_TOKENS = {"cpu": 2048, "cuda": 8192}
# One sentence's products are too small to gain from more.
_MOST_THREADS_A_BATCH = 4
# Added to a translation's log probability for each subword: the likeliest is often too short.
_LENGTH_REWARD = 0.4
_MADV_COLLAPSE = 25
_THREAD_STACK = 8 << 20
_ANONYMOUS_MEMORY = re.compile(r"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$", re.MULTILINE)

_log = logging.getLogger(__name__)


class Reading(Record, frozen=True):
    """Whose attention gives word links: a decoder layer's, this many steps after a subword's."""

    layer: int
    step: int


class Description(Record, frozen=True):
    """All that translating needs beside CTranslate2's own files."""

    vocabulary: Vocabulary
    max_tokens: int
    banned: list[int]
    reading: Reading
    # Of the in-domain pairs, and of those with the out-of-domain ones.
    shortlist: Shortlist
    general: Shortlist
    # The only banned tokens that a shortlist has are among these.
    controls: list[int]


class Output(NamedTuple):
    text: str
    attention: Attention


class _Row(NamedTuple):
    tokens: list[int]
    # The last token's name, which selects a shortlist; None for the whole vocabulary.
    end: str | None


class _Found(NamedTuple):
    tokens: list[int]
    # A row for each token, and a column for each of the source's.
    attention: Matrix


def read_description(folder: Path) -> Description:
    return read_record(folder / DESCRIPTION, Description)


def best_hypothesis(result: Any, end: str) -> int:
    """One that was cut off has no reward: it is mostly a loop, whose subwords cost nothing."""
    scores = [
        score + _LENGTH_REWARD * len(tokens) * (tokens[-1:] == [end])
        for tokens, score in zip(result.hypotheses, result.scores, strict=True)
    ]
    return scores.index(max(scores))


def _use_huge_pages() -> None:
    """Each subword reads all of the decoder's weights, so finding their small pages takes time.

    CTranslate2 does not say where they lie. Linux before 6.1 refuses, which does no harm.
    """
    if sys.platform == "linux":
        madvise = ctypes.CDLL(None).madvise
        for addresses in _ANONYMOUS_MEMORY.findall(Path("/proc/self/maps").read_text("latin-1")):
            start, end = (int(address, 16) for address in addresses)
            if end - start > _THREAD_STACK:
                madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_COLLAPSE)


def load_cublas() -> None:
    """CTranslate2 needs CUDA 12's, and does not look where pip puts it. PyTorch brings 13's."""
    with suppress(PackageNotFoundError):
        file = distribution("nvidia-cublas-cu12").locate_file("nvidia/cublas/lib/libcublas.so.12")
        ctypes.CDLL(str(file))


class Translator:
    """Any number of threads may translate. Those that have to wait are served in one batch."""

    def __init__(self, folder: Path, environment: Environment) -> None:
        description = read_description(folder)
        self.subwords, self._max_tokens = Subwords(description.vocabulary), description.max_tokens
        self._beam = environment.beam
        self._threads = min(_MOST_THREADS_A_BATCH, max(1, environment.threads // 2))
        self._batches = environment.threads // self._threads
        # The machine that translates need not have the GPU of the one that trains.
        has_gpu = environment.device != "cpu" and ctranslate2.get_cuda_device_count()
        self._device = "cuda" if has_gpu else "cpu"
        self._weights = self._open(folder), description
        self._waiting: list[tuple[list[_Row], Future[list[_Found]]]] = []
        self._lock = threading.Lock()
        self._searchers = ThreadPoolExecutor(self._batches, "nmt-search")

    def switch(self, folder: Path) -> None:
        """To newer weights of the same model. The folder is not needed afterwards."""
        self._weights = self._open(folder), read_description(folder)

    def translate(
        self, segments: Sequence[str], terms: Sequence[Sequence[str]] | None = None
    ) -> list[Output]:
        """`terms` are, for each segment, words that its translation should have."""
        parts = [
            [
                self._row(tokens, segment, terms[n] if terms else ())
                for tokens in self.subwords.source_parts(segment, self._max_tokens)
            ]
            for n, segment in enumerate(segments)
        ]
        answer: Future[list[_Found]] = Future()
        with self._lock:
            self._waiting.append(([row for own in parts for row in own], answer))
        self._searchers.submit(self._answer_waiting)
        results = iter(answer.result())
        return [self._output(own, list(islice(results, len(own)))) for own in parts]

    def close(self) -> None:
        self._searchers.shutdown()

    def _open(self, folder: Path) -> Any:
        try:
            if self._device == "cuda":
                load_cublas()
                engine = ctranslate2.Translator(str(folder), "cuda")
                # It looks for cuBLAS only now.
                trial = list(map(str, self.subwords.source("1")))
                engine.translate_batch([trial], max_decoding_length=2)
                return engine
        except (RuntimeError, ValueError, OSError) as error:
            cure = " Install the extra freshmt[cuda]." if "libcublas" in str(error) else ""
            _log.warning(
                "Translating on the CPU, as CTranslate2 cannot use the GPU: %s.%s", error, cure
            )
            self._device = "cpu"
        try:
            engine = ctranslate2.Translator(
                str(folder), "cpu", inter_threads=self._batches, intra_threads=self._threads
            )
        except (RuntimeError, ValueError) as error:
            raise FreshmtError(f"{folder} is damaged ({error}). Restore it from a copy.") from error
        _use_huge_pages()
        return engine

    def _row(self, tokens: list[int], text: str, terms: Sequence[str]) -> _Row:
        description = self._weights[1]
        shortlists = {str(tokens[-1]): description.shortlist, GENERAL_END: description.general}
        for end, shortlist in shortlists.items():
            if shortlist.serves(tokens, text, terms, self.subwords):
                return _Row(tokens, end)
        return _Row(tokens, None)

    def _answer_waiting(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, []
        try:
            results = iter(self._search([row for rows, _ in waiting for row in rows]))
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)
        else:
            for rows, answer in waiting:
                answer.set_result(list(islice(results, len(rows))))

    def _search(self, rows: list[_Row]) -> list[_Found]:
        (engine, description), forced = self._weights, list(map(str, self.subwords.forced))
        started: dict[int, Any] = {}
        for end in {row.end for row in rows}:
            own = {n: row.tokens for n, row in enumerate(rows) if row.end == end}
            # On a GPU, CTranslate2 may look for an unlisted token at its place in the vocabulary.
            banned = [n for n in description.banned if end is None or n in description.controls]
            results = engine.translate_batch(
                [[*map(str, tokens[:-1]), end or str(tokens[-1])] for tokens in own.values()],
                target_prefix=[forced] * len(own) if forced else None,
                beam_size=self._beam,
                num_hypotheses=self._beam,
                return_scores=True,
                # With any, it stops once a beam's worth have ended, though a better one has not.
                length_penalty=0,
                use_vmap=end is not None,
                batch_type="tokens",
                max_batch_size=_BATCH_TOKENS[self._device],
                min_decoding_length=len(forced) + 1,
                max_decoding_length=len(forced) + max(map(self._limit, own.values())),
                suppress_sequences=[[str(token)] for token in banned],
                return_attention=True,
                return_end_token=True,
                asynchronous=True,
            )
            started |= zip(own, results, strict=True)
        found = []
        for n, (source, _) in enumerate(rows):
            result = started.pop(n).result()
            best = best_hypothesis(result, str(description.vocabulary.end))
            tokens = list(map(int, result.hypotheses[best][len(forced) :]))
            tokens = [one for one in tokens if one != description.vocabulary.end]
            tokens = tokens[: self._limit(source)]
            steps = np.array(result.attention[best], np.float32).reshape(-1, len(source))
            steps = steps[len(forced) + description.reading.step :]
            found.append(_Found(tokens, steps[: len(tokens)]))
        return found

    def _limit(self, source: list[int]) -> int:
        return longest_output(source, self._max_tokens - len(self.subwords.forced) - 1)

    def _output(self, rows: list[_Row], results: list[_Found]) -> Output:
        subwords, prefix = self.subwords, len(self.subwords.vocabulary.prefix)
        sources: list[str] = []
        targets: list[str] = []
        blocks = []
        for (source, _), (tokens, attention) in zip(rows, results, strict=True):
            blocks.append((len(targets), len(sources), attention[:, prefix:-1]))
            sources += subwords.pieces(source[prefix:-1], False)
            targets += subwords.pieces(tokens, True)
        weights = np.zeros((len(targets), len(sources)), np.float32)
        for top, left, block in blocks:
            weights[top : top + block.shape[0], left : left + block.shape[1]] = block
        text = " ".join(subwords.text(found.tokens) for found in results)
        return Output(text, Attention(sources, targets, weights))
