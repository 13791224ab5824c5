"""Fills the empty entries of a PO file or template. Every other line stays as it was."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from freshmt.formats.drafts import (
    Blank,
    Draft,
    Part,
    UnfitError,
    Written,
    check_direction,
    unchanged,
)
from freshmt.formats.languages import Sides
from freshmt.formats.po import draft_comment, is_message, plural_rule, with_header
from freshmt.formats.po_entries import CHARSET, Entry, po_entries, quoted
from freshmt.formats.units import CREDITS, Reading
from freshmt.text.markup import POSITIONAL, find_markup
from freshmt.text.normalize import primary_language
from freshmt.textfile import Encoding, encoding_of

_MOST_FORMS = 10
# The most ordinary first.
_NUMBERS = (1, *range(3, 120), 2, 0, 1_000_000)
_COUNT = re.compile(r"%(?:\d\$)?l{0,2}[diu]|%\(\w+\)[di]|\W+(?:count|counter|n|num|number)\b.*")
# What xgettext writes, and what msginit --no-translator puts in its place.
_UNSET = {
    "Last-Translator": ("FULL NAME", "Automatically generated"),
    "Language-Team": ("LANGUAGE", "none"),
}
# The numbers that take each plural form.
Forms = list[list[int]]


@dataclass(kw_only=True)
class _Message(Blank):
    keyword: str
    encoding: Encoding
    # A placeholder, and the number that an engine sees there so that it can choose the form.
    sample: tuple[str, str] | None = None

    @property
    def for_engine(self) -> str:
        return self.source.replace(*self.sample) if self.sample else self.source

    def write(self, translation: str, from_engine: bool) -> Written:
        if self.sample and from_engine:
            placeholder, number = self.sample
            translation, found = re.subn(rf"(?<!\d){number}(?!\d)", placeholder, translation)
            if found != 1:
                raise UnfitError(f"its translation has lost {placeholder}")
        if not self.encoding.has(translation):
            raise UnfitError(
                f"its translation cannot be written in {self.encoding.label}. "
                "Convert the file with `msgconv -t UTF-8`"
            )
        return Written(translation, translation)


def po_parts(path: Path, reading: Reading) -> Iterator[Part]:
    found, entries = with_header(po_entries(path))
    header = found.fields() if found else {}
    # Django's makemessages leaves the language to the folder's name.
    folder = path.parent.parent.name if path.parent.name == "LC_MESSAGES" else None
    is_template = path.suffix.lower() == ".pot"
    language = None if is_template else header.get("Language") or folder
    check_direction(path, Sides(path, reading), header.get("X-Source-Language"), language)
    changes = _header_changes(path, header, language or reading.target, is_template)
    forms = _forms((header | changes).get("Plural-Forms", ""))
    encoding = encoding_of(path, CHARSET)
    if "Content-Type" in changes and not encoding.bom:
        encoding = Encoding("utf-8")
    yield unchanged(encoding.bom)
    if changes and found is None:
        lines = ['msgid ""', 'msgstr ""', *(quoted(f"{k}: {v}\n") for k, v in changes.items())]
        yield unchanged(encoding.encode("\n".join([*lines, "", ""])))
    for entry in entries:
        if entry is found and changes:
            yield unchanged(encoding.encode(_new_header(entry, changes, is_template)))
        elif not is_message(entry) or entry.texts["msgid"] in CREDITS:
            yield unchanged(encoding.encode("".join(entry.lines)))
        else:
            wanted = _messages(entry, forms, encoding)
            blanks = [one for one in wanted if not entry.texts.get(one.keyword)]
            render = partial(_filled, entry, [one.keyword for one in wanted], blanks, encoding)
            yield Part(render, sum(map(len, entry.lines)), blanks, len(wanted) - len(blanks))


def _header_changes(
    path: Path, header: dict[str, str], language: str, is_template: bool
) -> dict[str, str]:
    """A template gets all of the target's header; a catalogue only what its drafts need."""
    changes = {}
    if not re.search("charset=(?!CHARSET|(US-)?ASCII)", header.get("Content-Type", ""), re.I):
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    if is_template or (
        not _forms(header.get("Plural-Forms", ""))
        and any("msgid_plural" in entry.texts for entry in po_entries(path))
    ):
        changes["Plural-Forms"] = _usual_plural_forms(language)
    if is_template:
        changes["Language"] = language.replace("-", "_")
        changes["PO-Revision-Date"] = f"{datetime.now(UTC):%Y-%m-%d %H:%M%z}"
        for name, (unset, value) in _UNSET.items():
            if header.get(name, unset).startswith(unset):
                changes[name] = value
    return changes


