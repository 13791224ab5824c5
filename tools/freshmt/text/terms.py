"""Finds a glossary's terms in a sentence, and in its translation."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from freshmt.text.normalize import normalize, primary_language
from freshmt.text.segmenter import IDEOGRAPHIC, THAI
from freshmt.text.sentences import Segment, Term, Token
from freshmt.text.typography import in_capitals
from freshmt.text.words import Word

# A hyphen is as good as a space. Unspaced scripts go by character, however they were segmented.
_UNIT = re.compile(rf"[{IDEOGRAPHIC}{THAI}]|[^\W{IDEOGRAPHIC}{THAI}]+|[^\s‐‑-]")
_MARK = re.compile(r"[^\w\s-]")
# "layers" is a form of "layer", but "accounting" is another word than "account".
_LONGEST_ENDING = 2
# A shorter term inside another word is there by chance.
_LEAST_PART = 4


class Entry(NamedTuple):
    source: str
    # Empty for a name to be left alone.
    target: str
    is_learnt: bool = False


# The entries whose `term_key` is among these. Of two that match alike, the first wins.
Lookup = Callable[[Collection[str]], Iterable[Entry]]


def term_key(source: str, language: str) -> str:
    return _key(_units(normalize(source)), language)


def _key(units: list[str], language: str) -> str:
    """Two words, since in a large glossary hundreds of terms start with the same one."""
    return " ".join(stem_of(unit, language) for unit in units[:2])


def lookup_in(entries: Iterable[Entry], language: str) -> Lookup:
    by_key = defaultdict(list)
    for entry in entries:
        by_key[term_key(entry.source, language)].append(entry)
    return lambda keys: [entry for key in keys for entry in by_key.get(key, ())]


def find_terms(tokens: list[Token], language: str, lookups: Sequence[Lookup]) -> list[Term]:
    """Given ones before learnt ones, then the longest. Of equals, the earlier lookup's."""
    texts = ("&" if token.text == "&amp;" else token.text for token in tokens)
    units = [(unit, i) for i, text in enumerate(texts) for unit in _units(text)]
    starts = defaultdict(list)
    stems = [stem_of(unit, language) for unit, _ in units]
    for n, stem in enumerate(stems):
        if n == 0 or units[n - 1][1] != units[n][1]:
            starts[stem].append(n)
            if n + 1 < len(stems):
                starts[f"{stem} {stems[n + 1]}"].append(n)
    ranked = []
    for rank, lookup in enumerate(lookups):
        for entry in lookup(starts.keys()):
            wanted = _units(normalize(entry.source))
            for n in starts.get(_key(wanted, language), ()):
                if term := _match(entry, wanted, units, n, tokens, language):
                    is_same = [unit for unit, _ in units[n : n + len(wanted)]] == wanted
                    order = term.is_learnt, -len(wanted), rank, term.is_inflected, not is_same
                    ranked.append((order, term))
    terms, taken = [], set[int]()
    for _, term in sorted(ranked, key=lambda item: item[0]):
        if taken.isdisjoint(places := range(term.start, term.end)):
            terms.append(term)
            taken.update(places)
    return sorted(terms, key=lambda term: term.start)


def mark_terms(segment: Segment, language: str, lookups: Sequence[Lookup]) -> list[Term]:
    """Gives each sentence its terms. Returns the names that must be protected spans instead.

    The marks in a name such as `Yahoo! Mail` would end a sentence, or be set anew.
    """
    tokens = [token for sentence in segment.sentences for token in sentence.tokens]
    terms, offset = find_terms(tokens, language, lookups), 0
    for sentence in segment.sentences:
        end = offset + len(sentence.tokens)
        own = (term for term in terms if offset <= term.start and term.end <= end)
        sentence.terms = [replace(t, start=t.start - offset, end=t.end - offset) for t in own]
        offset = end
    return [term for term in terms if term.is_name and _MARK.search(term.target)]


def _match(
    entry: Entry,
    wanted: list[str],
    units: list[tuple[str, int]],
    first: int,
    tokens: list[Token],
    language: str,
) -> Term | None:
    found, following = (
        units[first : first + len(wanted)],
        units[first + len(wanted) : first + len(wanted) + 1],
    )
    start, end = found[0][1], found[-1][1] + 1
    if len(found) < len(wanted) or (following and following[0][1] < end):
        return None
    is_name = not entry.target or (entry.target == entry.source and not entry.source.islower())
    for token in tokens[start:end]:
        # A longer term may hold an identifier that it keeps: `.NET Framework`, `iPhone case`.
        is_kept = end - start > 1 and (is_name or token.text in entry.target)
        if token.kind == "placeholder" or (token.kind == "code" and not is_kept):
            return None
    is_inflected = False
    for (ours, _), theirs in zip(found, wanted, strict=True):
        # IT is not "it", nor Word "word". Other entries often have a capital for no reason.
        keeps_case = not theirs.islower() and (is_name or not theirs[1:].islower())
        if ours.casefold() == theirs.casefold():
            if keeps_case and ours != theirs and not in_capitals(tokens):
                return None
        elif is_name or not _is_form(ours, theirs, language):
            return None
        else:
            is_inflected = True
    if any(set(token.gap) & set("\t\r\n") for token in tokens[start + 1 : end]):
        return None
    own = tokens[start].text + "".join(t.gap + t.text for t in tokens[start + 1 : end])
    target = own if is_name else normalize(entry.target)
    return Term(start, end, entry.source, target, is_name, is_inflected, entry.is_learnt)


def missing_terms(terms: Sequence[Term], words: list[Word], language: str) -> list[Term]:
    """A target may have another ending, or be part of a compound. Each use needs its own."""
    if not terms:
        return []
    text = "".join(word.gap + word.text for word in words)
    units: list[str | None] = list(_units(text))
    missing = []
    for term in sorted(terms, key=lambda term: -len(term.target)):
        wanted = _units(term.target)
        if term.is_name and _unspaced(term.target) not in _unspaced(text):
            missing.append(term)
            continue
        for n in range(len(units) - len(wanted) + 1):
            ours = units[n : n + len(wanted)]
            pairs = zip(ours, wanted, strict=True)
            if all(
                a and (a == b or (not term.is_name and _holds(a, b, language))) for a, b in pairs
            ):
                # What is left of a compound may hold another term.
                rest = [
                    re.sub(re.escape(b), " ", a or "", count=1, flags=re.I)
                    for a, b in zip(ours, wanted, strict=True)
                ]
                units[n : n + len(wanted)] = [r if " " in r else None for r in rest]
                break
        else:
            missing.append(term)
    return missing


def _unspaced(text: str) -> str:
    """Spaces and apostrophes are set later, but a name must keep its hyphens, and gain none."""
    return "".join(text.split()).replace("’", "'")


def _holds(word: str, term: str, language: str) -> bool:
    is_part = len(term) >= _LEAST_PART and term.casefold() in word.casefold()
    return is_part or stem_of(word, language) == stem_of(term, language)


def _is_form(word: str, term: str, language: str) -> bool:
    is_near = abs(len(word) - len(term)) <= _LONGEST_ENDING
    return is_near and stem_of(word, language) == stem_of(term, language)


def _units(text: str) -> list[str]:
    return [text] if text.isascii() and text.isalpha() else _UNIT.findall(text.replace("’", "'"))


@lru_cache(1 << 16)
def stem_of(word: str, language: str) -> str:
    return _stemmer(primary_language(language))(word.casefold())


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    import Stemmer

    try:
        return Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(language, language), 0).stemWord  # type: ignore[no-any-return]
    except KeyError:
        return str
