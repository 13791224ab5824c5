"""Fills the empty segments of XLIFF 1.2 and 2, and marks them as XLIFF, Trados and memoQ do."""

import re
import uuid
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from freshmt.errors import InputError
from freshmt.formats.drafts import Draft, Part, check_direction, unchanged
from freshmt.formats.inline import MEMOQ, segment_text
from freshmt.formats.inline_writing import Inline, escaped, open_markers
from freshmt.formats.languages import Sides
from freshmt.formats.units import FUZZY, MEMORY, OtherFileError, Reading
from freshmt.formats.xliff import (
    CONFIRMED,
    TRADOS_DRAFT,
    inherited_by,
    is_header,
    languages_of,
    original_data,
    trados_segments,
)
from freshmt.formats.xml_splicing import Stretch, element_of, stretches, with_attributes
from freshmt.formats.xml_stream import DECLARED
from freshmt.text.markup import without_tags
from freshmt.textfile import Encoding, encoding_of

_MATCHES = {"xmlns:mtc": "urn:oasis:names:tc:xliff:matches:2.0"}
# Not `mt-suggestion`, which would hide that a translator has confirmed a draft as it was.
_QUALIFIERS = {MEMORY: "exact-match", FUZZY: "fuzzy-match"}
# An empty target that a reviewer has passed is meant to be empty. Tools say `translated` loosely.
_PASSED = CONFIRMED - {"translated"}
# Trados keeps locked text in units of their own, one for each place that refers to it.
_LOCKED_TEXT = re.compile(r'<[^<>]*\sxid="(lockTU_[^"]*)"[^<>]*>')
_MOST_LOCKED_TEXTS = 1000

Attributes = dict[str, str | None]


class _Segment(NamedTuple):
    source: Element
    target: Element | None
    # What has its status: XLIFF 2's segment, or Trados's definition of it.
    status: Element | None = None


Drafts = dict[_Segment, Draft]


def xliff_parts(path: Path, reading: Reading) -> Iterator[Part]:
    encoding, sides = encoding_of(path, DECLARED), Sides(path, reading)
    locked_texts: dict[str, str] = {}
    is_xliff = False
    yield unchanged(encoding.bom)
    for one in stretches(path, ("trans-unit", "unit"), ("xliff", "file")):
        if isinstance(one, str):
            yield unchanged(encoding.encode(one))
            continue
        element, inherited = one.found.element, inherited_by(one.found)
        if not (is_xliff := is_xliff or (element.tag == "xliff" and not one.found.ancestors)):
            break
        check_direction(path, sides, *languages_of(element, inherited))
        if element.tag in ("xliff", "file"):
            _name_target(one, reading.target)
            yield unchanged(encoding.encode(one.changed()))
            continue
        if any("memsource.com" in name for name in element.attrib):
            raise InputError(f"{path}: is Phrase's MXLIFF, which freshmt reads but cannot fill.")
        if element.get("id", "").startswith("lockTU_"):
            locked_texts[element.attrib["id"]] = one.raw.decode()
            if len(locked_texts) > _MOST_LOCKED_TEXTS:
                del locked_texts[next(iter(locked_texts))]
        wanted = _LOCKED_TEXT.findall(one.raw.decode()) if locked_texts else []
        own = {name: locked_texts[name] for name in wanted if name in locked_texts}
        yield _part(one, inherited, encoding, own)
    if not is_xliff:
        raise OtherFileError(f"{path}: is not XLIFF. Export it again.")


def _name_target(tag: Stretch, language: str) -> None:
    """XLIFF 2 demands it of a file with targets, and CAT tools of any."""
    element = tag.found.element
    source, target = (
        ("srcLang", "trgLang") if element.tag == "xliff" else ("source-language", "target-language")
    )
    if source in element.attrib and not element.get(target):
        tag.set(element, {target: language.replace("_", "-")})


def _part(
    unit: Stretch, inherited: dict[str, str], encoding: Encoding, locked_texts: dict[str, str]
) -> Part:
    element = unit.found.element
    data = original_data(element)
    segments = [
        one
        for one in ([] if is_header(element) else _segments(element))
        if without_tags(segment_text(one.source, data)).strip()
    ]
    is_locked = (
        inherited.get("translate") == "no"
        or element.get("approved") == "yes"
        or element.get(f"{MEMOQ}locked") in ("locked", "true")
        or element.get(f"{MEMOQ}status") in _PASSED
    )
    empty = [] if is_locked else [one for one in segments if _is_open(one)]
    if not empty:
        return unchanged(encoding.encode(unit.raw.decode()), len(segments))
    markers = open_markers(element)
    blanks = [Inline(unit, s.source, data, encoding, markers.get(s.source, ())) for s in empty]
    render = partial(_filled, unit, empty, encoding, locked_texts)
    return Part(render, len(unit.raw), blanks, len(segments) - len(empty))


