"""What Snakemake itself runs, draws and reports."""

import re
import subprocess
import sys
from collections import Counter

import pytest

import toy
from freshmt.corpus.project import open_project
from freshmt.engines.interface import Request
from freshmt.engines.phrase.moses.tools import PURPOSES
from freshmt.update.cycle import preview, updating
from freshmt.update.scheduler import workflow_root
from toy import pairs

NIGHT = pairs(100, 2, topic=2)


def snakemake(project, *args):
    command = [sys.executable, "-m", "snakemake", "-s", workflow_root() / "Snakefile"]
    return subprocess.run([*command, *args], cwd=project, capture_output=True, text=True)


def edges(dot):
    names = dict(re.findall(r'(\d+)\[label = "(\w+)', dot))
    return [(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot)]


def unbuilt(folder, **settings):
    toy.make_project(folder, **settings)
    toy.add(folder, pairs(300, 1), "--domain", "out")
    toy.add(folder, pairs(300, 1, topic=1))
    return folder


def test_the_rule_graph_is_the_cycle(tmp_path):
    drawn = edges(snakemake(unbuilt(tmp_path), "slow", "--rulegraph").stdout)
    assert {rule: {a for a, b in drawn if b == rule} for _, rule in drawn} == {
        "casing": {"tokenize"},
        "align": {"tokenize", "align"},
        "table": {"tokenize", "casing", "align"},
        "lm": {"tokenize", "casing"},
        "tune_weights": {"tokenize", "casing", "table", "lm"},
        "online": {"tokenize", "casing", "align", "table", "lm", "tune_weights"},
        "system": {"casing", "align", "table", "lm", "tune_weights", "online"},
        "gate": {"system"},
        "release": {"system", "tune_weights", "gate"},
        "slow": {"release"},
    }
    assert not (tmp_path / "cycles").exists()


@pytest.mark.parametrize("toolchain", ["embedded", "moses"])
def test_each_rule_names_all_that_its_steps_need(tmp_path, toolchain):
    """With shards, so that every stage is there. No program runs."""
    cluster = {"profile": "slurm", "shard_pairs": 100, "mgiza_shard_pairs": 290}
    programs = dict.fromkeys(PURPOSES, sys.executable)
    project = unbuilt(tmp_path, toolchain=toolchain, cluster=cluster, moses={"programs": programs})
    toy.add(project, pairs(20, 7, topic=1), "--role", "test")
    _, plan = preview(open_project(project), Request("slow"))
    needed = [(need, ref) for ref, step in plan.steps.items() for need in set(step.needs.values())]
    drawn = edges(snakemake(project, "slow", "--dag").stdout.replace("tune_weights", "tune"))
    assert Counter(edge for edge in drawn if edge[1] != "slow") == Counter(
        (plan.steps[need].stage, plan.steps[ref].stage) for need, ref in needed
    )


def test_with_nothing_to_do_the_graph_shows_the_live_release(project):
    assert ("table", "system") in edges(snakemake(project, "slow", "--rulegraph").stdout)
    assert "Nothing to do" in snakemake(project, "slow", "--dry-run").stderr


def test_snakemake_starts_the_same_update(project, cli):
    cli.add(NIGHT)
    assert "table (NEW): 205 pairs" in snakemake(project, "--dry-run", "quick").stderr
    assert edges(snakemake(project, "quick", "--dag").stdout).count(("translate", "gate")) == 2
    assert len(cli("status", "--json")["cycles"]) == 1
    with updating(open_project(project), Request("quick")):
        assert snakemake(project, "quick").returncode == 4
        assert "already running" in cli("quick", check=4)
    done = snakemake(project, "quick")
    assert (done.returncode, done.stdout.partition("\n")[0]) == (0, "smt-0002 is live."), done
    assert "Nothing to do" in snakemake(project, "quick").stdout

    sources, _ = zip(*pairs(1500, 5, topic=1), strict=True)
    _, wrong = zip(*pairs(1500, 5, topic=3), strict=True)
    cli.add(list(zip(sources, wrong, strict=True)))
    assert snakemake(project, "quick").returncode == 3
    assert cli("status", "--json")["live_release"] == "smt-0002"
