"""`compare` and `report` on one toy project, through Snakemake."""

import json
import re
import shutil
from contextlib import redirect_stdout
from io import StringIO

import pytest

import toy
from freshmt.cli.main import main
from freshmt.corpus.project import open_project
from freshmt.update.comparison import comparing

ROWS = ("--rows", "before", "3-tables", "batch", "--new", "110")
MARKUP = ' <img src="x" onerror="document.title=1">'
OLD, NEW = toy.pairs(190, 1, topic=1), toy.pairs(190, 1, topic=2)


def run(folder, *args, status=0):
    """In this process, which saves its imports."""
    with redirect_stdout(StringIO()) as output:
        assert main(["-C", str(folder), *map(str, args)]) == status
    return output.getvalue()


def add(folder, pairs, *flags):
    return json.loads(run(folder, "add", *toy.write_pairs(folder, pairs), "--json", *flags))[
        "batch"
    ]


def records(folder):
    return [json.loads(run(folder, name, "--json")) for name in ("status", "batches", "releases")]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """Two releases, a pending batch and a comparison. The new pairs bring a topic of their own."""
    folder = tmp_path_factory.mktemp("compared") / "my <b>project"
    toy.make_project(folder, layout="3-tables", lms="separate", live={"tier": False})
    add(folder, toy.pairs(200, 1), "--domain", "out")
    add(folder, OLD[:120])
    add(folder, OLD[120:135] + NEW[120:135], "--role", "dev")
    add(folder, OLD[135:165] + [(s, t + MARKUP) for s, t in NEW[135:165]], "--role", "gate")
    add(folder, OLD[165:] + NEW[165:], "--role", "test")
    run(folder, "slow")
    add(folder, NEW[:100])
    run(folder, "quick")
    add(folder, NEW[100:120])
    before = records(folder)
    return folder, before, toy.ask(folder, "compare", *ROWS)


@pytest.fixture
def project(compared, tmp_path):
    return toy.copy_project(compared[0], tmp_path / compared[0].name)


def test_the_result(compared):
    _, _, result = compared
    sizes = {"out": 200, "earlier": 130, "new": 110, "dev": 30, "reported": 50, "deciding": 60}
    assert result["pairs"] == sizes
    assert (result["reported_on"], result["decided_on"]) == ("test", "gate")
    before, tables, batch = result["rows"]
    assert before["tuned"]["bleu"] < tables["tuned"]["bleu"]
    assert before["cost"] is before["not_retuned"] is None
    assert 0 < tables["not_retuned"]["bleu"] <= 100.001
    # NEW also holds the reserve, which is half of the earlier pairs.
    assert [row["cost"]["pairs"] for row in (tables, batch)] == [175, 440]
    # One alignment served both rows, and each is charged for it.
    assert tables["cost"]["stages"]["align"] == batch["cost"]["stages"]["align"]
    assert batch["cost"]["stages"]["align"]["cpu_seconds"] > 0
    assert result["recommendation"]["bleu"].keys() == {"3-tables", "batch"}


def test_the_project_is_as_it_was(compared):
    folder, before, _ = compared
    assert records(folder) == before
    assert before[0]["pending_pairs"] == 20
    assert sorted(path.name for path in (folder / "cycles").iterdir()) == ["1", "2"]
    assert not (folder / "comparison/store").exists()


def test_a_second_run_builds_only_what_is_missing_and_keeps_the_costs(compared, project):
    assert "Everything is built" in run(project, "compare", *ROWS, "--dry-run")
    plan = json.loads((project / "comparison/cycles/1/plan.json").read_text())["steps"]
    lost = next(ref for ref, step in plan.items() if step["label"] == "test, batch")
    shutil.rmtree(project / "models" / lost)
    work = json.loads(run(project, "compare", *ROWS, "--dry-run", "--json"))
    assert [step["output"] for step in work["steps"]] == [lost]
    assert [row["name"] for row in work["rows"]] == ["before", "3-tables", "batch"]
    table = run(project, "compare", *ROWS)
    again = json.loads((project / "comparison/result.json").read_text())
    assert again["rows"] == compared[2]["rows"]
    assert f"3-tables *   {again['rows'][1]['tuned']['bleu']:.2f}" in table
    assert f"Recommended: {again['recommendation']['row']}\n" in table


