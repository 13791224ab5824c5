"""Text to a model's token numbers and back, with no character lost on the way.

A character that the vocabulary lacks is spelled as an HTML reference (`&Auml;`, `&#123;`), which
the model can copy and learn, and is turned back in the translation.
"""

import re
import sys
import unicodedata
from functools import lru_cache
from html.entities import codepoint2name, name2codepoint

from freshmt.config.neural import MAX_SEGMENT_CHARACTERS
from freshmt.engines.neural.vocabulary import Splitter, Vocabulary
from freshmt.errors import InputError
from freshmt.text.segmenter import WIDE_MARKS, is_unspaced

_REMEMBERED_WORDS = 10_000
_PLAIN_MARKS = {
    **dict.fromkeys("„“”«»「」", '"'),
    **dict.fromkeys("‚‘’‹›『』", "'"),
    **dict.fromkeys("–—\u2010", "-"),
    **dict.fromkeys("\xad\u200b\u200c\u200d", ""),
    **{"、": ",", "。": "."},
}
# What Moses's normalize-punctuation.perl makes of these. NLLB was trained on nothing else, though
# its vocabulary has some of them. That script's other rules would change numbers.
_MOSES_MARKS = str.maketrans(
    dict.fromkeys("„“”«»", '"') | dict.fromkeys("`´‘‚’", "'") | {"–": "-", "—": " - ", "…": "..."}
)
_SENTENCE_END = re.compile(r"(?<=[.!?。！？])\s*(?<=[\s。！？])")
_REFERENCE = re.compile(rf"&(?:#([0-9]{{1,7}})|({'|'.join(name2codepoint)}));")


class Subwords:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.forced = vocabulary, vocabulary.forced
        self._splitter = Splitter(vocabulary)
        self.pieces = self._splitter.pieces
        self._knows = lru_cache(_REMEMBERED_WORDS)(self._comes_back)
        self._has_wide_marks = is_unspaced(vocabulary.language)
        # Text that would be taken for a reference or a control token must be disguised too.
        reserved = [_REFERENCE.pattern, *map(re.escape, vocabulary.specials)]
        self._reserved = re.compile("|".join(reserved))

    def source(self, text: str) -> list[int]:
        tokens = self._splitter.tokens(self._spell(text, target=False), False)
        return [*self.vocabulary.prefix, *tokens, self.vocabulary.end]

    def target(self, text: str) -> list[int]:
        tokens = self._splitter.tokens(self._spell(text, target=True), True)
        return [*self.forced, *tokens, self.vocabulary.end]

    def source_parts(self, segment: str, max_tokens: int) -> list[list[int]]:
        """The segment's tokens, in several parts if the model has no room for it whole."""
        if len(segment) > MAX_SEGMENT_CHARACTERS:
            raise InputError(
                f"The segment that starts {segment[:40]!r} is longer than "
                f"{MAX_SEGMENT_CHARACTERS:,} characters. Split it into sentences."
            )
        segment = segment.strip()
        if not segment:
            return []
        tokens = self.source(segment)
        # Half the room, because the translation may be the longer side.
        if len(tokens) <= max_tokens // 2 or len(segment) == 1:
            return [tokens[:max_tokens]]
        middle = len(segment) // 2
        cuts = [found.end() for found in _SENTENCE_END.finditer(segment[:-1])]
        cuts = cuts or [found.start() for found in re.finditer(r"\s", segment)] or [middle]
        cut = min(cuts, key=lambda position: abs(position - middle))
        halves = segment[:cut], segment[cut:]
        return [part for half in halves for part in self.source_parts(half, max_tokens)]

    def can_copy(self, word: str) -> bool:
        """Otherwise it should be kept from the model. Typography is set afterwards."""
        if word.isascii() and word.isalnum():
            return True
        if not self._has_wide_marks and WIDE_MARKS.search(word):
            return False
        plain = "".join(map(_plain_mark, word))
        return all(self._knows(c, False) for c in plain.replace(" ", "")) or self._knows(
            plain, False
        )

    def text(self, tokens: list[int]) -> str:
        spelled = self._splitter.text(tokens, True)
        return " ".join(_REFERENCE.sub(_character, spelled).split())

    def _spell(self, text: str, *, target: bool) -> str:
        if self.vocabulary.has_moses_punctuation:
            text = text.translate(_MOSES_MARKS)
        text = " ".join(unicodedata.normalize("NFC", text).split())
        text = self._reserved.sub(lambda found: _reference(found[0][0]) + found[0][1:], text)
        return " ".join(self._spell_word(word, target) for word in text.split())

    def _spell_word(self, word: str, target: bool) -> str:
        """A vocabulary may have a letter only as a part of words."""
        if all(self._knows(c, target) for c in word) or self._knows(word, target):
            return word
        plain = (c if self._knows(c, target) else _plain_mark(c) for c in word)
        return "".join(c if self._knows(c, target) else _reference(c) for c in "".join(plain))

    def _comes_back(self, text: str, target: bool) -> bool:
        """A tokenizer may lack a character, or change it: `⁶` to `6`."""
        tokens = self._splitter.tokens(text, target)
        if self.vocabulary.unknown in tokens:
            return False
        written = "".join(self.pieces(tokens, target)), self._splitter.text(tokens, target)
        return text.isascii() or any(text in one for one in written)


def longest_output(source: list[int], room: int) -> int:
    """A model that repeats itself is cut off here."""
    return min(3 * len(source) + 10, room)


def _plain_mark(character: str) -> str:
    """What a model was trained on in place of typographic punctuation and spaces."""
    if unicodedata.category(character)[0] in "PZ":
        character = unicodedata.normalize("NFKC", character)
    return _PLAIN_MARKS.get(character, character)


def _reference(character: str) -> str:
    point = ord(character)
    return f"&{codepoint2name.get(point, f'#{point}')};"


def _character(reference: re.Match[str]) -> str:
    point = int(reference[1]) if reference[1] else name2codepoint[reference[2]]
    # The model may invent a number that is a control code or no character at all.
    usable = 0x20 <= point <= sys.maxunicode and not 0xD800 <= point <= 0xDFFF
    return chr(point) if usable else reference[0]
