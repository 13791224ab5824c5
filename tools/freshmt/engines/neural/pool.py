"""Sentence pairs in a tantivy index, found by the word n-grams of their sources."""

import json
import math
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import tantivy

from freshmt.files import atomically, read_json, write_json
from freshmt.records import content_name

_FORMAT = 1
_ORDER = 3
_CANDIDATES = 20
# A commit costs far more than a search, so this many new pairs wait, and are searched directly.
_WAITING = 32
# Chinese, Japanese and Thai have no spaces: there, a character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")


class Match(NamedTuple):
    similarity: float
    pair: tuple[str, str]


def ngrams(text: str) -> set[str]:
    words = _WORD.findall(text.lower())
    return {
        "_".join(words[start : start + order])
        for order in range(1, _ORDER + 1)
        for start in range(len(words) - order + 1)
    }


def similarity(one: set[str], other: set[str]) -> float:
    """Dice's coefficient: 0 with no n-gram in common, 1 with all."""
    return 2 * len(one & other) / max(1, len(one) + len(other))


class Pool:
    def __init__(self, folder: Path, pairs: Sequence[tuple[str, str]] = ()) -> None:
        """Open the index in `folder`, or build it there unless it holds just these pairs."""
        self._label = folder / "pool.json"
        label = {"format": _FORMAT, "pairs": content_name(pairs)}
        if not (self._label.exists() and read_json(self._label) == label):
            shutil.rmtree(folder, ignore_errors=True)
            with atomically(folder) as draft:
                draft.mkdir()
                _write(tantivy.Index(_schema(), str(draft)), enumerate(pairs))
                write_json(draft / self._label.name, label)
        self._index = tantivy.Index.open(str(folder))
        self._index.config_reader("manual")
        self._searcher = self._index.searcher()
        self._waiting: list[tuple[set[str], tuple[str, str]]] = []

    def add(self, pair: tuple[str, str]) -> None:
        self._waiting.append((ngrams(pair[0]), pair))
        if len(self._waiting) == _WAITING:
            self._label.unlink(missing_ok=True)
            pairs = (pair for _, pair in self._waiting)
            _write(self._index, enumerate(pairs, self._searcher.num_docs))
            self._index.reload()
            self._searcher, self._waiting = self._index.searcher(), []

    def matches(self, source: str, count: int) -> list[Match]:
        """The best first; of equal ones, the newest. BM25 proposes and `similarity` decides."""
        wanted, schema = ngrams(source), self._index.schema
        terms = [tantivy.Query.term_query(schema, "ngrams", term, "freq") for term in wanted]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        limit = _CANDIDATES + count
        hits = self._searcher.search(query, limit, count=False).hits
        # Of equal hits tantivy keeps the oldest, which would hide a common segment's last edit.
        while len(hits) == limit and math.isclose(hits[0][0], hits[-1][0], rel_tol=1e-5):
            limit *= 8
            hits = self._searcher.search(query, limit, count=False).hits
        stored = [json.loads(self._searcher.doc(address)["pair"][0]) for _, address in hits]
        indexed = [(ngrams(found), (found, target)) for _, found, target in sorted(stored)]
        found = [Match(similarity(wanted, has), pair) for has, pair in indexed + self._waiting]
        ranked = sorted(found, key=lambda match: match.similarity)[::-1]
        return [match for match in ranked[:count] if match.similarity > 0]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("ngrams", tokenizer_name="whitespace", index_option="freq")
    builder.add_bytes_field("pair", stored=True)
    return builder.build()


def _write(index: tantivy.Index, numbered: Iterable[tuple[int, tuple[str, str]]]) -> None:
    writer = index.writer(num_threads=1)
    for number, pair in numbered:
        document = tantivy.Document(ngrams=" ".join(sorted(ngrams(pair[0]))))
        document.add_bytes("pair", json.dumps([number, *pair]).encode())
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
