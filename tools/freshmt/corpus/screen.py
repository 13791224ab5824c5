"""Which in-domain pairs are no translations: by their languages, their fit and their markup."""

from collections import Counter
from collections.abc import Sequence

from freshmt.corpus.evidence import Lexicon, identify, known_language, misfit, words_of
from freshmt.formats.units import Pair
from freshmt.text.markup import find_markup


def screen(
    pairs: Sequence[Pair], languages: tuple[str, str], lexicon: Lexicon | None
) -> list[str | None]:
    """For each pair, why it is set aside, if it is."""
    ours = [known_language(tag) for tag in languages]
    rows = [(words_of(source), words_of(target)) for source, target in pairs]
    counts = lexicon and lexicon(*(list({w for row in rows for w in row[s]}) for s in (0, 1)))

    def reason(pair: Pair, row: tuple[list[str], list[str]]) -> str | None:
        found = [(o and len(w) > 4 and identify(w, o)) or o for w, o in zip(row, ours, strict=True)]
        if found != ours:
            if found == ours[::-1]:
                return "sides swapped"
            return "untranslated" if found[1] == ours[0] else "in another language"
        if counts and misfit(*row, counts) > 5:
            return "sides do not match"
        source, target = (Counter(find_markup(side)) for side in pair)
        if source != target:
            return "markup differs: " + " ".join((source - target) + (target - source))
        return None

    return list(map(reason, pairs, rows))
