"""XLIFF 1.x and 2.x, with the segments and statuses of Trados, memoQ and Phrase."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from freshmt.formats.drafts import TOOL, origin_named
from freshmt.formats.inline import MEMOQ, segment_text
from freshmt.formats.languages import Sides, wrong_languages
from freshmt.formats.origins import origin_of
from freshmt.formats.tmx import XML_LANG
from freshmt.formats.units import FUZZY, MEMORY, REJECTED, UNTRANSLATED, Reading, Unit, key_fault
from freshmt.formats.xml_stream import Found
from freshmt.text.markup import without_tags
from freshmt.text.normalize import normalize

_PHRASE = "http://www.memsource.com/mxlf/2.0}"
_PHRASE_CODE = re.compile(r"(\{(?:\d+|[biu_^]+)>)|(<(?:\d+|[biu_^]+)\})|\{(?:\d+|j)\}")

# Any other status, of any tool, is a draft's.
CONFIRMED = {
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
# Where a Trados segment keeps our draft. Trados carries such values along.
TRADOS_DRAFT = f"{TOOL}:draft"


class _Draft(NamedTuple):
    """What the translator started from, as far as the file tells."""

    text: str | None = None
    origin: str | None = None
    is_own: bool = False


class _Segment(NamedTuple):
    source: str
    target: str
    status: str | None
    draft: _Draft
    # Its id within its unit: empty if it is the whole unit, and None if it has no id.
    part: str | None
    user: str | None = None
    date: str | None = None


def xliff_units(found: Found, reading: Reading, sides: Sides) -> Iterator[Unit]:
    unit, line = found.element, found.line
    if is_header(unit):
        return
    inherited = inherited_by(found)
    languages = languages_of(unit, inherited)
    backwards = sides.is_reversed(*languages)
    fixed = inherited.get("translate") == "no"
    for segment in _version_2(unit) if unit.tag == "unit" else _version_1(unit):
        source, target, status, draft = segment[:4]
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
        elif fixed and (status not in CONFIRMED or source == target):
            fault = "marked not to translate"
        else:
            fault = _fault(source, target, status, draft, reading)
        place = _place(unit, inherited.get("original", ""), segment.part)
        origin = origin_of(*place, segment.user, segment.date)
        if backwards:
            yield Unit(target, source, line, fault, None, origin)
        else:
            yield Unit(source, target, line, fault, draft.text, origin, draft.origin)


def is_header(unit: Element) -> bool:
    return unit.get("restype") == "x-gettext-domain-header"


def inherited_by(found: Found) -> dict[str, str]:
    """A unit's attributes, over those of the elements round it."""
    outer = {key: value for _, each in found.ancestors for key, value in each.items()}
    return outer | found.element.attrib


def languages_of(unit: Element, inherited: dict[str, str]) -> tuple[str | None, str | None]:
    return (
        _language(unit, "source", inherited.get("source-language") or inherited.get("srcLang")),
        _language(unit, "target", inherited.get("target-language") or inherited.get("trgLang")),
    )


def original_data(element: Element) -> dict[str, str]:
    """The codes of an XLIFF 2 unit or match, by id."""
    return {code.get("id", ""): code.text or "" for code in element.findall("originalData/data")}


def trados_segments(unit: Element) -> dict[str | None, Element]:
    """By the id of their marks, in which Trados writes a split segment's space as _x0020_."""
    segments = unit.findall("seg-defs/seg")
    return {
        seg.get("id", "").replace(" ", gap): seg for seg in segments for gap in (" ", "_x0020_")
    }


def _language(unit: Element, side: str, of_file: str | None) -> str | None:
    text = unit.find(side)
    return of_file if text is None else text.get(XML_LANG) or of_file


def _fault(
    source: str, target: str, status: str | None, draft: _Draft, reading: Reading
) -> str | None:
    if status in CONFIRMED:
        return key_fault(source, target)
    if _is_rejection(status):
        return REJECTED
    # Many tools fill a new target with the source. A name or a code may rightly stay the same.
    if source == target and len(without_tags(source).split()) >= _FEWEST_WORDS_IN_A_COPY:
        return UNTRANSLATED
    own = draft.text if draft.is_own else None
    # An editor that drops the states has not confirmed our drafts by that.
    is_draft = status or (own and normalize(own) == normalize(target))
    return (reading.draft(target, own) if is_draft else None) or key_fault(source, target)


