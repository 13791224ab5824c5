"""An ICU message as whole sentences, one for each way through its choices."""

import re
from collections.abc import Iterator, Sequence
from math import prod

from freshmt.errors import InputError
from freshmt.text.structure.document import Document, Parser, StandIns, join, splice
from freshmt.text.structure.elements import only_text
from freshmt.text.structure.messages import Argument, Choice, Hash, Part, read
from freshmt.text.structure.plurals import Branch, target_branches

# Beyond this, choices are placeholders in their sentence and each branch is translated alone.
MAX_COMBINATIONS = 64
MAX_SENTENCES = 2_000
MAX_GROWTH = 1_000_000
TRAINING_SAMPLE = "5"

_SIMPLE = re.compile(r"\{\w+\}")
_NUMBER = re.compile(r"\{\w+\}|1[., \xa0\u202f]000[., \xa0\u202f]000(?!\d)|1[.,]5(?!\d)|\d+")
_SYNTAX = re.compile(r"\{\w+\}|[{}#](?:(?!\{\w+\})[{}#'])*|'")

# The branches taken so far, outermost first.
_Path = tuple[tuple[Choice, Branch], ...]


def message(text: str, language: str, parse: Parser) -> Document:
    """Other text goes to `parse` as it is."""
    if (parts := read(text)) is None:
        return parse(text)
    writer = _Writer(text, language, parse)
    document = join(writer.expand(line, ()) for line in _lines(parts))

    def render(translations: Sequence[str]) -> str:
        is_untouched = list(translations) == document.segments and not writer.changes_branches
        return text if is_untouched else document.render(translations)

    return Document(document.segments, render)


def other_branch(text: str) -> str:
    """The one sentence that source and target are both sure to have."""
    stand_ins = StandIns(text)

    def flatten(parts: list[Part], counts: set[str]) -> Iterator[str]:
        counts = counts | {p.name for p in parts if isinstance(p, Choice) and _shows_count(p)}
        for part in parts:
            if isinstance(part, Choice):
                yield from flatten(part.branches["other"], counts)
            elif isinstance(part, Hash) or (isinstance(part, Argument) and part.name in counts):
                yield TRAINING_SAMPLE
            else:
                yield part if isinstance(part, str) else _placeholder(part.source, stand_ins)

    return text if (parts := read(text)) is None else "".join(flatten(parts, set()))


def _shows_count(choice: Choice) -> bool:
    """Whether `{name}` is the same number as `#`."""
    return choice.kind != "select" and not choice.offset


def _placeholder(source: str, stand_ins: StandIns) -> str:
    if _SIMPLE.fullmatch(source):
        return source
    return stand_ins.placeholder(source, key="".join(source.split()))


def _lines(parts: list[Part]) -> list[list[Part]]:
    """Only the text on a choice's own line is moved into its branches."""
    lines: list[list[Part]] = [[]]
    for part in parts:
        if isinstance(part, str):
            start = 0
            for newline in re.finditer("\n", only_text(part)):
                lines[-1].append(part[start : newline.start()])
                lines += [["\n"], []]
                start = newline.end()
            part = part[start:]
        lines[-1].append(part)
    return lines


def _choices(parts: Sequence[Part]) -> list[Choice]:
    return [part for part in parts if isinstance(part, Choice)]


