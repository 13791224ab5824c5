"""A hand-made system for real Moses, with an empty second table, as on a night with no pairs."""

import gzip

import pytest

from freshmt.engines.phrase.lm import estimate
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tables.moses import binarize_table
from freshmt.files import write_lines

TABLE = """\
blue house ||| maison bleue ||| 1 1 1 1 ||| 0-1 1-0
house ||| foyer ||| 0.3 0.3 0.3 0.3 ||| 0-0
house ||| logis ||| 0.1 0.1 0.1 0.1 ||| 0-0
house ||| maison ||| 0.6 0.6 0.6 0.6 ||| 0-0
thanks ||| merci ||| 0.1 0.1 0.1 0.1 ||| 0-0
thanks ||| merci 😀 ||| 0.9 0.9 0.9 0.9 ||| 0-0
"""
INI = """\
[input-factors]
0
[mapping]
0 T 0
1 T 1
[distortion-limit]
6
[search-algorithm]
1
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
Distortion
PhraseDictionaryMemory name=TableOut num-features=4 input-factor=0 output-factor=0 path={0}
PhraseDictionaryMemory name=TableNew num-features=4 input-factor=0 output-factor=0 path={1}
KENLM name=LmOut factor=0 order=3 path=lm
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -1
PhrasePenalty0= 0.2
Distortion0= 0.3
TableOut= 0.2 0.2 0.2 0.2
TableNew= 0.2 0.2 0.2 0.2
LmOut= 0.5
"""


def needs_mmsapt():
    if Toolbox().lacks_mmsapt():
        pytest.skip("needs a Moses that was built with --with-mm")


def tiny_system(parent, program):
    folder = parent / "a release"
    paths = []
    for name, text in [("out", TABLE), ("new", "")]:
        table = parent / f"{name}.gz"
        table.write_bytes(gzip.compress(text.encode()))
        _, path = binarize_table(
            Toolbox(), table, folder / name, decoder=program, threads=1, scratch=parent
        )
        paths.append(f"{name}/{path}")
    write_lines(parent / "text", ["maison bleue", "maison"])
    estimate(Toolbox(), parent / "text", folder / "lm", order=3, memory_mb=1, scratch=parent)
    (folder / "moses.ini").write_text(INI.format(*paths))
    return folder / "moses.ini"
