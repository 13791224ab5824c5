"""Fuzzy matches among the pairs in force, scored as CAT tools score them."""

import json
from contextlib import nullcontext
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import iso_time, source_key
from freshmt.corpus.sources import NUMBER_MASK
from freshmt.corpus.templates import NUMBER, PLACEHOLDER, TAGS, Template, template_of

USUAL_SCORE = 75
# Below it, the commonest words would have to be looked up, and the index would be of no use.
LEAST_SCORE = 50

# It bounds a lookup in a memory whose sources are all alike. The likeliest come first.
_MOST_SCORED = 500


@dataclass(frozen=True)
class Match:
    # A percentage. Only the same source has 100.
    score: int
    source: str
    target: str
    # As in `freshmt edits`.
    number: int
    time: str
    batch: str


def find_matches(
    ledger: Ledger, segment: str, min_score: int = USUAL_SCORE, limit: int = 5
) -> list[Match]:
    """The best first."""
    if not (LEAST_SCORE <= min_score <= 100 and limit > 0):
        raise ValueError(f"min_score must be {LEAST_SCORE} to 100, and limit at least 1")
    asked, own = template_of(segment), source_key(segment)
    with nullcontext() if ledger.db.in_transaction else ledger.transaction("DEFERRED"):
        found, scored = _in_force(ledger, own, asked, limit), 0
        for at_most, key in _similar(ledger, asked.folded_words().split(), min_score):
            if scored == _MOST_SCORED or (len(found) == limit and found[-1].score >= at_most):
                break
            if key != own and (more := _in_force(ledger, key, asked, limit)):
                scored += 1
                found += [one for one in more if one.score >= min_score]
                found.sort(key=lambda one: (one.score, one.time), reverse=True)
                del found[limit:]
    return found


def score(one: Template, other: Template) -> int:
    """The words' edit distance as a percentage, less 1 for each other kind of difference."""
    if one == other:
        return 100
    words = one.words(), other.words()
    folded = [[word.casefold() for word in side] for side in words]
    shared = set(folded[0]) & set(folded[1])
    cased = [{word for word in side if word.casefold() in shared} for side in words]
    penalty = (
        (cased[0] != cased[1])
        + (one.punctuation() != other.punctuation())
        + sum(one.texts(kinds) != other.texts(kinds) for kinds in (NUMBER, PLACEHOLDER, TAGS))
    )
    return max(0, min(99, _similarity(*folded) - penalty))


def _similarity(words: list[str], others: list[str]) -> int:
    longer = max(len(words), len(others))
    return longer and 100 * (longer - Levenshtein.distance(words, others)) // longer


def _in_force(ledger: Ledger, key: int, asked: Template, limit: int) -> list[Match]:
    """Of one source. A file may have given it several translations."""
    rows = ledger.db.execute(
        "SELECT source, target, max(number), time, batch FROM in_force "
        "WHERE source_key = ? AND use != 'training' GROUP BY +pair_key ORDER BY 3 DESC LIMIT ?",
        (key, limit),
    )
    return [
        Match(score(asked, template_of(source)), source, target, number, iso_time(time), batch)
        for source, target, number, time, batch in rows
    ]


def _similar(ledger: Ledger, words: list[str], min_score: int) -> list[tuple[int, int]]:
    """The most that each source can score, and its key; highest first, then newest."""
    if not words or min_score == 100:
        return []
    # A server that is never asked for a match does not load NumPy.
    from freshmt.corpus.candidates import candidates

    rows = ledger.db.execute(
        "SELECT w.rowid, words FROM json_each(?) CROSS JOIN source_words w ON w.rowid = value",
        (json.dumps(candidates(ledger, words, min_score)),),
    )
    compared = ((_similarity(words, others.split()), entry) for entry, others in rows)
    near = [
        (min(at_most, 99), entry & NUMBER_MASK)
        for at_most, entry in compared
        if at_most >= min_score
    ]
    ranked = ledger.db.execute(
        "SELECT json_extract(value, '$[0]') AS at_most, s.key FROM json_each(?) "
        "CROSS JOIN pairs ON number = json_extract(value, '$[1]') "
        "CROSS JOIN sources s ON s.key = source_key ORDER BY at_most DESC, s.time DESC",
        (json.dumps(near),),
    )
    return list(map(tuple, ranked))
