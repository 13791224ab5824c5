from contextlib import closing

import pytest

from freshmt.corpus.ledger import blame, pass_over
from freshmt.corpus.project import open_project
from freshmt.engines.interface import Request
from freshmt.update.cycle import preview
from serve.harness import Server, until
from toy import configure, pairs


def harmful():
    sources, _ = zip(*pairs(1500, 5, topic=1), strict=True)
    _, wrong = zip(*pairs(1500, 5, topic=3), strict=True)
    return list(zip(sources, wrong, strict=True))


def test_the_bad_batch_of_a_night_is_named_and_the_rest_goes_live(cli, notes):
    good, bad = cli.add(pairs(50, 2, topic=2)), cli.add(harmful())
    said = cli("quick", check=3)
    assert f"also new: batch {good}" in said
    assert f"to blame: batch {bad}" in said
    (note,) = notes()
    assert (note["outcome"], note["exit_status"]) == ("refused", 3)
    assert note["cycle"]["results"][0]["blamed"] == [bad]
    assert "was refused (cycle 2)" in cli("status", "--check", check=1)

    assert cli("quick", "--unattended") == ""
    status = cli("status", "--check", "--json")
    assert status["cycles"][0]["results"][0]["new_batches"] == {good: 50}
    assert (status["refused"], status["pending_pairs"], len(notes())) == ([bad], 0, 1)
    assert [(b["state"], b["refused_by"]) for b in cli("batches", "--json")[-2:]] == [
        ("active", []),
        ("refused", ["smt"]),
    ]
    assert "Nothing to do" in cli("quick", "--no-gate")
    cli("readmit", bad)
    status = cli("status", "--json")
    assert (status["refused"], status["pending_pairs"] > 1400) == ([], True)


@pytest.mark.parametrize(
    ("domain", "request_", "news", "tried", "passed_over"),
    [
        ("in", Request("quick"), False, True, False),
        ("in", Request("quick"), True, False, True),
        ("in", Request("quick", gate=False), True, True, False),
        ("in", Request("quick", hold=True), True, False, False),
        ("in", Request("slow"), False, False, True),
        ("out", Request("quick"), True, False, False),
        ("out", Request("slow"), False, True, False),
        ("out", Request("slow"), True, False, True),
    ],
)
def test_a_blamed_batch_is_tried_again_only_if_it_holds_nothing_up(
    project, cli, domain, request_, news, tried, passed_over
):
    batch = cli.add(pairs(30, 3, topic=3), "--domain", domain)
    if news:
        cli.add(pairs(30, 2, topic=2))
    opened = open_project(project)
    with opened.ledger() as ledger:
        blame(ledger, "smt", [batch])
    _, plan = preview(opened, request_)
    assert any(batch in new.manifest.batches for new in plan.releases) == tried
    assert plan.passed_over.get("smt", []) == [batch] * passed_over


def test_one_engine_s_refusal_takes_nothing_from_the_other(project, cli):
    batch = cli.add(pairs(30, 3, topic=3))
    with open_project(project).ledger() as ledger:
        blame(ledger, "nmt", [batch])
        pass_over(ledger, "nmt", [batch], ["smt", "nmt"])
    status = cli("status", "--json")
    assert (status["refused"], status["pending_pairs"]) == ([batch], 30)


def test_what_the_gate_refuses_leaves_the_memory_and_online_learning_at_once(project, cli):
    probe = pairs(1, 9, topic=1)[0]
    copies = [{"source": source, "target": source} for source, _ in pairs(900, 5, topic=1)]
    with closing(Server(project)) as server:
        server.ready().http.post("/v1/post-edits/bulk", json={"edits": copies}).raise_for_status()
        assert server.text(copies[0]["source"]) == copies[0]["source"]
        cli("quick", check=3)
        assert not server.translate(copies[0]["source"]).json()["translations"][0]["from_memory"]
        until(lambda: server.engine()["tier_pairs"] == 0)
        assert server.text(probe[0]) == probe[1]


def test_a_night_that_sets_much_aside_is_told_of(project, cli, notes):
    configure(project, cleaning={"screen": True})
    batch = cli.add([(f"Delete %s file {n}", f"Supprimer le fichier {n}") for n in range(12)])
    assert "12 of the 12 pairs" in cli("quick", "--unattended", "--no-gate")
    assert [(note["outcome"], note["exit_status"]) for note in notes()] == [("rejected", 0)]
    assert f"freshmt set-aside {batch}" in cli("status", "--check", check=1)
    assert len(cli("set-aside", batch, "--json")) == 12
    cli("readmit", batch)
    assert cli("status", "--check", "--json")["pending_pairs"] == 12
