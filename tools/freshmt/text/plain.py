"""For an engine that reads and writes plain text: a sentence to text, and text back to words.

Such an engine cannot be trusted to copy a placeholder or a path, so it gets a stand-in for each.
"""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from freshmt.text.markup import LATIN, TAG, without_tags
from freshmt.text.segmenter import IDEOGRAPHIC, THAI
from freshmt.text.sentences import Sentence
from freshmt.text.spans import Kind, SpanFinder, span_key
from freshmt.text.tokenizer import QUOTE_ENTITIES, training_line
from freshmt.text.words import Word, find_copies, guess_links, insert_word, slot_after

Range = tuple[int, int]
# From two texts, each with its words, to the pairs of words that are linked.
Linker = Callable[[str, list[Range], str, list[Range]], list[tuple[int, int]]]

_WORD = re.compile(
    rf"{TAG.pattern}|[{IDEOGRAPHIC}]|[{THAI}][\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*"
    rf"|(?:[^\W{IDEOGRAPHIC}{THAI}]|[\u0300-\u036f\u0900-\u0dff\u200c\u200d])++(?:['’](?=\w))?|\.{{2,}}|\S",
    re.VERBOSE,
)
_COUNT = re.compile(
    r"%(?:\(\w+\)|\d\$)?l*[diu]|[^\w\\]+(?:n\d*|\w*(?:count|num|number|total))(?:\)s|\W*)"
)
_ENDS_IN_WORD = re.compile(f"[{LATIN}]$")
_BUILT_IN = SpanFinder()
# The steps of a menu path. An engine knows `>` as such, but would take a stand-in for a name.
_STEP_SIGN = re.compile("&gt;|[→»›▸▶►>]")


class PlainSentence:
    """`can_copy` says whether the engine could give a token back unchanged."""

    def __init__(self, sentence: Sentence, can_copy: Callable[[str], bool] = bool) -> None:
        self._tokens = tokens = sentence.tokens
        stand_ins = _StandIns(sentence.text)
        self._shown = [
            stand_ins.show(
                t.text, t.kind if t.text == stand_ins.step or can_copy(t.text) else "code"
            )
            for t in tokens
        ]
        # The target stands in the source, where an engine mostly copies it, and may inflect it.
        # But it would make a plural singular, so an inflected term is first left to the engine.
        terms = [term for term in sentence.terms if not term.is_inflected]
        for term in terms:
            self._shown[term.start : term.end] = [term.target, *[""] * (term.end - term.start - 1)]
        self._in_terms = {i for term in terms for i in range(term.start, term.end)}
        self.text = ""
        # Of each token in the text.
        self._ranges: list[Range] = []
        is_open = False
        for token, shown in zip(tokens, self._shown, strict=True):
            apart = token.before or shown != token.text or is_open
            fuses = shown[:1].isalnum() and _ENDS_IN_WORD.search(self.text[-1:])
            if (
                self.text
                and (token.gap or not shown or (apart and fuses))
                and (shown or token.kind == "placeholder")
            ):
                self.text = self.text.rstrip() + " " * bool(self.text.strip())
            self._ranges.append((len(self.text), len(self.text) + len(shown)))
            self.text += shown
            is_open = shown != token.text
        self.text = self.text.rstrip()

    def words(self, translation: str) -> list[Word]:
        """With estimated links."""
        words, done = [], 0
        whole = {
            shown
            for i, (token, shown) in enumerate(zip(self._tokens, self._shown, strict=True))
            if i not in self._in_terms
            and (
                (shown != token.text and (shown.isalnum() or shown == ">"))
                or (token.kind and len(list(_word_ranges(shown, set()))) > 1)
            )
        }
        for start, end in _word_ranges(translation, whole):
            text = translation[start:end]
            words.append(Word(text, text, gap=" " * (start > done)))
            done = end
        find_copies(self._tokens, self._shown, words)
        guess_links(len(self._tokens), words)
        for word in words:
            i = word.copy_of
            if i in self._in_terms:
                word.copy_of = word.kind = None
            elif i is not None and self._shown[i] != self._tokens[i].text:
                word.text, word.kind = self._tokens[i].text, self._tokens[i].kind or "code"
                if word.text in QUOTE_ENTITIES:
                    word.kind = None
        for i, token in enumerate(self._tokens):
            if not self._shown[i] and i not in self._in_terms:
                slot = slot_after(words, i)
                insert_word(words, slot, Word("", token.text, [i], i, token.kind))
                for word in words[slot : slot + 2]:
                    word.gap = ""
        return words

    def link(self, words: list[Word], linker: Linker) -> None:
        """A protected span stays linked to its original."""
        tokens = [i for i, (start, end) in enumerate(self._ranges) if end > start]
        text, ranges, written = "", [], [word for word in words if word.model_form]
        for word in written:
            text += " " * bool(text and word.gap)
            ranges.append((len(text), len(text) + len(word.model_form)))
            text += word.model_form
            word.sources = word.sources if word.kind else []
        for i, j in linker(self.text, [self._ranges[i] for i in tokens], text, ranges):
            if not written[j].kind:
                written[j].sources.append(tokens[i])


