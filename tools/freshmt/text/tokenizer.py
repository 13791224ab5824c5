"""Raw text to Moses's escaped tokens, with tags left out and placeholders kept whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

from freshmt.errors import InputError
from freshmt.text.markup import PLACEHOLDER, may_hold_placeholder, spell_out, without_tags
from freshmt.text.normalize import normalize
from freshmt.text.perl import PerlFilter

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

# Stands in for what the script must not see. It is a letter (of Linear B), so that the text
# around it splits as it would around a word.
_MASK = "\U00010000"
# The script's own markers, and runs of dots, on which it takes quadratic time.
_TRAPS = re.compile(rf"{_MASK}|DOTMULTI|THISISPROTECTED|\.{{30,}}")
_MASKED = re.compile(f"{PLACEHOLDER.pattern}|(?-i:{_TRAPS.pattern})", PLACEHOLDER.flags)
_CURLY_APOSTROPHE = re.compile(r"’(?<=\w’)(?=\w)")
_LINES_AT_ONCE = 1000


def tokenize_corpus(
    lines: Iterable[str], language: str, *, options: Sequence[str] = ("-a",)
) -> Iterator[str]:
    """Raw lines to escaped token lines, line for line, with case untouched."""
    normalized = map(spell_out, map(normalize, lines))
    # Two blocks are under way, so that Perl works on one while Python works on the other.
    with closing(Tokenizer(language, options)) as tokenizer, ThreadPoolExecutor(2) as pool:
        blocks = iter(lambda: list(islice(normalized, _LINES_AT_ONCE)), [])
        jobs = (pool.submit(tokenizer.tokenize, block) for block in blocks)
        current = next(jobs, None)
        while current:
            following = next(jobs, None)
            yield from current.result()
            current = following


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
    def __init__(self, language: str, options: Sequence[str]) -> None:
        check_options(options)
        self._bare_quotes = "-no-escape" in options
        self._has_patterns = "-protected" in options
        escaping = [option for option in options if option != "-no-escape"]
        self._script = PerlFilter("tokenizer-v1.1.perl", language, escaping)

    def tokenize(self, lines: Sequence[str]) -> list[str]:
        """Token lines for lines whose characters are normalised already."""
        masked = [_mask(line) for line in lines]
        answers = self._script.run([text for text, _ in masked])
        if self._has_patterns:
            answers = list(map(_unless_garbled, answers, (text for text, _ in masked)))
        if self._bare_quotes:
            answers = [_with_bare_quotes(answer) for answer in answers]
        return [
            _unmask(_split_ending(answer), hidden)
            for answer, (_, hidden) in zip(answers, masked, strict=True)
        ]

    def close(self) -> None:
        self._script.close()


def _mask(line: str) -> tuple[str, list[str]]:
    text = " ".join(without_tags(line).split())
    hidden: list[str] = []
    if may_hold_placeholder(text) or _TRAPS.search(text):
        hidden = _MASKED.findall(text)
        text = _MASKED.sub(_MASK, text) if hidden else text
    return _CURLY_APOSTROPHE.sub("'", text), hidden


def _unmask(line: str, hidden: list[str]) -> str:
    if not hidden:
        return line
    tokens = [
        _LITERAL_HYPHEN if text == HYPHEN else escape(text.replace(" ", "")) for text in hidden
    ]
    pieces = zip(line.split(_MASK), [*tokens, ""], strict=True)
    return " ".join(" ".join(f"{before} {token}" for before, token in pieces).split())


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
