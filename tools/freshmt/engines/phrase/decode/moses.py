"""Decodes batches with moses or moses2. Each call starts the program, and loads the models."""

import os
import selectors
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.decode.markup import Markup, link_terms
from freshmt.engines.phrase.decode.nbest import gather, read_nbest
from freshmt.engines.phrase.decode.results import Constraints, Hypothesis, NBestLists, Weights
from freshmt.engines.phrase.moses.decoding import check_escaped, failure
from freshmt.engines.phrase.moses.process import ending, start, workspace
from freshmt.engines.phrase.moses.tools import DecoderProgram, Toolbox
from freshmt.files import write_lines

# moses2 refuses these switches.
_WITH_ALIGNMENTS = ["-include-segmentation-in-n-best", "-print-alignment-info-in-n-best"]


class MosesDecoder:
    """A decoder that finishes no sentence for `deadline_s`, loading included, is killed."""

    def __init__(
        self,
        tools: Toolbox,
        ini: Path,
        *,
        program: DecoderProgram,
        threads: int,
        scratch: Path | None = None,
        deadline_s: float = 900,
    ) -> None:
        self._path = tools.find(program)
        self._ini = read_ini(ini)
        self._folder = ini.absolute().parent
        self._program = program
        self._threads = threads
        self._scratch = scratch or Path(tempfile.gettempdir())
        self._deadline_s = deadline_s

    def translate(
        self,
        sentences: Sequence[str],
        nbest: int = 1,
        distinct: bool = True,
        constraints: Constraints = (),
    ) -> list[list[Hypothesis]]:
        check_escaped(sentences)
        options = _WITH_ALIGNMENTS if self._program == "moses" else []
        if any(constraints):
            markup = Markup(self._ini, self._program)
            options = [*options, "-xml-input", markup.policy]
            sentences = list(map(markup.apply, sentences, constraints))
        lists: list[list[Hypothesis]] = [[] for _ in sentences]
        for sentence, hypothesis in self._decode(sentences, {}, nbest, distinct, options):
            own = constraints[sentence] if constraints else ()
            lists[sentence].append(link_terms(hypothesis, own))
        return lists

    def nbest_lists(self, sentences: Sequence[str], weights: Weights, size: int) -> NBestLists:
        """Distinct translations, under these weights in place of the ini's."""
        check_escaped(sentences)
        return gather(self._decode(sentences, weights, size, True, []))

    def close(self) -> None:
        """Nothing runs between calls."""

    def _decode(
        self,
        sentences: Sequence[str],
        weights: Weights,
        size: int,
        distinct: bool,
        options: list[str],
    ) -> Iterator[tuple[int, Hypothesis]]:
        if not sentences:
            return
        with workspace(self._scratch) as work, (work / "log").open("w+b") as log:
            sections = {k: v for k, v in self._ini.sections.items() if k != "n-best-list"}
            ini = replace(self._ini, weights=self._ini.weights | weights, sections=sections)
            ini.write(work / "moses.ini")
            write_lines(work / "input", sentences)
            command = [str(self._path), "-f", str(work / "moses.ini"), "-v", "0", *options]
            command += ["-threads", str(self._threads), "-input-file", str(work / "input")]
            command += ["-n-best-list", str(work / "nbest"), str(size)]
            command += ["distinct"] if distinct else []
            with start(command, self._folder, stdout=subprocess.PIPE, stderr=log) as process:
                try:
                    problem = self._watch(process)
                finally:
                    process.kill()
            if problem:
                raise failure(f"{self._program} {problem}.", log)

            seen: Counter[int] = Counter()
            for sentence, hypothesis in read_nbest(work / "nbest"):
                seen[sentence] += 1
                # moses2 writes one more than it was asked for.
                if seen[sentence] <= size:
                    yield sentence, hypothesis
            if seen.keys() != set(range(len(sentences))):
                done = f"{len(seen):,} of {len(sentences):,} sentences"
                raise failure(f"{self._program} translated only {done}.", log)

    def _watch(self, process: "subprocess.Popen[bytes]") -> str | None:
        """Wait for the decoder, whose output shows its progress, and say what went wrong."""
        assert process.stdout
        frozen = f"made no progress for {self._deadline_s:g} seconds, and was stopped"
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while True:
                if not selector.select(self._deadline_s):
                    return frozen
                if not os.read(process.stdout.fileno(), 1 << 16):
                    break
        try:
            return ending(process.returncode) if process.wait(self._deadline_s) else None
        except subprocess.TimeoutExpired:
            return frozen
