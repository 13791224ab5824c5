"""Opens whichever decoder a system was built for."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from freshmt.moses.tools import Toolbox

if TYPE_CHECKING:
    from freshmt.decode.embedded import EmbeddedDecoder
    from freshmt.decode.moses import MosesDecoder

Program = Literal["embedded", "moses", "moses2"]


def open_decoder(
    ini: Path, program: Program, tools: Toolbox, threads: int, scratch: Path | None = None
) -> "EmbeddedDecoder | MosesDecoder":
    if program == "embedded":
        from freshmt.decode.embedded import EmbeddedDecoder

        return EmbeddedDecoder(ini, threads=threads)
    from freshmt.decode.moses import MosesDecoder

    return MosesDecoder(tools, ini, program=program, threads=threads, scratch=scratch)