def _segments(unit: Element) -> list[_Segment]:
    if unit.tag == "unit":
        sources = ((one.find("source"), one) for one in unit.findall("segment"))
        return [_Segment(s, one.find("target"), one) for s, one in sources if s is not None]
    source, target, marks = unit.find("source"), unit.find("target"), _marks(unit, "seg-source")
    targets = {mark.get("mid"): mark for mark in _marks(unit, "target")}
    if marks and (targets or _is_empty(target)):
        trados = trados_segments(unit)
        # A segment that a segmented target lacks was merged into another.
        return [
            _Segment(mark, targets.get(mark.get("mid")), trados.get(mark.get("mid")))
            for mark in marks
            if not targets or mark.get("mid") in targets
        ]
    return [] if source is None else [_Segment(source, target, unit.find("seg-defs/seg"))]


def _marks(unit: Element, side: str) -> list[Element]:
    return unit.findall(f"{side}//mrk[@mtype='seg']")


def _is_empty(target: Element | None) -> bool:
    return target is None or not (len(target) or (target.text or "").strip())


def _is_open(segment: _Segment) -> bool:
    marked = [one.attrib for one in segment[1:] if one is not None]
    return _is_empty(segment.target) and not any(
        one.get("locked") in ("true", "1") or (one.get("state") or one.get("conf")) in _PASSED
        for one in marked
    )


def _filled(
    unit: Stretch,
    segments: list[_Segment],
    encoding: Encoding,
    locked_texts: dict[str, str],
    drafts: Sequence[Draft | None],
) -> bytes:
    element = unit.found.element
    made = {segment: draft for segment, draft in zip(segments, drafts, strict=True) if draft}
    if made and element.tag == "unit":
        _fill_version_2(unit, made)
    elif made and element.find("seg-defs") is not None:
        _fill_target(unit, made, {}, locked_texts)
        _mark_for_trados(unit, made, encoding)
    elif made and f"{MEMOQ}status" in element.attrib:
        _fill_target(unit, made, {}, {})
        _mark_for_memoq(unit, *next(iter(made.items())))
    elif made:
        qualifiers = {_QUALIFIERS.get(draft.origin, "leveraged-mt") for draft in made.values()}
        qualifier = qualifiers.pop() if len(qualifiers) == 1 else None
        state = {"state": "needs-review-translation", "state-qualifier": qualifier}
        _fill_target(unit, made, state, {})
        _add_alternatives(unit, made)
    return encoding.encode(unit.changed())


def _fill_target(
    unit: Stretch, made: Drafts, attributes: Attributes, locked_texts: dict[str, str]
) -> None:
    """Of XLIFF 1.2."""
    element, first = unit.found.element, next(iter(made))
    target, segmented = element.find("target"), element.find("seg-source")
    own = partial(_with_own_locked_texts, unit, locked_texts)
    if first.source.tag != "mrk":
        content = own(made[first].markup)
    elif target is not None and first.target is not None:
        marks = {one.target: own(draft.markup) for one, draft in made.items()}
        content = _with_marks(unit, target, {m: marks[m] for m in target.iter() if m in marks})
    else:
        # What stands between the segments is copied.
        assert segmented is not None
        new = {one.source: draft.markup for one, draft in made.items()}
        marks_ = {mark: new.get(mark, "") for mark in _marks(element, "seg-source")}
        content = own(_with_marks(unit, segmented, marks_))
    _put_target(unit, first.source if segmented is None else segmented, target, content, attributes)


def _with_marks(unit: Stretch, parent: Element, contents: dict[Element, str]) -> str:
    new = {mark: element_of(unit.start_tag(mark), content) for mark, content in contents.items()}
    return unit.content_with(parent, new)


def _put_target(
    unit: Stretch, source: Element, target: Element | None, content: str, attributes: Attributes
) -> None:
    if target is not None:
        unit.replace(target, element_of(unit.start_tag(target), content, attributes))
        return
    space: Attributes = {"xml:space": source.get("http://www.w3.org/XML/1998/namespace}space")}
    unit.after(source, element_of(f"<{unit.prefix(source)}target>", content, space | attributes))


