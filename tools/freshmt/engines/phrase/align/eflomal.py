"""Word alignment by eflomal (Östling and Tiedemann 2016), cold or from earlier runs' priors."""

import importlib.util
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np

from freshmt.engines.phrase.align.numbered import MAX_LENGTH, Integers, NumberedText, read_numbered
from freshmt.engines.phrase.align.priors import Priors
from freshmt.engines.phrase.align.symmetrize import (
    UNLINKED,
    TwoWayAlignment,
    grow_diag_final_and,
    link_copied_runs,
)
from freshmt.errors import FreshmtError
from freshmt.files import atomically, read_lines, write_lines

Texts = tuple[NumberedText, NumberedText]

# Sentence pairs handled at a time, which bounds the memory.
_CHUNK = 10_000
# A cold run's first round aligns word beginnings, which pools the forms of a rare word.
_STEM_LENGTH = 5
# On fewer pairs one sampler often sticks to a wrong link for a word, so three are averaged.
_FEW_PAIRS = 1000
# eflomal counts in single precision, where adding 1 to 17 million changes nothing.
_MAX_JUMP_PRIOR = 1_000_000


def align(
    source: Path,
    target: Path,
    links: Path,
    *,
    priors: Sequence[Path] = (),
    save_priors: Path | None = None,
    effort: float = 1.0,
    shard_of: int = 0,
    threads: int,
    scratch: Path,
) -> None:
    """Write one grow-diag-final-and line for each pair of tokenised lines, ignoring case.

    `priors` are summed. `save_priors` gets this text's counts alone, so the two can be summed
    later. `effort` scales the sampling. Each direction takes one thread, so two is the most used.
    For a shard, `shard_of` is the pairs in all shards, and `priors` include their `survey`.
    """
    texts, known = _read(source, target, priors)
    cold = not shard_of and _is_weak(known, len(texts[0].tokens))
    first_round, last_round = _schedule(shard_of or len(texts[0]), cold, effort)
    with _workspace(scratch) as folder:
        if cold:
            _align_stems(folder, texts, known, first_round, threads)
        _sample(folder, texts, known, last_round, threads)
        learned = Priors.over(*texts) if save_priors else None
        with atomically(links) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            for alignment in _read_alignments(folder, *texts):
                file.writelines(line + "\n" for line in grow_diag_final_and(alignment))
                if learned:
                    learned.count(alignment)
    if learned and save_priors:
        learned.save(save_priors)


def survey(
    source: Path,
    target: Path,
    found: Path,
    *,
    priors: Sequence[Path] = (),
    effort: float = 1.0,
    shard_of: int,
    threads: int,
    scratch: Path,
) -> None:
    """A cold run's first round, on one shard. It saves no counts if `priors` are enough."""
    texts, known = _read(source, target, priors)
    learned = Priors.over(*texts)
    if _is_weak(known, len(texts[0].tokens) * shard_of // max(1, len(texts[0]))):
        with _workspace(scratch) as folder:
            _align_stems(folder, texts, learned, _schedule(len(texts[0]), True, effort)[0], threads)
    learned.save(found)


def _read(source: Path, target: Path, priors: Sequence[Path]) -> tuple[Texts, Priors]:
    texts = read_numbered(source), read_numbered(target)
    if len(texts[0]) != len(texts[1]):
        raise FreshmtError(
            f"Cannot align {source} ({len(texts[0]):,} lines) "
            f"with {target} ({len(texts[1]):,} lines)."
        )
    known = Priors.over(*texts)
    known.load(priors)
    return texts, known


def _is_weak(known: Priors, source_tokens: int) -> bool:
    """Priors that hold less evidence than the text itself are too weak to start from alone."""
    return bool(known.sides[0].links.sum() < source_tokens)


@contextmanager
def _workspace(scratch: Path) -> Iterator[Path]:
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="eflomal-", dir=scratch) as name:
        yield Path(name)


def _align_stems(
    folder: Path, texts: Texts, counts: Priors, sweeps: list[int], threads: int
) -> None:
    stems = [text.truncated(_STEM_LENGTH) for text in texts]
    _sample(folder, stems, Priors.over(*stems), sweeps, threads)
    for alignment in _read_alignments(folder, *texts):
        counts.count(alignment)


def _schedule(pairs: int, cold: bool, effort: float) -> list[list[int]]:
    """For each round, the sweeps of the lexical model, the HMM, and the HMM with fertility."""
    sweeps = min(max(240_000 / (pairs or 1), 4), 16 if cold else 6)
    rounds = [(0.25, 0.3, 0.7), (0.1, 0.2, 1)]
    return [[max(1, round(sweeps * effort * share)) for share in shares] for shares in rounds]


