"""Phrase and reordering tables by Moses's programs, with the options of train-model.perl."""

import gzip
import heapq
import io
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, filterfalse, groupby, islice
from pathlib import Path
from typing import IO

from freshmt import _native
from freshmt.engines.phrase.moses.decoding import crashes_server
from freshmt.engines.phrase.moses.process import (
    Command,
    common_length,
    count_lines,
    output_of,
    run,
    running,
    workspace,
)
from freshmt.engines.phrase.moses.tools import DecoderProgram, Toolbox
from freshmt.errors import FreshmtError
from freshmt.files import atomically, read_json, share, write_json

# Up to this many entries, text loads in well under a second.
TEXT_TABLE_LIMIT = 20_000

_CACHED_PHRASES = 2_000
_HALF = "half.gz"
_SIZE = "size.json"
_EXTRACTS = ("", ".inv", ".o")
_REORDERING_MODEL = "wbe-msd-bidirectional-fe"


def extract(
    tools: Toolbox,
    source: Path,
    target: Path,
    links: Path,
    out_dir: Path,
    *,
    max_length: int,
    threads: int,
    memory_mb: int,
    scratch: Path,
    word_tables: bool = True,
) -> None:
    """Write the sorted phrase pairs (direct, inverse, oriented) and both word tables."""
    common_length(source, target, links)
    out_dir.mkdir(parents=True, exist_ok=True)
    with workspace(scratch, source=source, target=target, links=links) as work:
        sides = ["target", "source", "links"]
        for side in sides:
            _deal(work / side, threads)
        options = [str(max_length), "orientation", "--model", "wbe-msd"]
        with ExitStack() as parallel:
            for n in range(threads):
                files = [*(f"{side}.{n}" for side in sides), f"part{n}"]
                parallel.enter_context(running([tools.find("extract"), *files, *options], work))
            if word_tables:
                write_word_tables(source, target, links, out_dir)

        sizes = set()
        for suffix in _EXTRACTS:
            parts = [f"part{n}{suffix}" for n in range(threads)]
            sizes.add(
                _sort(tools, parts, out_dir / f"extract{suffix}.gz", work, threads, memory_mb)
            )
        if len(sizes) > 1:
            raise FreshmtError(f"extract's three outputs differ in length. Is {scratch} full?")
        write_json(out_dir / _SIZE, sizes.pop())


def merge_extracts(
    tools: Toolbox, shards: list[Path], out_dir: Path, *, memory_mb: int, scratch: Path
) -> None:
    """The phrase pairs that one `extract` of all the shards' sentences would have written."""
    parts = [f"part{n}" for n in range(len(shards))]
    with workspace(scratch) as work:
        for name in (f"extract{suffix}.gz" for suffix in _EXTRACTS):
            for shard, part in zip(shards, parts, strict=True):
                with gzip.open(shard / name) as packed, (work / part).open("wb") as plain:
                    shutil.copyfileobj(packed, plain)
            size = _sort(tools, parts, out_dir / name, work, 1, memory_mb, "--merge")
    write_json(out_dir / _SIZE, size)


def score_half(
    tools: Toolbox,
    extract_dir: Path,
    out_dir: Path,
    *,
    inverse: bool,
    good_turing: bool,
    memory_mb: int,
    scratch: Path,
) -> None:
    """Score the phrase pairs in one direction."""
    phrases, words = ("extract.inv.gz", "lex.e2f") if inverse else ("extract.gz", "lex.f2e")
    options = ["--Inverse"] if inverse else ["--GoodTuring"] if good_turing else []
    with workspace(scratch, phrases_gz=extract_dir / phrases, words=extract_dir / words) as work:
        run([tools.find("score"), "phrases.gz", "words", "half", *options], work)
        if inverse:
            size = _sort(tools, ["half"], out_dir / _HALF, work, 1, memory_mb)
        else:
            size = count_lines(work / "half")
            with (work / "half").open("rb") as half, _gzipped(out_dir / _HALF) as file:
                shutil.copyfileobj(half, file)
            if good_turing:
                shutil.move(work / "half.coc", out_dir / "counts")
        write_json(out_dir / _SIZE, size)


