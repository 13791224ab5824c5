"""Putting a segment's translation together from its words, its tags and the source's layout."""

from collections.abc import Sequence
from itertools import chain

from freshmt.text.segmenter import WIDE_MARKS
from freshmt.text.sentences import WRITTEN_BREAKS, Segment, Sentence, Tag
from freshmt.text.tags import PlacedTag, place_tags
from freshmt.text.tokenizer import QUOTE_ENTITIES
from freshmt.text.words import Word

_XML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;"})


def assemble(segment: Segment, sentences: list[list[Word]]) -> str:
    """Of words that are linked to the source's, which tells where each tag belongs."""
    placed = place_tags(segment, sentences) if segment.tags else {}
    text: list[str] = []
    slot = 0
    for part, words in zip(segment.sentences, sentences, strict=True):
        for j, word in enumerate(words):
            tags = placed.get(slot, ())
            if j == 0:
                before = part.tokens[0].before
                # The tag that parted two sentences may have moved, and Chinese needs no space.
                gap = _as_in_source(before, tags)
                parted = slot and (before or not part.continues)
                is_spaced = parted and not WIDE_MARKS.match(text[-1][-1:])
                is_spaced = is_spaced and WRITTEN_BREAKS.isdisjoint((text[-1], word.text))
                text.append(gap or " " * bool(is_spaced))
            else:
                text.append(_between(part, words[j - 1], word, tags) if tags else word.gap)
            text.append(word.text)
            slot += 1
    return "".join(text) + _as_in_source(segment.ending, placed.get(slot, ()))


def keep_well_formed(segment: Segment, sentences: list[list[Word]]) -> None:
    """In a segment that reads as XML, escape each bare `&` or `<` from the table or a term."""
    has_elements = any(tag.text.startswith("</") or tag.text.endswith("/>") for tag in segment.tags)
    texts = {token.text for part in segment.sentences for token in part.tokens}
    if (has_elements or "&amp;" in texts) and texts.isdisjoint(("&", "<")):
        for word in chain.from_iterable(sentences):
            if not word.kind and word.text not in QUOTE_ENTITIES:
                word.text = word.text.replace("&amp;", "&").translate(_XML_ENTITIES)


def _between(part: Sentence, left: Word, right: Word, tags: Sequence[PlacedTag]) -> str:
    if right.copy_of and left.copy_of == right.copy_of - 1:
        source = part.tokens[right.copy_of].before
        if [piece for piece in source if isinstance(piece, Tag)] == [item.tag for item in tags]:
            return _as_in_source(source, tags)
    return _around_gap(right.gap, tags)


def _as_in_source(source: list[str | Tag], tags: Sequence[PlacedTag]) -> str:
    """All of the source's whitespace, with the tags that stayed here in their old places."""
    places = {piece: i for i, piece in enumerate(source) if isinstance(piece, Tag)}
    spaces = [piece if isinstance(piece, str) else "" for piece in source]
    text, done = [], 0
    for item in tags:
        reach = max(done, places.get(item.tag, len(source) if item.opens else 0))
        text += [*spaces[done:reach], item.tag.text]
        done = reach
    return "".join(text + spaces[done:])


def _around_gap(gap: str, tags: Sequence[PlacedTag]) -> str:
    """A pair of tags hugs its words. A tag that stands alone is spaced as in the source."""
    text, is_spaced = [], False
    for item in tags:
        alone = not (item.opens or item.closes)
        if (item.opens and not is_spaced) or (alone and item.tag.space_before and not is_spaced):
            text.append(gap if item.opens else gap or " ")
            is_spaced = True
        text.append(item.tag.text)
        if alone and item.tag.space_after:
            text.append(gap)
            is_spaced = True
    return "".join(text) + ("" if is_spaced else gap)