class _Writer:
    def __init__(self, text: str, language: str, parse: Parser) -> None:
        self.changes_branches = False
        self._text, self._language, self._parse = text, language, parse
        self._doubles_apostrophes = "''" in text
        self._plans: dict[Choice, tuple[list[Branch], int]] = {}
        self._sentences_left = MAX_SENTENCES + 2 * text.count("\n")
        self._characters_left = MAX_GROWTH + len(text)

    def expand(self, parts: list[Part], path: _Path) -> Document:
        choices = _choices(parts)
        if not choices or self._combinations(parts) > MAX_COMBINATIONS:
            return self._sentence(parts, path)
        first, at = choices[0], parts.index(choices[0])
        before, after = parts[:at], parts[at + 1 :]
        for choice, branch in path:
            # "{n, plural, …files} {n, plural, …were}" is one choice, made twice.
            if choice.head == first.head and choice.branches.keys() == first.branches.keys():
                own = [
                    Hash(choice) if p == Hash(first) else p for p in first.branches[branch.source]
                ]
                return self.expand([*before, *own, *after], path)
        # A `#` with an offset can be written only directly inside its own plural.
        if any(isinstance(part, Hash) and part.choice.offset for part in before + after):
            return self._sentence(parts, path)
        return self._choice(first, before, after, path)

    def _combinations(self, parts: list[Part]) -> int:
        return prod(self._plan(choice)[1] for choice in _choices(parts)[:MAX_COMBINATIONS])

    def _plan(self, choice: Choice) -> tuple[list[Branch], int]:
        """The branches of the translation, and how many sentences they make."""
        if choice not in self._plans:
            selectors = list(choice.branches)
            branches = [Branch(selector, selector) for selector in selectors]
            if choice.kind != "select":
                spelt_out = _has_number(choice, "other") and not _has_number(choice, "one")
                ordinal, spelt_out = choice.kind != "plural", spelt_out and "one" in selectors
                branches = target_branches(
                    selectors, self._language, ordinal, choice.offset, spelt_out
                )
            self.changes_branches |= [branch.selector for branch in branches] != selectors
            count = sum(self._combinations(choice.branches[b.source]) for b in branches)
            # Even a choice with one branch nests deeper.
            self._plans[choice] = branches, max(count, 2)
        return self._plans[choice]

    def _choice(
        self, choice: Choice, before: list[Part], after: list[Part], path: _Path
    ) -> Document:
        gap, tail = choice.spacing[0][0], choice.spacing[-1][1]
        between = choice.spacing[0][1] if len(choice.spacing) > 1 else " "
        pieces: list[str | Document] = []
        for branch in self._plan(choice)[0]:
            parts = [*before, *choice.branches[branch.source], *after]
            sentence = self.expand(parts, (*path, (choice, branch)))
            pieces += [
                between if pieces else choice.head,
                f"{branch.selector}{gap}{{",
                sentence,
                "}",
            ]
        return join([*pieces, tail + "}"])

    def _sentence(self, parts: list[Part], path: _Path) -> Document:
        words = "".join(part if isinstance(part, str) else " " for part in parts)
        self._sentences_left -= 1
        self._characters_left -= len(words)
        if min(self._sentences_left, self._characters_left) < 0:
            raise InputError("An ICU message has too many branches to translate. Split it.")
        innermost = path[-1][0] if path else None
        samples = _samples(path, words)
        stand_ins = StandIns(words + "".join(p.source for p in parts if isinstance(p, Argument)))
        shown: list[str] = []
        numbers: dict[str, list[str]] = {}
        for i, part in enumerate(parts):
            if isinstance(part, str):
                shown.append(part)
            elif isinstance(part, Choice):
                shown.append(
                    stand_ins.placeholder(f"{i}{part.head}", self._choice(part, [], [], path))
                )
            else:
                if isinstance(part, Hash):
                    source = "#" if part.choice is innermost else f"{{{part.choice.name}, number}}"
                    sample = samples.get(part.choice)
                else:
                    source = part.source
                    counts = (n for c, n in samples.items() if c.name == part.name and not c.offset)
                    sample = next(counts, None)
                if sample and _stands_apart(parts, i):
                    numbers.setdefault(sample, []).append(stand_ins.placeholder(source))
                    shown.append(sample)
                else:
                    shown.append(_placeholder(source, stand_ins))
        in_plural = innermost is not None and innermost.kind != "select"
        arguments = {*shown, *(stand_in for own in numbers.values() for stand_in in own)}

        def write(translation: str) -> str:
            return self._quote(_without_samples(translation, numbers), arguments, in_plural)

        return stand_ins.restoring(self._parse("".join(shown)).then(write))

    def _quote(self, text: str, arguments: set[str], in_plural: bool) -> str:
        changes = []
        for found in _SYNTAX.finditer(only_text(text)):
            new, following = found[0], text[found.end() : found.end() + 1]
            if new == "'":
                # One at the end would quote the closing brace.
                new *= 1 + (
                    self._doubles_apostrophes
                    or following in "{}#|<'"
                    or text.endswith(("'", "}"), 0, found.start())
                )
            elif _SIMPLE.fullmatch(new) and new in arguments:
                continue
            else:
                bare = "" if in_plural else new[: len(new) - len(new.lstrip("#"))]
                rest = new[len(bare) :].replace("'", "''")
                new = bare + (f"'{rest}'" if rest.strip("'") else rest)
            changes.append((*found.span(), new))
        return splice(text, changes)


def _has_number(choice: Choice, selector: str) -> bool:
    return any(
        isinstance(part, Hash | Choice) or (isinstance(part, Argument) and part.name == choice.name)
        for part in choice.branches.get(selector, ())
    )


def _samples(path: _Path, words: str) -> dict[Choice, str]:
    """A number for each plural that is nowhere else in the sentence, so it can be found again."""
    taken = {*re.findall(r"\d+", words), *(_value(n) for n in _NUMBER.findall(words))}
    samples = {}
    for choice, branch in path:
        numbers = branch.samples
        if choice.kind != "select" and re.fullmatch(r"=\d{1,3}", branch.selector):
            numbers = (str(int(branch.selector[1:]) - choice.offset),)
        if sample := next((n for n in numbers if n not in taken and n[0] != "-"), None):
            samples[choice] = sample
            taken.add(sample)
    return samples


def _stands_apart(parts: list[Part], i: int) -> bool:
    """A sample beside a digit or another argument could run into it."""
    before = "".join(p if isinstance(p, str) else "0" for p in parts[max(i - 4, 0) : i])
    after = "".join(p if isinstance(p, str) else "0" for p in parts[i + 1 : i + 5])
    return not (re.search(r"\d[.,]?\Z", before[-2:]) or re.match(r"[.,]?\d", after))


def _value(number: str) -> str:
    """A sample may come back with the target's separators."""
    return "1.5" if number in ("1.5", "1,5") else re.sub(r"[.,\s]", "", number)


def _without_samples(text: str, numbers: dict[str, list[str]]) -> str:
    remaining = {sample: iter(own) for sample, own in numbers.items()}
    changes = (
        (*found.span(), next(remaining[value], numbers[value][-1]))
        for found in _NUMBER.finditer(only_text(text))
        if (value := _value(found[0])) in numbers
    )
    return splice(text, changes)
