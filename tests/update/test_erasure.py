"""After `erase`, no file of the project holds the text."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest

import toy
from freshmt.ops import erasure
from serve.harness import Server
from toy import pairs, recall, send

MARKER = "zorblax"
SECRET = ("The Zorblax bur the bal.", "Le Zorblax rubet le labet.")


def traces(project):
    files = (path for path in project.rglob("*") if path.is_file() and path.parent != project)
    found = (file for file in files if MARKER.encode() in file.read_bytes().lower())
    return sorted(str(file.relative_to(project)) for file in found)


@pytest.fixture
def told(project, cli):
    """The marker was sent, delivered, set aside, rejected, trained on and reported."""
    toy.configure(project, inbox={"settle_seconds": 0})
    send(project, *SECRET, user="ada")
    (project / "inbox").mkdir(exist_ok=True)
    rows = [*pairs(5, 2, topic=2), ("A zorblax dim.", "Un midet."), ("zorblax", "")]
    (project / "inbox/night.tsv").write_text(
        "".join(f"{s}\t{t}\n" for s, t in [("en", "fr"), *rows])
    )
    (project / "inbox/odd.tsv").write_text("en\tfr\nzorblax\t\n")
    cli.add([("The zorblax dor the dal.", "Le zorblax rodet le ladet.")], "--role", "gate")
    cli("quick", "--no-gate")
    cli("report")
    assert {path.split("/")[0] for path in traces(project)} >= {
        "inbox",
        "models",
        "releases",
        "state",
        "store",
    }
    return project


def test_nothing_is_left_and_the_server_goes_on(told, cli):
    before = traces(told)
    assert SECRET[1] in cli("erase", "--containing", MARKER)
    assert traces(told) == before
    source, target = pairs(1, 9, topic=1)[0]
    waiting = cli.add(pairs(5, 3, topic=3))
    with closing(Server(told)) as server, ThreadPoolExecutor(1) as pool:
        server.ready()
        erasing = pool.submit(toy.freshmt, told, "erase", "--containing", MARKER, "--yes")
        while not erasing.done():
            assert server.text(source) == target
            time.sleep(0.2)
        assert "smt-0003 is live" in erasing.result().stdout
        assert traces(told) == []
        assert server.correct(*SECRET) == "retracted"
    assert [release["id"] for release in cli("releases", "--json")] == ["smt-0003"]
    cli("doctor")

    again = cli("add", *toy.write_pairs(told, [SECRET, ("More", "Plus")]), "--json")
    assert (again["added"], again["set_aside"]) == (1, {"erased before": 1})
    assert waiting in cli("quick", "--no-gate", "--json")["results"][0]["new_batches"]
    assert (traces(told), recall(told, SECRET[0])) == ([], None)


@pytest.mark.parametrize("killed_in", ["clear_store", "_rebuild"])
def test_the_next_update_finishes_an_erasure_that_was_killed(told, cli, monkeypatch, killed_in):
    with monkeypatch.context() as patch:
        patch.setattr(erasure, killed_in, Mock(side_effect=KeyboardInterrupt))
        cli("erase", "--containing", MARKER, "--yes", check=130)
    assert "An erasure was cut short" in cli("status", "--check", check=1)
    cli("quick")
    assert (traces(told), cli("status", "--json")["stale"]) == ([], [])


def test_text_that_no_update_has_seen_costs_no_rebuild(project, cli):
    send(project, *SECRET, user="zorblax")
    send(project, "Other", "Autre", user="bo")
    assert cli("erase", "--user", "zorblax", "--yes").endswith("Erased.\n")
    assert (traces(project), recall(project, "Other")) == ([], "Autre")
    assert "Nothing to erase" in cli("erase", "--source", SECRET[0], "--yes")
    assert "smt-0002 is live" in cli("quick", "--no-gate")


def test_a_name_goes_from_a_pairs_origin_and_the_pair_stays(project, cli):
    send(project, "Old", "Vieux", document="Zorblax.docx", segment="1")
    send(project, "Other", "Autre", document="Zorblax.docx", segment="1", user="zorblax")
    cli("erase", "--containing", MARKER, "--yes")
    assert (traces(project), recall(project, "Other"), recall(project, "Old")) == (
        [],
        "Autre",
        None,
    )


@pytest.mark.parametrize(
    "flags", [[], ["--yes"], ["--containing", " "], ["--user", "a", "--source", "b"]]
)
def test_nothing_is_erased_by_guessing(cli, flags):
    assert "Give one of" in cli("erase", *flags, check=2)
