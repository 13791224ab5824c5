import pytest

from freshmt.config.folder import Folder
from freshmt.engines.steps import Job
from freshmt.evaluate.stages import ScoreOptions
from freshmt.files import write_lines
from freshmt.update.stages import Comparing, gate
from toy import pairs


@pytest.mark.parametrize(("tolerance", "passed"), [(0, False), (0.5, False), (1, True)])
def test_a_small_but_significant_drop(tmp_path, tolerance, passed):
    right = [target for _, target in pairs(300, 1)]
    wrong = [line.removesuffix(".") + "!" for line in right[:10]] + right[10:]
    needs = {side: f"translate/{side}" for side in ("candidate", "live")}
    job = Job(Folder(tmp_path), needs, tmp_path, tmp_path, None)
    for side, lines in (("candidate", wrong), ("live", right)):
        job.input(side).mkdir(parents=True)
        write_lines(job.input(side) / "output.txt", lines)
        write_lines(job.input(side) / "reference.txt", right)
    verdict = gate(job, Comparing(300, ScoreOptions(False, "fr"), 1, 0.05, tolerance))
    assert 0.5 < verdict.live_bleu - verdict.bleu < 1
    assert (verdict.p_worse < 0.01, verdict.passed) == (True, passed)
