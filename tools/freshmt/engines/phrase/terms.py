"""A term's target in the model's tokens, with its inflected forms, and back in its own spelling."""

import threading
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product, zip_longest
from typing import NamedTuple

from freshmt.engines.phrase.decode.results import Constraint, Form
from freshmt.text.casing import Caser
from freshmt.text.recasing import Spelling
from freshmt.text.sentences import Sentence, Term
from freshmt.text.terms import stem_of as stem
from freshmt.text.tokenizer import HYPHEN, Tokenizer, escape, token_text
from freshmt.text.words import Word

# What it costs to add an ending to a word, and to replace one, which may make another word of it.
_ADDED, _REPLACED = 4.0, 8.0
_MOST_FORMS = 24
_LONGEST_ENDING = 2
# A shorter word is seldom inflected by an ending.
_LEAST_STEM = 3
# A shorter word is inside other words by chance.
_LEAST_PART = 4
_REMEMBERED = 1 << 12
_UMLAUT = "\N{COMBINING DIAERESIS}"


class Target(NamedTuple):
    constraint: Constraint
    # One for each word of a form.
    spellings: list[Spelling]


class TermForms:
    """Several threads may use it at once."""

    def __init__(self, language: str, options: Sequence[str], caser: Caser) -> None:
        self._language, self._options, self._caser = language, options, caser
        self._tokenizer: Tokenizer | None = None
        self._starting = threading.Lock()
        self._tokens = lru_cache(_REMEMBERED)(self._tokenize)
        self._inflections = lru_cache(_REMEMBERED)(self._find_inflections)

    def targets(self, sentences: Sequence[Sentence]) -> list[list[Target]]:
        return [[self._target(one, term) for term in one.terms] for one in sentences]

    def close(self) -> None:
        if self._tokenizer:
            self._tokenizer.close()

    def _target(self, sentence: Sentence, term: Term) -> Target:
        own = sentence.tokens[term.start : term.end]
        tokens = [token.model_form for token in own]
        # A name keeps the source's tokens, so that each is a copy.
        spellings = _spell(term.target, [token.text for token in own]) if term.is_name else None
        if not spellings:
            tokens, spellings = self._tokens(term.target)
        words = tuple(self._caser.form(token, False) for token in tokens)
        if term.is_name:
            spellings = [spelling._replace(is_name=True) for spelling in spellings]
            return Target(Constraint(term.start, term.end, [Form(words)]), spellings)
        # An entry whose source has a capital for no reason may have one in its target too.
        if term.source[0].isupper() and own[0].text.islower() and tokens[0].istitle():
            usual = self._caser.usual_form(tokens[0])
            if usual and usual.islower():
                words = (usual, *words[1:])
                spellings = [spellings[0]._replace(text=spellings[0].text.lower()), *spellings[1:]]
        forms = self._forms(words, spellings, term.is_inflected)
        constraint = Constraint(term.start, term.end, forms, *_parts(words), term.is_learnt)
        return Target(constraint, spellings)

    def _forms(
        self, words: tuple[str, ...], spellings: list[Spelling], is_inflected: bool
    ) -> list[Form]:
        found = [Form(())]
        # From the end, where the head of a term more often is, so that pruning keeps its forms.
        for word, given, following in reversed(list(zip_longest(words, spellings, words[1:]))):
            # A language model would take any form that it knows before one that it does not.
            varies = following != HYPHEN and (is_inflected or self._caser.usual_form(word))
            choices = [(word, 0.0)]
            for form in self._inflections(word) if varies else ():
                is_longer = _without_umlaut(form).startswith(_without_umlaut(word))
                # A German noun keeps its last consonant: Anwenden is no form of Anwender.
                if is_longer or given.text.islower() or word[-1] in "aeiou":
                    choices.append((form, _ADDED if is_longer else _REPLACED))
            found = [
                Form((form, *rest.words), rest.cost + cost)
                for (form, cost), rest in product(choices, found)
            ]
            found = sorted(found, key=lambda form: form.cost)[:_MOST_FORMS]
        if not is_inflected or len(found) == 1:
            return found
        # The source asks for one change, so the likeliest is free, and to make none is not.
        changed = [Form(form.words, form.cost - found[1].cost) for form in found[1:]]
        return [Form(words, _ADDED), *changed]

    def _find_inflections(self, word: str) -> list[str]:
        """The words of the training text with the same stem and case, and a short ending."""
        if len(word) < _LEAST_STEM or not word.isalpha() or word[1:] != word[1:].lower():
            return []
        small, root = word.lower(), stem(word, self._language)
        start = small[: max(len(root) - 1, _LEAST_STEM)]
        found = {
            other
            for prefix in (start, *_with_umlaut(start))
            for other in self._caser.words_from(prefix)
            if _has_other_ending(other, small) and stem(other, self._language) == root
        }
        cased = (other.capitalize() if word != small else other for other in sorted(found))
        return [other for other in cased if self._caser.form(other, False) == other]

    def _tokenize(self, target: str) -> tuple[list[str], list[Spelling]]:
        with self._starting:
            self._tokenizer = self._tokenizer or Tokenizer(self._language, self._options)
        (pieces,) = self._tokenizer.split([target])
        if spellings := _spell(target, [piece.text for piece in pieces]):
            return [piece.form for piece in pieces], spellings
        # The tokeniser leaves out what looks like a tag.
        texts = target.split()
        return list(map(escape, texts)), _spell(target, texts) or []


