"""The delivered segments, each with how far it is from its draft. That is worked out only once."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.project import Project
from freshmt.engines.corrections import Splitter
from freshmt.evaluate.effort.ter import ter_counts
from freshmt.evaluate.metrics import ter_metric
from freshmt.formats.units import Pair
from freshmt.text.terms import term_key
from freshmt.translate.analysis import count_of

# Passes on the items of a long piece of work, which it may show the progress of.
Track = Callable[[Sequence[int], str], Iterator[int]]

_AT_ONCE = 1000
_LONGEST_CORRECTION = 3
# Articles and prepositions go with their sentence, and are changed back and forth all day.
_LEAST_BYTES = 5


@dataclass(frozen=True, slots=True)
class Score:
    origin: str | None
    unedited: bool
    # TER's two counts.
    edits: int
    length: int


@dataclass(slots=True)
class Segment:
    number: int
    time: float
    batch: str | None
    user: str | None
    words: int
    # None if its draft is unknown.
    score: Score | None
    # Its corrections that an earlier segment had needed too.
    again: list[Pair]
    # For an estimate: whether it could be sampled, and if it was, a new draft's score.
    can_estimate: bool = False
    estimate: Score | None = None


def untracked(items: Sequence[int], _: str) -> Iterator[int]:
    return iter(items)


def read_segments(project: Project, ledger: Ledger, track: Track = untracked) -> list[Segment]:
    """The last version of each, oldest first."""
    _score_new(project, ledger, track)
    rows = ledger.db.execute(
        "SELECT coalesce(revises, number), number, time, batch, user, words, mt_origin, unedited, "
        "edits, length, corrections FROM unretracted_work "
        "WHERE words NOT NULL ORDER BY time, number"
    )
    segments, made = [], set[Pair]()
    last = {first: rest for first, *rest in rows}
    for number, time, batch, user, words, origin, unedited, edits, length, listed in sorted(
        last.values(), key=lambda row: row[1]
    ):
        score = None if unedited is None else Score(origin, bool(unedited), edits, length)
        own = [(old, new) for old, new in json.loads(listed)] if listed else []
        segments.append(
            Segment(number, time, batch, user, words, score, [c for c in own if c in made])
        )
        made.update(own)
    return segments


def _score_new(project: Project, ledger: Ledger, track: Track) -> None:
    """In short transactions, which hold up no post-edit, and outlast an interruption."""
    language = project.settings.target
    metric, split = ter_metric(language), Splitter(language, ())

    def scored(number: int, source: str, mt: str | None, target: str) -> tuple[object, ...]:
        counts = (None, None) if mt is None else ter_counts(metric, mt, target)
        found = replacements(split(mt), split(target), language) if mt and mt != target else []
        listed = json.dumps(found, ensure_ascii=False) if found else None
        return count_of(source, project.settings.source).words, *counts, listed, number

    new = "FROM work WHERE words IS NULL"
    numbers = [number for (number,) in ledger.db.execute(f"SELECT number {new} ORDER BY number")]
    read = f"SELECT number, source, mt, target {new} AND number >= ? ORDER BY number LIMIT ?"
    write = "UPDATE work SET (words, edits, length, corrections) = (?, ?, ?, ?) WHERE number = ?"
    for first in track(numbers[::_AT_ONCE], "Scoring post-edits"):
        rows = [scored(*row) for row in ledger.db.execute(read, (first, _AT_ONCE)).fetchall()]
        with ledger.transaction():
            ledger.db.executemany(write, rows)


def replacements(draft: list[str], post_edit: list[str], language: str) -> list[Pair]:
    """A few words that gave way to others: not just to another ending, or to another place."""

    def long_words(words: list[str], other: list[str]) -> list[str]:
        """From the first to the last that the other side lacks."""
        kept = [
            i for i, w in enumerate(words) if len(w.encode()) >= _LEAST_BYTES and w not in other
        ]
        return words[kept[0] : kept[-1] + 1] if kept else []

    found, after = [], (0, 0)
    for start, other_start, size in Levenshtein.opcodes(draft, post_edit).as_matching_blocks():
        old = long_words(draft[after[0] : start], post_edit)
        new = long_words(post_edit[after[1] : other_start], draft)
        after = start + size, other_start + size
        if old and new and max(len(old), len(new)) <= _LONGEST_CORRECTION:
            pair = " ".join(old).replace(" - ", "-"), " ".join(new).replace(" - ", "-")
            if term_key(pair[0], language) != term_key(pair[1], language):
                found.append(pair)
    return list(dict.fromkeys(found))