def _with_own_locked_texts(unit: Stretch, locked_texts: dict[str, str], markup: str) -> str:
    def copy(code: re.Match[str]) -> str:
        if code[1] not in locked_texts:
            return code[0]
        name = f"lockTU_{uuid.uuid5(uuid.NAMESPACE_URL, code[1])}"
        unit.before(unit.found.element, locked_texts[code[1]].replace(code[1], name, 1))
        number = 10**8 + zlib.crc32(name.encode()) % 10**9
        return with_attributes(code[0], {"id": f"locked{number}", "xid": name})

    return _LOCKED_TEXT.sub(copy, markup)


def _sides(unit: Stretch, segment: _Segment, draft: Draft) -> str:
    """The source and the draft, for an element that records a match."""
    prefix = unit.prefix(segment.source)
    sides = ("source", unit.content(segment.source)), ("target", draft.markup)
    return "".join(element_of(f"<{prefix}{name}>", content) for name, content in sides)


def _add_alternatives(unit: Stretch, made: Drafts) -> None:
    element = unit.found.element
    # The schema wants other namespaces' elements last.
    core = ("source", "seg-source", "target")
    last = [child for child in element if child.tag in core][-1]
    for segment, draft in made.items():
        attributes = {
            "mid": segment.source.get("mid"),
            "origin": draft.maker,
            "match-quality": _percent(draft),
        }
        prefix = unit.prefix(element)
        target = element_of(f"<{prefix}target>", draft.markup)
        unit.after(last, element_of(f"<{prefix}alt-trans>", target, attributes))


def _mark_for_trados(unit: Stretch, made: Drafts, encoding: Encoding) -> None:
    for (_, _, seg), draft in made.items():
        if seg is None:
            continue
        attributes = {
            "conf": "Draft",
            "origin": "mt" if draft.score is None else "tm",
            "origin-system": draft.maker,
            "percent": _percent(draft),
            "text-match": None,
        }
        value = element_of(
            f"<{unit.prefix(seg)}value>", escaped(draft.text, encoding), {"key": TRADOS_DRAFT}
        )
        earlier = {old: "" for old in seg.findall("value") if old.get("key") == TRADOS_DRAFT}
        content = unit.content_with(seg, earlier) + value
        unit.replace(seg, element_of(unit.start_tag(seg), content, attributes))


def _mark_for_memoq(unit: Stretch, segment: _Segment, draft: Draft) -> None:
    element, is_mt = unit.found.element, draft.score is None
    found = re.search(r"\s([^\s=:]+:)status\s*=", unit.start_tag(element))
    prefix = found[1] if found else "mq:"
    status = "MachineTranslated" if is_mt else "PreTranslated"
    unit.set(element, {f"{prefix}status": status, f"{prefix}percent": _percent(draft)})
    attributes: Attributes = {
        "matchtype": "1" if is_mt else "0",
        "source": "MT / " * is_mt + draft.maker,
        "matchrate": _percent(draft) or "0",
    }
    match = element_of(f"<{prefix}insertedmatch>", _sides(unit, segment, draft), attributes)
    if (earlier := element.find("insertedmatch")) is not None:
        unit.replace(earlier, match)
    else:
        unit.after(element[-1], match)


def _fill_version_2(unit: Stretch, made: Drafts) -> None:
    element, matches = unit.found.element, []
    taken = {one.get("id") for one in element.iter()}
    free = (name for number in count(1) if (name := f"s{number}") not in taken)
    data = {one.get("id"): unit.whole(one) for one in element.findall("originalData/data")}
    for segment, draft in made.items():
        assert segment.status is not None
        name = segment.status.get("id") or next(free)
        unit.set(segment.status, {"id": name, "state": "initial", "subState": None})
        _put_target(unit, segment.source, segment.target, draft.markup, {})
        attributes = {
            "ref": f"#{name}",
            "type": "mt" if draft.score is None else "tm",
            "origin": draft.maker,
            "similarity": _percent(draft),
        }
        # A match has its own copy of the codes that it refers to.
        used = (v for one in segment.source.iter() for k, v in one.items() if "dataRef" in k)
        if codes := "".join(data.get(name, "") for name in dict.fromkeys(used)):
            codes = element_of(f"<{unit.prefix(element)}originalData>", codes)
        matches.append((codes + _sides(unit, segment, draft), attributes))
    if (earlier := element.findall("matches/match")) != []:
        for content, attributes in matches:
            unit.before(earlier[0], element_of("<mtc:match>", content, _MATCHES | attributes))
    else:
        content = "".join(element_of("<mtc:match>", *match) for match in matches)
        unit.before(element[0], element_of("<mtc:matches>", content, {**_MATCHES}))


def _percent(draft: Draft) -> str | None:
    return None if draft.score is None else str(draft.score)
