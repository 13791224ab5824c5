"""XLIFF 1.x and 2.x, with the segments and statuses of Trados, memoQ and Phrase."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from freshmt.formats.inline import MEMOQ, segment_text
from freshmt.formats.languages import Sides, wrong_languages
from freshmt.formats.origins import origin_of
from freshmt.formats.tmx import XML_LANG
from freshmt.formats.units import REJECTED, UNTRANSLATED, Reading, Unit, key_fault
from freshmt.formats.xml_stream import Found
from freshmt.text.markup import without_tags
from freshmt.text.normalize import normalize

_PHRASE = "http://www.memsource.com/mxlf/2.0}"
_PHRASE_CODE = re.compile(r"(\{(?:\d+|[biu_^]+)>)|(<(?:\d+|[biu_^]+)\})|\{(?:\d+|j)\}")

# Any other status, of any tool, is a draft's.
_CONFIRMED = {
    *("translated", "reviewed", "final", "signed-off"),
    *("Translated", "ApprovedTranslation", "ApprovedSignOff"),
    *("ManuallyConfirmed", "Reviewer1Confirmed", "Proofread"),
}
_SUGGESTIONS = ("leveraged-mt", "tm-suggestion", "fuzzy-match")
_FEWEST_WORDS_IN_A_COPY = 4

_MT = re.compile(r"n?mt\b|machine[-_ ]?trans|leveraged-mt", re.IGNORECASE)
_USERS = (f"{MEMOQ}lastchanginguser", f"{_PHRASE}modified-by", f"{_PHRASE}created-by")
_DATES = (f"{MEMOQ}lastchangedtimestamp", f"{_PHRASE}modified-at", f"{_PHRASE}created-at")
# What frameworks and converters call every document.
_ANY_DOCUMENT = re.compile(
    r"(file|doc(ument)?|text|source|original|untitled|unknown|none|null|default|global|self"
    r"|messages?|strings?|resources?|translations?|locallang|localizable|main|index|content"
    r"|export|template|ng2?|ngi18n|xliff.*|[a-z]{2}([-_][a-z]{2})?|)[-_ \d]*",
    re.IGNORECASE,
)
# Any other id may be a count, which shifts with each new version and starts again in each job.
_LASTING_ID = re.compile(
    r"""
      (?!0{8})[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}  # Trados, memoQ
    | [0-9a-z]{16,}_dc\d+:\d+                            # a job in Phrase, and a place in it
    | [a-z]+([._-][a-z]+)+                               # a key, such as cart.empty
    """,
    re.IGNORECASE | re.VERBOSE,
)


class _Segment(NamedTuple):
    source: str
    target: str
    status: str | None
    mt: str | None
    # Its id within its unit: empty if it is the whole unit, and None if it has no id.
    part: str | None
    user: str | None = None
    date: str | None = None


def xliff_units(found: Found, reading: Reading, sides: Sides) -> Iterator[Unit]:
    unit, line, ancestors, _ = found
    inherited = {key: value for _, each in ancestors for key, value in each.items()} | unit.attrib
    if unit.get("restype") == "x-gettext-domain-header":
        return
    languages = [
        _language(unit, "source", inherited.get("source-language") or inherited.get("srcLang")),
        _language(unit, "target", inherited.get("target-language") or inherited.get("trgLang")),
    ]
    backwards = sides.is_reversed(*languages)
    fixed = inherited.get("translate") == "no"
    for segment in _version_2(unit) if unit.tag == "unit" else _version_1(unit):
        source, target, status = segment[:3]
        translated = bool(without_tags(target).strip())
        # The document's skeleton, which was never text to translate.
        if not translated and (fixed or not without_tags(source).strip()):
            continue
        if backwards is None:
            yield Unit(source, target, line, wrong_languages(*languages))
            continue
        if not translated:
            fault: str | None = UNTRANSLATED
        # Tools also mark a row so to lock it, once it is confirmed.
        elif fixed and (status not in _CONFIRMED or source == target):
            fault = "marked not to translate"
        else:
            fault = _fault(source, target, status, reading)
        place = _place(unit, inherited.get("original", ""), segment.part)
        origin = origin_of(*place, segment.user, segment.date)
        if backwards:
            yield Unit(target, source, line, fault, None, origin)
        else:
            yield Unit(source, target, line, fault, segment.mt, origin)


def _language(unit: Element, side: str, of_file: str | None) -> str | None:
    text = unit.find(side)
    return of_file if text is None else text.get(XML_LANG) or of_file


def _fault(source: str, target: str, status: str | None, reading: Reading) -> str | None:
    if status in _CONFIRMED:
        return key_fault(source, target)
    if _is_rejection(status):
        return REJECTED
    # Many tools fill a new target with the source. A name or a code may rightly stay the same.
    if source == target and len(without_tags(source).split()) >= _FEWEST_WORDS_IN_A_COPY:
        return UNTRANSLATED
    return (reading.draft() if status else None) or key_fault(source, target)


def _version_2(unit: Element) -> Iterator[_Segment]:
    data = {code.get("id", ""): code.text or "" for code in unit.findall("originalData/data")}
    segments = unit.findall("segment")
    # A match refers to a segment, or to a mark within it.
    matches = {
        re.split("[#/=]", match.get("ref", ""))[-1]: match
        for match in reversed(unit.findall("matches/match[@type='mt']"))
    }
    for segment in segments:
        source, target = (segment_text(segment.find(side), data) for side in ("source", "target"))
        marks = (m for m in segment.findall("source/mrk") if segment_text(m, data) == source)
        match = next((matches[i] for e in (segment, *marks) if (i := e.get("id")) in matches), None)
        mt = None
        if match is not None:
            own = {code.get("id", ""): code.text or "" for code in match.findall(".//data")}
            mt = segment_text(match.find("target"), data | own) or None
        status = _unless_raw_mt(segment.get("state"), segment.get("subState", ""), target, mt)
        part = segment.get("id") if len(segments) > 1 else ""
        yield _Segment(source, target, status, mt, part)


def _version_1(unit: Element) -> Iterator[_Segment]:
    target, mts = unit.find("target"), _machine_translations(unit)
    attributes = {} if target is None else target.attrib
    sources, targets = _marked(unit.find("seg-source")), _marked(target)
    # Trados has a status for each segment, and writes the space in a split one's id as _x0020_.
    trados = {seg.get("id"): seg for seg in unit.findall("seg-defs/seg")}
    if sources and targets and set(targets) <= set(sources):
        for mid, source in sources.items():
            text, seg = targets.get(mid, ""), trados.get(mid.replace("_x0020_", " "))
            mt = mts.get(mid) or (mts.get(None) if len(sources) == 1 else None)
            status = _trados_status(seg) if trados else _status(unit, attributes, text, mt)
            yield _Segment(source, text, status, mt, mid, *_last_change(unit, seg))
        return
    texts = [segment_text(unit.find("source")), segment_text(target), mts.get(None, "")]
    if f"{_PHRASE}confirmed" in unit.attrib:
        texts = [_PHRASE_CODE.sub(_phrase_tag, text) for text in texts]
    source, text, mt = texts[0], texts[1], texts[2] or None
    status = _status(unit, attributes, text, mt)
    if trados:
        statuses = map(_trados_status, trados.values())
        status = next((s for s in statuses if s not in _CONFIRMED), "Translated")
    seg = next(iter(trados.values())) if len(trados) == 1 else None
    yield _Segment(source, text, status, mt, "", *_last_change(unit, seg))


def _marked(element: Element | None) -> dict[str, str]:
    """The segments, by id. Nothing, if their ids cannot pair them."""
    marks = [] if element is None else element.findall(".//mrk[@mtype='seg']")
    segments = {mark.get("mid", ""): segment_text(mark) for mark in marks}
    return segments if len(segments) == len(marks) else {}


def _trados_status(seg: Element | None) -> str:
    return "Unspecified" if seg is None else seg.get("conf", "Unspecified")


def _status(unit: Element, target: dict[str, str], text: str, mt: str | None) -> str | None:
    if memoq := unit.get(f"{MEMOQ}status"):
        return memoq
    if phrase := unit.get(f"{_PHRASE}confirmed"):
        return "new" if phrase in ("0", "false") else "translated"
    if unit.get("approved") == "yes":
        return "final"
    state, qualifier = target.get("state"), target.get("state-qualifier", "")
    if rejection := next(filter(_is_rejection, (qualifier, state)), None):
        return rejection
    if unit.get("approved") == "no":
        return "unapproved"
    return _unless_raw_mt(state, qualifier, text, mt) or (
        qualifier if qualifier in _SUGGESTIONS else None
    )


def _is_rejection(status: str | None) -> bool:
    return (status or "").lower().removeprefix("x-").startswith("rejected")


def _unless_raw_mt(state: str | None, qualifier: str, text: str, mt: str | None) -> str | None:
    """Tools that fill in MT call it translated. A reviewer's state, or an edit, shows a person."""
    if qualifier.rpartition(":")[2] != "mt-suggestion" or state not in (None, "translated"):
        return state
    return "translated" if mt and normalize(mt) != normalize(text) else "mt-suggestion"


