"""Which engine answers when none is named. The translations are given; the rest is real."""

import pytest

import toy
from freshmt.corpus.project import open_project
from freshmt.corpus.selection import whole
from freshmt.corpus.slices import Sample, Slice
from freshmt.corpus.snapshot import take_snapshot
from freshmt.engines import release
from freshmt.engines.neural.engine import ModelChoice, NeuralLineage
from freshmt.engines.release import Manifest, chosen_manifest, default_engine
from freshmt.errors import FreshmtError
from freshmt.files import write_lines
from freshmt.update import default_engine as comparison

PAIRS = toy.pairs(100, 1)
RIGHT = [target for _, target in PAIRS]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = toy.make_project(tmp_path_factory.mktemp("default"), neural={"model": "any"})
    toy.add(folder, PAIRS, "--role", "gate")
    return folder


class Contest:
    def __init__(self, folder):
        self.project, self.trained, self.cycle = open_project(folder), {}, 0
        for engine in "smt", "nmt":
            release.point(self.project, engine, f"{engine}-0001")

    def manifest(self, _, name):
        lineage = NeuralLineage(Sample(), ModelChoice("", *[None] * 3), self.trained.get(name, []))
        return Manifest(name, name[:3], "slow", f"{name[:3]}/{self.cycle}", {}, {}, [], lineage)

    def run(self, **wrong):
        """Each engine gets so many of the sentences wrong."""

        def build(steps):
            for ref, step in steps.items():
                if (count := wrong.get(step.needs["system"][:3])) is not None:
                    (out := self.project.output(ref)).mkdir(parents=True)
                    write_lines(out / "output.txt", ["no no no no no"] * count + RIGHT[count:])
                    write_lines(out / "reference.txt", RIGHT)

        self.cycle += 1
        for engine in "smt", "nmt":
            self.project.output(f"{engine}/{self.cycle}").mkdir(parents=True)
        with self.project.ledger() as ledger:
            comparison.compare_engines(self.project, ledger, build)
        return default_engine(self.project)


@pytest.fixture
def contest(stored, tmp_path, monkeypatch):
    made = Contest(toy.copy_project(stored, tmp_path / "project"))
    for module in release, comparison:
        monkeypatch.setattr(module, "read_manifest", made.manifest)
    return made


def test_the_default_changes_only_for_a_significant_difference(contest):
    assert default_engine(contest.project).engine == "smt"
    close = contest.run(smt=21, nmt=20)
    assert close.engine == "smt" and "no significant difference" in close.reason
    clear = contest.run(smt=50, nmt=0)
    assert clear.engine == "nmt" and clear.reason.startswith("nmt-0001 scores 100.00 BLEU and smt")
    assert chosen_manifest(contest.project, None, None).id == "nmt-0001"
    assert contest.run(smt=20, nmt=21).engine == "nmt"
    with pytest.raises(FreshmtError, match="smt-0001"):
        contest.run(nmt=99)
    assert default_engine(contest.project).engine == "nmt"
    assert contest.run(smt=0, nmt=50).engine == "smt"


@pytest.mark.parametrize("knowing", ["smt-0001", "nmt-0001"])
def test_pairs_that_either_engine_trained_on_do_not_judge(contest, knowing):
    with contest.project.ledger() as ledger:
        (batch,) = whole(take_snapshot(contest.project, ledger, with_unsealed=False).batches)
    contest.trained[knowing] = [Slice(batch.batch, 0, batch.stop - 10)]
    found = contest.run(smt=50, nmt=0)
    assert found.engine == "smt" and found.reason.startswith("10 gate pairs are new to every")


@pytest.mark.parametrize("setting", [{"server": {"engine": "smt"}}, {"neural": {"model": None}}])
def test_a_setting_overrules_the_scores(contest, setting):
    assert contest.run(smt=50, nmt=0).engine == "nmt"
    toy.configure(contest.project.root, **setting)
    assert default_engine(open_project(contest.project.root)).engine == "smt"


def test_a_damaged_record_leaves_the_first_engine(contest):
    contest.run(smt=50, nmt=0)
    (contest.project.root / "live/default.json").write_text("{")
    assert default_engine(contest.project).engine == "smt"
