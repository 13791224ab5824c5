"""TMX. The sides are chosen by language tag, whatever their order or any third language."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from freshmt.errors import InputError
from freshmt.formats.inline import segment_text
from freshmt.formats.languages import SOURCE, TARGET, Sides
from freshmt.formats.origins import origin_of
from freshmt.formats.units import Origin, Reading, Unit
from freshmt.formats.xml_stream import Found

XML_LANG = "http://www.w3.org/XML/1998/namespace}lang"

_MOST_ALTERNATIVES = 20
# As memoQ, Phrase and OmegaT name the document.
_DOCUMENT_PROPERTIES = ("x-document", "filename", "file")


class _Variant(NamedTuple):
    tag: str
    text: str
    attributes: dict[str, str]


def tmx_units(found: Found, path: Path, reading: Reading, sides: Sides) -> Iterator[Unit]:
    unit, line, _, header = found
    original = _folded(unit.get("srclang") or header.get("srclang", ""))
    best: list[list[_Variant]] = [[], []]
    ranks, others = [(0, False)] * 2, []
    for variant in unit.findall("tuv"):
        tag = variant.get(XML_LANG) or variant.get("lang") or ""
        text = " ".join(map(segment_text, variant.findall("seg")))
        if not (fit := sides.of(tag)):
            others.append((tag or "no language", text))
            continue
        # Of two regions that fit alike, take the one that the rest was translated from.
        side, rank = fit[0], (fit[1], _folded(tag) == original)
        if rank > ranks[side]:
            best[side], ranks[side] = [], rank
        if rank == ranks[side]:
            best[side].append(_Variant(tag, text, variant.attrib))
    if not all(best):
        texts = [side[0].text if side else "" for side in best]
        missing = " or ".join(
            n for n, s in zip((reading.source, reading.target), best, strict=True) if not s
        )
        present = ", ".join(sorted({f"{tag:.20}" for tag, _ in others})[:3])
        source = texts[SOURCE] or (others[0][1] if others and not texts[TARGET] else "")
        yield Unit(
            source, texts[TARGET], line, f"no {missing} text" + f" (but {present})" * bool(others)
        )
        return
    for variants in best:
        if len(variants) > 1 and len(tags := {_folded(each.tag) for each in variants}) > 1:
            raise InputError(
                f"{path}, line {line}: a unit has both {' and '.join(sorted(tags))}. "
                "Choose with --languages SOURCE,TARGET."
            )
        sides.use(variants[0].tag)
    pairs, fault = len(best[SOURCE]) * len(best[TARGET]), None
    if pairs > _MOST_ALTERNATIVES:
        best, fault = [side[:1] for side in best], "too many alternatives"
    for one, other in product(*best):
        machine = any(map(_is_machines, (unit.attrib, one.attributes, other.attributes)))
        origin = _origin(unit, other.attributes, unit.get("tuid") if pairs == 1 else None)
        draft = reading.draft() if machine else None
        yield Unit(one.text, other.text, line, fault or draft, None, origin)


def _folded(tag: str) -> str:
    return tag.lower().replace("_", "-")


def _origin(unit: Element, target: dict[str, str], tuid: str | None) -> Origin:
    stamps = unit.attrib | target
    document = next(
        (p.text for p in unit.iter("prop") if p.get("type") in _DOCUMENT_PROPERTIES), None
    )
    # A tuid is a place in a memory, often a mere count, and no place in that document.
    return origin_of(
        document,
        None if document else tuid,
        stamps.get("changeid") or stamps.get("creationid"),
        stamps.get("changedate") or stamps.get("creationdate"),
    )


def _is_machines(attributes: dict[str, str]) -> bool:
    """By Trados's convention, the user `MT!` is a machine."""
    return attributes.get("changeid", attributes.get("creationid")) == "MT!"
