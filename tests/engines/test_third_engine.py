"""An engine is one folder and one rule file: nothing else knows of this one."""

import json
import os
import shutil
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest

import freshmt as package
import toy
from freshmt import _native
from freshmt.update.scheduler import workflow_root
from serve.harness import Server, until
from toy import add, freshmt

# An editable install's finder would come before PYTHONPATH.
ONLY_THE_PATH = "import sys\nsys.meta_path = [f for f in sys.meta_path if 'freshmt' not in repr(f)]"
GOOD = [
    tuple(" ".join(first + last for first in side) for side in ("abcd", "wxyz"))
    for last in map("".join, product("abcdefghij", "klmnop"))
]


def ask(project, *args, check=0):
    """In a process of its own, as this one has not got the third engine."""
    return json.loads(freshmt(project, *args, "--json", check=check).stdout)


@pytest.fixture
def project(tmp_path, monkeypatch):
    copy, third = tmp_path / "site/freshmt", Path(__file__).with_name("third")
    shutil.copytree(Path(package.__file__).parent, copy)
    shutil.copy(_native.__file__, copy)
    shutil.copy(workflow_root() / "Snakefile", copy)
    for folder in ("workflow", "envs"):
        shutil.copytree(workflow_root() / folder, copy / folder, dirs_exist_ok=True)
    (copy.parent / "sitecustomize.py").write_text(ONLY_THE_PATH)
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))

    shutil.copytree(third, copy / "engines/third")
    (copy / "engines/third/__init__.py").touch()
    shutil.copy(third / "words.smk", copy / "workflow/rules")
    return toy.make_project(tmp_path / "project")


def test_it_is_updated_gated_released_served_and_rolled_back(project):
    add(project, GOOD)
    add(project, [(f"{source} e", f"{target} e") for source, target in GOOD], "--role", "gate")
    assert "words-0001 is live" in freshmt(project, "slow", "--engine", "words").stdout

    with closing(Server(project, {"PYTHONPATH": os.environ["PYTHONPATH"]})) as server:

        def served():
            reply = server.translate("aak new\nbal").json()
            return reply.get("release"), *(one["text"] for one in reply.get("translations", []))

        assert until(lambda: served() == ("words-0001", "wak new\nxal"))
        night = add(project, [("new", "neu")])
        (result,) = ask(project, "quick")["results"]
        assert (result["outcome"], result["scores"]["gate"]["pairs"]) == ("live", 60)
        assert served() == ("words-0002", "wak neu\nxal")

        bad = add(project, [(source, "no no no no") for source, _ in GOOD])
        (result,) = ask(project, "quick", check=3)["results"]
        assert (result["outcome"], result["blamed"]) == ("refused", [bad])

        freshmt(project, "rollback", "--engine", "words")
        assert served() == ("words-0001", "wak new\nxal")
    status = ask(project, "status")
    assert (status["live_releases"]["words"], status["quarantined"]) == ("words-0001", [night])
    freshmt(project, "gc", "--keep", 0)
    freshmt(project, "doctor")
    assert (
        freshmt(project, "translate", "--no-memory", "--engine", "words", stdin="dam").stdout
        == "zam\n"
    )
