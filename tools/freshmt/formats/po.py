"""gettext's PO. polib holds all that it is given, so it is given some entries at a time."""

import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polib
import webencodings

from freshmt.errors import InputError
from freshmt.formats.languages import Sides
from freshmt.formats.units import UNTRANSLATED, OtherFileError, Reading, Unit, key_fault
from freshmt.textfile import MAX_LINE, user_lines

_CHARSET = re.compile(rb'"Content-Type:[^"]*charset=([\w-]+)')
# polib takes the last character for the closing quote, whatever it is.
_WHOLE_LINE = re.compile(r'#.*|(msg\w+(\[\d+\])?\s*)?"(?:[^"\\]|\\.)*+"|', re.DOTALL)
# polib ends a line at each of these.
_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_STARTS_ENTRY = re.compile(r"(#~ )?msg(id|ctxt)\s|#(?!~)")
_KEYWORD = re.compile(r"^(#~ )?msg\w+(\[\d+\])?\s*")
_ESCAPES = re.compile(r"\\(?:\\|([0-3][0-7]{2}|[0-7]{1,2})|x([0-9a-fA-F]{1,2}))")
# In Shift JIS and its like, a character's later bytes may be ASCII.
_BYTES = re.compile("[\udc80-\udcff][\udc80-\udcff!-~]*")
# KDE's way to ask for the translators' names.
_CREDITS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")
_BLOCK_CHARACTERS = 50_000


def read_po(path: Path, reading: Reading) -> Iterator[Unit]:
    backwards, forms, charset = False, (0, 1), "utf-8"
    for before, catalogue in _catalogues(path, reading):
        is_joined = any(
            not e.msgid and "Language:" in e.msgstr for e in catalogue if not e.obsolete
        )
        if is_joined or (before and catalogue.metadata):
            raise InputError(f"{path}: has a second header. Add each catalogue by itself.")
        if not before:
            backwards = _is_reversed(catalogue.metadata, path, reading)
            forms = _plural_forms(catalogue.metadata)
            charset = _charset(catalogue.metadata, reading)
        for entry in catalogue[:-1]:
            if entry.obsolete or not entry.msgid or entry.msgctxt in _CREDITS:
                continue
            pairs = [(entry.msgid, entry.msgstr)]
            if entry.msgid_plural:
                # A language with one form has no counterpart of the singular.
                sources = dict(zip(forms, (entry.msgid, entry.msgid_plural), strict=True))
                pairs = [(text, entry.msgstr_plural.get(n, "")) for n, text in sources.items()]
            for pair in pairs:
                source, target = (_decoded(text, charset) for text in pair)
                fault = (reading.draft() if entry.fuzzy else None) or key_fault(source, target)
                if (source + target).count("\ufffd") > "".join(pair).count("\ufffd"):
                    fault = f"escapes that are not {charset}"
                sides = (target, source) if backwards else (source, target)
                yield Unit(
                    *sides, before + max(entry.linenum, 1), fault if target else UNTRANSLATED
                )


def _catalogues(path: Path, reading: Reading) -> Iterator[tuple[int, polib.POFile]]:
    block: list[str] = []
    before = size = 0
    complete = True
    for number, raw in enumerate(user_lines(path, reading.encoding, _CHARSET), 1):
        line = _as_polib_needs(raw)
        if not _WHOLE_LINE.fullmatch(line):
            raise _not_po(path, number)
        if complete and size > _BLOCK_CHARACTERS and _STARTS_ENTRY.match(line):
            yield before, _parse(block, path, before)
            block, before, size = [], number - 1, 0
        if line.startswith("msg"):
            complete = line.startswith("msgstr")
        elif line.startswith("#"):
            complete = line.startswith("#~ msgstr")
        # Of the comments, only the flags matter; but those of an obsolete entry go with it.
        block.append(line if not line.startswith("#") or line[1:2] in (",", "~") else "# ")
        if (size := size + len(line) + 1) > 5 * MAX_LINE:
            raise InputError(f"{path}, line {number}: an entry is too long. Shorten it.")
    yield before, _parse(block, path, before)


def _as_polib_needs(raw: str) -> str:
    """gettext allows some spellings that polib misreads or refuses."""
    line = _BREAKS.sub(" ", _ESCAPES.sub(_unescaped, raw)).strip()
    if line.startswith("domain "):
        return ""
    if line.startswith("#~") and not line.startswith("#~|"):
        line = f"#~ {line[2:].strip()}" if line[2:] else ""
    return _KEYWORD.sub(lambda found: f"{found[0].rstrip()} ", line) + '""' * bool(
        _KEYWORD.fullmatch(line)
    )


def _unescaped(found: re.Match[str]) -> str:
    """A byte that is given by number. The rest of its character may be on the next line."""
    if not found.lastindex:
        return found[0]
    byte = bytes([int(found[1], 8) if found[1] else int(found[2], 16)])
    return str(polib.escape(byte.decode("ascii", "surrogateescape")))


def _decoded(text: str, charset: str) -> str:
    return _BYTES.sub(
        lambda run: run[0].encode("ascii", "surrogateescape").decode(charset, "replace"), text
    )


def _charset(header: dict[str, str], reading: Reading) -> str:
    label = reading.encoding or header.get("Content-Type", "").partition("charset=")[2]
    known = webencodings.lookup(label)
    # No escape stands for half of a UTF-16 unit. The other two are no codecs of Python's.
    if not known or known.name.startswith(("utf-16", "x-user", "replacement")):
        return "utf-8"
    return str(known.codec_info.name)


def _parse(block: list[str], path: Path, before: int) -> polib.POFile:
    try:
        # One more entry makes polib notice one that is cut short before it.
        return polib.pofile("\n".join([*block, 'msgid "-"', 'msgstr ""']), encoding="utf-8")
    except OSError as error:
        line = re.search(r"line (\d+)", str(error))
        raise _not_po(path, before + min(int(line[1]) if line else 1, len(block))) from error


def _not_po(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not valid PO, or cut short. `msgfmt -c` says more.")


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


def _plural_forms(header: dict[str, str]) -> tuple[int, int]:
    """The forms for one thing, and for five."""
    if rule := re.search(r"plural\s*=([^;]+)", header.get("Plural-Forms", "")):
        with suppress(ValueError, ArithmeticError):
            form = gettext.c2py(rule[1])
            return form(1), form(5)
    return 0, 1
