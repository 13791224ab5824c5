from pathlib import Path

import pytest

from freshmt.cli.main import main
from freshmt.config.yaml_file import load_settings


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
