"""Writes the memory's index, in the transaction that stores the pairs. See memory.sql."""

import hashlib

from freshmt.corpus.ledger import Ledger
from freshmt.corpus.templates import Template, template_of

# An entry is a source's length in words, and below that the number of its first pair. So the
# sources that are long enough to match, and short enough, are one range of each posting list.
NUMBER_BITS = 40
NUMBER_MASK = (1 << NUMBER_BITS) - 1

_AT_ONCE = 20_000


def template_key(template: Template) -> int | None:
    if not template.placeables:
        return None
    digest = hashlib.blake2b(template.fixed.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def index_sources(ledger: Ledger, first: int, last: int) -> None:
    """Of the pairs with these numbers."""
    for start in range(first, last + 1, _AT_ONCE):
        _index(ledger, start, min(start + _AT_ONCE - 1, last))


def _index(ledger: Ledger, first: int, last: int) -> None:
    rows = ledger.db.execute(
        "SELECT source_key, min(number), source, max(p.time), s.time "
        "FROM pairs p LEFT JOIN sources s ON key = source_key "
        "WHERE number BETWEEN ? AND ? AND use != 'training' AND source != '' GROUP BY +source_key",
        (first, last),
    ).fetchall()
    sources, entries, newer = [], [], []
    for key, number, source, time, known in rows:
        if known is None:
            template = template_of(source)
            words = template.folded_words()
            entry = (words.count(" ") + bool(words)) << NUMBER_BITS | number
            sources.append((key, entry, template_key(template), time))
            entries.append((entry, words))
        elif time > known:
            newer.append((time, key))
    ledger.db.executemany("INSERT INTO sources VALUES (?, ?, ?, ?)", sources)
    ledger.db.executemany("UPDATE sources SET time = ? WHERE key = ?", newer)
    # FTS5 writes a segment of its own whenever a rowid is lower than the last.
    ledger.db.executemany("INSERT INTO source_words (rowid, words) VALUES (?, ?)", sorted(entries))
