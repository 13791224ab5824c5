"""Raw text to Moses's escaped tokens, with tags left out and protected spans kept whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from freshmt.errors import InputError
from freshmt.text.markup import LATIN, TAG, spell_out, without_tags
from freshmt.text.normalize import normalize
from freshmt.text.perl import PerlFilter
from freshmt.text.segmenter import UNSPACED, is_unspaced, require_segmenter, segment
from freshmt.text.spans import Kind, SpanFinder, kind_of_token
from freshmt.text.structure import training_text

# The ampersand comes first, so that it is escaped first and restored last.
_ENTITIES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ENTITY_OR_BARE = re.compile("|".join(map(re.escape, [*_ENTITIES.values(), *_ENTITIES])))


def escape(text: str) -> str:
    for character, entity in _ENTITIES.items():
        text = text.replace(character, entity)
    return text


def unescape(text: str) -> str:
    """The exact inverse of `escape`."""
    if "&" in text:
        for character, entity in reversed(_ENTITIES.items()):
            text = text.replace(entity, character)
    return text


def escape_bare(text: str) -> str:
    """Escape text that may be escaped already: Moses's entities stay as they are."""
    return _ENTITY_OR_BARE.sub(lambda found: _ENTITIES.get(found[0], found[0]), text)


# The tokeniser's mark for a hyphen inside a word, and the token for those characters as text.
HYPHEN = "@-@"
_LITERAL_HYPHEN = "&#64;-&#64;"

# Rises when the same text gets other tokens, so that a slow update tokenises it again.
REVISION = 3

# Stands in for what the script must not see. It is a letter (of Linear B), so that the text
# around it splits as it would around a word.
_MASK = "\U00010000"
# The script's own markers, and runs of dots, on which it takes quadratic time.
_TRAPS = rf"{_MASK}|DOTMULTI|THISISPROTECTED|\.{{30,}}"
_PLAIN_NUMBER = re.compile(r"[A-Za-z\d]+|\d+(?:[.,]\d+)+")
_CURLY_APOSTROPHE = re.compile(r"’(?<=\w’)(?=\w)")
QUOTE_ENTITIES = frozenset({"&quot;", "&#34;", "&#x22;"})
_LINES_AT_ONCE = 1000


class Piece(NamedTuple):
    """A token, and the characters that it stands for, less any spaces."""

    form: str
    text: str
    kind: Kind | None


def tokenize_corpus(
    lines: Iterable[str],
    language: str,
    *,
    options: Sequence[str] = ("-a",),
    patterns: Sequence[str] = (),
) -> Iterator[str]:
    """Raw lines to escaped token lines, line for line, with case untouched."""
    rest = iter(lines)
    # Two blocks are under way, so that Perl works on one while Python works on the other.
    with closing(Tokenizer(language, options, patterns)) as one, ThreadPoolExecutor(2) as pool:
        blocks = iter(lambda: list(islice(rest, _LINES_AT_ONCE)), [])
        jobs = (pool.submit(one.tokenize, block) for block in blocks)
        current = next(jobs, None)
        while current:
            following = next(jobs, None)
            yield from current.result()
            current = following


def training_line(raw: str) -> str:
    """One side of a pair as an engine would be given it, but with its tags."""
    return spell_out(normalize(training_text(raw)))


def check_options(options: Sequence[str]) -> None:
    """Refuse the options of tokenizer.perl whose tokens cannot be turned back into text."""
    words = iter(options)
    for option in words:
        if option == "-protected":
            if not Path(patterns := next(words, "")).is_file():
                raise InputError(
                    f"Tokeniser option -protected: there is no file {patterns!r}. "
                    "Give the full path of the file of patterns after it."
                )
        elif option not in ("-a", "-no-escape"):
            raise InputError(
                f"Tokeniser option {option!r} is not supported. "
                "Use -a, -no-escape or -protected FILE, or none."
            )


def token_text(token: str) -> str:
    """The characters that a token stands for."""
    if token == HYPHEN:
        return "-"
    return HYPHEN if token == _LITERAL_HYPHEN else unescape(token)


