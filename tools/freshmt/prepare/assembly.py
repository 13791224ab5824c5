"""Putting a segment's translation together from its words, its tags and the source's layout."""

from collections.abc import Sequence

from freshmt.prepare.segment import Encoded, Tag
from freshmt.prepare.tags import PlacedTag, place_tags
from freshmt.prepare.words import Word

_XML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;"})


def assemble(segment: Encoded, sentences: list[list[Word]]) -> str:
    placed = place_tags(segment, sentences) if segment.tags else {}
    is_xml = _is_xml(segment)
    text, slot = [], 0
    for part, words in zip(segment.parts, sentences, strict=True):
        for j, word in enumerate(words):
            tags = placed.get(slot, ())
            if j == 0:
                text.append(_as_in_source(part.tokens[0].before, tags))
            elif not tags:
                text.append(word.gap)
            elif (
                word.copy_of
                and words[j - 1].copy_of == word.copy_of - 1
                and _same_tags(before := part.tokens[word.copy_of].before, tags)
            ):
                text.append(_as_in_source(before, tags))
            else:
                text.append(_around_gap(word.gap, tags))
            escapes = is_xml and not word.is_placeholder
            text.append(word.text.translate(_XML_ENTITIES) if escapes else word.text)
            slot += 1
    return "".join(text) + _as_in_source(segment.ending, placed.get(slot, ()))


def _is_xml(segment: Encoded) -> bool:
    """Whether a bare `&` or `<` from the phrase table would spoil a well-formed segment."""
    return any(
        tag.text.startswith("</") or tag.text.endswith("/>") for tag in segment.tags
    ) and not any(token.text in ("&", "<") for part in segment.parts for token in part.tokens)


def _same_tags(source: list[str | Tag], tags: Sequence[PlacedTag]) -> bool:
    return [piece for piece in source if isinstance(piece, Tag)] == [item.tag for item in tags]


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
