"""The client's own typography, as their pairs show it."""

import re
from collections import Counter
from collections.abc import Sequence

from freshmt.records import Record
from freshmt.text.markup import LATIN, without_tags
from freshmt.text.segmenter import IDEOGRAPHIC

SPACED_MARKS = "?!:;»"

_QUOTATION = re.compile('"[^"]+"|„[^„“”]+[“”]|“[^“”]+”|«[^«»]+»|»[^«»]+«|「[^「」]+」|”[^”]+”')
_ANY_QUOTE = re.compile("[\"„“”«»「]|&quot;|(?<!\\w)['‘]")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_SPACED_MARK = re.compile(rf"(?<=[^\W\d])([ \xa0\u202f]?)([{SPACED_MARKS}])(?![\w/])")
_SCRIPTS_MEET = re.compile(
    f"(?<=[{IDEOGRAPHIC}]) ?(?=[{LATIN}])|(?<=[{LATIN}]) ?(?=[{IDEOGRAPHIC}])"
)
_WITH_SEPARATORS = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)+")
# Fewer sightings show no habit.
_LEAST = 3
# Of the sources with no quotation marks.
_ADDING_SHARE = 0.1


class Style(Record, frozen=True, omit_defaults=True):
    """With the defaults, nothing is changed."""

    # The opening and the closing mark that take the place of straight ones.
    quotes: str = '""'
    # Whether labels are put in quotes where the source has none.
    quotes_labels: bool = False
    apostrophe: str | None = None
    # The space before each of SPACED_MARKS. That before » also comes after «.
    spaces: dict[str, str] = {}
    # Whether a space parts Latin letters and digits from Chinese or Japanese.
    parts_scripts: bool = False
    # Whether a number may swap its points and commas.
    swaps_separators: bool = False


def learn_style(raw_pairs: Sequence[tuple[str, str]]) -> Style:
    pairs = [(without_tags(source), without_tags(target)) for source, target in raw_pairs]
    targets = "\n".join(target for _, target in pairs)
    straight = "\n".join(target for source, target in pairs if not re.search("[„“«「]", source))
    quotes = _usual([found[0] + found[-1] for found in _QUOTATION.findall(straight)])
    unquoted = [target for source, target in pairs if not _ANY_QUOTE.search(source)]
    added = sum(bool(_QUOTATION.search(target)) for target in unquoted)
    gaps = _SPACED_MARK.findall(targets)
    spaces = {mark: _usual([gap for gap, m in gaps if m == mark]) for mark in SPACED_MARKS}
    swapped = sum(
        swap_separators(number) in target
        for source, target in pairs
        for number in _WITH_SEPARATORS.findall(source)
    )
    return Style(
        quotes or '""',
        added >= max(_LEAST, _ADDING_SHARE * len(unquoted)),
        _usual(_APOSTROPHE.findall(targets)),
        {mark: space for mark, space in spaces.items() if space is not None},
        bool(_usual(_SCRIPTS_MEET.findall(targets))),
        swapped >= _LEAST,
    )


def swap_separators(number: str) -> str:
    return number.translate({ord("."): ",", ord(","): "."})


def _usual(sightings: list[str]) -> str | None:
    return Counter(sightings).most_common(1)[0][0] if len(sightings) >= _LEAST else None


class Conventions(Record, frozen=True, omit_defaults=True):
    """What a project asks of every translation, whichever release makes it."""

    style: Style = Style()
    # The user's own patterns of protected spans.
    patterns: list[str] = []
