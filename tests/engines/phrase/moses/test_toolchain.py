"""Whole updates on the real programs."""

import subprocess
from contextlib import closing

import pytest

import toy
from freshmt.engines.phrase.decode.mosesserver import MosesServer
from freshmt.engines.phrase.moses.tools import Toolbox
from toy import add, ask, bleu, freshmt, pairs

pytestmark = pytest.mark.moses

OWN = pairs(230, 1, topic=1)
NIGHT = pairs(5, 2, topic=2)
ALL_EMBEDDED = dict.fromkeys(["align", "table", "lm", "decode", "tune"], "embedded")


def tokens(text):
    return f"{text[:-1].lower()} ."


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = toy.make_project(tmp_path_factory.mktemp("moses"), toolchain="moses")
    add(folder, pairs(150, 1), "--domain", "out")
    add(folder, OWN[:180])
    add(folder, OWN[180:200], "--role", "dev")
    freshmt(folder, "slow")
    return folder


@pytest.fixture
def project(base, tmp_path):
    return toy.copy_project(base, tmp_path / "my project")


@pytest.mark.parametrize(
    ("layout", "decoder"),
    [("3-tables", "moses"), ("in-out", "moses2"), ("old-new", "moses2"), ("batch", "moses")],
)
def test_slow_a_five_pair_night_tune_and_serve(project, layout, decoder):
    toy.configure(project, layout=layout, moses={"decoder": decoder})
    freshmt(project, "slow")
    assert bleu(project, OWN[200:]) > 80
    before = bleu(project, NIGHT)
    add(project, NIGHT)
    assert {"giza", "extract", "score", "lm", "pack"} <= set(ask(project, "quick")["stages"])
    assert bleu(project, NIGHT) > before + 30
    assert "tune" in ask(project, "tune")["stages"]
    ini = (project / "live/smt").resolve() / "moses.ini"
    with closing(MosesServer(Toolbox(), ini, program=decoder, threads=1)) as server:
        assert server.translate([tokens(OWN[0][0])])[0][0].text == tokens(OWN[0][1])


@pytest.mark.parametrize(
    "stages",
    [
        {"align": "embedded", "tune": "embedded"},
        {"decode": "embedded"},
        ALL_EMBEDDED | {"decode": "moses"},
    ],
    ids=["our aligner under Moses", "Moses's models under our decoder", "our models under moses"],
)
def test_a_stage_can_be_chosen_by_itself(project, stages):
    toy.configure(project, stages=stages)
    freshmt(project, "slow")
    assert bleu(project, OWN[200:]) > 80


def test_shards_of_mgiza_and_of_extract_make_a_sound_system(project):
    (project / "site").mkdir()
    (project / "site/config.yaml").write_text("scheduler: greedy\n")
    sizes = {"shard_pairs": 160, "mgiza_shard_pairs": 160}
    toy.configure(project, layout="batch", cluster={"profile": "site", "threads": 2, **sizes})
    assert {"links", "phrases"} <= set(ask(project, "slow", "--no-gate")["stages"])
    assert bleu(project, OWN[200:]) > 80


def test_stock_moses_runs_an_exported_embedded_release(project, tmp_path):
    toy.configure(project, toolchain="embedded")
    freshmt(project, "slow")
    freshmt(project, "export", tmp_path / "export")
    text = "".join(f"{tokens(source)}\n" for source, _ in OWN[200:])
    command = [Toolbox().find("moses"), "-f", tmp_path / "export/moses.ini"]
    theirs = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    ours = freshmt(project, "decode", "-f", project / "live/smt/moses.ini", stdin=text).stdout
    assert list(map(str.split, theirs.splitlines())) == list(map(str.split, ours.splitlines()))


def test_a_system_with_binary_models_is_imported_under_moses_only(base, tmp_path):
    ini = base / "live/smt/moses.ini"
    project = toy.make_project(tmp_path, casing="lower")
    assert "toolchain: moses" in freshmt(project, "import-moses", ini, check=2).stderr
    toy.configure(project, toolchain="moses")
    freshmt(project, "import-moses", ini)
    freshmt(project, "slow")
    assert bleu(project, OWN[200:]) > 80
