"""What the batch decoders and the server have in common: their input, and their failures."""

import os
import re
from collections.abc import Sequence
from typing import IO

from freshmt.errors import FreshmtError

# These would crash the decoder, be taken as markup, or shift its output by a line.
_UNSAFE = re.compile(r"[|<>\[\]\x00-\x1f\ud800-\udfff]")
_LOG_TAIL_BYTES = 1000


def check_escaped(sentences: Sequence[str]) -> None:
    for number, sentence in enumerate(sentences, 1):
        if unsafe := _UNSAFE.search(sentence):
            raise FreshmtError(
                f"Sentence {number} has a bare {unsafe[0]!r}. Moses takes only tokenised and "
                "escaped text."
            )


def failure(message: str, log: IO[bytes]) -> FreshmtError:
    """An error that ends with the decoder's own last words."""
    start = max(0, os.fstat(log.fileno()).st_size - _LOG_TAIL_BYTES)
    tail = os.pread(log.fileno(), _LOG_TAIL_BYTES, start).decode(errors="replace").strip()
    return FreshmtError(f"{message} Its log ends:\n{tail}" if tail else message)


# Moses's XML-RPC library cannot carry characters past U+FFFD, such as emoji. It refuses a request
# that has one, and aborts the server when a reply has one.
_ASTRAL = re.compile("[\ufffe-\U0010ffff]")
_ASTRAL_UTF8 = re.compile(rb"[\xf0-\xf4]|\xef\xbf[\xbe\xbf]")
# Escaped text has no ampersand but those of Moses's own entities.
_HIDDEN = re.compile(r"&U\+(FFF[EF]|(?:10|[1-9A-F])[0-9A-F]{4});")


def hide_astral(text: str) -> str:
    """Spell them out. Their words then pass through the decoder as unknown ones."""
    return _ASTRAL.sub(lambda match: f"&U+{ord(match[0]):X};", text)


def restore_astral(text: str) -> str:
    return _HIDDEN.sub(lambda match: chr(int(match[1], 16)), text)


def crashes_server(entry: bytes) -> bool:
    """Whether a phrase-table entry would put one in the reply to a request that has none."""
    if entry.isascii() or not (first := _ASTRAL_UTF8.search(entry)):
        return False
    return first.start() > entry.index(b" ||| ")
