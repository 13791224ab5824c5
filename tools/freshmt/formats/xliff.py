"""XLIFF 1.x and 2.x, with the segments and statuses of Trados, memoQ and Phrase."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from freshmt.formats.inline import MEMOQ, segment_text
from freshmt.formats.languages import Sides, wrong_languages
from freshmt.formats.tmx import XML_LANG
from freshmt.formats.units import REJECTED, UNTRANSLATED, Reading, Unit, key_fault
from freshmt.formats.xml_stream import Found
from freshmt.text.markup import without_tags

_PHRASE = "http://www.memsource.com/mxlf/2.0}"
_PHRASE_CODE = re.compile(r"(\{(?:\d+|[biu_^]+)>)|(<(?:\d+|[biu_^]+)\})|\{(?:\d+|j)\}")

# Any other status, of any tool, is a draft's.
_CONFIRMED = {
    *("translated", "reviewed", "final", "signed-off"),
    *("Translated", "ApprovedTranslation", "ApprovedSignOff"),
    *("ManuallyConfirmed", "Reviewer1Confirmed", "Proofread"),
}
_SUGGESTIONS = ("mt-suggestion", "leveraged-mt", "tm-suggestion", "fuzzy-match")
_FEWEST_WORDS_IN_A_COPY = 4

# The source, the target, and the status if there is one.
Segment = tuple[str, str, str | None]


def xliff_units(found: Found, reading: Reading, sides: Sides) -> Iterator[Unit]:
    unit, line, ancestors = found
    inherited = {key: value for _, each in ancestors for key, value in each.items()} | unit.attrib
    if unit.get("restype") == "x-gettext-domain-header":
        return
    languages = [
        _language(unit, "source", inherited.get("source-language") or inherited.get("srcLang")),
        _language(unit, "target", inherited.get("target-language") or inherited.get("trgLang")),
    ]
    backwards = sides.is_reversed(*languages)
    fixed = inherited.get("translate") == "no"
    for source, target, status in _version_2(unit) if unit.tag == "unit" else _version_1(unit):
        translated = bool(without_tags(target).strip())
        # The document's skeleton, which was never text to translate.
        if not translated and (fixed or not without_tags(source).strip()):
            continue
        if backwards is None:
            fault: str | None = wrong_languages(*languages)
        elif not translated:
            fault = UNTRANSLATED
        elif fixed:
            fault = "marked not to translate"
        else:
            fault = _fault(source, target, status, reading)
        yield Unit(target, source, line, fault) if backwards else Unit(source, target, line, fault)


def _language(unit: Element, side: str, of_file: str | None) -> str | None:
    text = unit.find(side)
    return of_file if text is None else text.get(XML_LANG) or of_file


def _fault(source: str, target: str, status: str | None, reading: Reading) -> str | None:
    if status in _CONFIRMED:
        return key_fault(source, target)
    if status and status.lower().removeprefix("x-").startswith("rejected"):
        return REJECTED
    # Many tools fill a new target with the source. A name or a code may rightly stay the same.
    if source == target and len(without_tags(source).split()) >= _FEWEST_WORDS_IN_A_COPY:
        return UNTRANSLATED
    return (reading.draft() if status else None) or key_fault(source, target)


def _version_2(unit: Element) -> Iterator[Segment]:
    data = {code.get("id", ""): code.text or "" for code in unit.findall("originalData/data")}
    for segment in unit.findall("segment"):
        source, target = (segment_text(segment.find(side), data) for side in ("source", "target"))
        yield source, target, segment.get("state")


def _version_1(unit: Element) -> Iterator[Segment]:
    target = unit.find("target")
    status = _status(unit, {} if target is None else target.attrib)
    sources, targets = _marked(unit.find("seg-source")), _marked(target)
    # Trados has a status for each segment, and writes the space in a split one's id as _x0020_.
    trados = {seg.get("id"): seg.get("conf", "Unspecified") for seg in unit.findall("seg-defs/seg")}
    if sources and targets and set(targets) <= set(sources):
        for mid, source in sources.items():
            own = trados.get(mid.replace("_x0020_", " "), "Unspecified") if trados else status
            yield source, targets.get(mid, ""), own
        return
    if trados:
        status = next((s for s in trados.values() if s not in _CONFIRMED), "Translated")
    texts = [segment_text(unit.find("source")), segment_text(target)]
    if f"{_PHRASE}confirmed" in unit.attrib:
        texts = [_PHRASE_CODE.sub(_phrase_tag, text) for text in texts]
    yield texts[0], texts[1], status


def _marked(element: Element | None) -> dict[str, str]:
    """The segments, by id. Nothing, if their ids cannot pair them."""
    marks = [] if element is None else element.findall(".//mrk[@mtype='seg']")
    segments = {mark.get("mid", ""): segment_text(mark) for mark in marks}
    return segments if len(segments) == len(marks) else {}


def _status(unit: Element, target: dict[str, str]) -> str | None:
    if memoq := unit.get(f"{MEMOQ}status"):
        return memoq
    if phrase := unit.get(f"{_PHRASE}confirmed"):
        return "new" if phrase in ("0", "false") else "translated"
    if unit.get("approved") == "yes":
        return "final"
    qualifier = target.get("state-qualifier", "")
    if qualifier.startswith("rejected"):
        return qualifier
    return target.get("state") or (qualifier if qualifier in _SUGGESTIONS else None)


def _phrase_tag(code: re.Match[str]) -> str:
    return "<g>" if code[1] else "</g>" if code[2] else "<x/>"
