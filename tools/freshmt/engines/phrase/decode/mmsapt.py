"""mosesserver with one more phrase table: Mmsapt, which samples the pairs that it is given."""

import gzip
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from freshmt import _native
from freshmt.engines.phrase.decode.embedded import LIVE
from freshmt.engines.phrase.decode.ini import TABLE_KINDS, Feature, MosesIni, read_ini
from freshmt.engines.phrase.decode.mosesserver import MosesServer, ServerProcess
from freshmt.engines.phrase.moses.decoding import failure, hide_astral
from freshmt.engines.phrase.moses.process import ending, start, workspace
from freshmt.engines.phrase.moses.tools import Toolbox

# Escaped text has no such word, so a phrase with it in its source is never used.
_UNMATCHABLE = "<none>"
# Its features are then: two lexical weights, which are 0 without a fixed corpus; rareness; unlinked
# source and target words; coherence; p(target|source) and p(source|target); phrases; target words.
_OPTIONS = {
    "path": "fixed.",
    "extra": "extra.",
    "L1": "source",
    "L2": "target",
    "feature-sets": "standard,datasource",
    "unal": "2",
    "coh": "1",
    "lenrat": "0",
    "sample": "100",
    "workers": "1",
}
_EXTRA_FILES = ("extra.source.txt.gz", "extra.target.txt.gz", "extra.source-target.symal.gz")


class AlignedPair(NamedTuple):
    """The fields of `updater`."""

    source: str
    target: str
    alignment: str


def aligned_pair(source: str, target: str, links: Sequence[tuple[int, int]]) -> AlignedPair:
    """A pair of token lines, from which no phrase can change, add or drop a protected span."""
    # As bytes, they split where Moses splits them.
    sources, targets = ([w.decode() for w in line.encode().split()] for line in (source, target))
    lone_sources, lone_targets = (
        {at for at, word in enumerate(words) if not _native.same_spans(word, "")}
        for words in (sources, targets)
    )
    for i, j in links:
        if i in lone_sources and j in lone_targets and _native.same_spans(sources[i], targets[j]):
            lone_sources.remove(i)
            lone_targets.remove(j)
    links = [*links, *((len(sources), j) for j in sorted(lone_targets))]
    sources = [_UNMATCHABLE if i in lone_sources else word for i, word in enumerate(sources)]
    return AlignedPair(
        hide_astral(" ".join(sources + [_UNMATCHABLE] * bool(lone_targets))),
        hide_astral(" ".join(targets)),
        " ".join(f"{i}-{j}" for i, j in links),
    )


class MmsaptServer(MosesServer):
    """It starts with no pairs. One thread at a time may change them."""

    # With a bias, a request has a cache of its own. The shared one crashes the server when the
    # last phrase looked up before an update is the first after it.
    _options: ClassVar[dict[str, object]] = MosesServer._options | {"context-weights": {"all": 1.0}}

    def __init__(
        self,
        tools: Toolbox,
        ini: Path,
        weights: list[float],
        *,
        threads: int,
        accept_exposure: bool = False,
        deadline_s: float = 60,
    ) -> None:
        self._weights = weights
        super().__init__(
            tools,
            ini,
            program="moses",
            threads=threads,
            accept_exposure=accept_exposure,
            deadline_s=deadline_s,
        )

    def add(self, pair: AlignedPair) -> None:
        # An update moves the vocabulary that a translation reads.
        with self._holding(self._threads):
            self._process.call("updater", pair._asdict())

    def restart(self, pairs: Sequence[AlignedPair]) -> None:
        """Have these pairs alone. The old server answers until the new one has loaded."""
        old = self._process
        try:
            fresh = self._start(pairs)
            with self._holding(self._threads):
                self._process = fresh
        finally:  # Even after a failure, it must not go on with what was withdrawn.
            old.close()

    def _start(self, pairs: Sequence[AlignedPair] = ()) -> ServerProcess:
        with (
            workspace(Path(tempfile.gettempdir()), system=self._ini.parent) as work,
            _extra_corpus(work, pairs) as files,
        ):
            _write_fixed_corpus(self._tools, work)
            _with_mmsapt(read_ini(self._ini), self._weights, bool(pairs)).write(work / "moses.ini")
            return self._load(work / "moses.ini", files)


def _with_mmsapt(ini: MosesIni, weights: list[float], has_pairs: bool) -> MosesIni:
    options = {key: value for key, value in _OPTIONS.items() if has_pairs or key != "extra"}
    tables: list[Feature] = [Feature("Mmsapt", LIVE, options)]
    others: list[Feature] = []
    for feature in ini.features:
        own = {k: str(Path("system", v)) if k == "path" else v for k, v in feature.options.items()}
        (tables if feature.kind in TABLE_KINDS else others).append(replace(feature, options=own))
    # `updater` takes the first table for Mmsapt, whose phrases get only the features before it.
    features = others + tables
    mapping = {"mapping": [f"{table} T {table}" for table in range(len(tables))]}
    return MosesIni(features, ini.weights | {LIVE: weights}, ini.sections | mapping)


@contextmanager
def _extra_corpus(work: Path, pairs: Iterable[AlignedPair]) -> Iterator[list[int]]:
    """The descriptors of files with no name, so that not even a kill leaves users' text behind."""
    with ExitStack() as opened:
        descriptors = []
        for name, lines in zip(_EXTRA_FILES, zip(*pairs, strict=True), strict=False):
            file = opened.enter_context(tempfile.TemporaryFile(dir=work))
            file.write(gzip.compress("".join(f"{line}\n" for line in lines).encode(), 1))
            file.seek(0)
            descriptors.append(file.fileno())
            (work / name).symlink_to(f"/dev/fd/{file.fileno()}")
        yield descriptors


def _write_fixed_corpus(tools: Toolbox, work: Path) -> None:
    """Mmsapt needs one. The release's tables have its data, so this is one pair and no more."""
    for line, (program, *arguments) in (
        (_UNMATCHABLE, ["mtt-build", "-i", "-o", "fixed.source"]),
        (_UNMATCHABLE, ["mtt-build", "-i", "-o", "fixed.target"]),
        ("0-0", ["symal2mam", "fixed.source-target.mam"]),
        ("", ["mmlex-build", "fixed.", "source", "target", "-o", "fixed.source-target.lex"]),
    ):
        with tempfile.TemporaryFile() as log:
            command = [str(tools.find(program)), *arguments]
            with start(command, work, stdin=subprocess.PIPE, stdout=log, stderr=log) as process:
                process.communicate(f"{line}\n".encode())
            if process.returncode:
                raise failure(f"{program} {ending(process.returncode)}.", log)
    # Its one document, which a bias must name.
    (work / "fixed.dmp").write_text("all 1\n")
