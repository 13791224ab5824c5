"""Carries a segment's tags, placeholders and numbers into the translation of one like it."""

import re
from collections import Counter
from decimal import Decimal
from typing import TYPE_CHECKING

from freshmt.corpus.templates import NUMBER, PLACEHOLDER, Template, find_placeables, template_of
from freshmt.errors import InputError
from freshmt.text.markup import LATIN, POSITIONAL
from freshmt.text.normalize import locale_of
from freshmt.text.structure import parse

if TYPE_CHECKING:
    from babel import Locale

Languages = tuple[str, str]

_ENDING = re.compile(f"[{LATIN}ºª]|-[^\\W\\d]|<sup>")
_LONGEST_AMOUNT = 24


class PluralError(Exception):
    """The translation suits its own numbers, and says nothing about these."""


def carry_over(segment: str, source: str, target: str, languages: Languages) -> str | None:
    """`segment` and `source` have one template. None if the result might be wrong."""
    new, old, slots = template_of(segment), template_of(source), find_placeables(target)
    pairs = list(zip(old.placeables, new.placeables, strict=True))
    changes = {was.text: now.text for was, now in pairs if was.text != now.text}
    # In `4th` and `4e` the ending goes by the number.
    ordinals = {one.text for one in slots if _ENDING.match(target, one.end)}
    ordinals |= {one.text for one in find_placeables(source) if _ENDING.match(source, one.end)}
    numbers = [(was, changes[was]) for was in old.texts(NUMBER) if was in changes]
    for was, now in numbers:
        _check_plural(was, now, was in ordinals, languages)

    # Of two that were alike and now differ, nothing tells which is which in the target.
    if any(changes.get(was.text, was.text) != now.text for was, now in pairs):
        return None
    before, there = (Counter(one.text for one in side) for side in (old.placeables, slots))
    if any(before[text] != there[text] for text in changes):
        return None
    # A number that only the target has may be worked out from one that changes: `5 mi (8 km)`.
    if numbers and any(one.kind == NUMBER and one.text not in before for one in slots):
        return None
    if any(_may_be_misread(was, now, languages) for was, now in numbers):
        return None
    for one in reversed(slots):
        target = target[: one.start] + changes.get(one.text, one.text) + target[one.end :]
    if not _keeps_order(old, new, [one.text for one in slots]):
        return None
    return target if _translatable(segment, languages) == _translatable(source, languages) else None


def _keeps_order(old: Template, new: Template, in_target: list[str]) -> bool:
    """`%s` is filled in by its place, so it cannot stand in for a name that the target moved."""
    was, now = old.texts(PLACEHOLDER), new.texts(PLACEHOLDER)
    by_place = [a for a, b in zip(was, now, strict=True) if POSITIONAL.fullmatch(b)]
    return was == now or by_place == [text for text in in_target if text in by_place]


def _translatable(text: str, languages: Languages) -> list[str]:
    """Markup can hold words (`alt`, an ICU branch), or keep them from translation (`<code>`)."""
    try:
        return [template_of(one).fixed for one in parse(text, None, languages[1]).segments]
    except InputError:
        return [text]


def _check_plural(was: str, now: str, is_ordinal: bool, languages: Languages) -> None:
    source, target = map(locale_of, languages)
    if not (source and target):
        raise PluralError
    amounts = _amount(was, source), _amount(now, source)
    for locale in (source, target):
        for rule in (locale.plural_form, locale.ordinal_form)[: 1 + is_ordinal]:
            if len({"other" if one is None else rule(one) for one in amounts}) > 1:
                raise PluralError


def _may_be_misread(was: str, now: str, languages: Languages) -> bool:
    """`1,000` is one in German. It goes over only where the translator kept such a mark."""
    source, target = map(locale_of, languages)
    assert source and target
    marks = set(now) & set(".,") - set(was)
    return bool(marks) and _amount(now, source) not in (None, _amount(now, target))


def _amount(figures: str, locale: "Locale") -> Decimal | None:
    """None for what counts nothing: a version, a date, a time."""
    point = re.escape(locale.number_symbols["latn"]["decimal"])
    found = re.fullmatch(rf"(\d+(?:(?!{point})[.,\s]\d{{3}})*)(?:{point}(\d+))?", figures)
    if not found or len(figures) > _LONGEST_AMOUNT:
        return None
    whole = re.sub(r"\D", "", found[1])
    return Decimal(f"{whole}.{found[2]}" if found[2] else whole)
