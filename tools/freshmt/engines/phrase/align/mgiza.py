"""Word alignment by mkcls, MGIZA and symal, with the options of Moses's train-model.perl."""

import heapq
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from freshmt.engines.phrase.align.numbered import (
    UNLINKED,
    Integers,
    NumberedText,
    TwoWayAlignment,
    numbered,
)
from freshmt.engines.phrase.align.priors import Priors
from freshmt.engines.phrase.moses.process import common_length, count_lines, run, workspace
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.errors import FreshmtError
from freshmt.files import atomically, read_lines, write_lines

# Past these limits MGIZA silently cuts a sentence short, or crashes.
MAX_WORDS = 100
MAX_RATIO = 9
MAX_THREADS = 8

_CLASSES = "classes"
# A line for each pair: the source position of each target word, from 1, with 0 for none.
_POSITIONS = "positions"
_MODEL_OPTIONS = (
    "-m1 5 -m2 0 -m3 3 -m4 3 -model1dumpfrequency 1 -model4smoothfactor 0.4 "
    "-nodumps 1 -nsmooth 4 -onlyaldumps 1 -p0 0.999"
)
_PAIR_NUMBER = re.compile(rb"# Sentence pair \((\d+)\)")
_WORD_AND_LINKS = re.compile(rb"\S+ \(\{ ([\d ]*)\}\) ")


def make_classes(tools: Toolbox, text: Path, out_dir: Path, *, scratch: Path) -> None:
    """Cluster the words of one side."""
    with workspace(scratch, text=text) as work:
        if any(line.strip() for line in read_lines(text)):
            run([tools.find("mkcls"), "-c50", "-n2", "-ptext", f"-V{_CLASSES}", "opt"], work)
            if not (work / _CLASSES).exists() or not count_lines(work / _CLASSES):
                raise FreshmtError(f"mkcls made no classes for {text}. Is {scratch} full?")
        else:
            (work / _CLASSES).touch()
        with atomically(out_dir / _CLASSES) as draft:
            shutil.move(work / _CLASSES, draft)


def align_direction(
    tools: Toolbox,
    source: Path,
    target: Path,
    source_classes_dir: Path,
    target_classes_dir: Path,
    out_dir: Path,
    *,
    threads: int,
    scratch: Path,
) -> None:
    """Link each target word to at most one source word. A pair past the limits gets no links."""
    common_length(source, target)
    fits = [_fits(*pair) for pair in zip(_sentences(source), _sentences(target), strict=True)]
    with workspace(
        scratch,
        source_vcb_classes=source_classes_dir / _CLASSES,
        target_vcb_classes=target_classes_dir / _CLASSES,
    ) as work:
        if any(fits):
            _write_corpus(source, target, fits, work)
            run([tools.find("snt2cooc"), "cooc", "source.vcb", "target.vcb", "corpus.snt"], work)
            inputs = "-CoocurrenceFile cooc -c corpus.snt -s source.vcb -t target.vcb -o giza"
            cpus = min(threads, MAX_THREADS, sum(fits))
            options = f"{inputs} {_MODEL_OPTIONS} -ncpus {cpus}"
            run([tools.find("mgiza"), *options.split()], work)
        aligned = heapq.merge(*map(_read_viterbi, work.glob("giza.A3.final.part*")))
        with atomically(out_dir / _POSITIONS) as draft:
            write_lines(draft, _line_for_each_pair(aligned, fits, target))


def symmetrize(tools: Toolbox, forward_dir: Path, backward_dir: Path, links: Path) -> None:
    """Join the two directions by grow-diag-final-and, into one line of `0-0 1-2` for each pair."""
    forward, backward = forward_dir / _POSITIONS, backward_dir / _POSITIONS
    pairs = common_length(forward, backward)
    with workspace(links.parent) as work, atomically(links) as draft:
        both = zip(read_lines(forward), read_lines(backward), strict=True)
        write_lines(work / "both", (f"1\n{_for_symal(f)}\n{_for_symal(b)}" for f, b in both))
        options = "-alignment=grow -diagonal=yes -final=yes -both=yes -i=both"
        with draft.open("wb") as file:
            run([tools.find("symal"), *options.split()], work, stdout=file)
        if (written := count_lines(draft)) != pairs:
            raise FreshmtError(f"symal wrote {written:,} lines for {pairs:,} pairs.")


