"""Carrying inline tags from a source segment to its translation, through the word links.

A slot is a place between tokens, counted over the whole segment: slot n follows n tokens.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from freshmt.text.markup import TAG
from freshmt.text.sentences import Segment, Tag, Token
from freshmt.text.words import Word, slot_after, slot_before

_JOINERS = frozenset("-_.,:/")
_ENCLOSING = frozenset("\"'“”„‘’‚«»‹›()[]「」（）")
_PUNCTUATION = _ENCLOSING | frozenset(",;:.!?-–—，、。：；！？")


@dataclass
class _Element:
    """A pair of tags with what it holds, or a tag that stands alone."""

    opening: Tag
    closing: Tag | None = None
    children: list["_Element"] = field(default_factory=list)


@dataclass(frozen=True)
class PlacedTag:
    tag: Tag
    opens: bool = False
    closes: bool = False


def place_tags(segment: Segment, sentences: list[list[Word]]) -> dict[int, list[PlacedTag]]:
    """Target slot -> its tags. Each element keeps its parent, so the nesting stays sound."""
    projection = _Projection(segment, sentences)
    placed: defaultdict[int, list[PlacedTag]] = defaultdict(list)
    cursor = 0
    # A stack, not recursion: the user chooses how deep tags nest.
    pending = projection.arrange(_elements(segment.tags), sum(map(len, sentences)))
    while pending:
        start, end, item = pending.pop()
        cursor = max(cursor, start)
        if isinstance(item, Tag):
            placed[cursor].append(PlacedTag(item, closes=True))
            continue
        placed[cursor].append(PlacedTag(item.opening, opens=item.closing is not None))
        if item.closing:
            pending.append((end, end, item.closing))
            pending += projection.arrange(item.children, max(end, cursor))
    return placed


def _elements(tags: list[Tag]) -> list[_Element]:
    """Pair the tags. One with no partner stands alone, like `<br>`."""
    loose: list[_Element] = []
    unclosed: list[tuple[str, int]] = []
    unclosed_count: defaultdict[str, int] = defaultdict(int)
    for tag in tags:
        found = TAG.match(tag.text)
        name = ((found and found["name"]) or "").lower()
        if tag.text.startswith("</") and unclosed_count[name]:
            opened = ""
            while opened != name:
                opened, index = unclosed.pop()
                unclosed_count[opened] -= 1
            loose[index].closing, loose[index].children = tag, loose[index + 1 :]
            del loose[index + 1 :]
            continue
        if name and not tag.text.startswith("</") and not tag.text.endswith("/>"):
            unclosed.append((name, len(loose)))
            unclosed_count[name] += 1
        loose.append(_Element(tag))
    return loose


class _Projection:
    """Maps source slots to target slots. Nothing leaves its sentence."""

    def __init__(self, segment: Segment, sentences: list[list[Word]]) -> None:
        self._sentences = sentences
        self._sources = [part.tokens for part in segment.sentences]
        self._source_starts = [0, *accumulate(len(part.tokens) for part in segment.sentences)]
        self._target_starts = [0, *accumulate(map(len, sentences))]

    def arrange(
        self, siblings: list[_Element], limit: int
    ) -> list[tuple[int, int, _Element | Tag]]:
        """Each element with its target span, which ends by `limit`; the last comes first."""
        spans: list[tuple[int, int, _Element | Tag]] = []
        last_alone = 0
        for element in siblings:
            if element.closing and element.closing.slot > element.opening.slot:
                start, end = self._span(element.opening.slot, element.closing.slot)
            else:
                # These keep their order: `<bx/>` and `<ex/>` are a pair in all but syntax.
                start = end = last_alone = max(last_alone, self._point(element.opening))
            spans.append((min(start, limit), min(end, limit), element))
        spans.sort(key=lambda span: span[:2])
        for k, (start, end, item) in enumerate(spans[:-1]):
            next_start, next_end, _ = spans[k + 1]
            # A pair gives way, rather than leave its neighbour with no words.
            if start < next_start < next_end <= end:
                spans[k] = start, next_start, item
        return spans[::-1]

    def _locate(self, slot: int) -> tuple[int, int]:
        sentence = bisect_right(self._source_starts, slot) - 1
        return sentence, slot - self._source_starts[sentence]

    def _point(self, tag: Tag) -> int:
        sentence, i = self._locate(tag.slot)
        if i == 0:
            return self._target_starts[sentence]
        words = self._sentences[sentence]
        follows_word = tag.space_after and not tag.space_before
        slot = slot_after(words, i - 1) if follows_word else slot_before(words, i)
        return self._target_starts[sentence] + slot

    def _span(self, start: int, end: int) -> tuple[int, int]:
        (first, i), (last, k) = self._locate(start), self._locate(end - 1)
        if first == last:
            return self._span_within(first, i, k + 1)
        length = self._source_starts[first + 1] - self._source_starts[first]
        return self._span_within(first, i, length)[0], self._span_within(last, 0, k + 1)[1]

    def _span_within(self, sentence: int, start: int, end: int) -> tuple[int, int]:
        """The run of words with the most links into the source span, and the fewest out of it."""
        words, offset = self._sentences[sentence], self._target_starts[sentence]
        if end - start == self._source_starts[sentence + 1] - self._source_starts[sentence]:
            return offset, offset + len(words)
        best, best_score, run_start, score = None, 0, 0, 0
        for j, word in enumerate(words):
            if score <= 0:
                run_start, score = j, 0
            if any(start <= i < end for i in word.sources):
                score += 2
            elif word.sources:
                score -= 1
            if score > best_score:
                best, best_score = (run_start, j + 1), score
        if best is None:
            # Nothing is linked to the span: take the unlinked words where it would be.
            left = right = slot_after(words, start - 1)
            while right < len(words) and not words[right].sources:
                right += 1
            return offset + left, offset + right
        left, right = _whole_compounds(words, *best)
        before, after = _added_punctuation(self._sources[sentence][start:end], words[left:right])
        return offset + left + before, offset + right - after


def _whole_compounds(words: list[Word], start: int, end: int) -> tuple[int, int]:
    """Take in the rest of `E-Mail` or `0,5`, unless it translates something else."""

    def is_loose(part: int, mark: int) -> bool:
        joined = words[mark].text in _JOINERS and not (words[mark].gap or words[mark + 1].gap)
        return joined and not words[part].sources

    while start >= 2 and is_loose(start - 2, start - 1):
        start -= 2
    while end + 2 <= len(words) and is_loose(end + 1, end):
        end += 2
    return start, end


def _added_punctuation(source: list[Token], words: list[Word]) -> tuple[int, int]:
    """How many marks at each end are the target's own. Aligners link them to a nearby word."""
    texts = [word.text for word in words]
    inner = [j for j, text in enumerate(texts) if text not in _PUNCTUATION]
    if not inner:
        return 0, 0
    # A quote or bracket stays with a partner that is among the words.
    has_partner = sum(text in _ENCLOSING for text in texts[inner[0] : inner[-1]]) % 2
    loose = _PUNCTUATION - _ENCLOSING if has_partner else _PUNCTUATION

    def count(edge: str, marks: list[str]) -> int:
        return 0 if edge in _PUNCTUATION else len(list(takewhile(loose.__contains__, marks)))

    return count(source[0].text[0], texts), count(source[-1].text[-1], texts[::-1])
