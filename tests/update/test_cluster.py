import json
import shutil
from collections import Counter

import pytest
import yaml

import toy
from freshmt.files import read_lines
from toy import pairs

# A scheduler that notes what each job asks for, and runs it at once.
SUBMIT = "sh -c 'echo {rule} {threads} {resources.mem_mb} {resources.runtime} >> asked; sh \"$0\"'"


def use_profile(project, profile, **cluster):
    (project / "site").mkdir()
    (project / "site/config.yaml").write_text(yaml.safe_dump(profile))
    toy.configure(project, cluster={"profile": "site", "threads": 2, **cluster})


def outputs(project, stage):
    """By step: the checksum of each file that it made."""
    return {
        file.parent.name: json.loads(file.read_text())["sha256"] | {"built.json": None}
        for file in project.glob(f"models/{stage}/*/checksums.json")
    }


def test_shards_give_the_same_tokens_and_a_sound_system(project, cli):
    tokens = outputs(project, "tokenize")
    shutil.rmtree(project / "models/tokenize")
    use_profile(project, {"scheduler": "greedy"}, shard_pairs=250, table_shard_pairs=250)
    cycle = cli("slow", "--full", "--no-gate", "--json")
    jobs = Counter(step["stage"] for step in cycle["steps"])
    assert [jobs[stage] for stage in ("tokens", "survey", "links", "phrases")] == [2, 2, 2, 2]
    assert outputs(project, "tokenize").items() <= tokens.items()
    assert toy.bleu(project, pairs(30, 9)) > 80

    # The next night starts from the shards' pooled priors, which outlast the shards.
    cli("gc")
    assert not outputs(project, "links")
    cli.add(pairs(5, 2, topic=2))
    cli("quick", "--no-gate")


def test_a_build_on_one_thread_repeats_byte_for_byte(project, cli):
    first = outputs(project, "*")
    for stage in ("tokenize", "casing", "align", "table", "lm", "tune", "online", "system"):
        shutil.rmtree(project / "models" / stage)
    toy.configure(project, threads=1)
    cli("slow", "--full", "--no-gate")
    assert first.items() <= outputs(project, "*").items()


def test_jobs_go_through_an_executor_with_their_resources(project, cli):
    profile = {"executor": "cluster-generic", "cluster-generic-submit-cmd": SUBMIT, "jobs": 2}
    use_profile(project, profile | {"seconds-between-status-checks": 0}, updates=["quick"])
    cli.add(pairs(20, 2, topic=2))
    assert cli("quick", "--no-gate", "--json")["outcome"] == "live"
    asked = {rule: rest for rule, *rest in map(str.split, read_lines(project / "asked"))}
    assert set(asked) == {"tokenize", "align", "table", "lm"}
    assert asked["tokenize"] == ["2", "600", "11"]


@pytest.mark.parametrize(
    ("profile", "cause"), [("absent", "holds no Snakemake profile"), ("slurm", "is slurm")]
)
def test_a_profile_that_cannot_work_is_named(project, cli, monkeypatch, profile, cause):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "sbatch" else which(name))
    toy.configure(project, cluster={"profile": profile})
    cli.add(pairs(20, 2, topic=2))
    assert cause in cli("slow", check=2)
