"""Which columns hold the text, and one row's unit."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from freshmt.errors import InputError
from freshmt.formats import labels
from freshmt.formats.languages import SOURCE, TARGET, Sides, words_of, wrong_languages
from freshmt.formats.origins import origin_of
from freshmt.formats.units import Origin, Reading, Unit
from freshmt.text.normalize import normalize

ASK = "Name the columns: --columns SOURCE,TARGET or SOURCE,MT,POST_EDIT, by heading or number."

# What a spreadsheet leaves of text that began with - or =, or of a failed look-up.
_ERROR = re.compile(r"#(N/A|NV|[A-ZÄÖÜ¡¿/0]{3,12}[!?]|#+)|Err:\d+")
_LIKE_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|[^\W\d_]{3}.{1,7}\d\d")
# The headings for each field of an origin, best first, without their spaces.
_ORIGIN = (
    ("document", "documentname", "documentid"),
    ("segmentid", "id"),
    ("user", "username", "modifiedby", "changedby", "translator", "author", "createdby"),
    ("modified", "modifiedat", "updatedat", "changedate", "timestamp", "date", "time", "createdat"),
)


class NotText(str):
    """A value that was not kept as text, so that nobody can tell how it was typed."""


@dataclass(frozen=True)
class Columns:
    # What each holds, and its place in a row.
    places: dict[int, int]
    reading: Reading
    sides: Sides
    # The place of each field of an origin, if any has one.
    origin_places: tuple[int | None, ...] = ()

    def unit(self, cells: Sequence[str], line: int, fault: str | None = None) -> Unit:
        found = {holds: cells[i] for holds, i in self.places.items() if i < len(cells)}
        source, target = found.get(SOURCE, ""), found.get(TARGET, "")
        if labels.FUZZY in found:
            source, target = _as_before_weblate(source), _as_before_weblate(target)
        for text in (source, target):
            if isinstance(text, NotText):
                fault = "not stored as text"
            elif _ERROR.fullmatch(text):
                fault = "a spreadsheet error"
        if found.get(labels.FUZZY, "").strip().lower() in ("true", "yes", "1", "fuzzy"):
            fault = fault or self.reading.draft()
        languages = found.get(labels.SOURCE_LANGUAGE), found.get(labels.TARGET_LANGUAGE)
        if any(languages):
            backwards = self.sides.is_reversed(*(self._tag(text) for text in languages))
            if backwards is None:
                return Unit(source, target, line, wrong_languages(*languages))
            if backwards:
                return Unit(target, source, line, fault, None, self._origin(cells))
        return Unit(source, target, line, fault, found.get(labels.MT) or None, self._origin(cells))

    def _origin(self, cells: Sequence[str]) -> Origin:
        if not self.origin_places:
            return Origin()
        *names, date = (
            "" if i is None or i >= len(cells) else cells[i] for i in self.origin_places
        )
        document, segment, user = ("" if _is_no_name(name) else name for name in names)
        origin = origin_of(document, segment, user, date)
        if origin.time is None and _LIKE_DATE.search(date):
            self.sides.warn_once(
                "dates that are unclear or in the future are left out. "
                "Write them as 2024-05-31 or 2024-05-31T14:00+02:00."
            )
        return origin

    def _tag(self, text: str | None) -> str | None:
        label = labels.label_of(text or "", self.reading.source, self.reading.target)
        return (label and label.tag) or text


def is_header(cells: Sequence[str], reading: Reading) -> bool:
    if named := [column for column in reading.columns if not column.isdecimal()]:
        return set(map(_folded, named)) <= set(map(_folded, cells))
    return {SOURCE, TARGET} <= set(labels.best_labelled(cells, reading.source, reading.target))


def find_columns(header: Sequence[str], where: str, reading: Reading, sides: Sides) -> Columns:
    """Call with cells that `is_header` accepts, or with none if all columns are given by number."""
    found = labels.best_labelled(header, reading.source, reading.target)
    if reading.columns:
        kinds = (SOURCE, labels.MT, TARGET) if len(reading.columns) == 3 else (SOURCE, TARGET)
        found.pop(labels.MT, None)
        for holds, column in zip(kinds, reading.columns, strict=True):
            named = [i for i, cell in enumerate(header) if _folded(cell) == _folded(column)]
            found[holds] = [int(column) - 1] if column.isdecimal() else named
    for side, language in ((SOURCE, reading.source), (TARGET, reading.target)):
        if len(found[side]) > 1:
            rivals = " and ".join(f"{i + 1} ({header[i].strip()})" for i in found[side])
            raise InputError(f"{where}: columns {rivals} could each be the {language} text. {ASK}")
        if not reading.columns:
            label = labels.label_of(header[found[side][0]], reading.source, reading.target)
            if label and label.tag:
                sides.use(label.tag)
                # These columns are fixed, whichever language a row was first written in.
                found.pop(labels.SOURCE_LANGUAGE, None)
                found.pop(labels.TARGET_LANGUAGE, None)
    places = {holds: i[0] for holds, i in found.items() if len(i) == 1}
    return Columns(places, reading, sides, _origin_places(header, places.values()))


def _origin_places(header: Sequence[str], taken: Collection[int]) -> tuple[int | None, ...]:
    """`id` is also Indonesian, so a column of text is left out."""
    headings = {
        re.sub("^meta(data)?", "", "".join(words_of(cell))): i
        for i, cell in enumerate(header)
        if i not in taken
    }
    places = tuple(next((headings[n] for n in names if n in headings), None) for names in _ORIGIN)
    return places if set(places) != {None} else ()


def _is_no_name(cell: str) -> bool:
    return isinstance(cell, NotText) or bool(_ERROR.fullmatch(cell))


def _as_before_weblate(text: str) -> str:
    """Weblate, whose tables have a column `fuzzy`, disarms what Excel would take for a formula."""
    return text[1:-1].replace("\\|", "|") if re.fullmatch(r"(?s)'[-=+@|%].*'", text) else text


def _folded(text: str) -> str:
    return normalize(text).casefold()
