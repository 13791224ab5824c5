"""Finds the words of Chinese, Japanese and Thai, which put no space between them."""

import re
from importlib.util import find_spec

from freshmt.errors import InputError
from freshmt.text.normalize import primary_language

# For character classes.
IDEOGRAPHIC = (
    "々〆\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
THAI = "\u0e01-\u0e3a\u0e40-\u0e4e"
UNSPACED = re.compile(f"[{IDEOGRAPHIC}{THAI}]+")
WIDE_MARKS = re.compile("[\u3001-\u3003\u3008-\u301f\u30fb\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65]")


def is_unspaced(language: str) -> bool:
    return primary_language(language) in ("ja", "th", "yue", "zh")


def require_segmenter(*languages: str) -> None:
    if (unspaced := list(filter(is_unspaced, languages))) and find_spec("icu4py") is None:
        raise InputError(
            f"Finding the words of {unspaced[0]} text needs icu4py. Install the extra "
            "freshmt[segmenter]: in freshmt's source folder, run pip install '.[segmenter]'"
        )


def segment(run: str, language: str) -> list[str]:
    """By ICU's dictionaries."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, primary_language(language)))