def _version_2(unit: Element) -> Iterator[_Segment]:
    data, segments = original_data(unit), unit.findall("segment")
    # A match refers to a segment, or to a mark within it.
    offers = [m for m in unit.findall("matches/match") if m.get("type") == "mt" or _is_own(m)]
    matches = {re.split("[#/=]", match.get("ref", ""))[-1]: match for match in _best_last(offers)}
    for segment in segments:
        source, target = (segment_text(segment.find(side), data) for side in ("source", "target"))
        marks = (m for m in segment.findall("source/mrk") if segment_text(m, data) == source)
        match = next((matches[i] for e in (segment, *marks) if (i := e.get("id")) in matches), None)
        draft = _Draft() if match is None else _offered(match, data | original_data(match))
        state, qualifier = segment.get("state"), segment.get("subState", "")
        part = segment.get("id") if len(segments) > 1 else ""
        status = _unless_raw_mt(state, qualifier, target, draft.text)
        yield _Segment(source, target, status, draft, part)


def _version_1(unit: Element) -> Iterator[_Segment]:
    target, drafts = unit.find("target"), _drafts(unit)
    attributes = {} if target is None else target.attrib
    sources, targets = _marked(unit.find("seg-source")), _marked(target)
    # Trados has a status for each segment.
    trados, by_mark = unit.findall("seg-defs/seg"), trados_segments(unit)
    if sources and targets and set(targets) <= set(sources):
        for mid, source in sources.items():
            text, seg = targets.get(mid, ""), by_mark.get(mid)
            whole = drafts.get(None) if len(sources) == 1 else None
            draft = drafts.get(mid) or whole or _trados_draft(seg, text)
            status = _trados_status(seg) if trados else _status(unit, attributes, text, draft.text)
            yield _Segment(source, text, status, draft, mid, *_last_change(unit, seg))
        return
    seg = trados[0] if len(trados) == 1 else None
    draft = drafts.get(None) or _trados_draft(seg, segment_text(target))
    texts = [segment_text(unit.find("source")), segment_text(target), draft.text or ""]
    if f"{_PHRASE}confirmed" in unit.attrib:
        texts = [_PHRASE_CODE.sub(_phrase_tag, text) for text in texts]
    source, text, draft = texts[0], texts[1], draft._replace(text=texts[2] or None)
    status = _status(unit, attributes, text, draft.text)
    if trados:
        status = next((s for s in map(_trados_status, trados) if s not in CONFIRMED), "Translated")
    yield _Segment(source, text, status, draft, "", *_last_change(unit, seg))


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


def _drafts(unit: Element) -> dict[str | None, _Draft]:
    """For each segment's id, or under None for the whole unit: ours, or else the first."""
    if unit.get(f"{_PHRASE}trans-origin") == "tm":  # MT was on offer, but was not used.
        return {}
    offers = [offer for offer in unit.findall("alt-trans") if _is_own(offer) or _is_mt(offer)]
    for kind in "10":  # memoQ's MT, and its match
        offers += unit.findall(f"insertedmatch[@matchtype='{kind}']")
    drafts = ((one.get("mid"), _offered(one, {})) for one in _best_last(offers))
    return {mid: draft for mid, draft in drafts if draft.text}


def _best_last(offers: list[Element]) -> list[Element]:
    return sorted(offers, key=_is_own, reverse=True)[::-1]


def _offered(offer: Element, data: dict[str, str]) -> _Draft:
    text, own = segment_text(offer.find("target"), data) or None, _own_origin(offer)
    if not own and offer.get("matchtype") == "0":
        return _Draft(text, _match_origin(offer.get("matchrate", "")))
    return _Draft(text, own, bool(own))


def _trados_draft(seg: Element | None, target: str) -> _Draft:
    """An edit moves a segment's origin, with its values, into `prev-origin`."""
    chain = [] if seg is None else [seg, *seg.iter("prev-origin")]
    start = next((one for one in chain if one.get("origin") != "interactive"), None)
    if seg is None or start is None:
        return _Draft()
    if own := origin_named(start.get("origin-system", "")):
        return _Draft(seg.findtext(f".//value[@key='{TRADOS_DRAFT}']") or None, own, True)
    # Of its own drafts, Trados keeps no text. An exact match that is not edited is still there.
    is_match = start is seg and seg.get("origin") in ("tm", "document-match")
    is_exact = is_match and _match_origin(seg.get("percent", "")) == MEMORY
    return _Draft(target or None, MEMORY) if is_exact else _Draft()


def _match_origin(percent: str) -> str | None:
    if not re.fullmatch("[1-9][0-9]{0,2}", percent):
        return None
    return MEMORY if int(percent) >= 100 else FUZZY


def _own_origin(offer: Element) -> str | None:
    return origin_named(offer.get("origin") or offer.get("source", "").removeprefix("MT / "))


def _is_own(offer: Element) -> bool:
    return _own_origin(offer) is not None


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
