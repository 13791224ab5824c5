import os
import random

import pytest

import toy
from toy import add, bleu, freshmt, pairs

NIGHT, UNSEEN = pairs(180, 2, topic=2)[:150], pairs(180, 2, topic=2)[150:]


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_quick_update_learns_the_night_and_leaves_the_rest_alone(project, cli):
    assert cli.bleu(pairs(30, 9, topic=1)) > 90
    assert cli.bleu(UNSEEN) < 20
    batch = cli.add(NIGHT)
    assert cli("status", "--json")["pending_pairs"] == 150
    planned = cli("quick", "--dry-run", "--json")["steps"]
    assert len(cli("status", "--json")["cycles"]) == 1

    for path in files_under(project):
        os.utime(path, ns=(1, random.randrange(3 * 10**18)))
    before = {
        path: at for path, at in files_under(project / "models").items() if path.name[0] != "."
    }
    cycle = cli("quick", "--json")
    assert [step["output"] for step in cycle["steps"]] == [step["output"] for step in planned]
    assert {stage: work["pairs"] for stage, work in cycle["stages"].items()} == {
        "tokenize": 150, "align": 150, "table": 255, "lm": 360, "system": 0, "translate": 120,
        "gate": 0, "release": 0,
    }  # fmt: skip
    assert before.items() <= files_under(project / "models").items()
    (result,) = cycle["results"]
    assert (result["new_batches"], result["scores"]["gate"]["pairs"]) == ({batch: 150}, 60)
    assert cli.bleu(UNSEEN) > 80

    assert "Nothing to do" in cli("quick")
    status = cli("status", "--json")
    assert (status["live_release"], status["pending_pairs"]) == ("smt-0002", 0)
    assert status["pairs"] == {"in": 360, "out": 300}
    assert [c["outcome"] for c in status["cycles"]] == ["nothing", "live", "live"]
    assert "smt-0002" in cli("status")


def test_the_gate_refuses_a_harmful_night(cli):
    sources, _ = zip(*pairs(1500, 5, topic=1), strict=True)
    _, wrong = zip(*pairs(1500, 5, topic=3), strict=True)
    batch = cli.add(list(zip(sources, wrong, strict=True)))
    refusal = cli("quick", check=3)
    assert "smt-0001 stays live" in refusal
    assert batch in refusal
    status = cli("status", "--json")
    assert (status["live_release"], status["pending_pairs"]) == ("smt-0001", 1500)
    assert [release["id"] for release in cli("releases", "--json")] == ["smt-0001"]

    assert "smt-0003 is live" in cli("quick", "--no-gate")
    assert "next quick update" in cli("retract", batch)
    cli("quick")
    assert cli.bleu(pairs(30, 9, topic=1)) > 90


def test_a_rollback_stays_put(cli):
    assert "no release before" in cli("rollback", check=2)
    batch = cli.add(NIGHT)
    cli("quick", "--no-gate")
    cli("rollback")
    assert "Nothing to do" in cli("quick")
    assert "Nothing to do" in cli("slow")
    status = cli("status", "--json")
    assert (status["live_release"], status["pending_pairs"]) == ("smt-0001", 0)
    assert status["quarantined"] == [batch]
    assert cli.bleu(UNSEEN) < 20 < cli.bleu(UNSEEN, "--release", "smt-0002")
    assert "readmit" in cli("promote", "smt-0002", check=2)
    cli("readmit", batch)
    assert cli("status", "--json")["pending_pairs"] == 150
    cli("promote", "smt-0002")
    assert cli.bleu(UNSEEN) > 80


@pytest.mark.parametrize("layout", ["old-new", "in-out", "batch"])
def test_another_layout_is_held_then_promoted_and_updated(project, cli, layout):
    cli("slow", "--layout", layout, "--hold", "--no-gate")
    assert cli("status", "--json")["live_release"] == "smt-0001"
    cli("promote")
    cli.add(NIGHT)
    toy.configure(project, layout="3-tables")
    assert "(layout)" in cli("quick", "--no-gate")
    assert cli("status", "--json")["layout"] == layout
    assert cli.bleu(UNSEEN) > 80


def test_tune_changes_only_the_weights_and_reports_the_test_set(cli):
    cli.add(NIGHT)
    cli.add(pairs(20, 7, topic=1), "--role", "test")
    dev = cli.add(pairs(10, 8, topic=1), "--role", "dev")
    cycle = cli("tune", "--no-gate", "--json")
    assert set(cycle["stages"]) == {"tokenize", "tune", "online", "system", "translate", "release"}
    assert cycle["results"][0]["scores"]["test"]["bleu"] > 90
    assert cli("status", "--json")["pending_pairs"] == 150
    cli("rollback")
    assert cli("status", "--json")["quarantined"] == [dev]


@pytest.mark.parametrize("domain", ["in", "out"])
def test_one_domain_alone_and_nights_of_one_and_five_pairs(tmp_path, domain):
    folder = toy.make_project(tmp_path, casing="lower")
    add(folder, pairs(150, 1), "--domain", domain)
    assert "not tuned" in freshmt(folder, "slow").stderr
    for night in ([("Hello", "Bonjour")], NIGHT[:5]):
        add(folder, night)
        assert "only a check that it translates" in freshmt(folder, "quick").stdout
    assert freshmt(folder, "translate", "--no-memory", stdin="Hello\n").stdout == "Bonjour\n"
    assert bleu(folder, pairs(30, 9)) > 80


def test_a_single_correction_teaches_a_word_for_other_sentences(project, cli):
    cli.add([("The zorb dor the dar.", "Le blarg rodet le radet.")])
    cli("quick", "--no-gate")
    translation = freshmt(
        project, "translate", "--no-memory", stdin="The dal dul the zorb.\n"
    ).stdout
    assert translation == "Le ladet ludet le blarg.\n"


def test_awkward_text_trains_and_comes_through_line_for_line(project, cli):
    awkward = ["a|b", "|||", "[word]", "[]", "<s>", "</s>", "<unk>", "@-@", "&amp;", "%s", "COVID"]
    cli.add([(f"{text} bal", f"{text} labet") for text in awkward] + [("<b></b>", "<b></b>")])
    cli("quick", "--no-gate")
    source, target = pairs(1, 9, topic=1)[0]
    lines = [*awkward, "", source.replace(" ", "\u2028", 1), "iPhone"]
    output = freshmt(project, "translate", "--no-memory", stdin="\n".join(lines)).stdout
    assert output.split("\n") == [*awkward, "", target.replace(" ", "\u2028", 1), "iPhone", ""]


def test_a_layout_that_starts_with_the_same_models_takes_effect(tmp_path):
    folder = toy.make_project(tmp_path, reserve=0, held_out={"dev": 0, "gate": 0})
    toy.add(folder, toy.pairs(30, 1), "--domain", "out")
    toy.add(folder, toy.pairs(30, 1, topic=1))
    toy.freshmt(folder, "slow")
    toy.configure(folder, layout="in-out")
    assert toy.ask(folder, "slow")["outcome"] == "live"
    assert toy.ask(folder, "slow")["outcome"] == "nothing"
    toy.add(folder, toy.pairs(5, 1, topic=2))
    (result,) = toy.ask(folder, "quick")["results"]
    assert result["components"]["TableIn"] == 35