def consolidate(
    tools: Toolbox,
    direct_dir: Path,
    inverse_dir: Path,
    table_gz: Path,
    *,
    good_turing: bool,
    keep_best: int,
) -> int:
    """Join the halves into a phrase table, and return how many phrase pairs it has.

    A source phrase keeps its `keep_best` likeliest translations, or all of them for 0.
    """
    halves = [direct_dir / _HALF, inverse_dir / _HALF]
    options = ["--GoodTuring", "counts"] if good_turing else []
    command: Command = [tools.find("consolidate"), _HALF, halves[1].absolute(), "-", *options]
    joined = kept = 0
    with _gzipped(table_gz) as table:
        with output_of(command, direct_dir) as lines:
            for _, group in groupby(lines, key=lambda line: line.partition(b" ||| ")[0]):
                entries = list(group)
                joined += len(entries)
                if 0 < keep_best < len(entries):
                    entries = sorted(heapq.nlargest(keep_best, entries, key=_likelihood))
                kept += len(entries)
                table.writelines(entries)
        # consolidate stops quietly at the end of the shorter half.
        direct, inverse = (read_json(half.with_name(_SIZE)) for half in halves)
        if not joined == direct == inverse:
            raise FreshmtError(
                f"consolidate joined {joined:,} phrase pairs from halves of {direct:,} and "
                f"{inverse:,}. Check for a full disk, and delete {direct_dir} and {inverse_dir}."
            )
    return kept


def build_reordering(
    tools: Toolbox, extract_dir: Path, reordering_gz: Path, *, scratch: Path
) -> None:
    """Write the wbe-msd-bidirectional-fe reordering table."""
    if not read_json(extract_dir / _SIZE):
        # The program would invent an entry for the empty phrase.
        with _gzipped(reordering_gz):
            return
    with workspace(scratch, phrases_gz=extract_dir / "extract.o.gz") as work:
        model = ["--model", f"wbe msd {_REORDERING_MODEL}"]
        run([tools.find("lexical-reordering-score"), "phrases.gz", "0.5", "table.", *model], work)
        with atomically(reordering_gz) as draft:
            shutil.move(work / f"table.{_REORDERING_MODEL}.gz", draft)


def binarize_table(
    tools: Toolbox,
    table_gz: Path,
    out_dir: Path,
    *,
    decoder: DecoderProgram,
    threads: int,
    scratch: Path,
) -> tuple[str, str]:
    """Put the table in `out_dir` in a form that loads quickly. Returns its feature kind and path.

    ProbingPT keeps word alignments, and is the one binary form that both decoders read. It is
    built on one thread, whatever `threads` says.
    """
    with workspace(scratch) as work:
        table_gz = _fit_to_serve(table_gz, work)
        if _is_small(table_gz):
            return "PhraseDictionaryMemory", _keep_as_text(table_gz, out_dir / "phrase-table.gz")
        # moses2 builds its cache of frequent phrases on loading; moses ignores it.
        cache = _CACHED_PHRASES if decoder == "moses2" else 0
        options = f"--num-scores 4 --log-prob --max-cache-size {cache}"
        with atomically(out_dir / "probing") as draft:
            files: Command = ["--input-pt", table_gz.absolute(), "--output-dir", draft.absolute()]
            run([tools.find("CreateProbingPT"), *files, *options.split()], work)
            # It is written last, and a failure to write does not change the exit status.
            if not (draft / "config").is_file() or not count_lines(draft / "config"):
                raise FreshmtError(f"CreateProbingPT did not finish {out_dir}. Is the disk full?")
    return "ProbingPT", "probing"


def binarize_reordering(
    tools: Toolbox,
    reordering_gz: Path,
    out_dir: Path,
    *,
    decoder: DecoderProgram,
    threads: int,
    scratch: Path,
) -> tuple[str, str]:
    """Like `binarize_table`. The compact form needs cmph; without that the table stays text."""
    if _is_small(reordering_gz) or not all(
        "cmph" in tools.built_with(name) for name in (decoder, "processLexicalTableMin")
    ):
        return "LexicalReordering", _keep_as_text(reordering_gz, out_dir / "reordering-table.gz")
    with workspace(scratch, table_gz=reordering_gz) as work:
        options = f"-in table.gz -out compact.minlexr -T . -threads {threads}"
        run([tools.find("processLexicalTableMin"), *options.split()], work)
        with atomically(out_dir / "reordering-table.minlexr") as draft:
            shutil.move(work / "compact.minlexr", draft)
    # The decoder adds the suffix.
    return "LexicalReordering", "reordering-table"


