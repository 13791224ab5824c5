"""Archives a toy project: `PYTHONPATH=tests python tests/stored/write_project.py format-N.tar.xz`.

Run it on the last release that writes format N, and never again for that format.
"""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import toy

with tempfile.TemporaryDirectory() as scratch:
    folder = toy.make_project(Path(scratch, "project"))
    own = toy.pairs(120, 1, topic=1)
    toy.add(folder, toy.pairs(100, 1), "--domain", "out")
    toy.add(folder, own[:100])
    toy.add(folder, own[100:], "--role", "dev")
    toy.freshmt(folder, "slow")
    toy.add(folder, toy.pairs(60, 1, topic=2))
    toy.freshmt(folder, "quick")
    toy.freshmt(folder, "retract", "--source", own[99][0])
    toy.send(folder, "The zork.", "Le quux.")
    shutil.rmtree(folder / ".snakemake")
    for spare in [*folder.glob("input.*"), *folder.rglob("*.log")]:
        spare.unlink()
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add(folder, "project")
