"""Truecasing and lower-casing, with models in the format of Moses's train-truecaser.perl."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal

from freshmt.errors import InputError
from freshmt.files import atomically, write_lines

Casing = Literal["truecase", "lower"]

# Both as in Moses, whose models must mean the same here.
_SENTENCE_ENDS = frozenset(".:?!")
_BEFORE_A_START = frozenset({"(", "[", '"', "'", "&apos;", "&quot;", "&#91;", "&#93;"})

_AFTER_AN_END = re.compile(r" [.:?!](?= (\S+))")
_BEST_FORM = re.compile(r"^([^ \n]+) \([\d.]+/", re.MULTILINE)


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
    with atomically(model) as draft:
        write_lines(draft, (_entry(words[word]) for word in sorted(words)))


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

    def apply(self, token_line: str) -> str:
        """The line in the case that the translation model uses."""
        if self.mode == "lower":
            return token_line.lower()
        tokens, entries = token_line.split(), self._entries
        for i, at_start in enumerate(sentence_starts(tokens)):
            if entry := entries.get(tokens[i].lower()):
                best, _, others = entry.partition(" ")
                if best != tokens[i] and (at_start or f" {tokens[i]} (" not in others):
                    tokens[i] = best
        return " ".join(tokens)

    def usual_form(self, token: str) -> str | None:
        """The word's most frequent form, if the model knows the word."""
        return self._entries.get(token.lower(), "").partition(" ")[0] or None

    @cached_property
    def _entries(self) -> dict[str, str]:
        """Lower-case word -> its line, unparsed: most lines of a large model are never needed."""
        if self._model is None:
            return {}
        try:
            text = self._model.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"{self._model}: cannot be read: {error}. Give a truecasing model in UTF-8."
            ) from error
        words = _BEST_FORM.findall(text.lower())
        lines = list(filter(str.strip, text.split("\n")))
        if len(words) != len(lines):
            bad = next(line for line in lines if not _BEST_FORM.match(line))
            number = text.split("\n").index(bad) + 1
            raise InputError(
                f"{self._model}, line {number}: not like `the (9/10) The (1)`. "
                "Give a model written by train-truecaser.perl."
            )
        return dict(zip(words, lines, strict=True))
