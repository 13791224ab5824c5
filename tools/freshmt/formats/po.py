"""gettext's PO as pairs, and the comment in which an entry keeps its draft."""

import gettext
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from freshmt.formats.drafts import TOOL, Draft
from freshmt.formats.languages import Sides
from freshmt.formats.po_entries import Entry, po_entries, quoted, unquoted
from freshmt.formats.units import UNTRANSLATED, OtherFileError, Reading, Unit, key_fault

# KDE's way to ask for the translators' names.
_KDE_CREDITS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")
_DRAFT = re.compile(
    rf'{TOOL} (\w+)(?: \d+%)?, for (msgstr(?:\[\d+\])?) of (\w+): ("(?:[^"\\]|\\.)*+")'
)


def read_po(path: Path, reading: Reading) -> Iterator[Unit]:
    found, entries = with_header(po_entries(path, reading.encoding))
    header = found.fields() if found else {}
    backwards = _is_reversed(header, path, reading)
    rule = plural_rule(header.get("Plural-Forms", "")) or (lambda number: int(number != 1))
    for entry in filter(is_message, entries):
        sources, drafts = {"msgstr": entry.texts["msgid"]}, _drafts(entry)
        if "msgid_plural" in entry.texts:
            # A language with one form has no counterpart of the singular.
            sources = {f"msgstr[{rule(1)}]": entry.texts["msgid"]}
            sources[f"msgstr[{rule(5)}]"] = entry.texts["msgid_plural"]
        for keyword, source in sources.items():
            target = entry.texts.get(keyword, "")
            mt, mt_origin = drafts.get(keyword, (None, None))
            fault = reading.draft(target, mt) if entry.is_fuzzy else None
            if entry.has_bad_escapes:
                fault = f"escapes that are not {entry.charset}"
            fault = (fault or key_fault(source, target)) if target else UNTRANSLATED
            if backwards:
                yield Unit(target, source, entry.line, fault)
            else:
                yield Unit(source, target, entry.line, fault, mt, mt_origin=mt_origin)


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


def plural_rule(plural_forms: str) -> Callable[[int], int] | None:
    """The form that each number takes, by the header of that name."""
    if found := re.search(r"plural\s*=([^;]+)", plural_forms):
        with suppress(ValueError, ArithmeticError):
            rule = gettext.c2py(found[1])
            rule(1), rule(5)
            return rule
    return None


def draft_comment(entry: Entry, keyword: str, draft: Draft) -> str:
    """A translator's comment, since gettext's tools and editors keep no other kind."""
    score = "" if draft.score is None else f" {draft.score}%"
    return f"# {draft.maker}{score}, for {keyword} of {_checksum(entry)}: {quoted(draft.text)}"


def _drafts(entry: Entry) -> dict[str, tuple[str, str]]:
    """The newest for each keyword, with its origin. Some editors wrap a long comment."""
    notes = "\n".join(line[2:] for line in entry.comments if line.startswith("# "))
    notes = re.sub(r"(?<=\w-)\n", "", notes).replace("\n", " ")
    return {
        keyword: (unquoted(text), origin)
        for origin, keyword, checksum, text in _DRAFT.findall(notes)
        if checksum == _checksum(entry)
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
