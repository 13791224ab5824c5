"""A document's segments as they are written, which is how the memory knows them."""

import re

from freshmt.text.structure import Format, parse
from freshmt.text.structure.document import STAND_IN, Document

# By characters that Unicode keeps for such uses.
_MARKED = re.compile(r"\ufdd0(\d{1,7})\ufdd1([^\ufdd0-\ufdd2]*)\ufdd2\1\ufdd1")


def as_written(document: Document) -> list[str]:
    """Each segment with what its stand-ins stand for, cut out of the whole."""
    found = list(document.segments)
    marked = [
        f"\ufdd0{n}\ufdd1{one}\ufdd2{n}\ufdd1" if STAND_IN.search(one) else one
        for n, one in enumerate(found)
    ]
    for cut in _MARKED.finditer(document.render(marked)):
        if int(cut[1]) < len(found):
            found[int(cut[1])] = cut[2]
    return found


def with_stand_ins(translation: str, segment: str, format: Format, language: str) -> str | None:
    """The translation of a segment as written, fit for `render`. None if its marks differ."""
    if not (wanted := sorted(STAND_IN.findall(segment))):
        return translation
    # The same mark has the same stand-in in any text.
    found = parse(translation, format, language).segments
    return next((one for one in found if sorted(STAND_IN.findall(one)) == wanted), None)
