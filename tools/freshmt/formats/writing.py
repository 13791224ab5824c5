"""Chooses the writer for a file, and is itself the writer of files in one language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from freshmt.errors import InputError
from freshmt.formats.drafts import Blank, Draft, Part, UnfitError, Written, unchanged
from freshmt.formats.units import OtherFileError, Reading
from freshmt.text.markup import has_words
from freshmt.text.structure import MAX_CHARACTERS, Document, Format, parse
from freshmt.text.structure.written import as_written, with_stand_ins
from freshmt.textfile import Encoding, encoding_of, user_chunks, user_lines, user_text

_DOCUMENTS: dict[str, Format] = {
    **{"md": "markdown", "markdown": "markdown", "txt": "text"},
    **{"html": "html", "htm": "html", "xhtml": "html"},
}
_CATALOGUES = ("po", "pot")
_XLIFF = ("xlf", "xliff", "xlf2", "sdlxliff", "mqxliff")
ENDINGS = tuple(f".{ending}" for ending in (*_CATALOGUES, *_XLIFF, *_DOCUMENTS))

_HTML_CHARSET = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)=["']?([\w-]+)""", re.I)
_BILINGUAL = re.compile(
    r"""(?:\s|\#.*)*+ msg(?:id|ctxt)\s*"
      | (?:\s|<!--(?s:.*?)-->|<[?!][^<>]*>)*+ <(?:\w+:)?(?:xliff|tmx)[\s>]""",
    re.VERBOSE,
)


def parts_of(path: Path, reading: Reading, format: Format | None = None) -> Iterator[Part]:
    """`format` is for a file in one language whose name does not show it."""
    ending = path.suffix[1:].lower()
    if ending in _CATALOGUES:
        from freshmt.formats.po_writing import po_parts

        return po_parts(path, reading)
    if ending in _XLIFF:
        from freshmt.formats.xliff_writing import xliff_parts

        return xliff_parts(path, reading)
    if not (format := format or _DOCUMENTS.get(ending)):
        raise OtherFileError(f"{path}: freshmt translates files named {', '.join(ENDINGS)}.")
    if is_bilingual(next(user_chunks(path), b"").decode("utf-8-sig", "replace")):
        raise InputError(f"{path}: holds two languages. Name it .po or .xlf, as its format is.")
    return _lines(path) if format == "text" else _document(path, format, reading.target)


def output_name(name: str) -> str:
    """A template that has been filled is a catalogue."""
    return name[:-1] if name.lower().endswith(".pot") else name


def is_bilingual(start: str) -> bool:
    """Whether text that was taken for plain text starts as PO, XLIFF or TMX does."""
    return _BILINGUAL.match(start) is not None


@dataclass
class _Line(Blank):
    def write(self, translation: str, from_engine: bool) -> Written:
        if not translation.strip():
            raise UnfitError("its translation is empty")
        return super().write(re.sub(r"[\r\n]+", " ", translation), from_engine)


def _lines(path: Path) -> Iterator[Part]:
    encoding = encoding_of(path)
    yield unchanged(encoding.bom)
    for number, line in enumerate(user_lines(path, whole=True), 1):
        text = line.rstrip("\r\n")
        if not has_words(text):
            yield unchanged(encoding.encode(line))
            continue
        document = Document([text], "".join).then(partial("{1}{0}".format, line[len(text) :]))
        blanks = [_Line(text, number, takes_fuzzy=False)]
        yield Part(partial(_rendered, document, encoding), len(line), blanks)


def _document(path: Path, format: Format, language: str) -> Iterator[Part]:
    declared, text = _HTML_CHARSET if format == "html" else None, ""
    for piece in user_text(path, None, declared):
        if len(text := text + piece) > MAX_CHARACTERS:
            raise InputError(f"{path}: has over {MAX_CHARACTERS:,} characters. Split it.")
    encoding = encoding_of(path, declared)
    yield unchanged(encoding.bom)
    try:
        document = parse(text, format, language)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    blanks = [
        _Marked(source, 0, takes_fuzzy=False, segment=segment, format=format, language=language)
        for source, segment in zip(as_written(document), document.segments, strict=True)
    ]
    yield Part(partial(_rendered, document, encoding), len(text), blanks)


@dataclass(kw_only=True)
class _Marked(Blank):
    """The memory knows it with its own marks and code, and an engine with their stand-ins."""

    segment: str
    format: Format
    language: str

    @property
    def for_engine(self) -> str:
        return self.segment

    def write(self, translation: str, from_engine: bool) -> Written:
        if from_engine:
            return Written(translation, translation)
        if text := with_stand_ins(translation, self.segment, self.format, self.language):
            return Written(text, text)
        raise UnfitError("its translation has other marks")


def _rendered(document: Document, encoding: Encoding, drafts: Sequence[Draft | None]) -> bytes:
    both = zip(document.segments, drafts, strict=True)
    return encoding.encode(document.render([one.text if one else source for source, one in both]))
