"""Which pairs are fit to train on: by their length, languages, fit and markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count, islice
from math import log1p
from statistics import StatisticsError, correlation

from freshmt.config.settings import Cleaning
from freshmt.corpus.evidence import Lexicon, weigh
from freshmt.corpus.ledger import Ledger
from freshmt.formats.units import Pair, Unit
from freshmt.text.markup import (
    BLOCK_TAGS,
    PLACEHOLDER,
    TAG,
    has_words,
    is_only_placeholders,
    without_tags,
)
from freshmt.text.segmenter import IDEOGRAPHIC, THAI

# Close to the tokeniser's count, but cheap enough to answer while `add` or a client waits.
_TOKEN = re.compile(rf"[{IDEOGRAPHIC}]{{1,2}}|[{THAI}]{{1,5}}|\w+(?:[.,]\d+)*|['’]\w+|\S")
MAX_CHARACTERS = 4000
_MAX_WITH_TAGS = 4 * MAX_CHARACTERS


def fault(source: str | None, target: str, limits: Cleaning) -> str | None:
    """Why normalised text is set aside, if it is. Target-only text has no source."""
    sides = [target] if source is None else [source, target]
    if not all(sides):
        return "empty target" if source else "empty source"
    # Tools fill a new target with the source's codes, which may look like placeholders.
    for side, text, other in (("target", target, source), ("source", source, target)):
        if text and other and is_only_placeholders(text) and has_words(other):
            return f"only codes in the {side}"
    if "<" in "".join(sides) and max(map(len, sides)) <= _MAX_WITH_TAGS:
        # Training never sees a tag.
        bare = [without_tags(side).strip() for side in sides]
        if any(bare) and not all(bare):
            return "only tags in the " + ("target" if bare[0] else "source")
        sides = bare if all(bare) else sides
    if max(map(len, sides)) > MAX_CHARACTERS:
        return f"over {MAX_CHARACTERS} characters"
    if source is None:
        return None
    shorter, longer = sorted(len(_TOKEN.findall(side)) for side in sides)
    if longer > limits.max_tokens:
        return f"over {limits.max_tokens} tokens"
    if longer > limits.max_ratio * shorter:
        return f"length ratio over {limits.max_ratio:g}"
    return None


# In the order of `Evidence`.
_REASONS = (
    "untranslated",
    "source in the target language",
    "sides swapped",
    "source in another language",
    "target in another language",
    "sides do not match",
)
# The evidence that sets a row aside.
_ENOUGH = 8.0
# The most that one row lends to those around it, and that all of them lend to one.
_LENT, _LENT_IN_ALL = 2.5, 12.0
# Taken off each row, so that a long list of terms or names does not add up to a fault.
_DOUBT = 0.75


def screen(
    pairs: Sequence[Pair], languages: tuple[str, str], lexicon: Lexicon | None
) -> list[str | None]:
    """For each normalised pair, why it is set aside, if it is. Any details follow a colon."""
    faults = map(_with_neighbours, zip(*weigh(pairs, languages, lexicon), strict=True))
    reasons: list[str | None] = []
    for pair, (*language, misfit) in zip(pairs, zip(*faults, strict=True), strict=True):
        # Text in a wrong language does not fit either, but its language is the better reason.
        if max(language) > _ENOUGH:
            reasons.append(_REASONS[language.index(max(language))])
        else:
            reasons.append(_REASONS[-1] if misfit > _ENOUGH else _markup_difference(*pair))
    return reasons


def _with_neighbours(evidence: Sequence[float]) -> list[float]:
    """Faults come in runs, so a row that is too short to judge goes with those around it."""

    def lend(lent: float, own: float) -> float:
        return max(0, min(lent + min(own, _LENT), _ENOUGH))

    own = [value - _DOUBT for value in evidence]
    before = list(accumulate(own, lend, initial=0.0))[:-1]
    after = list(accumulate(reversed(own), lend, initial=0.0))[-2::-1]
    return [e + min(b + a, _LENT_IN_ALL) for e, b, a in zip(own, before, after, strict=True)]


_COUNT = re.compile(r"%(?:\(\w+\))?l*[diu]|\W+(?:n|(?:\w+_)?(?:count|num|number))(?:\)s|\}+)")
# Message ids are English, where a plural shows within three words of its count.
_SINGULAR = re.compile(r"\S* (?!(?:\S+ ){0,2}\w\w+[^\Wsu]s\b)\w")
_ONE = re.compile(r"\b(?:one|an?|1) ", re.IGNORECASE)
# Its branches are text in braces.
_ICU_CHOICE = re.compile(r"\{ ?\w+, ?(?:plural|select)")


def _markup_difference(source: str, target: str) -> str | None:
    """Names the tags and placeholders that only one side has. Their order is free."""
    both = f"{source} {target}".lower()
    if not any(sign in both for sign in "<%{$["):
        return None
    ours, theirs = _markup(source, both), _markup(target, both)
    missing, added = (
        [text for key, texts in one.items() for text in texts[len(other.get(key, ())) :]]
        for one, other in ((ours, theirs), (theirs, ours))
    )
    odd = missing + added
    # A singular may spell its count out.
    if len(odd) == 1 and _COUNT.fullmatch(odd[0]) and f"{source} {target}".count(odd[0]) == 1:
        is_singular = _ONE.search(source) if added else _SINGULAR.match(source.partition(odd[0])[2])
        if is_singular:
            return None
    parts = (
        f"{verb} {' '.join(texts):.100}"
        for verb, texts in (("lacks", missing), ("adds", added))
        if texts
    )
    return f"markup differs: the target {' and '.join(parts)}" if odd else None


def _markup(text: str, both: str) -> dict[str, list[str]]:
    """Its tags and placeholders, by what a translation must keep of each."""
    found: dict[str, list[str]] = {}
    for tag in TAG.finditer(text):
        name = (tag["name"] or "!").lower()
        # `<none>` is a word to translate. So may an attribute be.
        is_word = tag[0][1:-1].isalpha() and name not in BLOCK_TAGS and f"</{name}" not in both
        key = "<>" if is_word else f"</{name}>" if tag[0][1] == "/" else f"<{name}>"
        found.setdefault(key, []).append(tag[0])
    # Not addresses, which are localised, nor entities, which are characters.
    signs = ("%",) if _ICU_CHOICE.search(both) else ("%", "{", "$", "#{", "[")
    numbers = count()
    for placeholder in PLACEHOLDER.findall(text):
        if placeholder.startswith(signs) and placeholder != "%%":
            key = re.sub(r"(?<=^%)\d+\$| ", "", placeholder)
            key = f"{{{next(numbers)}}}" if key == "{}" else key
            found.setdefault(key, []).append(placeholder)
    return found


SLIPPED = "lines out of step"

_STRETCH = 50
_SHIFTS = (1, -1, 2, -2, 3, -3)
# Translations' lengths correlate at over 0.9, and those of neighbouring sentences at about 0.2.
_MATCHING, _BETTER_BY = 0.8, 0.25


def marking_slips(units: Iterable[Unit]) -> Iterator[Unit]:
    """The same units, with a fault on each stretch whose sides match only when shifted.

    The gate can miss this: the phrases of such pairs are noise, which hurts only after tuning.
    """
    units = iter(units)
    stretch = list(islice(units, _STRETCH))
    while stretch:
        following = list(islice(units, _STRETCH))
        if len(following) < _STRETCH:  # Too short to judge by itself.
            stretch, following = stretch + following, []
        slipped = _has_slipped([unit for unit in stretch if not unit.fault])
        yield from (u._replace(fault=u.fault or SLIPPED) if slipped else u for u in stretch)
        stretch = following


def _has_slipped(units: list[Unit]) -> bool:
    if len(units) < _STRETCH // 2:
        return False
    sources = [_size(unit.source) for unit in units]
    targets = [_size(unit.target) for unit in units]

    def match(shift: int) -> float:
        rows = range(max(0, -shift), min(len(units), len(units) - shift))
        try:
            return correlation([sources[r] for r in rows], [targets[r + shift] for r in rows])
        except StatisticsError:  # One side's lengths are all equal.
            return 0

    needed = max(_MATCHING, match(0) + _BETTER_BY)
    return needed < 1 and max(map(match, _SHIFTS)) > needed


def _size(text: str) -> int:
    """A logarithm, so that no one segment decides; whole, so that equal sizes have no variance."""
    return round(100 * log1p(len(text)))


_SAMPLED_PAIRS = 500
_COMMON_WORDS = 50


class WordSample:
    """Notices a batch whose languages are the wrong way round, by the project's own words."""

    def __init__(self) -> None:
        self._source: Counter[str] = Counter()
        self._target: Counter[str] = Counter()
        self._pairs = 0

    def see(self, source: str, target: str) -> None:
        if self._pairs < _SAMPLED_PAIRS:
            self._pairs += 1
            self._source.update(source.lower().split())
            self._target.update(target.lower().split())

    def contradicts(self, ledger: Ledger) -> bool:
        """Compare with the commonest words of the project's first batch of any size."""
        known = ledger.fact("common_words")
        if known is None:
            if self._pairs >= _COMMON_WORDS:
                sides = self._source, self._target
                common = [[word for word, _ in side.most_common(_COMMON_WORDS)] for side in sides]
                ledger.set_fact("common_words", common)
            return False

        def hits(source_words: list[str], target_words: list[str]) -> int:
            return sum(self._source[w] for w in source_words) + sum(
                self._target[w] for w in target_words
            )

        return hits(known[1], known[0]) > 2 * hits(known[0], known[1]) + 2
