"""The count that vendors bill by: segments, words and characters in each band of matches."""

import re
import sqlite3
from dataclasses import dataclass, field
from typing import Any

from freshmt.corpus.pairs import source_key
from freshmt.text.markup import without_tags
from freshmt.text.segmenter import UNSPACED, is_unspaced, segment

EXACT, REPEATS, MT = "exact", "repeats", "mt"
# Each band of fuzzy matches, by its lowest score.
FUZZY_BANDS = {95: "95-99", 85: "85-94", 75: "75-84"}

_MOST_WARNINGS = 20


@dataclass
class Count:
    segments: int = 0
    words: int = 0
    # Less spaces. Chinese and Japanese are billed by them.
    characters: int = 0

    def add(self, other: "Count") -> None:
        self.segments += other.segments
        self.words += other.words
        self.characters += other.characters


@dataclass
class Analysis:
    """Of the segments that were empty."""

    bands: dict[str, Count] = field(
        default_factory=lambda: {n: Count() for n in (EXACT, REPEATS, *FUZZY_BANDS.values(), MT)}
    )
    # By origin: memory, fuzzy or mt. A dry run counts what it would fill.
    filled: dict[str, int] = field(default_factory=lambda: {"memory": 0, "fuzzy": 0, MT: 0})
    # Segments that are translated already or locked; and those that no draft would fit.
    kept: int = 0
    left_empty: int = 0
    warnings: list[str] = field(default_factory=list)
    more_warnings: int = 0

    @property
    def total(self) -> Count:
        total = Count()
        for count in self.bands.values():
            total.add(count)
        return total

    def warn(self, message: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(message)
        else:
            self.more_warnings += 1

    def add(self, other: "Analysis") -> None:
        """But for its warnings."""
        for name, count in other.bands.items():
            self.bands[name].add(count)
        for origin, number in other.filled.items():
            self.filled[origin] += number
        self.kept += other.kept
        self.left_empty += other.left_empty

    def as_json(self) -> dict[str, Any]:
        bands = {name: vars(count) for name, count in self.bands.items()}
        return vars(self) | {"bands": bands, "total": vars(self.total)}


class Repeats:
    """Knows each source that it has been shown, by a hash in a temporary file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE seen (key INTEGER PRIMARY KEY)")

    def is_repeat(self, source: str) -> bool:
        key = source_key(source)
        return not self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,)).rowcount

    def close(self) -> None:
        self._db.close()


def band_of(score: int | None, is_repeat: bool) -> str:
    """`score` is the best match's."""
    if score == 100 or is_repeat:
        return EXACT if score == 100 else REPEATS
    return next((name for least, name in FUZZY_BANDS.items() if (score or 0) >= least), MT)


def count_of(source: str, language: str) -> Count:
    """A word is what stands between spaces, or what ICU finds where a script has none."""
    text = without_tags(source)
    characters = len("".join(text.split()))
    if is_unspaced(language):
        text = UNSPACED.sub(lambda run: f" {' '.join(segment(run[0], language))} ", text)
    return Count(1, sum(bool(re.search(r"[^\W_]", word)) for word in text.split()), characters)