def _spell(target: str, texts: list[str]) -> list[Spelling] | None:
    """The target, cut where these tokens are. None if they are not its tokens."""
    spellings: list[Spelling] = []
    rest = target
    for text in texts:
        gap = rest[: len(rest) - len(rest.lstrip())]
        own, rest = rest[len(gap) :][: len(text)], rest[len(gap) + len(text) :]
        if _plain(own) != _plain(text):
            return None
        spellings.append(Spelling(own, gap if spellings else None, False))
    return None if rest else spellings


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _has_other_ending(word: str, term: str) -> bool:
    """A stemmer also joins what is derived: Auslöser and Auslösung, offene and offen."""
    ours, theirs = _without_umlaut(word), _without_umlaut(term)
    same = _shared(ours, theirs)
    is_cut = same == len(ours) < len(theirs)
    return word != term and not is_cut and max(len(ours), len(theirs)) - same <= _LONGEST_ENDING


def _shared(a: str, b: str) -> int:
    """How many letters they start with alike."""
    return next((n for n, (x, y) in enumerate(zip_longest(a, b)) if x != y), len(a))


def _without_umlaut(word: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace(_UMLAUT, ""))


def _with_umlaut(start: str) -> list[str]:
    """Entwürfe has the stem of Entwurf, but is far from it in the alphabet."""
    marked = (f"{start[:n]}{_UMLAUT}{start[n:]}" for n in range(1, len(start) + 1))
    return [unicodedata.normalize("NFC", text) for text in marked]


def _parts(words: tuple[str, ...]) -> tuple[str, str]:
    if len(words) > 1 or len(words[0]) < _LEAST_PART or not words[0].isalpha():
        return "", ""
    return words[0], words[0].lower()


def find_spellings(
    targets: list[Target], words: list[Word], *, has_links: bool
) -> dict[int, Spelling]:
    """For each word that is a term's. One inside a compound stays as the model wrote it."""
    found: dict[int, Spelling] = {}
    texts = tuple(word.text for word in words) if targets else ()
    for (start, end, forms, *_), spellings in sorted(targets, key=lambda t: -len(t.spellings)):
        wanted, size = {tuple(map(token_text, form.words)) for form in forms}, len(spellings)
        distances = {
            j: min(
                (max(start - i, i + 1 - end, 0) for w in words[j : j + size] for i in w.sources),
                default=len(words),
            )
            for j in range(len(words))
            if texts[j : j + size] in wanted and found.keys().isdisjoint(range(j, j + size))
        }
        if not distances:
            continue
        first = min(distances, key=distances.__getitem__)
        for j, spelling in enumerate(spellings, first):
            found[j] = spelling._replace(text=_with_ending(spelling.text, texts[j]))
            if not has_links and words[j].copy_of is None:
                words[j].sources = list(range(start, end))
    return found


def _with_ending(given: str, form: str) -> str:
    if _plain(given) == _plain(form):
        return given
    same = _shared(given.lower(), form.lower())
    text = given[:same] + form[same:]
    return text.capitalize() if given.istitle() else text
