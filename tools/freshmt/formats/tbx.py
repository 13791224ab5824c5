"""TBX, of 2008 (martif, termEntry, tig or ntig) and of 2019 (tbx, conceptEntry, termSec)."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from freshmt.errors import InputError
from freshmt.formats.glossary_entries import NOT_TO_BE_USED, Status, TermRow, status_of
from freshmt.formats.languages import SOURCE, TARGET, Sides
from freshmt.formats.tmx import XML_LANG
from freshmt.formats.units import Reading
from freshmt.formats.xml_stream import xml_units

_TERM_GROUPS = ("tig", "ntig", "termSec")
# The types of a note; or, in the 2019 style DCT, the names of elements.
_STATUS_NOTES = ("status", "normativeauthorization", "usage")


def read_tbx(path: Path, reading: Reading) -> Iterator[TermRow]:
    """Each of a concept's source terms gets its best target term, or the first of equals.

    That goes for a deprecated source term too: a text that has it must still be translated.
    """
    sides, is_bilingual = Sides(path, reading), False
    tags: set[str] = set()
    for concept, line, _, _ in xml_units(path, ("termEntry", "conceptEntry"), reading.encoding):
        sections = [one for one in concept if one.tag in ("langSet", "langSec")]
        tags.update(map(_language, sections))
        sources, targets = (
            _terms(_sections_of(side, sections, sides, f"{path}, line {line}"))
            for side in (SOURCE, TARGET)
        )
        if not (sources and targets):
            # Unlike an empty term, this says nothing of how to translate.
            missing = reading.target if sources else reading.source
            yield TermRow(sources[0][0] if sources else "", "", line, f"no {missing} term")
            continue
        is_bilingual = True
        # An empty term beside others is a slip.
        target, status = max([one for one in targets if one[0]] or targets, key=lambda one: one[1])
        is_out = Status.FORBIDDEN in (status, _status(concept))
        for source, _ in sources:
            yield TermRow(source, target, line, NOT_TO_BE_USED if is_out else None, status)
    if not tags:
        raise InputError(f"{path}: has no TBX entry (termEntry or conceptEntry). Export it again.")
    if not is_bilingual:
        raise InputError(
            f"{path}: no entry has both {reading.source} and {reading.target}; the file has "
            f"{', '.join(sorted(tags)):.100}. Name its tags with --languages SOURCE,TARGET."
        )


def _language(section: Element) -> str:
    return section.get(XML_LANG) or section.get("lang") or "no language"


def _sections_of(side: int, sections: list[Element], sides: Sides, where: str) -> list[Element]:
    """Those of the closest region. Any region's spelling of a source term is worth finding."""
    fits = [
        (one, fit[1]) for one in sections if (fit := sides.of(_language(one))) and fit[0] == side
    ]
    if side == SOURCE or not fits:
        return [one for one, _ in fits]
    best = [one for one, fit in fits if fit == max(fit for _, fit in fits)]
    if len(tags := {_language(one).lower() for one in best}) > 1:
        raise InputError(
            f"{where}: an entry has both {' and '.join(sorted(tags))}. "
            "Choose with --languages SOURCE,TARGET."
        )
    sides.use(_language(best[0]))
    return best


def _terms(sections: list[Element]) -> list[tuple[str, Status]]:
    groups = (group for section in sections for group in section if group.tag in _TERM_GROUPS)
    return [
        ("".join(term.itertext()).strip(), _status(group))
        for group in groups
        if (term := group.find(".//term")) is not None
    ]


def _status(holder: Element) -> Status:
    """By its own notes, not those of the languages in it."""
    notes = (note for part in holder if not part.tag.startswith("lang") for note in part.iter())
    said = (n.text or "" for n in notes if n.get("type", n.tag).lower().endswith(_STATUS_NOTES))
    # A note on usage may be a sentence, such as "Do not use as a verb."
    return status_of(" ".join(text for text in said if len(text.split()) <= 3))
