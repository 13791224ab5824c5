"""Language models by KenLM's lmplz and build_binary."""

from pathlib import Path

from freshmt.errors import FreshmtError
from freshmt.files import atomically
from freshmt.moses.process import run, workspace
from freshmt.moses.tools import Toolbox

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