def _sample(
    folder: Path, texts: Sequence[NumberedText], priors: Priors, sweeps: list[int], threads: int
) -> None:
    """Leave each direction's links in the folder. It adds to `priors`, so do not save those."""
    write_lines(folder / "source", _text_lines(texts[0]))
    write_lines(folder / "target", _text_lines(texts[1]))
    # Found without importing the package, whose wrapper is slow to load and to pass priors.
    package = importlib.util.find_spec("eflomal")
    if package is None or package.origin is None:
        raise FreshmtError("eflomal is not installed. Run `pip install eflomal`.")
    common = [str(Path(package.origin).parent / "bin" / "eflomal")]
    common += ["-q", "-m", "3", "-s", "source", "-t", "target"]
    common += ["-n", "3" if len(texts[0]) < _FEW_PAIRS else "1"]
    for model, count in enumerate(sweeps, 1):
        common += [f"-{model}", str(count)]
    # A process for each direction, because each needs its own priors.
    commands = [[*common, "-f", "forward"], [*common, "-r", "reverse"]]
    priors.expect_copies()
    lexicon = priors.lexicon()
    if len(lexicon[0]):
        for side, command in enumerate(commands):
            command += ["-p", f"priors{side}"]
            (folder / command[-1]).write_text(_priors_text(priors, lexicon, side), "ascii")
    with ThreadPoolExecutor(max(1, threads)) as workers:
        list(workers.map(lambda command: _run(command, folder), commands))


def _run(command: list[str], folder: Path) -> None:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    except OSError as error:
        raise FreshmtError(f"Cannot start eflomal: {error}. Reinstall it with pip.") from error
    if done.returncode:
        raise FreshmtError(
            f"eflomal failed with status {done.returncode}. {done.stderr.decode(errors='replace')}"
            "If it was compiled for another processor, reinstall it: pip install "
            "--force-reinstall --no-cache-dir --no-deps eflomal==2.0.0"
        )


def _text_lines(text: NumberedText) -> Iterator[str]:
    yield f"{len(text)} {len(text.words)}"
    names = np.array([str(number) for number in range(len(text.words))], object)
    for first in range(0, len(text), _CHUNK):
        part = text.part(first, _CHUNK)
        tokens = names[part.tokens].tolist()
        for start, end in pairwise(part.starts.tolist()):
            yield f"{end - start} {' '.join(tokens[start:end])}"


def _priors_text(priors: Priors, lexicon: tuple[Integers, Integers, Integers], side: int) -> str:
    """eflomal's priors for one direction. Here words count from 1, and 0 is the null word."""
    counts = priors.sides[side]
    # A word's links to words outside this text still belong in its denominator. They go to the
    # null word, which is never generated. Without them a rare translation would look certain.
    elsewhere = counts.links - np.bincount(lexicon[side], lexicon[2], len(counts.links))
    words = np.flatnonzero(elsewhere)
    rest = np.zeros((len(words), 3), np.int64)
    rest[:, side], rest[:, 2] = words + 1, elsewhere[words]
    lexical = np.vstack([np.column_stack(lexicon) + np.array([1, 1, 0]), rest])

    scale = _MAX_JUMP_PRIOR / max(_MAX_JUMP_PRIOR, counts.jumps.sum())
    scaled = np.rint(counts.jumps * scale).astype(np.int64)
    distances = np.flatnonzero(scaled)
    jumps = np.column_stack([distances - MAX_LENGTH, scaled[distances]])
    words, fertility = np.nonzero(counts.fertilities)
    fertilities = np.column_stack([words + 1, fertility, counts.fertilities[words, fertility]])

    header = [*(len(each.links) + 1 for each in priors.sides), len(lexical), 0, 0, 0, 0]
    header[3 + side], header[5 + side] = len(jumps), len(fertilities)
    tables = [table.ravel().tolist() for table in (lexical, jumps, fertilities)]
    return " ".join(map(str, chain(header, *tables))) + "\n"


def _read_alignments(
    folder: Path, source: NumberedText, target: NumberedText
) -> Iterator[TwoWayAlignment]:
    forward, reverse = read_lines(folder / "forward"), read_lines(folder / "reverse")
    for first in range(0, len(source), _CHUNK):
        parts = source.part(first, _CHUNK), target.part(first, _CHUNK)
        source_of, target_of = (np.full(len(part.tokens), UNLINKED) for part in reversed(parts))
        sources, targets = _read_links(forward, *parts)
        source_of[targets] = sources
        sources, targets = _read_links(reverse, *parts)
        target_of[sources] = targets
        alignment = TwoWayAlignment(*parts, source_of, target_of)
        link_copied_runs(alignment)
        yield alignment


def _read_links(
    output: Iterator[str], source: NumberedText, target: NumberedText
) -> tuple[Integers, Integers]:
    lines = list(islice(output, len(source)))
    if len(lines) != len(source):
        raise FreshmtError("eflomal gave fewer alignments than pairs. Is the disk full?")
    sentences = np.repeat(np.arange(len(lines)), [line.count("-") for line in lines])
    numbers = np.fromstring(" ".join(lines).replace("-", " ").strip(), np.int64, sep=" ")
    return source.starts[sentences] + numbers[0::2], target.starts[sentences] + numbers[1::2]
