"""Pre-translates a file, for every door: an exact match, else a close fuzzy one, else MT."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice, starmap
from pathlib import Path
from typing import IO, Protocol

from freshmt.corpus.glossary import Glossary
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.matches import find_matches
from freshmt.corpus.memory import Memory, spaced_like
from freshmt.corpus.project import Project
from freshmt.formats.drafts import Blank, Draft, Part, UnfitError
from freshmt.formats.units import FUZZY, MEMORY, Reading
from freshmt.formats.writing import parts_of
from freshmt.text.structure import Format
from freshmt.text.terms import Entry, Lookup, lookup_in
from freshmt.textfile import user_chunks
from freshmt.translate.analysis import FUZZY_BANDS, MT, Analysis, Repeats, band_of, count_of
from freshmt.translate.fuzzy import FuzzyCheck

# A lower match needs more editing than MT does.
LEAST_FUZZY_FILL = 85

_BATCH_SEGMENTS = 200
_BATCH_BYTES = 1 << 20
_BATCH_PARTS = 2000
_MATCHES_TRIED = 3


class Translated(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def repairs(self) -> tuple[str, ...]: ...


Translate = Callable[[list[str]], Sequence[Translated]]
# Told the bytes of the file, and the segments, that have been done since it was last told.
Progress = Callable[[int, int], None]


@dataclass
class Pretranslator:
    """A source that came in an earlier file counts as a repeat too."""

    languages: tuple[str, str]
    engine: str
    translate: Translate
    # None leaves the memory out.
    ledger: Ledger | None
    check: FuzzyCheck
    repeats: Repeats

    def file(
        self,
        path: Path,
        output: IO[bytes] | None,
        format: Format | None = None,
        progress: Progress = lambda *_: None,
    ) -> Analysis:
        """With no `output`, it is a dry run, and no engine is asked."""
        analysis = Analysis()
        parts = parts_of(path, Reading(*self.languages, analysis.warn), format)
        self.fill(parts, str(path), output, analysis, progress)
        if output and not any(analysis.filled.values()):
            # Not even a header changes.
            output.seek(0)
            output.truncate()
            output.writelines(user_chunks(path))
        return analysis

    def fill(
        self,
        parts: Iterable[Part],
        name: str,
        output: IO[bytes] | None,
        analysis: Analysis,
        progress: Progress = lambda *_: None,
    ) -> None:
        for batch in _batches(parts):
            blanks, drafts = [blank for part in batch for blank in part.blanks], []
            size = sum(part.size for part in batch)
            for start in range(0, len(blanks), _BATCH_SEGMENTS):
                some = blanks[start : start + _BATCH_SEGMENTS]
                drafts += self._drafts(some, name, analysis, is_dry=output is None)
                progress(size * len(some) // len(blanks), len(some))
            progress(0 if blanks else size, 0)
            analysis.kept += sum(part.kept for part in batch)
            rest = iter(drafts)
            if output:
                output.writelines(p.render(list(islice(rest, len(p.blanks)))) for p in batch)

    def _drafts(
        self, blanks: list[Blank], name: str, analysis: Analysis, is_dry: bool
    ) -> list[Draft | None]:
        sources = [source for blank in blanks if (source := blank.for_memory)]
        exact = Memory(self.ledger, self.languages).recall(sources) if self.ledger else {}
        drafts = []
        for blank in blanks:
            score, draft = self._from_memory(blank, exact.get(blank.for_memory or ""))
            band = band_of(score, self.repeats.is_repeat(blank.source))
            analysis.bands[band].add(count_of(blank.source, self.languages[0]))
            analysis.filled[draft.origin if draft else MT] += 1
            drafts.append(draft)
        if is_dry:
            return drafts
        rest = {n: blank.for_engine for n, blank in enumerate(blanks) if not drafts[n]}
        texts = list(dict.fromkeys(rest.values()))
        made = dict(zip(texts, self.translate(texts) if texts else [], strict=True))
        for n, text in rest.items():
            blank = blanks[n]
            place = f"{name}, line {blank.line}" if blank.line else f"{name}, “{blank.source:.40}”"
            try:
                drafts[n] = Draft(*blank.write(made[text].text, True), self.engine)
            except UnfitError as error:
                analysis.warn(f"{place}: left empty, for {error}.")
                analysis.filled[MT] -= 1
                analysis.left_empty += 1
            for note in made[text].repairs:
                analysis.warn(f"{place}: {note}.")
        return drafts

    def _from_memory(self, blank: Blank, exact: str | None) -> tuple[int | None, Draft | None]:
        """The best match's score, and the best match that will do as a draft."""
        if exact is not None:
            with suppress(UnfitError):
                written = blank.write(exact, blank.for_memory != blank.source)
                return 100, Draft(*written, MEMORY, 100)
        if not self.ledger:
            return None, None
        matches = find_matches(self.ledger, blank.source, min(FUZZY_BANDS), _MATCHES_TRIED)
        best = min(matches[0].score, 99) if matches else None
        for match in matches if blank.takes_fuzzy else ():
            target = spaced_like(blank.source, match.target)
            if match.score >= LEAST_FUZZY_FILL and self.check.passes(blank.source, target):
                with suppress(UnfitError):
                    return best, Draft(*blank.write(target, False), FUZZY, min(match.score, 99))
        return best, None


@contextmanager
def pretranslator(
    project: Project,
    engine: str,
    translate: Translate,
    *,
    memory: bool,
    terms: Mapping[str, str] | Lookup | None = None,
) -> Iterator[Pretranslator]:
    """For the thread that opens it. `translate` itself applies the `terms`, and the glossary."""
    settings = project.settings
    languages = settings.source, settings.target
    if isinstance(terms, Mapping):
        terms = lookup_in(starmap(Entry, terms.items()), settings.source)
    lookups = [terms] if terms else []
    with ExitStack() as opened:
        ledger = None
        if memory:
            ledger = opened.enter_context(project.ledger_to_read())
            lookups.append(Glossary(project))
        check = opened.enter_context(closing(FuzzyCheck(languages, settings.protected, lookups)))
        repeats = opened.enter_context(closing(Repeats()))
        yield Pretranslator(languages, engine, translate, ledger, check, repeats)


def _batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    batch: list[Part] = []
    size = blanks = 0
    for part in parts:
        is_full = size > _BATCH_BYTES or len(batch) == _BATCH_PARTS
        if is_full or (blanks and blanks + len(part.blanks) > _BATCH_SEGMENTS):
            yield batch
            batch, size, blanks = [], 0, 0
        batch.append(part)
        size, blanks = size + part.size, blanks + len(part.blanks)
    yield batch