def test_gc_and_a_second_comparison_wait_but_an_update_does_not(project):
    with comparing(open_project(project)):
        run(project, "gc", status=4)
        run(project, "compare", status=4)
        assert json.loads(run(project, "quick", "--no-gate", "--json"))["outcome"] == "live"


def test_a_failed_job_is_named_and_the_last_result_stays(compared, project, capsys):
    for tokens in project.glob("models/tokenize/*/target.txt"):
        tokens.unlink()
    run(project, "compare", "--rows", "in-out", *ROWS[-2:], status=1)
    assert "Stage lm (IN) failed" in capsys.readouterr().err
    assert json.loads((project / "comparison/result.json").read_text()) == compared[2]


def test_the_report(project, tmp_path, monkeypatch):
    stream = tmp_path / "stream.json"
    curve = [{"first": 1, "last": 50, "bleu": 40, "static_bleu": 30}]
    stream.write_text(json.dumps({"strategy": "<i>", "gain": 10, "p_better": 0.01, "curve": curve}))
    assert run(project, "report", "--stream", stream) == f"{project}/report/index.html\n"
    page = (project / "report/index.html").read_text()
    assert re.findall('<img alt="Plot: ([^"]+)" src="data:', page) == [
        *("Editing", "Quality", "Update time", "Quality against cost", "Quick updates"),
        *("Slow updates and tuning", "Unknown words", "Perplexity", "Learning from each post-edit"),
    ]
    assert not re.search('<script|<b>|<i>|(src|href)="(?!data:)', page)
    assert "my &lt;b&gt;project" in page and "&lt;img src=" in page
    assert "smt-0002 translates" in page and page.count('class="change"') == 10

    assert "The phrase-based engine has got better" in page and "learn the 20 new pairs" in page

    # Every word of the new topic is unknown; `the` and the full stop are not.
    words = [word for source, _ in NEW[:100] for word in source.lower().replace(".", " .").split()]
    unknown = sum(word not in ("the", ".") for word in words) / len(words)
    kept = project / "report/batches.json"
    [measured] = json.loads(kept.read_text())["batches"].values()
    assert (measured["release"], measured["unknown"]) == ("smt-0001", pytest.approx(unknown))

    monkeypatch.setattr(
        "freshmt.evaluate.report.plots.svg", lambda *_, **__: ""
    )  # Drawing is slow.
    shutil.rmtree(project / "releases/smt-0001")
    run(project, "report")
    assert f"{measured['perplexity']:.1f}" in (project / "report/index.html").read_text()
    kept.unlink()
    run(project, "report")
    assert [*json.loads(kept.read_text())["batches"].values()] == [measured | {"perplexity": None}]


def test_effort_is_estimated_by_releases_that_have_not_learnt_the_pairs(project):
    def rows():
        return json.loads(run(project, "effort", "--by", "batch", "--json"))

    learnt, pending = rows()
    assert [(row["sampled"], row["estimated"]) for row in (learnt, pending)] == [(100, 1), (20, 1)]
    # The first release knows no word of the new topic, and the second knows it well.
    assert learnt["ter"] > 50 > pending["ter"]
    shutil.rmtree(project / "releases/smt-0001")
    assert [row["ter"] for row in rows()] == [None, pending["ter"]]
    assert "no estimate for 100 segments" in run(project, "effort")


def test_a_release_that_was_rolled_back_is_named_so_and_is_no_gain(project, monkeypatch):
    monkeypatch.setattr("freshmt.evaluate.report.plots.svg", lambda *_, **__: "")
    run(project, "rollback")
    run(project, "report")
    page = (project / "report/index.html").read_text()
    states = re.findall('"name">([a-z ]+)<td class="name">(smt-\\d+)<td>\\d*\\.?\\d*<td>', page)
    assert states[:2] == [("rolled back", "smt-0002"), ("live", "smt-0001")]
    assert "too early to tell" in page and "better:" not in page
    assert "Readmit or retract the 1 batch" in page


def test_the_report_of_an_empty_project_says_what_to_run(tmp_path):
    run(toy.make_project(tmp_path), "report", "--output", tmp_path / "new/page.html")
    page = (tmp_path / "new/page.html").read_text()
    advice = re.findall('<p class="empty">(.*?)</p>', page, re.DOTALL)
    assert len(advice) == 11 and all("<code>freshmt " in text for text in advice)
    run(tmp_path, "report", "--output", tmp_path / "config.yaml", status=2)