def _machine_translations(unit: Element) -> dict[str | None, str]:
    """The first for each segment's id; under None, for the whole unit."""
    if unit.get(f"{_PHRASE}trans-origin") == "tm":  # MT was on offer, but was not used.
        return {}
    offers = [*filter(_is_mt, unit.findall("alt-trans"))]
    offers += unit.findall("insertedmatch[@matchtype='1']")  # memoQ's
    texts = ((offer.get("mid"), segment_text(offer.find("target"))) for offer in reversed(offers))
    return {mid: text for mid, text in texts if text}


def _is_mt(offer: Element) -> bool:
    labels = [offer.get("origin"), offer.get("extype")]
    labels += [target.get("state-qualifier") for target in offer.findall("target")]
    return any(_MT.match(label) for label in labels if label)


def _last_change(unit: Element, trados: Element | None) -> tuple[str | None, str | None]:
    """The user and the date."""
    if trados is not None:
        values = {value.get("key"): value.text for value in trados.findall("value")}
        date = values.get("modified_on") or values.get("created_on") or ""
        # Trados writes the month first.
        date = re.sub(r"^(\d\d)/(\d\d)/(\d{4})", r"\3-\1-\2", date)
        return values.get("last_modified_by") or values.get("created_by"), date
    user, date = (next(filter(None, map(unit.get, names)), "") for names in (_USERS, _DATES))
    return user, date


def _place(unit: Element, original: str, part: str | None) -> tuple[str | None, str | None]:
    """The document, and an id only if it will name the same segment in the next delivery."""
    stem = re.split(r"[/\\]", original.strip())[-1].partition(".")[0]
    document = None if _ANY_DOCUMENT.fullmatch(stem) else original
    name = unit.get(f"{MEMOQ}segmentguid") or unit.get("id", "")
    if part is None or not _LASTING_ID.fullmatch(name):
        return document, None
    return document, f"{name}/{part}" if part else name


def _phrase_tag(code: re.Match[str]) -> str:
    return "<g>" if code[1] else "</g>" if code[2] else "<x/>"
