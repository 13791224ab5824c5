from pathlib import Path

import pytest

from freshmt.cli.main import main
from freshmt.config.yaml_file import load_settings
from freshmt.corpus.project import open_project


@pytest.mark.parametrize("flags", [[], ["--layout", "3-tables"]])
def test_init_writes_the_same_defaults_as_any_config_has(tmp_path, flags):
    assert main(["init", str(tmp_path), "--source", "en", "--target", "fr", *flags]) == 0
    (tmp_path / "bare.yaml").write_text("source: en\ntarget: fr\n")
    files = (
        tmp_path / "config.yaml",
        tmp_path / "bare.yaml",
        Path(__file__).parents[2] / "config.yaml",
    )
    written, bare, shipped = (load_settings(file).model_dump() for file in files)
    assert written == bare == shipped
    assert written["lms"] == "by-domain"


def test_neural_takes_a_hub_name_or_a_folder_from_where_it_is_typed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my model").mkdir()
    languages = ["--source", "en", "--target", "de"]
    for name, given, kept in ("a", "acme/mt", "acme/mt"), ("b", "my model", tmp_path / "my model"):
        assert main(["init", name, *languages, "--neural", given]) == 0
        assert open_project(tmp_path / name).settings.neural.model == str(kept)
    assert main(["init", "c", *languages, "--neural", "./absent"]) == 2
    assert "there is no such folder" in capsys.readouterr().err
    assert not (tmp_path / "c").exists()
