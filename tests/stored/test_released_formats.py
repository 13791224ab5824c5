"""A project that an earlier release wrote opens whole, and goes on without a rebuild."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import toy
from serve.harness import Server


@pytest.mark.parametrize("version", [1])
def test_a_stored_project_goes_on(tmp_path, version):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.tar.xz"), tmp_path)
    project = tmp_path / "project"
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