def training_pairs(
    pairs: Iterable[tuple[str, str]], finder: SpanFinder
) -> Iterator[tuple[str, str]]:
    """As such an engine is given text. A target with a span that its source lacks is left empty."""
    for pair in pairs:
        sides = [without_tags(training_line(side)) for side in pair]
        stand_ins = _StandIns(" ".join(sides))
        shown: list[str] = []
        keys = []
        for side in sides:
            parts: list[str] = []
            own, done = set(), 0
            stand_ins.restart()
            for start, end, kind in finder.find(side):
                parts += side[done:start], stand_ins.show(side[start:end], kind) or " "
                if kind == "number" or (kind == "placeholder" and side[start] != "&"):
                    own.add(span_key(side[start:end]))
                elif shown and side[start] != "&" and side[start:end] not in sides[0]:
                    parts[-1] = side[start:end]
                done = end
            shown.append(" ".join(("".join(parts) + side[done:]).split()))
            keys.append(own)
        yield shown[0], "" if keys[1] - keys[0] else shown[1]


class _StandIns:
    """The nth use of a span gets the same one on both sides of a pair."""

    def __init__(self, text: str) -> None:
        self._names = (name for n in count(1) if (name := f"X{n}") not in text)
        self._numbers = (number for n in count(27, 10) if (number := str(n)) not in text)
        self._given: dict[tuple[str, int], str] = {}
        self._uses: Counter[str] = Counter()
        # It is shown as `>`. Two kinds could not be told apart then.
        signs = set(_STEP_SIGN.findall(text))
        self.step = signs.pop() if len(signs) == 1 else None

    def restart(self) -> None:
        self._uses.clear()

    def show(self, text: str, kind: Kind | None) -> str:
        """Empty for the entity of a space."""
        if text == self.step and kind in ("symbol", "placeholder"):
            return ">"
        if (
            kind != "code"
            and text[0] == "&"
            and (character := html.unescape(text)) in ("&", '"', "'", "\xa0")
        ):
            return character.strip()
        if kind not in ("placeholder", "code"):
            return " ".join(text.split())
        self._uses[text] += 1
        if (key := (text, self._uses[text])) not in self._given:
            is_count = kind == "placeholder" and _COUNT.fullmatch(text)
            self._given[key] = next(self._numbers if is_count else self._names)
        return self._given[key]


def _word_ranges(text: str, whole: set[str]) -> Iterator[Range]:
    """Each of `whole` is one word, or `X1/X2` would be one number, and `8-` two words."""
    apart = f"(?<![{LATIN}])", f"(?![{LATIN}])"
    choices = (
        apart[0] * one[0].isalnum() + re.escape(one) + apart[1] * one[-1].isalnum()
        for one in sorted(whole, reverse=True)
    )
    pattern = f"({'|'.join(choices)})"
    offset = 0
    for n, part in enumerate(re.split(pattern, text) if whole else [text]):
        done = 0
        found = [(0, len(part))] if n % 2 else [span[:2] for span in _BUILT_IN.find(part)]
        for start, end in [*found, (len(part), len(part))]:
            for word in _WORD.finditer(part, done, start):
                yield offset + word.start(), offset + word.end()
            if end > start:
                yield offset + start, offset + end
            done = end
        offset += len(part)
