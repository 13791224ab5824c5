"""HTML, Markdown and ICU messages as segments of text, tags and placeholders, and back."""

import re
from functools import partial
from typing import Literal

from freshmt.errors import InputError
from freshmt.text.structure import html, icu, markdown, marks
from freshmt.text.structure.document import Document, Parser, plain, verbatim

__all__ = ["MAX_CHARACTERS", "Document", "Format", "parse", "training_text"]

Format = Literal["text", "html", "markdown"]

MAX_CHARACTERS = 2_000_000

_MAY_BE_MARKUP = re.compile(r"[<{*_`~\]\n]")
_MAY_BE_PREFIX = frozenset(" \t>-+#0123456789")
_UNUSUAL_TAG = re.compile(
    r"""<(?: ! | (?:code|kbd|pre|samp|script|style|bpt|ept|it|ut|ph)\b
           | [^<>]*?(?:translate|mtype)
           | (?<=[^\W\d_]<) [^<>]*+> (?:<[^<>]*+>){0,7} [^\W\d_] )  # inside a word
    """,
    re.VERBOSE | re.IGNORECASE,
)
_UNUSUAL_ATTRIBUTE = re.compile(r"""(?i:alt|title|placeholder)\s*=|=\s*(?:"[^"<]*|'[^'<]*)<""")


def parse(text: str, format: Format | None, target_language: str) -> Document:
    """Raises `InputError` for markup that is too long, or has too many ICU branches."""
    is_text = format in (None, "text")
    has_markup = not is_text or _MAY_BE_MARKUP.search(text)
    if not (has_markup or (text[:1] in _MAY_BE_PREFIX and markdown.has_prefix(text))):
        return plain(text)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text has over {MAX_CHARACTERS:,} characters. Send it in parts.")
    if is_text:
        return icu.message(text, target_language, _text)
    blocks: Parser = partial(_html, language=target_language)
    if format == "markdown":
        blocks = partial(markdown.blocks, language=target_language, parse_html=blocks)
    # A message may hold blocks, as a block may hold messages.
    is_message = text.lstrip().startswith("{") and text.rstrip().endswith("}")
    return icu.message(text, target_language, blocks) if is_message else blocks(text)


def training_text(text: str) -> str:
    """One side of a pair as an engine would be given it, but for attributes and line prefixes."""
    if not _MAY_BE_MARKUP.search(text) or len(text) > MAX_CHARACTERS:
        return text
    if "{" in text:
        try:
            text = icu.other_branch(text)
        except InputError:
            return text
    if not (marks.SIGN.search(text) or _UNUSUAL_TAG.search(text)):
        return text
    seen: list[str] = []

    def note(masked: str) -> Document:
        seen.append(next(iter(html.whole_words(masked).segments), masked))
        return verbatim(masked)

    html.inline(text, partial(marks.inline, parse=note))
    return seen[0]


def _text(text: str) -> Document:
    signs = (marks.SIGN, _UNUSUAL_TAG, _UNUSUAL_ATTRIBUTE)
    if not (any(sign.search(text) for sign in signs) or markdown.has_prefix(text)):
        return plain(text)
    lines = partial(markdown.lines, parse=partial(marks.inline, parse=html.whole_words))
    return html.blocks(text, partial(html.inline, parse=lines), is_html=False)


def _html(text: str, language: str) -> Document:
    run = partial(html.inline, parse=html.unwrapped, backticks=False)
    return html.blocks(text, partial(icu.message, language=language, parse=run), is_html=True)
