"""A system's alignment priors, read as the lexicon that screening and learnt terms ask for."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from freshmt.corpus.evidence import Lexicon, WordCounts
from freshmt.engines.phrase.align.priors import Priors, word_hashes
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.online.weights import has_tier, read_tier
from freshmt.engines.phrase.system import INI, read_about
from freshmt.errors import FreshmtError

_TRANSLATIONS = 30


def open_lexicon(system: Path) -> Lexicon | None:
    """A system that MGIZA aligned, that Moses runs, or that was imported, has none."""
    try:
        if not has_tier(system) or read_about(system).decoder != "embedded":
            return None
        lexicon = partial(count_words, read_tier(system)[0])
        lexicon([])
    except FreshmtError:  # Damage must not turn away post-edits, nor stop the update that mends it.
        return None
    return lexicon


def count_words(files: Sequence[Path], words: Sequence[str]) -> WordCounts:
    hashes = word_hashes([word.encode() for word in words])
    priors = Priors(hashes, hashes)
    priors.load(files)
    source, target = (
        {w: n for w, n in zip(words, side.tokens.tolist(), strict=True) if n}
        for side in priors.sides
    )
    links: dict[str, dict[str, int]] = {}
    for row, column, count in zip(*(part.tolist() for part in priors.lexicon()), strict=True):
        links.setdefault(words[row], {})[words[column]] = count
    # Each token has about one jump.
    return WordCounts(source, target, links, int(priors.sides[0].jumps.sum()))


def word_translations(system: Path, words: Sequence[str]) -> dict[str, list[str]]:
    """The words of each one's best translations, the better ones first."""
    try:
        with closing(EmbeddedDecoder(system / INI)) as decoder:
            lists = decoder.translate(words, _TRANSLATIONS)
    except FreshmtError:  # As for the priors.
        return {word: [] for word in words}
    return {
        word: list(dict.fromkeys(part for one in best for part in one.text.split()))
        for word, best in zip(words, lists, strict=True)
    }
