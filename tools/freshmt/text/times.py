"""Keeps `6 pm` from becoming `6 Uhr`, which a 24-hour clock reads as the morning."""

import re
from dataclasses import replace
from functools import cache
from itertools import pairwise

from freshmt.text.markup import LATIN
from freshmt.text.normalize import locale_of
from freshmt.text.sentences import Sentence
from freshmt.text.words import Word

_HOUR = re.compile(r"(?:.*[-–])?0?(\d|1[0-2])(?:[:.]\d\d){0,2}")
_PERIOD = re.compile(r"([ap])\.?m\.?", re.IGNORECASE)
# CLDR's periods of the day, for the hours that would be misread.
_PERIODS = {
    "a": ("am", "midnight", "night", "morning"),
    "p": ("pm", "afternoon", "evening", "night"),
}


def protect_periods(sentence: Sentence, words: list[Word], language: str) -> Sentence:
    """Where `words` leave a time unclear, its `pm` becomes a span, which they have lost."""
    tokens = sentence.tokens.copy()
    places = [i for i, token in enumerate(tokens) if token.text not in ("&nbsp;", "&#160;")]
    for before, i in pairwise(places):
        period = _PERIOD.fullmatch(tokens[i].text)
        hour = period and _HOUR.fullmatch(tokens[before].text)
        if period and hour and (half := period[1].lower()) == "pa"[hour[1] == "12"]:
            text = "".join(word.gap + word.text for word in words)
            if not _names(language, half).search(text):
                tokens[i] = replace(tokens[i], kind="symbol")
                for word in words:
                    word.copy_of = None if word.copy_of == i else word.copy_of
    return replace(sentence, tokens=tokens) if tokens != sentence.tokens else sentence


@cache
def _names(language: str, half: str) -> re.Pattern[str]:
    """`abends` or `下午`; or `pm` itself, after a number."""
    locale = locale_of(language)
    names = {
        "\\s?".join(map(re.escape, name.split()))
        for widths in (locale.day_periods.values() if locale else ())
        for width in ("wide", "abbreviated")
        for period, name in widths[width].items()
        if period.startswith(_PERIODS[half]) and not _PERIOD.fullmatch(name)
    }
    own = rf"(?:\d|;)\s?{half}\.?\s?m\b"
    return re.compile("|".join([own, *(f"(?<![{LATIN}]){name}" for name in names)]), re.IGNORECASE)
