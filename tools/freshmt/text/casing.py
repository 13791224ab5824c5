"""Truecasing and lower-casing, with models in the format of Moses's train-truecaser.perl."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from freshmt.errors import InputError
from freshmt.files import atomically, write_lines
from freshmt.textfile import user_lines

Casing = Literal["truecase", "lower"]

# Both as in Moses, whose models must mean the same here.
_SENTENCE_ENDS = frozenset(".:?!")
_BEFORE_A_START = frozenset({"(", "[", '"', "'", "&apos;", "&quot;", "&#91;", "&#93;"})

_AFTER_AN_END = re.compile(r" [.:?!](?= (\S+))")
_ENTRY = re.compile(r"[^ ]+ \([\d.]+/")
_COUNT = re.compile(r"(\S+) \(([\d.]+)")
_REMEMBERED_WORDS = 1 << 17
# A word that is in lower case less often than this is so by mistake, or in another sense.
_LEAST_SHARE = 0.1


def train_casing(token_lines: Iterable[str], model: Path) -> None:
    """Count each word's forms, but not where it starts a sentence."""
    counts: Counter[str] = Counter()
    initial: Counter[str] = Counter()
    for line in token_lines:
        tokens = line.split()
        start = next((i for i, token in enumerate(tokens) if token not in _BEFORE_A_START), None)
        if start is not None:
            counts.update(tokens[start + 1 :])
            for token in _AFTER_AN_END.findall(f" {line}"):
                initial[token] += 1
    words: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for form, count in (counts - initial).items():
        if form.lower() != form.upper():
            words[form.lower()].append((form, count))
    _write_sorted(map(_entry, words.values()), model)


def import_casing(foreign: Path, model: Path) -> None:
    """Check a model of train-truecaser.perl, and put it in the order that `Caser` searches."""
    lines = list(user_lines(foreign))
    for number, line in enumerate(lines, 1):
        if line.strip() and not _ENTRY.match(line):
            raise InputError(
                f"{foreign}, line {number}: not like `the (9/10) The (1)`. "
                "Give a model written by train-truecaser.perl."
            )
    _write_sorted(filter(str.strip, lines), model)


def _write_sorted(entries: Iterable[str], model: Path) -> None:
    with atomically(model) as draft:
        write_lines(draft, sorted(entries, key=str.lower))


def _entry(forms: list[tuple[str, int]]) -> str:
    # Reverse order of the text gives a tie to the form in lower case.
    (best, most), *others = sorted(forms, key=lambda form: (form[1], form[0]), reverse=True)
    total = sum(count for _, count in forms)
    return f"{best} ({most}/{total})" + "".join(f" {form} ({count})" for form, count in others)


def sentence_starts(tokens: Iterable[str]) -> list[bool]:
    """For each token, whether a capital there says nothing about the word."""
    starts, at_start = [], True
    for token in tokens:
        starts.append(at_start)
        at_start = token in _SENTENCE_ENDS or (at_start and token in _BEFORE_A_START)
    return starts


class Caser:
    """Reads its model when first needed. With no model, every word is an unknown one."""

    def __init__(self, mode: Casing, model: Path | None) -> None:
        self.mode = mode
        self._model = model
        self._entry_of = lru_cache(_REMEMBERED_WORDS)(self._search)

    def apply(self, token_line: str) -> str:
        """The line in the case that the translation model uses."""
        if self.mode == "lower":
            return token_line.lower()
        tokens = token_line.split()
        return " ".join(map(self.form, tokens, sentence_starts(tokens)))

    def form(self, token: str, at_start: bool) -> str:
        if self.mode == "lower":
            return token.lower()
        if entry := self._entry_of(token):
            best, _, others = entry.partition(" ")
            if best != token and (at_start or f" {token} (" not in others):
                return best
        return token

    def from_lower_case(self, token: str) -> str:
        """The model's form of a word whose capitals may have been taken away."""
        if self.mode == "lower" or not (entry := self._entry_of(token)):
            return token
        counts = {form: float(count) for form, count in _COUNT.findall(entry)}
        is_common = counts.get(token, 0) >= _LEAST_SHARE * sum(counts.values())
        return token if is_common else entry.partition(" ")[0]

    def usual_form(self, token: str) -> str | None:
        """The word's most frequent form, if the model knows the word."""
        return self._entry_of(token).partition(" ")[0] or None

    def words_from(self, prefix: str) -> Iterator[str]:
        """The words that start so, in small letters."""
        for at in range(bisect_left(self._entries, prefix, key=str.lower), len(self._entries)):
            if not (word := self._entries[at].partition(" ")[0].lower()).startswith(prefix):
                break
            yield word

    def _search(self, token: str) -> str:
        """The word's line, or nothing. Parsing them all would slow a night on a large corpus."""
        start = f"{token.lower()} "
        at = bisect_left(self._entries, start, key=str.lower)
        entry = self._entries[at] if at < len(self._entries) else ""
        return entry if entry.lower().startswith(start) else ""

    @cached_property
    def _entries(self) -> list[str]:
        if self._model is None:
            return []
        try:
            return self._model.read_bytes().decode().split("\n")[:-1]
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"{self._model}: cannot be read: {error}. Restore it from a copy."
            ) from error
