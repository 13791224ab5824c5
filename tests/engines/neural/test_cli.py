import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from freshmt.cli.main import run_command
from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural import engine
from freshmt.errors import FreshmtError, InputError
from freshmt.locks import locked


def freshmt(*words):
    run_command(["nmt", *map(str, words)])


@pytest.fixture
def files(tmp_path):
    (tmp_path / "s.en").write_text("open the file\nopen the file\n", encoding="utf-8")
    (tmp_path / "s.de").write_text("öffnen Sie die Datei\n" * 2, encoding="utf-8")
    return tmp_path / "s.en", tmp_path / "s.de"


@pytest.mark.parametrize("command", [["stream"], ["tables", "--folder", "runs"]])
def test_without_the_extra_it_says_what_to_install(files, monkeypatch, command):
    monkeypatch.setattr(engine, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs .*torch.*freshmt\[nmt\]"):
        freshmt(*command, *files, "--model", "any")


def test_settings_and_commands_load_without_torch():
    code = "import sys, freshmt.cli.nmt, freshmt.config.neural; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_stream(tiny, files, tmp_path, capsys):
    files[0].write_bytes(b"\xef\xbb\xbfopen the file\r\nopen the file\r\n\r\n")
    options = ["--epochs", 25, "--learning-rate", 0.003]
    options += ["--output", tmp_path / "new/out"]
    freshmt("stream", *files, "--model", tiny(), *options, "--json")
    report = json.loads(capsys.readouterr().out)
    lines = (tmp_path / "new/out").read_text(encoding="utf-8").splitlines()
    assert lines[0] != lines[1] == "öffnen Sie die Datei"
    assert report["corrected"] == {"words": 4, "right": 4, "static_right": 0}
    assert report["bleu"] > report["static"]["bleu"] and report["ter"] < report["static"]["ter"]

    freshmt("stream", *files, "--model", tiny(), *options, "--strategy", "static")
    assert "Gain +0.0 BLEU, p = 1.000" in capsys.readouterr().out
    assert (tmp_path / "new/out").read_text(encoding="utf-8").splitlines() == [lines[0]] * 2


def test_tables(tiny, files, tmp_path, capsys):
    (users_own := tmp_path / "runs/index/notes").mkdir(parents=True)
    options = ["--folder", tmp_path / "runs", "--pool", *files, "--lines", 1, "--jobs", 2]
    freshmt("tables", *files, "--model", tiny(), *options, "--json")
    rows = json.loads(capsys.readouterr().out)["rows"]
    tables = ["static"] + ["optimizers"] * 7 + ["strategies"] * 12 + ["defaults"] * 6
    assert [row["table"] for row in rows] == tables
    assert (rows[2]["row"], rows[2]["paper_bleu"]) == ("sgd-0.1", 50.2)
    assert len(list((tmp_path / "runs").glob("*.txt"))) == 25
    assert users_own.exists()
    freshmt("tables", *files, "--model", tiny(), *options, "--json", "--paper-only")
    assert json.loads(capsys.readouterr().out)["rows"] == rows[:20]


def test_tables_wait_for_a_row_that_another_process_has(tiny, tmp_path, monkeypatch):
    from freshmt.evaluate import neural_tables as tables

    base = NeuralSettings()
    runs = tables.table_runs(base)[:2]
    monkeypatch.setattr(tables, "table_runs", lambda base: runs)
    taken, free = (tmp_path / f"{table}.{row}.txt" for table, row, *_ in runs)
    arguments = (str(tiny()), base, ("en", "de"), [("open", "öffnen")], tmp_path, [], 1)
    advanced = threading.Event()
    with ThreadPoolExecutor() as thread:
        with locked(tmp_path / "locks.state", taken.stem):
            rows = thread.submit(tables.reproduce, *arguments, lambda done: advanced.set())
            assert advanced.wait(120) and free.exists() and not taken.exists()
        assert [row["row"] for row in rows.result()] == ["static", "sgd-1", "sgd-0.1"]
    assert taken.exists()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("a.en.txt", "a.lv.txt"), "not en_to_lv"),
        (("a.en", "a.pt-BR"), "not en_to_pt"),
        (("a.src", "a.fr"), "--languages"),
        (("a.en", "a.pe"), "--languages"),
    ],
)
def test_languages_are_never_assumed(tiny, files, names, message):
    renamed = [file.rename(file.with_name(name)) for file, name in zip(files, names, strict=True)]
    with pytest.raises(InputError, match=message):
        freshmt("stream", *renamed, "--model", tiny())


@pytest.mark.parametrize(
    ("post_edits", "options", "message"),
    [
        pytest.param("a\n" + "b" * 20_001, [], "s.de, line 2: longer than", id="long"),
        ("one\n", [], "has 2 lines, but .* has 1"),
        ("a\nb\n", ["--strategy", "best"], "--strategy best: .*a-posteriori"),
        ("a\nb\n", ["--learning-rate", "nan"], "--learning-rate nan"),
        ("a\nb\n", ["--epochs", "0"], "--epochs 0"),
        ("a\nb\n", ["--languages", "en", "lv"], "not en_to_lv"),
        ("a\nb\n", ["--output", "s.de"], "is one of the input files"),
        ("a\nb\n", ["--output", "."], "not a plain file"),
        ("a\nb\n", ["--output", "s.en/out"], "Choose another --output"),
        ("a\nb\n", ["--learning-rate", "1e39"], "--learning-rate 1e39"),
        ("a\nb\n", ["--prefix", "»de« "], "cannot read the prefix"),
        ("a\nb\n", ["--target-code", "deu_Latn"], "takes no language codes"),
    ],
)
def test_bad_input(tiny, files, monkeypatch, post_edits, options, message):
    monkeypatch.chdir(files[0].parent)
    files[1].write_text(post_edits)
    with pytest.raises(FreshmtError, match=message):
        freshmt("stream", *files, "--model", tiny(), *options)
