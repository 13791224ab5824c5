import pytest

from freshmt.cli.main import main
from freshmt.config.load import load_settings


@pytest.mark.parametrize(
    ("flags", "lms"), [([], "by-domain"), (["--layout", "3-tables"], "separate")]
)
def test_a_named_layout_is_the_papers_own(tmp_path, flags, lms):
    assert main(["init", str(tmp_path), "--source", "en", "--target", "fr", *flags]) == 0
    settings = load_settings(tmp_path / "config.yaml")
    assert (settings.layout, settings.lms) == ("3-tables", lms)


def test_a_config_that_leaves_lms_out_keeps_one_for_each_table(tmp_path):
    (tmp_path / "config.yaml").write_text("source: en\ntarget: fr\n")
    assert load_settings(tmp_path / "config.yaml").lms == "separate"
