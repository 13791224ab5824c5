"""N-gram language models, by the embedded kernel or by KenLM's lmplz and build_binary."""

from pathlib import Path

from freshmt import _native
from freshmt.engines.phrase.model_files import (
    check_range,
    check_resources,
    plain_copy,
    writing,
    writing_text,
)
from freshmt.engines.phrase.moses.process import run, workspace
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.errors import FreshmtError
from freshmt.files import atomically


def build_lm(
    text: Path,
    lm: Path,
    *,
    order: int = 5,
    prunable: int = 0,
    threads: int = 1,
    memory_mb: int = 2000,
    scratch: Path,
) -> int:
    """Write a mapped, interpolated modified Kneser-Ney model; return its number of n-grams.

    A long one that occurs once is left out if that is in the first `prunable` lines.
    """
    check_range("order", order, 1, _native.MAX_ORDER)
    check_resources(threads, memory_mb)
    with writing(lm) as draft:
        scratch.mkdir(parents=True, exist_ok=True)
        return _native.build_lm(text, draft, order, prunable, threads, memory_mb, scratch)


def pack_lm(arpa: Path, lm: Path) -> None:
    with writing(lm) as draft, plain_copy(arpa, lm.parent) as plain:
        _native.pack_lm(plain, arpa, draft)


def write_arpa(lm: Path, arpa: Path) -> None:
    with writing_text(arpa) as draft:
        _native.write_arpa(lm, draft)


_ARPA_END = b"\\end\\\n"
# With less, lmplz cannot fit its default sort buffers, and stops.
_LEAST_MEMORY_MB = 300


def estimate(
    tools: Toolbox, text: Path, arpa: Path, *, order: int, memory_mb: int, scratch: Path
) -> None:
    """Write an unpruned modified Kneser-Ney model as plain ARPA text."""
    memory = f"{max(memory_mb, _LEAST_MEMORY_MB)}M"
    with workspace(scratch, text=text) as work, atomically(arpa) as draft:
        # From no text at all lmplz writes a model that nothing can load.
        (work / "blank").write_text("\n")
        name = "text" if text.stat().st_size else "blank"
        options = f"-o {order} --discount_fallback -S {memory} -T ./ --text {name} --arpa"
        run([tools.find("lmplz"), *options.split(), draft.absolute()], work)
        with draft.open("rb") as file:
            file.seek(max(0, draft.stat().st_size - len(_ARPA_END)))
            if file.read() != _ARPA_END:
                raise FreshmtError(f"lmplz did not finish {arpa}. Is the disk full?")


def binarize_lm(tools: Toolbox, arpa: Path, binary: Path, *, memory_mb: int, scratch: Path) -> None:
    """Write KenLM's probing form, which a decoder maps into memory."""
    with workspace(scratch, arpa=arpa) as work, atomically(binary) as draft:
        options = f"-S {memory_mb}M -T ./ probing arpa"
        run([tools.find("build_binary"), *options.split(), draft.absolute()], work)
