"""gettext's PO as pairs, and the comment in which an entry keeps its draft."""

import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from freshmt.formats.drafts import TOOL, Draft
from freshmt.formats.languages import Sides
from freshmt.formats.po_entries import Entry, po_entries, quoted, unquoted
from freshmt.formats.po_plurals import Form, Numbers, forms_of, numbers_by_form, plural_rule
from freshmt.formats.units import (
    UNTRANSLATED,
    OtherFileError,
    Reading,
    Unit,
    key_fault,
)

# KDE's way to ask for the translators' names.
_KDE_CREDITS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")
_DRAFT = re.compile(
    rf'{TOOL} (\w+)(?: \d+%)?, for (msgstr(?:\[\d+\])?) of (\w+): ("(?:[^"\\]|\\.)*+")'
)


def read_po(path: Path, reading: Reading) -> Iterator[Unit]:
    found, entries = with_header(po_entries(path, reading.encoding))
    header = found.fields() if found else {}
    backwards = _is_reversed(header, path, reading)
    plural_forms = header.get("Plural-Forms", "")
    rule, numbers = plural_rule(plural_forms) or (lambda n: n != 1), numbers_by_form(plural_forms)
    for entry in filter(is_message, entries):
        forms, drafts = [Form("msgstr", entry.texts["msgid"])], _drafts(entry)
        if "msgid_plural" in entry.texts:
            forms = _forms_to_learn(entry, (rule(1), rule(5)), numbers)
        for form in forms:
            written = entry.texts.get(form.keyword, "")
            source, target = form.sampled(form.source), form.sampled(written)
            text, origin = drafts.get((form.keyword, _checksum(entry)), (None, None))
            mt, fault = text and form.sampled(text), None
            if entry.is_fuzzy:
                # msgmerge may have brought a draft here from another entry, with its comment.
                same = (one for one, _ in drafts.values() if reading.draft(written, one))
                fault = reading.draft(written, text or next(same, None))
            if entry.has_bad_escapes:
                fault = f"escapes that are not {entry.charset}"
            fault = (fault or key_fault(source, target)) if target else UNTRANSLATED
            if backwards:
                yield Unit(target, source, entry.line, fault)
            else:
                yield Unit(source, target, entry.line, fault, mt, mt_origin=origin)


def _forms_to_learn(entry: Entry, main: tuple[int, int], numbers: Numbers) -> list[Form]:
    """Those for one and for five, and each other that a number can tell from them."""
    keywords = [f"msgstr[{form:d}]" for form in main]
    # A language with one form has no counterpart of the singular.
    sources = zip(keywords, (entry.texts["msgid"], entry.texts["msgid_plural"]), strict=True)
    forms = {keyword: Form(keyword, source) for keyword, source in sources}
    for form in forms_of(entry.texts, numbers):
        target = entry.texts.get(form.keyword, "")
        if not form.is_main and form.sample and target.count(form.sample[0]) == 1:
            forms[form.keyword] = form
    return list(forms.values())


def with_header(entries: Iterator[Entry]) -> tuple[Entry | None, Iterator[Entry]]:
    """The header, and all the entries."""
    first = []
    for entry in entries:
        first.append(entry)
        if entry.texts:
            break
    return first[-1] if first[-1].is_header else None, chain(first, entries)


def is_message(entry: Entry) -> bool:
    return bool(entry.texts.get("msgid")) and entry.texts.get("msgctxt") not in _KDE_CREDITS


def draft_comment(entry: Entry, keyword: str, draft: Draft) -> str:
    """A translator's comment, since gettext's tools and editors keep no other kind."""
    score = "" if draft.score is None else f" {draft.score}%"
    return f"# {draft.maker}{score}, for {keyword} of {_checksum(entry)}: {quoted(draft.text)}"


def _drafts(entry: Entry) -> dict[tuple[str, str], tuple[str, str]]:
    """The newest for each keyword and checksum, with its origin. Editors may wrap a comment."""
    notes = "\n".join(line[2:] for line in entry.comments if line.startswith("# "))
    notes = re.sub(r"(?<=\w-)\n", "", notes).replace("\n", " ")
    return {
        (keyword, checksum): (unquoted(text), origin)
        for origin, keyword, checksum, text in _DRAFT.findall(notes)
    }


def _checksum(entry: Entry) -> str:
    """msgmerge copies a comment to each entry that is similar."""
    return f"{zlib.crc32(entry.texts['msgid'].encode()) & 0xFFFF:04x}"


def _is_reversed(header: dict[str, str], path: Path, reading: Reading) -> bool:
    source, target = header.get("X-Source-Language"), header.get("Language")
    sides = Sides(path, reading)
    backwards = sides.is_reversed(source, target)
    # Where a file does not say, its msgids are English.
    if backwards is None or (backwards and not source and not sides.is_reversed("en", target)):
        raise OtherFileError(
            f"{path}: translates {f'{source} ' if source else ''}into {target}, not "
            f"{reading.source} into {reading.target}. If its header is wrong, pass --languages."
        )
    if not source and not sides.of("en"):
        reading.warn(f"{path}: its msgids are taken for {reading.source}; it does not say.")
    if not target:
        reading.note(
            f"{path} has no `Language` header: its msgstrs are taken for {reading.target}."
        )
    return backwards
