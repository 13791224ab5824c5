"""`freshmt decode`: the embedded decoder behind Moses's own flags, for any moses.ini."""

import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated

from cyclopts import Parameter

from freshmt.engines.phrase.decode.embedded import MAX_NBEST, MAX_SENTENCE_WORDS, EmbeddedDecoder
from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.decode.nbest import format_entry
from freshmt.engines.phrase.decode.results import Hypothesis
from freshmt.errors import InputError
from freshmt.textfile import stream_lines, user_lines

# These replace the ini section of their name.
_SECTIONS = (
    *("distortion-limit", "stack", "cube-pruning-pop-limit", "search-algorithm"),
    *("max-phrase-length", "threads", "verbose"),
)
_OTHER_FLAGS = ("config", "input-file", "n-best-list", "print-alignment-info")
_SHORT_NAMES = {
    **{"f": "config", "i": "input-file", "th": "threads", "v": "verbose"},
    **{"dl": "distortion-limit", "s": "stack", "cbp": "cube-pruning-pop-limit"},
}


def decode(*words: Annotated[str, Parameter(allow_leading_hyphen=True, show=False)]) -> None:
    """Run the embedded decoder on tokenised, escaped text, with Moses's flags.

    `-f INI` is needed. `-i FILE` replaces standard input. `-n-best-list FILE N [distinct]` writes
    lists, to standard output for `-`. `-print-alignment-info` adds word links. `-dl`, `-s`, `-cbp`,
    `-search-algorithm`, `-max-phrase-length`, `-threads` and `-v` replace sections of the ini.
    """
    flags = _parse(words)
    ini = Path(flags["config"][0])
    overrides = {name: flags[name] for name in _SECTIONS if name in flags}
    nbest_path, size, distinct = _nbest_request(flags.get("n-best-list"))
    decoder = EmbeddedDecoder(ini, overrides=overrides, protects=False)
    threads = (read_ini(ini).sections | overrides).get("threads", ["1"])[0]
    (name,) = flags.get("input-file", ["standard input"])
    lines = (
        user_lines(Path(name)) if "input-file" in flags else stream_lines(sys.stdin.buffer, name)
    )
    with ExitStack() as files:
        out = sys.stdout.buffer
        nbest: IO[bytes] | None = out if nbest_path == "-" else None
        if nbest_path and not nbest:
            nbest = files.enter_context(Path(nbest_path).open("wb"))

        def translate(line: str) -> list[Hypothesis]:
            return decoder.translate([line], size, distinct)[0]

        def write(index: int, hypotheses: list[Hypothesis]) -> None:
            if nbest:
                entries = "".join(format_entry(index, each) + "\n" for each in hypotheses)
                nbest.write(entries.encode())
                nbest.flush()
            if nbest is not out:
                out.write(_best_line(hypotheses[0], "print-alignment-info" in flags).encode())
                out.flush()

        workers = (os.cpu_count() or 1) if threads == "all" else int(threads)
        _pipeline(_within_limit(lines, name), translate, write, workers)


def _parse(words: Sequence[str]) -> dict[str, list[str]]:
    """As Moses does: a name after one dash or two, and then its values."""
    flags: dict[str, list[str]] = {}
    name = ""
    for word in words:
        if not re.match("--?[a-zA-Z]", word) and name:
            flags[name].append(word)
            continue
        flag, *value = word.split("=", 1)
        name = _SHORT_NAMES.get(flag.lstrip("-"), flag.lstrip("-"))
        if name == flag or name not in _SECTIONS + _OTHER_FLAGS:
            raise InputError(
                f"The embedded decoder lacks the flag {flag}. See `freshmt decode -h`."
            )
        flags[name] = value
    flags.setdefault("config", [])
    for name, values in flags.items():
        if name != "n-best-list" and len(values) != (wanted := name != "print-alignment-info"):
            raise InputError(f"Give -{name} {'one' if wanted else 'no'} value.")
    return flags


def _nbest_request(words: list[str] | None) -> tuple[str | None, int, bool]:
    if words is None:
        return None, 1, False
    path, *rest = words or [""]
    if not re.fullmatch("[1-9][0-9]{0,8}( distinct)?", " ".join(rest)) or int(rest[0]) > MAX_NBEST:
        raise InputError(f"-n-best-list takes FILE N [distinct], with N from 1 to {MAX_NBEST}.")
    return path, int(rest[0]), len(rest) == 2


def _within_limit(lines: Iterator[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if (words := len(line.encode().split())) > MAX_SENTENCE_WORDS:
            raise InputError(
                f"{name}, line {number}: has {words} words, and the limit is "
                f"{MAX_SENTENCE_WORDS}. Put one sentence on each line."
            )
        yield line


def _pipeline(
    lines: Iterator[str],
    translate: Callable[[str], list[Hypothesis]],
    write: Callable[[int, list[Hypothesis]], None],
    workers: int,
) -> None:
    """Write each answer in order as soon as it is ready, even while waiting for the next line."""
    written: deque[Future[None]] = deque()
    with ThreadPoolExecutor(workers) as translators, ThreadPoolExecutor(1) as writer:

        def write_when_ready(index: int, answer: Future[list[Hypothesis]]) -> None:
            write(index, answer.result())

        for index, line in enumerate(lines):
            answer = translators.submit(translate, line)
            written.append(writer.submit(write_when_ready, index, answer))
            while written and (written[0].done() or len(written) > 8 * workers):
                written.popleft().result()
        for each in written:
            each.result()


def _best_line(best: Hypothesis, with_links: bool) -> str:
    if not with_links:
        return best.text + "\n"
    return f"{best.text} ||| {' '.join(f'{source}-{target}' for source, target in best.links)}\n"
