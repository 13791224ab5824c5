"""A project that an earlier release wrote opens whole, and goes on without a rebuild."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import toy
from serve.harness import Server


@pytest.fixture(params=[1])
def project(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.tar.xz"), tmp_path)
    return tmp_path / "project"


def test_a_stored_project_goes_on(project):
    toy.freshmt(project, "doctor")
    status = toy.ask(project, "status")
    assert (status["live_release"], status["pending_pairs"]) == ("smt-0002", 1)
    assert status["pairs"] == {"in": 160, "out": 100}
    assert toy.bleu(project, toy.pairs(30, 9, topic=1)) > 60

    with closing(Server(project)) as server:
        reply = server.ready().translate("The zork.").json()
        assert reply["translations"][0]["text"] == "Le quux."
        assert server.http.get("/v1/status").json()["engines"]["smt"]["tier_pairs"] == 1

    night = toy.ask(project, "quick")
    assert (night["outcome"], night["warnings"]) == ("live", [])
    assert night["stages"]["table"]["pairs"] == night["stages"]["lm"]["pairs"] == 110
    assert "tune" not in night["stages"]
    toy.freshmt(project, "rollback")
    assert toy.ask(project, "status")["live_release"] == "smt-0002"


def test_only_a_full_update_redoes_an_older_aligners_out_of_domain_links(project):
    step = "align (out-of-domain)"
    assert step not in toy.freshmt(project, "slow", "--dry-run").stdout
    assert step in toy.freshmt(project, "slow", "--full", "--dry-run").stdout
