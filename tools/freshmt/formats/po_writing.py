"""Fills the empty entries of a PO file or template. Every other line stays as it was."""

import re
from collections.abc import Iterator, Sequence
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
from freshmt.formats.languages import Sides, is_language
from freshmt.formats.po import draft_comment, is_message, with_header
from freshmt.formats.po_entries import CHARSET, Entry, po_entries, quoted
from freshmt.formats.po_plurals import Form, forms_of, numbers_by_form, usual_plural_forms
from freshmt.formats.units import CREDITS, OtherFileError, Reading
from freshmt.textfile import Encoding, encoding_of

# What xgettext writes, and what msginit --no-translator puts in its place.
_UNSET = {
    "Last-Translator": ("FULL NAME", "Automatically generated"),
    "Language-Team": ("LANGUAGE", "none"),
}


@dataclass(kw_only=True)
class _Message(Blank):
    form: Form
    encoding: Encoding

    @property
    def for_engine(self) -> str:
        return self.form.sampled(self.source)

    @property
    def for_memory(self) -> str | None:
        return self.source if self.form.is_main else self.form.sample and self.for_engine

    def write(self, translation: str, from_engine: bool) -> Written:
        if self.form.sample and from_engine:
            placeholder, number = self.form.sample
            around = re.split(rf"(?<!\d){number}(?!\d)", translation)
            if len(around) != 2:
                raise UnfitError(f"its translation has lost {placeholder}")
            translation = placeholder.join(around)
        if not self.encoding.has(translation):
            raise UnfitError(
                f"its translation cannot be written in {self.encoding.label}. "
                "Convert the file with `msgconv -t UTF-8`"
            )
        return Written(translation, translation)


def po_parts(path: Path, reading: Reading) -> Iterator[Part]:
    found, entries = with_header(po_entries(path))
    header = found.fields() if found else {}
    is_template, sides = path.suffix.lower() == ".pot", Sides(path, reading)
    language = None if is_template else header.get("Language") or _language_by_place(path)
    if language and sides.is_reversed(None, language):
        raise OtherFileError(
            f"{path}: is in {language:.20}, the source language. To use it as a template, "
            "name it .pot."
        )
    check_direction(path, sides, header.get("X-Source-Language"), language)
    changes = _header_changes(path, header, language or reading.target, is_template)
    numbers = numbers_by_form((header | changes).get("Plural-Forms", ""))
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
            wanted = forms_of(entry.texts, numbers)
            blanks = [
                _Message(form.source, entry.line, form=form, encoding=encoding)
                for form in wanted
                if not entry.texts.get(form.keyword)
            ]
            render = partial(_filled, entry, [one.keyword for one in wanted], blanks, encoding)
            yield Part(render, sum(map(len, entry.lines)), blanks, len(wanted) - len(blanks))


def _language_by_place(path: Path) -> str | None:
    """Django's makemessages, and older catalogues, leave it to the folder's name or their own."""
    if path.parent.name == "LC_MESSAGES":
        return path.parent.parent.name
    return path.stem if len(path.stem.partition("_")[0]) == 2 and is_language(path.stem) else None


def _header_changes(
    path: Path, header: dict[str, str], language: str, is_template: bool
) -> dict[str, str]:
    """A template gets all of the target's header; a catalogue only what its drafts need."""
    changes = {}
    if not re.search("charset=(?!CHARSET|(US-)?ASCII)", header.get("Content-Type", ""), re.I):
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    if is_template or (
        not numbers_by_form(header.get("Plural-Forms", ""))
        and any("msgid_plural" in entry.texts for entry in po_entries(path))
    ):
        changes["Plural-Forms"] = usual_plural_forms(language)
    if is_template:
        changes["Language"] = language.replace("-", "_")
        changes["PO-Revision-Date"] = f"{datetime.now(UTC):%Y-%m-%d %H:%M%z}"
        for name, (unset, value) in _UNSET.items():
            if header.get(name, unset).startswith(unset):
                changes[name] = value
    return changes


def _filled(
    entry: Entry,
    keywords: list[str],
    blanks: list[_Message],
    encoding: Encoding,
    drafts: Sequence[Draft | None],
) -> bytes:
    made = {one.form.keyword: draft for one, draft in zip(blanks, drafts, strict=True) if draft}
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