def _usual_plural_forms(language: str) -> str:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    for code in (language.replace("-", "_"), primary_language(language)):
        with suppress(UnknownLocaleError, ValueError):
            return str(get_plural(code).plural_forms)
    return "nplurals=2; plural=(n != 1);"


def _forms(plural_forms: str) -> Forms:
    """Empty if the header is not set, or is wrong."""
    count, rule = re.search(r"nplurals\s*=\s*(\d\d?)\b", plural_forms), plural_rule(plural_forms)
    if count and rule and int(count[1]) <= _MOST_FORMS:
        with suppress(ArithmeticError):
            return [[n for n in _NUMBERS if rule(n) == form] for form in range(int(count[1]))]
    return []


def _messages(entry: Entry, forms: Forms, encoding: Encoding) -> list[_Message]:
    singular, plural = entry.texts["msgid"], entry.texts.get("msgid_plural")
    if plural is None:
        return [_Message(singular, entry.line, keyword="msgstr", encoding=encoding)]
    messages = []
    for form, numbers in enumerate(forms):
        # `One file` will not do for a form that 21 takes too.
        spells_one = find_markup(singular) != find_markup(plural) and max(numbers, default=0) > 1
        is_singular = 1 in numbers and 5 not in numbers and not spells_one
        source = singular if is_singular else plural
        message = _Message(source, entry.line, keyword=f"msgstr[{form}]", encoding=encoding)
        # The memory has the forms for one and for five. For another, they are only close.
        if not is_singular and 5 not in numbers:
            message.best_score = 99
        if len(forms) > 2:
            message.sample = _sample(source, [n for n in numbers if is_singular or n != 1])
        messages.append(message)
    return messages


def _sample(source: str, numbers: list[int]) -> tuple[str, str] | None:
    placeholders = find_markup(source)
    counts = [one for one in placeholders if _COUNT.fullmatch(one)]
    number = next((str(n) for n in numbers if str(n) not in source), None)
    if len(counts) != 1 or not number or not re.search(rf"(?<!\S){re.escape(counts[0])} ", source):
        return None
    # Placeholders that are filled in by their order must be seen, to be kept in it.
    by_place = list(filter(POSITIONAL.fullmatch, placeholders))
    return None if counts[0] in by_place and len(by_place) > 1 else (counts[0], number)


def _filled(
    entry: Entry,
    keywords: list[str],
    blanks: list[_Message],
    encoding: Encoding,
    drafts: Sequence[Draft | None],
) -> bytes:
    made = {blank.keyword: draft for blank, draft in zip(blanks, drafts, strict=True) if draft}
    if not made:
        return encoding.encode("".join(entry.lines))
    lines, ending = entry.lines, _ending(entry.lines[entry.places["msgid"]])
    old = entry.strings()
    new = [line for k in entry.places if not k.startswith("msgstr") for line in old[k]]
    # A template's form that the language lacks goes, and one that it has too is added.
    translated = (k for k in old if k.startswith("msgstr") and entry.texts[k])
    for keyword in dict.fromkeys([*keywords, *translated]):
        if keyword in made or keyword not in old:
            new += _string(keyword, made[keyword].text if keyword in made else "")
        else:
            new += old[keyword]
    comments = lines[entry.first : min(entry.places.values())]
    own = next((n for n, line in enumerate(comments) if re.match("#[.:,|]", line)), len(comments))
    comments[own:own] = [draft_comment(entry, keyword, one) for keyword, one in made.items()]
    if not entry.is_fuzzy:
        n = next((n for n, line in enumerate(comments) if re.match("#[,|]", line)), len(comments))
        has_flags = comments[n:] and comments[n].startswith("#,")
        comments[n : n + bool(has_flags)] = [
            "#, fuzzy" + ("," + comments[n][2:] if has_flags else "")
        ]
    ended = (line if _ending(line, "") else line + ending for line in [*comments, *new])
    return encoding.encode("".join([*lines[: entry.first], *ended]))


def _string(keyword: str, text: str) -> list[str]:
    """A line for each line of the text, as gettext writes it."""
    lines = list(map(quoted, re.findall(r"[^\n]*\n|[^\n]+", text)))
    return [f'{keyword} ""', *lines] if len(lines) > 1 else [f"{keyword} {quoted(text)}"]


def _new_header(entry: Entry, changes: dict[str, str], is_template: bool) -> str:
    start, ending = entry.places["msgstr"], _ending(entry.lines[entry.places["msgid"]])
    before = [line for line in entry.lines[:start] if not is_template or line.strip() != "#, fuzzy"]
    text = "".join(f"{name}: {value}\n" for name, value in (entry.fields() | changes).items())
    return "".join([*before, *(line + ending for line in _string("msgstr", text))])


def _ending(line: str, otherwise: str = "\n") -> str:
    return line[len(line.rstrip("\r\n")) :] or otherwise
