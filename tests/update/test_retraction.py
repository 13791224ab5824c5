import pytest

from freshmt.corpus.project import open_project
from freshmt.engines.interface import Request
from freshmt.update.cycle import updating
from toy import freshmt, pairs, recall, send

OUT, OWN = pairs(300, 1), pairs(300, 1, topic=1)
WORD = ("Zorb", "Blarg")


def test_a_post_edit_is_forgotten_by_the_next_quick_update(project, cli):
    send(project, *WORD)
    cli("quick", "--no-gate")
    assert freshmt(project, "translate", "--no-memory", stdin="Zorb\n").stdout == "Blarg\n"
    assert "knows it until the next quick update" in cli("retract", "--source", " zORB ")
    cli("quick", "--no-gate")
    assert freshmt(project, "translate", "--no-memory", stdin="Zorb\n").stdout == "Zorb\n"


@pytest.mark.parametrize(
    ("pair", "kind"), [(OUT[0], "slow"), (OWN[104], "slow"), (OWN[105], "quick"), (OWN[299], None)]
)
def test_retract_says_which_update_forgets_a_pair(cli, pair, kind):
    answer = cli("retract", "--source", pair[0], "--target", pair[1], "--json")
    assert answer["forgotten_by"] == {"smt": kind}
    assert [(p["source"], p["target"]) for p in answer["pairs"]] == [pair]
    assert cli("retracted", "--json") == answer["pairs"]
    assert len(cli("status", "--json")["warnings"]) == (kind == "slow")

    assert cli("readmit", "--target", pair[1], "--json")["pairs"] == answer["pairs"]
    assert cli("retracted", "--json") == []
    assert "Nothing to do" in cli("slow", "--dry-run")


def test_a_retracted_pair_stays_out_when_it_is_delivered_again(cli):
    first = cli.add([("Other", "Autre"), WORD])
    cli("retract", "--source", "Zorb")
    again = cli.add([("More", "Plus"), ("Zorb", "Glorp"), ("zorb", "BLARG")])
    assert {(p["batch"], p["row"]) for p in cli("retracted", "--json")} == {(first, 1), (again, 2)}
    assert cli("status", "--json")["pending_pairs"] == 3
    cli("readmit", "--target", "Blarg")
    # The third translation of "Zorb" has replaced the first.
    assert cli("status", "--json")["pending_pairs"] == 4


def test_a_slow_update_plans_without_the_pair(cli):
    cli("retract", "--target", OUT[7][1])
    sizes = {
        (s["stage"], s["label"]): s["pairs"] for s in cli("slow", "--dry-run", "--json")["steps"]
    }
    assert sizes["table", "OUT"] == sizes["lm", "OUT"] == 299


def test_an_edit_that_no_update_has_seen_and_its_replacement(project, cli):
    send(project, *WORD, segment="7")
    send(project, "Other", "Autre")
    assert cli("retract", "--target", "Blarg", "--json")["forgotten_by"] == {"smt": None}
    assert cli("status", "--json")["pending_pairs"] == 1
    send(project, "Zorb", "Glorp", segment="7")
    cli("readmit", "--target", "Blarg")
    assert cli("status", "--json")["pending_pairs"] == 2


def translated(project):
    return freshmt(project, "translate", "--no-memory", stdin="Zorb").stdout.strip()


def test_no_switch_brings_retracted_text_back(project, cli):
    send(project, *WORD)
    cli("quick", "--no-gate")
    cli("retract", "--source", "Zorb")
    cli("quick", "--no-gate")
    for command in (["rollback"], ["promote", "smt-0002"]):
        assert "would bring back text that was retracted" in cli(*command, check=2)
    assert (translated(project), recall(project, "Zorb")) == ("Zorb", None)


def test_an_update_does_not_go_live_with_a_pair_that_was_retracted_meanwhile(project, cli):
    send(project, *WORD)
    send(project, "Other", "Autre")
    with updating(open_project(project), Request("quick", gate=False)) as quick:
        quick.begin()
        cli("retract", "--source", "Zorb")
        quick.build(lambda _: None)
        assert [result.outcome for result in quick.finish(lambda _: None)] == ["live"]
    assert translated(project) == "Zorb"


@pytest.mark.parametrize("cure", ["readmit", "send"])
def test_a_rollback_names_the_older_correction_that_returns(project, cli, cure):
    for target in ("Glorp", "Blarg"):
        send(project, "Zorb", target)
        cli("quick", "--no-gate")
    said = cli("rollback")
    assert "takes out 1 post-edit." in said
    assert "An older translation is back in force for: Zorb" in said
    assert recall(project, "Zorb") == "Glorp"
    if cure == "send":
        assert send(project, *WORD).status == "replaced"
    else:
        cli("readmit", *cli("status", "--json")["quarantined"])
    assert recall(project, "Zorb") == "Blarg"


def test_an_edit_that_is_sent_again_after_a_rollback_is_in_force(project, cli):
    send(project, *WORD, segment="1")
    cli("quick", "--no-gate")
    cli("rollback")
    assert send(project, *WORD, segment="1").status == "added"
    cli("quick", "--no-gate")
    assert translated(project) == recall(project, "Zorb") == "Blarg"


def test_a_good_edit_is_back_in_the_next_release_once_the_bad_one_goes(project, cli):
    send(project, "Other", "Autre")
    send(project, *WORD)
    send(project, "Zorb", "Glorp")
    cli("quick", "--no-gate")
    cli("retract", "--target", "Glorp")
    cli("quick", "--no-gate")
    assert translated(project) == "Blarg"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["retract"], "Name a BATCH"),
        (["retract", "--source", " "], "Name a BATCH"),
        (["retract", "--source", "The"], "No pair has that text"),
        (["retract", "--source", OUT[0][0], "--target", OUT[1][1]], "No pair has that text"),
        (["readmit", "--source", OUT[0][0]], "No retracted pair"),
        (["retract", "zz"], "names no batch"),
    ],
)
def test_nothing_is_retracted_by_guessing(cli, args, message):
    assert message in cli(*args, check=2)
    assert cli("status", "--json")["pairs"] == {"in": 210, "out": 300}


def test_the_gate_does_not_hold_a_retraction_against_the_night(project, cli):
    topic = pairs(260, 4, topic=4)
    cli("retract", *(b["id"] for b in cli("batches", "--json") if b["role"] == "gate"))
    cli.add(topic[200:], "--role", "gate")
    useful = cli.add(topic[:200])
    cli("quick", "--no-gate")
    cli("retract", useful)
    night = cli.add(pairs(20, 2, topic=2))
    cycle = cli("quick", "--json")
    assert (cycle["outcome"], cycle["results"][0]["new_batches"]) == ("live", {night: 20})
    assert cycle["warnings"] == ["The gate's baseline was rebuilt without the retracted data."]
