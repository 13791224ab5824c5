"""How new each batch was to the phrase-based release that was live before it came in.

Measured for the report, not by an update, and kept, since gc deletes that release in time.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from importlib.util import find_spec
from itertools import islice
from math import log10
from pathlib import Path
from typing import Any

from freshmt import _native
from freshmt.corpus.ledger import Batch
from freshmt.corpus.project import Project
from freshmt.corpus.selection import whole
from freshmt.corpus.snapshot import Snapshot
from freshmt.engines.interface import Planning, Request
from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.engine import PhraseEngine
from freshmt.engines.phrase.model_files import MAPPED
from freshmt.engines.phrase.recipes import Recipes
from freshmt.engines.phrase.system import CASING_MODELS, INI, read_about
from freshmt.engines.release import live_manifest, read_manifest
from freshmt.engines.steps import Graph
from freshmt.errors import FreshmtError
from freshmt.evaluate.report.cycles import Built
from freshmt.files import read_lines
from freshmt.records import Record, read_record, write_record
from freshmt.text.casing import Caser

_MOST_LINES = 2000

# For each word and the sentence's end: log10 of its probability, and whether it is unknown.
WordScores = Callable[[str], list[tuple[float, bool]]]


@dataclass(frozen=True)
class Novelty:
    batch: Batch
    cycle: int
    release: str
    # The share of its source words that are in no batch that the release was built from.
    unknown: float
    perplexity: float | None


class _Kept(Record, frozen=True):
    batches: dict[str, dict[str, Any]]


def measure_novelty(
    project: Project, snapshot: Snapshot, history: Sequence[Built], kept: Path
) -> list[Novelty]:
    """`kept` is the file of earlier measurements."""
    history = [built for built in history if built.engine == PhraseEngine.name]
    if not (live := live_manifest(project, PhraseEngine.name)):
        return []
    planning = Planning(Graph(project), snapshot, project.settings, Request("slow"))
    recipes = Recipes(planning, live.lineage.text)
    tokens = {
        batch: project.models / ref
        for batch, ref in recipes.tokens(whole(snapshot.batches)).items()
        if (project.models / ref).is_dir()
    }
    batches = {b.id: b for b in snapshot.batches if b.role == "train" and b.id in tokens}
    arrivals = {batch: when for batch, when in _arrivals(history).items() if batch in batches}
    cure = "Delete it, and run this again."
    measured = read_record(kept, _Kept, cure).batches if kept.exists() else {}
    todo = {batch: release for batch, (_, release) in arrivals.items() if batch not in measured}
    rates = _unknown_rates(
        {batch: _sample(tokens[batch] / "source.txt", batches[batch]) for batch in todo},
        {batch: _batches_of(project, history, todo[batch]) & batches.keys() for batch in todo},
        lambda batch: read_lines(tokens[batch] / "source.txt"),
    )
    for batch, release in todo.items():
        measured[batch] = {"release": release, "unknown": rates[batch], "perplexity": None}
    for batch in arrivals:
        folder = project.releases / measured[batch]["release"]
        if measured[batch]["perplexity"] is None and folder.is_dir():
            targets = _sample(tokens[batch] / "target.txt", batches[batch])
            measured[batch]["perplexity"] = _perplexity_under(folder, targets)
    if measured:
        write_record(kept, _Kept(measured))
    return [Novelty(batches[b], cycle, **measured[b]) for b, (cycle, _) in arrivals.items()]


def _unknown_rates(
    samples: dict[str, list[str]],
    older: dict[str, set[str]],
    read_batch: Callable[[str], Iterable[str]],
) -> dict[str, float]:
    """The share of each sample's words that its `older` batches lack. Each is read once."""
    counts = {batch: Counter(_words(lines)) for batch, lines in samples.items()}
    wanted = {word for words in counts.values() for word in words}
    holds = cache(lambda batch: wanted.intersection(_words(read_batch(batch))))
    rates = {}
    for batch, words in counts.items():
        unknown = reduce(set.difference, map(holds, older[batch]), set(words))
        rates[batch] = sum(words[word] for word in unknown) / max(words.total(), 1)
    return rates


def mixed_perplexity(models: Sequence[WordScores], sentences: Iterable[str]) -> float:
    """Of the models in equal shares, over the words that any of them knows."""
    logs = []
    for sentence in sentences:
        for scores in zip(*(model(sentence) for model in models), strict=True):
            if known := [10**score for score, unknown in scores if not unknown]:
                logs.append(log10(sum(known) / len(models)))
    return 10 ** (-sum(logs) / max(len(logs), 1))


def _arrivals(history: Sequence[Built]) -> dict[str, tuple[int, str]]:
    """For each batch, the first update that had it and the release that was live then."""
    first: dict[str, tuple[int, str | None]] = {}
    made, live = set[str | None](), None
    for built in history:
        # `promote` can make a release replace a later one, which may know its batches.
        before = built.replaced if built.replaced and built.replaced in made else live
        for batch in built.new_batches:
            first.setdefault(batch, (built.cycle, before))
        made.add(built.release)
        if built.outcome == "live" or built.replaced:
            live = built.release
    return {batch: (cycle, before) for batch, (cycle, before) in first.items() if before}


def _batches_of(project: Project, history: Sequence[Built], release: str) -> set[str]:
    if (project.releases / release).is_dir():
        return set(read_manifest(project, release).batches)
    # After gc: what it, and the releases that led to it, brought in.
    made = {built.release: built for built in history if built.release}
    batches: set[str] = set()
    while built := made.pop(release, None):
        batches.update(built.new_batches)
        release = built.replaced or ""
    return batches


def _perplexity_under(release: Path, token_lines: Sequence[str]) -> float | None:
    try:
        features = read_ini(release / INI).features
        paths = [release / each.options["path"] for each in features if each.kind == "KENLM"]
        if any(path.name != MAPPED for path in paths) and not find_spec("kenlm"):
            return None
        caser = Caser(read_about(release).casing, release / CASING_MODELS[1])
        return mixed_perplexity(list(map(_open_lm, paths)), map(caser.apply, token_lines))
    except (OSError, FreshmtError):
        if release.is_dir():
            raise
        return None  # gc has just taken it.


def _open_lm(path: Path) -> WordScores:
    if path.name == MAPPED:
        return _native.LanguageModel(path).score_words
    import kenlm

    model = kenlm.Model(str(path))
    return lambda sentence: [(score, unknown) for score, _, unknown in model.full_scores(sentence)]


def _sample(tokens: Path, batch: Batch) -> list[str]:
    return list(islice(read_lines(tokens), 0, None, -(-batch.size // _MOST_LINES) or 1))


def _words(token_lines: Iterable[str]) -> Iterator[str]:
    return (word for line in token_lines for word in line.lower().split())
