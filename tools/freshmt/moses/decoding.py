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
