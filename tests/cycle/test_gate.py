import pytest

from freshmt.config.settings import Settings
from freshmt.files import write_lines
from freshmt.plan.candidates import Trial
from freshmt.release.gate import judge
from toy import pairs


@pytest.mark.parametrize(("tolerance", "passed"), [(0, False), (0.5, False), (1, True)])
def test_a_small_but_significant_drop(tmp_path, tolerance, passed):
    right = [target for _, target in pairs(300, 1)]
    wrong = [line.removesuffix(".") + "!" for line in right[:10]] + right[10:]
    for name, lines in (("candidate", wrong), ("live", right)):
        (tmp_path / name).mkdir()
        write_lines(tmp_path / name / "output.txt", lines)
        write_lines(tmp_path / name / "reference.txt", right)
    settings = Settings(source="en", target="fr", gate={"tolerance": tolerance})
    verdict = judge(tmp_path, Trial("candidate", "live"), settings)
    assert 0.5 < verdict["live_bleu"] - verdict["bleu"] < 1
    assert (verdict["p_worse"] < 0.01, verdict["passed"]) == (True, passed)