def save_priors(
    source: Iterable[str],
    target: Iterable[str],
    forward_dir: Path,
    backward_dir: Path,
    priors: Path,
) -> None:
    """Count the links of the first pairs, whose text is given, for online learning's aligner."""
    sources, targets = numbered(source), numbered(target)
    forward = _linked_tokens(forward_dir, targets, sources)
    reverse = _linked_tokens(backward_dir, sources, targets)
    counts = Priors.over(sources, targets)
    counts.count(TwoWayAlignment(sources, targets, forward, reverse))
    counts.save(priors)


def _linked_tokens(folder: Path, text: NumberedText, other: NumberedText) -> Integers:
    linked = np.full(len(text.tokens), UNLINKED)
    lines = read_lines(folder / _POSITIONS)
    for start, other_start, line in zip(text.starts[:-1], other.starts, lines, strict=False):
        positions = np.array(line.split(), np.int64)
        found = np.flatnonzero(positions)
        linked[start + found] = other_start + positions[found] - 1
    return linked


def _sentences(text: Path) -> Iterator[list[bytes]]:
    # Bytes split where the C++ programs do; a str would also split at a no-break space.
    with text.open("rb") as file:
        yield from map(bytes.split, file)


def _fits(source: list[bytes], target: list[bytes]) -> bool:
    shorter, longer = sorted([len(source), len(target)])
    return shorter > 0 and longer <= min(MAX_WORDS, MAX_RATIO * shorter)


def _write_corpus(source: Path, target: Path, fits: list[bool], work: Path) -> None:
    source_ids = _write_vocabulary(source, work / "source.vcb")
    target_ids = _write_vocabulary(target, work / "target.vcb")
    pairs = zip(fits, _sentences(source), _sentences(target), strict=True)
    write_lines(
        work / "corpus.snt",
        (
            f"1\n{' '.join(source_ids[w] for w in s)}\n{' '.join(target_ids[w] for w in t)}"
            for fit, s, t in pairs
            if fit
        ),
    )


def _write_vocabulary(text: Path, vocabulary: Path) -> dict[bytes, str]:
    counts = Counter(word for words in _sentences(text) for word in words)
    ranked = sorted(counts, key=lambda word: (counts[word], word), reverse=True)
    ids = {word: str(number) for number, word in enumerate(ranked, 2)}
    write_lines(vocabulary, ["1\tUNK\t0", *(f"{ids[w]}\t{w.decode()}\t{counts[w]}" for w in ids)])
    return ids


def _read_viterbi(part: Path) -> Iterator[tuple[int, list[int]]]:
    """One thread's output: each pair's number, and the source position of each target word."""
    with part.open("rb") as file:
        for header, _, line in zip(file, file, file, strict=False):
            groups = enumerate(_WORD_AND_LINKS.findall(line))
            links = sorted((int(j), i) for i, group in groups for j in group.split())
            if number := _PAIR_NUMBER.match(header):
                yield int(number[1]), [i for _, i in links]


def _line_for_each_pair(
    aligned: Iterator[tuple[int, list[int]]], fits: Iterable[bool], target: Path
) -> Iterator[str]:
    expected = 0
    for line, (fit, words) in enumerate(zip(fits, _sentences(target), strict=True), 1):
        positions: list[int] = []
        if fit:
            expected += 1
            number, positions = next(aligned, (0, []))
            if (number, len(positions)) != (expected, len(words)):
                raise FreshmtError(f"MGIZA lost the pair on line {line} of {target}. See the log.")
        yield " ".join(map(str, positions))


def _for_symal(positions: str) -> str:
    # symal skips over the words themselves, but a very long one would crash it.
    length = len(positions.split())
    return f"{length} {'w ' * length}# {positions}"
