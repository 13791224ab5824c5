"""gettext's plural rules, and the source that each form of an entry translates."""

import gettext
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from freshmt.text.markup import POSITIONAL, find_markup
from freshmt.text.normalize import primary_language

_MOST_FORMS = 10
# The most ordinary first.
_NUMBERS = (1, *range(3, 120), 2, 0, 1_000_000)
_COUNT = re.compile(r"%(?:\d\$)?l{0,2}[diu]|%\(\w+\)[di]|\W+(?:count|counter|n|num|number)\b.*")
# Unlike a tag, an address or an entity. If a plural has only one, that is its count.
_VARIABLE = re.compile(r"%(?!%)|[$#:{]")

# The numbers that take each plural form.
Numbers = list[list[int]]


class Form(NamedTuple):
    keyword: str
    source: str
    # The memory holds the forms for one and for five as they stand, and any other with its sample.
    is_main: bool = True
    # The count's placeholder, and a number of this form to put in its place.
    sample: tuple[str, str] | None = None

    def sampled(self, text: str) -> str:
        return text.replace(*self.sample) if self.sample else text


def plural_rule(plural_forms: str) -> Callable[[int], int] | None:
    """The form that each number takes, by the header of that name."""
    if found := re.search(r"plural\s*=([^;]+)", plural_forms):
        with suppress(ValueError, ArithmeticError):
            rule = gettext.c2py(found[1])
            rule(1), rule(5)
            return rule
    return None


def usual_plural_forms(language: str) -> str:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    for code in (language.replace("-", "_"), primary_language(language)):
        with suppress(UnknownLocaleError, ValueError):
            return str(get_plural(code).plural_forms)
    return "nplurals=2; plural=(n != 1);"


def numbers_by_form(plural_forms: str) -> Numbers:
    """Empty if the header is not set, or is wrong."""
    count, rule = re.search(r"nplurals\s*=\s*(\d\d?)\b", plural_forms), plural_rule(plural_forms)
    if count and rule and int(count[1]) <= _MOST_FORMS:
        with suppress(ArithmeticError):
            return [[n for n in _NUMBERS if rule(n) == form] for form in range(int(count[1]))]
    return []


def forms_of(texts: dict[str, str], by_form: Numbers) -> list[Form]:
    """Of an entry with these keywords."""
    singular, plural = texts["msgid"], texts.get("msgid_plural")
    if plural is None:
        return [Form("msgstr", singular)]
    forms = []
    for form, numbers in enumerate(by_form):
        # `One file` will not do for a form that 21 takes too.
        spells_one = find_markup(singular) != find_markup(plural) and max(numbers, default=0) > 1
        is_singular = 1 in numbers and 5 not in numbers and not spells_one
        source, own = singular if is_singular else plural, [n for n in numbers if n != 1]
        sample = _sample(source, numbers if is_singular else own) if len(by_form) > 2 else None
        # Where both sources are the same, the memory holds only the plural under it.
        is_main = 5 in numbers or (is_singular and not (sample and singular == plural))
        forms.append(Form(f"msgstr[{form}]", source, is_main, sample))
    return forms


def _sample(source: str, numbers: list[int]) -> tuple[str, str] | None:
    placeholders = find_markup(source)
    variables = list(filter(_VARIABLE.match, placeholders))
    counts = list(filter(_COUNT.fullmatch, variables)) or variables
    number = next((str(n) for n in numbers if str(n) not in source), None)
    if len(counts) != 1 or not number:
        return None
    # A count stands by itself, before the word that it counts.
    if not re.search(rf"(?<![^\s(>]){re.escape(counts[0])}(?:</\w+>)? ", source):
        return None
    # Placeholders that are filled in by their order must be seen, to be kept in it.
    by_place = list(filter(POSITIONAL.fullmatch, placeholders))
    return None if counts[0] in by_place and len(by_place) > 1 else (counts[0], number)
