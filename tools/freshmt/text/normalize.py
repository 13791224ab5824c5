"""The one form of a text's characters and whitespace, and of a language's tag."""

import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

# Control characters that are not whitespace, and what XML 1.0 cannot carry.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_WORD = re.compile(r"\S+")
_CONTROL_SPACE = re.compile(r"[\v\f\x1c-\x1f]")


def normalize(text: str) -> str:
    # Most text is printable, and so has neither these characters nor any space but the plain one.
    if not text.isprintable() or "  " in text:
        return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    return unicodedata.normalize("NFC", text).strip()


def clean(segment: str) -> str:
    """The characters that `normalize` gives, with the whitespace that the user wrote."""
    if normalize(segment) == segment:
        return segment
    return _WORD.sub(lambda word: normalize(word[0]), _CONTROL_SPACE.sub(" ", segment))


def primary_language(tag: str) -> str:
    """`pt` for `pt-BR` or `PT_br`: the scripts know languages, not regions."""
    return re.split("[-_]", tag)[0].lower()


@lru_cache(maxsize=64)
def locale_of(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for tag in (language.replace("-", "_"), primary_language(language)):
        try:
            return Locale.parse(tag)
        except (UnknownLocaleError, ValueError):
            continue
    return None
