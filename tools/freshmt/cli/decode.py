"""`freshmt decode`: the embedded decoder behind Moses's own flags, for any moses.ini."""

import argparse
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated, Any, NoReturn

from cyclopts import App, Parameter

from freshmt.engines.phrase.decode.embedded import MAX_NBEST, MAX_SENTENCE_WORDS, EmbeddedDecoder
from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.decode.nbest import format_entry
from freshmt.engines.phrase.decode.results import Hypothesis
from freshmt.errors import FreshmtError, InputError
from freshmt.textfile import stream_lines, user_lines

# Flags that replace the ini section of their long name, with Moses's short name for each.
_SECTION_FLAGS = {
    "distortion-limit": "dl",
    "stack": "s",
    "cube-pruning-pop-limit": "cbp",
    "search-algorithm": None,
    "max-phrase-length": None,
    "threads": "th",
    "verbose": "v",
}


class _Parser(argparse.ArgumentParser):
    known: tuple[str, ...] = ("-h", "--help")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `freshmt decode -h`.")

    def flag(self, name: str, short: str | None = None, **options: Any) -> None:
        """Moses takes each name after one dash or two."""
        names = (f"-{short}",) * bool(short) + (f"-{name}", f"--{name}")
        self.known += names
        self.add_argument(*names, dest=name, **options)


# Its flags are Moses's, with one dash before a long name, which cyclopts cannot parse.
decode = App(help="Run the embedded decoder on a moses.ini, with Moses's flags.", help_flags=())


@decode.default
def _decode(*words: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> None:
    flags = _parse(list(words))
    ini = Path(flags["config"])
    overrides = {name: [flags[name]] for name in _SECTION_FLAGS if flags[name] is not None}
    nbest_path, size, distinct = _nbest_request(flags["n-best-list"])
    decoder = EmbeddedDecoder(ini, overrides=overrides)
    threads = (read_ini(ini).sections | overrides).get("threads", ["1"])[0]
    name = flags["input-file"] or "standard input"
    lines = user_lines(Path(name)) if flags["input-file"] else stream_lines(sys.stdin.buffer, name)
    try:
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
                    out.write(_best_line(hypotheses[0], flags["print-alignment-info"]).encode())
                    out.flush()

            workers = (os.cpu_count() or 1) if threads == "all" else int(threads)
            _pipeline(_within_limit(lines, name), translate, write, workers)
    except BrokenPipeError:
        # The reader has what it wanted. This keeps Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise FreshmtError(
            f"{error.filename or 'The output'} cannot be written: {error.strerror}. "
            "Check the folder and its free space."
        ) from error


def _parse(argv: list[str]) -> dict[str, Any]:
    parser = _Parser(
        prog="freshmt decode",
        description="Translate tokenised, escaped text line for line, as `moses` does.",
    )
    parser.flag("config", "f", required=True, metavar="INI", help="the moses.ini")
    parser.flag("input-file", "i", metavar="FILE", help="read this, not standard input")
    parser.flag("n-best-list", nargs="+", metavar="ARG", help="FILE N [distinct]; FILE may be -")
    parser.flag("print-alignment-info", action="store_true", help="add ||| and the word links")
    for name, short in _SECTION_FLAGS.items():
        parser.flag(name, short, metavar="N", help=f"replaces [{name}] of the ini")
    # argparse would take `-t` as short for `-threads`; to Moses it is another flag.
    for word in argv:
        flag = word.partition("=")[0]
        if re.match("--?[a-zA-Z]", flag) and flag not in parser.known:
            parser.error(f"The embedded decoder lacks the flag {flag}")
    return vars(parser.parse_args(argv))


def _nbest_request(words: list[str] | None) -> tuple[str | None, int, bool]:
    if words is None:
        return None, 1, False
    path, *rest = words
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
