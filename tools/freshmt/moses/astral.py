"""Characters past U+FFFD, such as emoji, which Moses's XML-RPC library cannot carry.

It refuses a request that has one, and aborts the server when a reply has one.
"""

import re

_ASTRAL = re.compile("[\ufffe-\U0010ffff]")
_ASTRAL_UTF8 = re.compile(rb"[\xf0-\xf4]|\xef\xbf[\xbe\xbf]")
# Escaped text has no ampersand but those of Moses's own entities.
_HIDDEN = re.compile(r"&U\+(FFF[EF]|(?:10|[1-9A-F])[0-9A-F]{4});")


def hide(text: str) -> str:
    """Spell them out. Their words then pass through the decoder as unknown ones."""
    return _ASTRAL.sub(lambda match: f"&U+{ord(match[0]):X};", text)


def restore(text: str) -> str:
    return _HIDDEN.sub(lambda match: chr(int(match[1], 16)), text)


def crashes_server(entry: bytes) -> bool:
    """Whether a phrase-table entry would put one in the reply to a request that has none."""
    if entry.isascii() or not (first := _ASTRAL_UTF8.search(entry)):
        return False
    return first.start() > entry.index(b" ||| ")