class Tokenizer:
    def __init__(self, language: str, options: Sequence[str], patterns: Sequence[str] = ()) -> None:
        check_options(options)
        require_segmenter(language)
        self._language, self._patterns, self._spans = language, patterns, SpanFinder(patterns)
        self._masked = re.compile(
            f"{_TRAPS}|({UNSPACED.pattern})" if is_unspaced(language) else _TRAPS
        )
        self._bare_quotes = "-no-escape" in options
        self._has_patterns = "-protected" in options
        escaping = [option for option in options if option != "-no-escape"]
        self._script = PerlFilter("tokenizer-v1.1.perl", language, escaping)

    def tokenize(self, raw_lines: Sequence[str]) -> list[str]:
        """For training: line for line, not split into sentences."""
        return [
            " ".join(piece.form for piece in _pieces(line, hidden)) if hidden else line
            for line, hidden in self._run(list(map(training_line, raw_lines)), self._spans)
        ]

    def split(self, lines: Sequence[str], names: Sequence[str] = ()) -> list[list[Piece]]:
        """Of lines whose characters are normalised already. The `names` are protected too."""
        own = [rf"(?<![{LATIN}]){re.escape(name)}(?![{LATIN}])" for name in names]
        finder = SpanFinder([*own, *self._patterns]) if own else self._spans
        return [_pieces(line, hidden) for line, hidden in self._run(lines, finder)]

    def close(self) -> None:
        self._script.close()

    def _run(self, lines: Sequence[str], finder: SpanFinder) -> list[tuple[str, list[list[Piece]]]]:
        masked = [self._mask(line, finder) for line in lines]
        answers = self._script.run([text for text, _ in masked])
        if self._has_patterns:
            answers = list(map(_unless_garbled, answers, (text for text, _ in masked)))
        if self._bare_quotes:
            answers = [_with_bare_quotes(answer) for answer in answers]
        return [(_split_ending(a), hidden) for a, (_, hidden) in zip(answers, masked, strict=True)]

    def _mask(self, line: str, finder: SpanFinder) -> tuple[str, list[list[Piece]]]:
        """The text for the script, and the tokens that each of its masks stands for."""
        hidden: list[list[Piece]] = []

        def hide(found: re.Match[str]) -> str:
            if found.lastindex:
                hidden.append([Piece(w, w, None) for w in segment(found[0], self._language)])
            else:
                hidden.append([Piece(found[0], found[0], None)])
            return _MASK

        def between(text: str) -> str:
            """Nothing is masked inside a tag."""
            tags = [tag.span() for tag in TAG.finditer(text)] if "<" in text else []
            if not tags:
                return self._masked.sub(hide, text)
            starts, ends = [0, *(end for _, end in tags)], [*(start for start, _ in tags), None]
            return "<x>".join(
                self._masked.sub(hide, text[a:b]) for a, b in zip(starts, ends, strict=True)
            )

        parts: list[str] = []
        done = 0
        for start, end, kind in finder.find(line):
            if kind != "number" or not _PLAIN_NUMBER.fullmatch(line, start, end):
                parts += between(line[done:start]), _MASK
                hidden.append([_span_piece("".join(line[start:end].split()), kind)])
                done = end
        text = " ".join(without_tags("".join(parts) + between(line[done:])).split())
        return _CURLY_APOSTROPHE.sub("'", text), hidden


def _span_piece(text: str, kind: Kind) -> Piece:
    if text in QUOTE_ENTITIES:
        return Piece(escape('"'), text, None)
    if text == "&amp;":
        kind = "symbol"
    return Piece(_LITERAL_HYPHEN if text == HYPHEN else escape(text), text, kind)


def _pieces(line: str, hidden: list[list[Piece]]) -> list[Piece]:
    pieces, rest = [], iter(hidden)
    for form in line.replace(_MASK, f" {_MASK} ").split():
        if form == _MASK:
            pieces += next(rest)
        else:
            pieces.append(Piece(form, text := token_text(form), kind_of_token(text)))
    return pieces


def _split_ending(line: str) -> str:
    """Today's tokenizer.perl splits three line endings that the bundled, older one does not."""
    last = line.rpartition(" ")[2]
    if last.endswith((".", ",")) and last.strip(".,"):
        return f"{line[:-1]} {line[-1]}"
    if last.endswith(".&apos;"):
        return f"{line.removesuffix('.&apos;').rstrip()} . &apos;".lstrip()
    return line


def _unless_garbled(answer: str, text: str) -> str:
    """A protected pattern can match inside the script's numbered markers, which then leak out."""
    kept = "".join(map(token_text, answer.split())) == text.replace(" ", "")
    return answer if kept else escape(text)


def _with_bare_quotes(line: str) -> str:
    """As under -no-escape, but for the characters that would break a table or a decoder."""
    line = line.replace("&apos;", "'").replace("&quot;", '"')
    return " ".join("&" if token == "&amp;" else token for token in line.split())