def _fit_to_serve(table_gz: Path, work: Path) -> Path:
    """The table itself, or a copy without the entries that are unfit."""
    with gzip.open(table_gz) as lines:
        if not any(map(_is_unfit, io.BufferedReader(lines))):
            return table_gz
    with gzip.open(table_gz) as lines, _gzipped(work / "fit.gz") as file:
        file.writelines(filterfalse(_is_unfit, io.BufferedReader(lines)))
    return work / "fit.gz"


def _is_unfit(entry: bytes) -> bool:
    """Whether it would crash a server, or change, add or drop a protected span."""
    source, _, rest = entry.decode(errors="replace").partition("|||")
    return crashes_server(entry) or not _native.same_spans(source, rest.partition("|||")[0])


def _is_small(table_gz: Path) -> bool:
    with gzip.open(table_gz) as lines:
        return next(islice(lines, TEXT_TABLE_LIMIT, None), None) is None


def _keep_as_text(table_gz: Path, twin: Path) -> str:
    with atomically(twin) as draft:
        try:
            share(table_gz, draft)
        except OSError:  # The scratch folder may be on another disk.
            shutil.copyfile(table_gz, draft)
    return twin.name


def _deal(text: Path, parts: int) -> None:
    """Deal the lines out in turn to text.0, text.1, ..."""
    with ExitStack() as stack, text.open("rb") as lines:
        files = [stack.enter_context(Path(f"{text}.{n}").open("wb")) for n in range(parts)]
        for line, file in zip(lines, cycle(files)):
            file.write(line)


def _sort(
    tools: Toolbox,
    parts: list[str],
    sorted_gz: Path,
    work: Path,
    threads: int,
    memory_mb: int,
    *flags: str,
) -> int:
    """Replace files in `work` by one sorted file, and return its number of lines."""
    options = ["-S", f"{memory_mb}M", "-T", ".", f"--parallel={threads}", *flags]
    count = 0
    with (
        _gzipped(sorted_gz) as file,
        output_of([tools.find("sort"), *options, *parts], work) as output,
    ):
        while block := output.read(1 << 20):
            count += block.count(b"\n")
            file.write(block)
    for part in parts:
        (work / part).unlink()
    return count


@contextmanager
def _gzipped(path: Path) -> Iterator[IO[bytes]]:
    with (
        atomically(path) as draft,
        draft.open("wb") as raw,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as packed,
        io.BufferedWriter(packed, 1 << 20) as file,
    ):
        yield file


def _likelihood(entry: bytes) -> list[float]:
    """p(target | source), with ties broken by its lexical weight."""
    return [float(score) for score in entry.split(b" ||| ")[2].split()[2:4]]


def write_word_tables(source: Path, target: Path, links: Path, out_dir: Path) -> None:
    """As train-model.perl does. Moses's extract-lex counts in floats, which stop at 2**24."""
    joint: Counter[tuple[bytes, bytes]] = Counter()
    with source.open("rb") as f_file, target.open("rb") as e_file, links.open("rb") as link_file:
        for number, lines in enumerate(zip(f_file, e_file, link_file, strict=True), 1):
            f_words, e_words, points = map(bytes.split, lines)
            linked = [(int(i), int(j)) for i, j in (point.split(b"-") for point in points)]
            if any(i >= len(f_words) or j >= len(e_words) for i, j in linked):
                raise FreshmtError(f"{links}, line {number}: a link lies outside its pair.")
            f_linked, e_linked = {i for i, _ in linked}, {j for _, j in linked}
            joint.update((f_words[i], e_words[j]) for i, j in linked)
            joint.update((f, b"NULL") for i, f in enumerate(f_words) if i not in f_linked)
            joint.update((b"NULL", e) for j, e in enumerate(e_words) if j not in e_linked)
    for given, name in enumerate(["lex.f2e", "lex.e2f"]):
        totals: Counter[bytes] = Counter()
        for pair, count in joint.items():
            totals[pair[given]] += count
        with (out_dir / name).open("wb") as file:
            file.writelines(
                b"%b %b %.7f\n" % (pair[1 - given], pair[given], count / totals[pair[given]])
                for pair, count in joint.items()
            )
