import pytest

from freshmt.config.folder import Folder
from freshmt.config.settings import Gate
from freshmt.engines.steps import Job
from freshmt.evaluate.stages import ScoreOptions
from freshmt.files import write_lines
from freshmt.update.stages import Comparing, gate
from toy import pairs


def judged(folder, size, spoilt, **settings):
    right = [target for _, target in pairs(size, 1)]
    wrong = [line.removesuffix(".") + "!" for line in right[:spoilt]] + right[spoilt:]
    needs = {side: f"translate/{side}" for side in ("candidate", "live")}
    job = Job(Folder(folder), needs, folder, folder, None)
    for side, lines in (("candidate", wrong), ("live", right)):
        job.input(side).mkdir(parents=True)
        write_lines(job.input(side) / "output.txt", lines)
        write_lines(job.input(side) / "reference.txt", right)
    limits = Gate(**settings)
    score = ScoreOptions(False, "fr")
    return gate(job, Comparing(size, score, 1, limits.significance, limits.tolerated_drop))


@pytest.mark.parametrize(
    ("settings", "passed"), [({}, True), ({"tolerance": 0.01}, False), ({"tolerance": 0.5}, False)]
)
def test_a_small_but_significant_drop(tmp_path, settings, passed):
    verdict = judged(tmp_path, 300, 10, **settings)
    assert 0.5 < verdict.live_bleu - verdict.bleu < 1
    assert (verdict.p_worse < 0.01, verdict.passed) == (True, passed)


@pytest.mark.parametrize(("settings", "passed"), [({}, False), ({"tolerance": 2}, True)])
def test_a_material_and_significant_drop(tmp_path, settings, passed):
    verdict = judged(tmp_path, 300, 25, **settings)
    assert 1 < verdict.live_bleu - verdict.bleu < 2
    assert verdict.passed == passed


@pytest.mark.parametrize(("settings", "passed"), [({}, True), ({"significance": 0.5}, False)])
def test_a_material_drop_that_may_be_chance(tmp_path, settings, passed):
    verdict = judged(tmp_path, 20, 2, **settings)
    assert verdict.live_bleu - verdict.bleu > 1
    assert verdict.passed == passed
