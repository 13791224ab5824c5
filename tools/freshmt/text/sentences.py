"""A source segment taken apart: its tokens, its sentences, and what stands between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice, pairwise

from freshmt.text.casing import sentence_starts
from freshmt.text.markup import BLOCK_TAGS, TAG, spell_out
from freshmt.text.normalize import clean
from freshmt.text.spans import Kind
from freshmt.text.tokenizer import HYPHEN, Piece, Tokenizer

MAX_SENTENCE_TOKENS = 100
_PHRASE_WORDS = 4

_TAG_OR_BREAK = re.compile(rf"{TAG.pattern}|(?P<newline>[\t\n\r\x85\u2028\u2029])", re.VERBOSE)
_SENTENCE_END = re.compile(r"\.+|[?!…।؟]")
# Before a number. Moses's lists of abbreviations lack them.
_ABBREVIATION = re.compile(
    r"abb|approx|ch|chap|eqs?|ext|figs?|kap|max|min|para|ref|sect?|tab|tel|ver|vol"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    re.IGNORECASE,
)
WRITTEN_BREAKS = frozenset({r"\n", r"\r", r"\t"})
_UNSPACED_ENDS = frozenset("。！？")
_QUOTES_AND_BRACKETS = frozenset("\"'“”„‘’‚«»‹›()[]¿¡「」")
_BREAK_WORTH = dict.fromkeys(".?!;；", 3) | dict.fromkeys(":–—", 2) | dict.fromkeys(",)，、", 1)


@dataclass(frozen=True, slots=True)
class Tag:
    text: str
    # How many tokens of the segment come before it.
    slot: int
    # Tells equal tags apart.
    offset: int
    space_before: bool
    space_after: bool


@dataclass(slots=True)
class Token:
    # As the user wrote it, and as the decoder gets it.
    text: str
    model_form: str
    # None unless it is a protected span.
    kind: Kind | None
    # The whitespace and tags between the last token and this one.
    before: list[str | Tag]
    at_start: bool = False

    @property
    def gap(self) -> str:
        return "".join(piece for piece in self.before if isinstance(piece, str))


@dataclass(frozen=True, slots=True)
class Term:
    """Tokens of a sentence that must be translated in a given way."""

    start: int
    end: int
    # As in the glossary, but for a name to be left alone: its target is the text itself.
    source: str
    target: str
    is_name: bool
    # Whether the tokens are another form of the source, so that the target may need one too.
    is_inflected: bool
    is_learnt: bool


@dataclass(slots=True)
class Sentence:
    tokens: list[Token]
    # Whether this is a later part of a sentence that was too long.
    continues: bool
    # Whether the whole segment has small letters and no capital.
    in_lower_case: bool
    # Whether a tag stands between two of its tokens.
    has_tags: bool = False
    # In order. None overlaps another.
    terms: list[Term] = field(default_factory=list)

    @property
    def text(self) -> str:
        """As the user wrote it, less its tags."""
        return self.tokens[0].text + "".join(token.gap + token.text for token in self.tokens[1:])


@dataclass(frozen=True)
class Segment:
    """Its sentences, with all that is needed to put their translations together."""

    sentences: list[Sentence]
    tags: list[Tag]
    ending: list[str | Tag]


def split_segments(
    segments: Sequence[str], tokenizer: Tokenizer, names: Sequence[str] = ()
) -> list[Segment]:
    texts = [spell_out(clean(segment)) for segment in segments]
    lines = [_hard_lines(text) for text in texts]
    tokenized = iter(tokenizer.split([line for own in lines for line in own], names))
    return [
        _take_apart(text, list(islice(tokenized, len(own))))
        for text, own in zip(texts, lines, strict=True)
    ]


def _hard_lines(text: str) -> list[str]:
    """The stretches between line breaks, tabs and block tags."""
    lines, start = [], 0
    for found in _TAG_OR_BREAK.finditer(text):
        if found["newline"] or (found["name"] or "").lower() in BLOCK_TAGS:
            lines.append(text[start : found.start()])
            start = found.end()
    return [line for line in [*lines, text[start:]] if line.strip()]


def _take_apart(text: str, token_lines: list[list[Piece]]) -> Segment:
    """`token_lines` are the tokenised `_hard_lines` of the clean text."""
    reader = _Reader(text)
    lines = [[reader.token(piece) for piece in line] for line in token_lines]
    _mark_arrows([token for line in lines for token in line])
    lower = "".join(t.text for line in lines for t in line if not t.kind).islower()
    sentences = []
    parts = chain.from_iterable(map(_written_lines, lines))
    for tokens in chain.from_iterable(map(_sentences, parts)):
        starts = sentence_starts(token.model_form for token in tokens)
        for token, at_start in zip(tokens, starts, strict=True):
            token.at_start = at_start
        pieces = enumerate(_short_pieces(tokens))
        sentences += [Sentence(piece, i > 0, lower) for i, piece in pieces]
    ending = reader.between()
    for one in sentences if reader.tags else ():
        one.has_tags = any(isinstance(p, Tag) for token in one.tokens[1:] for p in token.before)
    return Segment(sentences, reader.tags, ending)


class _Reader:
    """Finds each token in the text by its length: tokenising moves spaces, and nothing else."""

    def __init__(self, text: str) -> None:
        self.tags: list[Tag] = []
        self._text = text
        self._tag_ends = {tag.start(): tag.end() for tag in TAG.finditer(text)}
        self._offset = 0
        self._count = 0

    def token(self, piece: Piece) -> Token:
        before, plain = self.between(), piece.text
        if self._text.startswith(plain, self._offset):
            written = plain
            self._offset += len(plain)
        else:
            # It holds a curly apostrophe, a space (`{{ name }}`) or a tag, which moves before it.
            written = ""
            for _ in plain:
                for inside in self.between():
                    if isinstance(inside, Tag):
                        before.append(inside)
                    else:
                        written += inside
                written += self._text[self._offset]
                self._offset += 1
        self._count += 1
        return Token(written, piece.form, piece.kind, before)

    def between(self) -> list[str | Tag]:
        """Read the whitespace and tags up to the next character of text."""
        text = self._text
        pieces: list[str | Tag] = []
        while True:
            start = end = self._offset
            while text[end : end + 1].isspace():
                end += 1
            if end > start:
                pieces.append(text[start:end])
            elif end := self._tag_ends.get(start, 0):
                spaces = text[start - 1 : start].isspace(), text[end : end + 1].isspace()
                self.tags.append(Tag(text[start:end], self._count, start, *spaces))
                pieces.append(self.tags[-1])
            else:
                return pieces
            self._offset = end


def _mark_arrows(tokens: list[Token]) -> None:
    """A spaced guillemet with no partner is a symbol, and no quote: `Home » Shop`, `« Back`."""
    texts = {token.text for token in tokens}
    if texts.isdisjoint("«‹"):
        for i, (last, token) in enumerate(pairwise(tokens), 2):
            is_spaced = token.gap and (i == len(tokens) or tokens[i].gap)
            if token.text in ("»", "›") and is_spaced and last.text[-1] not in ".,!?…":
                token.kind = "symbol"
    elif texts.isdisjoint("»›") and tokens[0].text in "«‹" and tokens[-1].text[-1].isalnum():
        tokens[0].kind = "symbol" if tokens[1].gap else None


def _written_lines(tokens: list[Token]) -> Iterator[list[Token]]:
    r"""A `\n` that touches text parts it, as a real break does. Any other is a word."""
    cuts: list[int] = []
    end = 0
    for is_break, run in groupby(tokens, lambda token: token.text in WRITTEN_BREAKS):
        start, end = end, end + len(list(run))
        if not is_break:
            continue
        ends_text = start and not tokens[start].gap
        starts_text = end < len(tokens) and not tokens[end].gap
        if (ends_text and tokens[start - 1].text not in _QUOTES_AND_BRACKETS) or (
            starts_text and (tokens[end].kind or tokens[end].text[0].isalnum())
        ):
            cuts += start, end
    return (tokens[start:end] for start, end in pairwise([0, *cuts, len(tokens)]))


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    """The tokeniser has left each abbreviation its dot, so a dot alone can end a sentence."""
    start, ended, cut, has_word = 0, "", None, False
    for i, token in enumerate(tokens):
        if _SENTENCE_END.fullmatch(token.text) or token.text in _UNSPACED_ENDS:
            ended, cut = token.text, None
        elif ended:
            is_mark = token.text in _QUOTES_AND_BRACKETS
            parted = token.before if not is_mark else token.gap and not _closes(tokens, i)
            if cut is None and (parted or (ended in _UNSPACED_ENDS and not is_mark)):
                cut = i
            if not is_mark:
                first = token.text[0]
                can_start = token.kind == "placeholder" or (first.isalnum() and not first.islower())
                is_numbered = first.isdigit() and _ABBREVIATION.fullmatch(tokens[i - 2].text)
                if cut and can_start and has_word and not (is_numbered and ended == "."):
                    yield tokens[start:cut]
                    start, has_word = cut, False
                ended = ""
        has_word = has_word or token.text[0].isalpha()
    if tokens:
        yield tokens[start:]


def _closes(tokens: list[Token], i: int) -> bool:
    """Whether this is a closing mark with a space on both sides, as French writes it."""
    return tokens[i].text in "»›)]" and (i + 1 == len(tokens) or bool(tokens[i + 1].gap))


def _short_pieces(tokens: list[Token]) -> list[list[Token]]:
    """Cut at the strongest punctuation, and among equals nearest to an even split."""
    cuts = [0]
    while (left := len(tokens) - cuts[-1]) > MAX_SENTENCE_TOKENS:
        start, margin = cuts[-1], MAX_SENTENCE_TOKENS // 5
        even = start + min(left // 2, MAX_SENTENCE_TOKENS)
        places = range(start + margin, start + min(MAX_SENTENCE_TOKENS, left - margin) + 1)
        cuts.append(max((_cut_worth(tokens, i), -abs(i - even), i) for i in places)[2])
    return [tokens[start:end] for start, end in pairwise([*cuts, len(tokens)])]


def is_joined(tokens: list[Token], i: int) -> bool:
    """To the token before it."""
    return 0 < i < len(tokens) and not tokens[i].before


def clause_start(tokens: list[Token]) -> int | None:
    """After the strongest punctuation, and among equals nearest to the middle."""
    places = [i for i in range(2, len(tokens) - 1) if _cut_worth(tokens, i) > 0]
    return max(
        places, key=lambda i: (_cut_worth(tokens, i), -abs(2 * i - len(tokens))), default=None
    )


def phrase_start(tokens: list[Token], i: int) -> int:
    """Of the phrase that leads up to token `i`, since the last placeholder: `by "%s"`."""
    first = 1 + max(k for k in range(i) if tokens[k].kind == "placeholder")
    places = [k for k in range(first, i + 1) if tokens[k].gap] or [i]
    return max(places, key=lambda k: (_cut_worth(tokens, k), k in places[-_PHRASE_WORDS:], -k))


def _cut_worth(tokens: list[Token], i: int) -> int:
    last = tokens[i - 1].text[-1]
    if HYPHEN in (tokens[i - 1].model_form, tokens[i].model_form):
        return -2
    return _BREAK_WORTH.get(last, 0) if tokens[i].gap or not last.isascii() else -1
