"""The one whitespace rule, applied before any stage looks at a user's text."""

import re
import unicodedata

# Control characters that are not whitespace, and what XML 1.0 cannot carry.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
