import os
import select
import signal
import subprocess
import sys

import pytest

from freshmt.config.settings import Settings
from freshmt.engines.phrase.moses.decoding import hide_astral, restore_astral
from freshmt.engines.phrase.moses.process import output_of, run
from freshmt.engines.phrase.moses.tools import NO_MMSAPT, PURPOSES, Toolbox, programs_for
from freshmt.errors import FreshmtError, InputError


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with nothing installed."""
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.delenv("MOSES_ROOT", raising=False)
    monkeypatch.delenv("MGIZA_ROOT", raising=False)
    return tmp_path


@pytest.mark.parametrize(("name", "folder"), [("score", "bin"), ("mgiza", "."), ("mgiza", "bin")])
def test_search_order(bare, monkeypatch, name, folder):
    monkeypatch.setenv("MOSES_ROOT", str(bare / "variable"))
    monkeypatch.setenv("MGIZA_ROOT", str(bare / "variable"))
    tools = Toolbox(bare / "config", bare / "config")
    for place in (bare / "path", bare / "variable" / folder, bare / "config" / folder):
        assert program(place / name) == tools.find(name)
    chosen = program(bare / "another name")
    assert Toolbox(bare / "config", bare / "config", {name: str(chosen)}).find(name) == chosen


def test_a_wrong_explicit_path_is_not_passed_over(bare):
    program(bare / "path/lmplz")
    with pytest.raises(InputError, match="The config gives /no/lmplz"):
        Toolbox(programs={"lmplz": "/no/lmplz"}).find("lmplz")


def test_one_error_names_all_that_is_missing(bare):
    program(bare / "path/snt2cooc")
    stages = dict.fromkeys(("align", "lm", "tune"), "moses")
    with pytest.raises(InputError) as caught:
        Toolbox().require(programs_for(Settings(source="en", target="fr", stages=stages)))
    first, second = str(caught.value).splitlines()
    assert first.startswith("Cannot find mkcls, mgiza. ") and "MGIZA_ROOT" in first
    assert second.startswith("Cannot find symal, lmplz, kbmira. ") and "MOSES_ROOT" in second


def test_survey_gives_advice(bare):
    program(bare / "path/moses")
    program(bare / "path/score")
    program(bare / "path/mosesserver")
    (bare / "path/mosesserver").write_text("cmph_ xmlrpc_c")
    advice = {report.name: report.advice for report in Toolbox().survey()}
    assert advice["score"] == ""
    assert advice["moses"] == "Rebuild Moses with cmph and xmlrpc-c."
    assert "MGIZA_ROOT" in advice["mkcls"]
    assert advice["mosesserver"] == advice["mtt-build"] == NO_MMSAPT
    settings = Settings(source="en", target="fr", toolchain="moses", moses={"decoder": "moses2"})
    assert set(programs_for(settings)) <= set(advice) == set(PURPOSES)


@pytest.mark.moses
def test_survey_of_a_full_build():
    reports = {report.name: report for report in Toolbox().survey()}
    assert [name for name, report in reports.items() if report.advice not in ("", NO_MMSAPT)] == []
    assert reports["moses2"].built_with == ["cmph", "xmlrpc-c"]


@pytest.mark.parametrize(
    ("code", "message"),
    [("exit(3)", "exit status 3"), ("import os; os.kill(os.getpid(), 9)", "lack of memory")],
)
def test_a_failure_is_named(tmp_path, code, message):
    with pytest.raises(FreshmtError, match=message):
        run([sys.executable, "-c", code], tmp_path)


def test_programs_get_a_user_and_byte_order(tmp_path, monkeypatch):
    monkeypatch.delenv("USER", raising=False)
    monkeypatch.setenv("LC_ALL", "fr_FR.UTF-8")
    with output_of(["printenv", "USER", "LC_ALL"], tmp_path) as output:
        assert output.read() == b"freshmt\nC\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's parent-death signal")
def test_a_program_dies_with_its_parent():
    code = (
        "from freshmt.engines.phrase.moses.process import start\n"
        "child = start(['sleep', '600'], '.'); print(child.pid, flush=True); child.wait()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        child = os.pidfd_open(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGKILL)
    assert select.select([child], [], [], 30)[0] == [child]
    os.close(child)


@pytest.mark.parametrize("text", ["a😀b", "\ufffe \uffff \U0010ffff", "&amp;U+1F600; &#124; é"])
def test_astral_characters_round_trip(text):
    assert max(hide_astral(text)) < "\ufffe"
    assert restore_astral(hide_astral(text)) == text
