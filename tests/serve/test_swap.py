import json
import shutil

import psutil
import pytest

import toy
from freshmt.cli.main import main
from freshmt.corpus.project import open_project
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.release import live_id, point
from freshmt.errors import FreshmtError
from freshmt.update import switching
from freshmt.update.handshake import server_state
from serve.harness import NEW, NEW_SOURCE, NEW_TARGET, OLD, SOURCE, TARGET, until


def settled_footprint(server):
    until(lambda: len(server.workers()) == 1)
    own = psutil.Process(server.process.pid)
    # Clients' connections come and go.
    connections = sum(one.status != psutil.CONN_LISTEN for one in own.net_connections())
    return len(server.family()), own.num_fds() - connections, own.memory_info().rss


def test_swaps_lose_no_request_and_leak_nothing(toolchain, copied, serve):
    server = serve(copied(toolchain)).ready()
    with server.clients():
        server.switch(OLD)
    processes, descriptors, memory = settled_footprint(server)
    with server.clients() as releases:
        for release in [NEW, OLD] * (10 if toolchain == "embedded" else 2):
            server.switch(release)
            assert server.translate("").json()["release"] == release
    assert releases == {OLD, NEW}
    until(lambda: settled_footprint(server)[0] == processes)
    until(lambda: settled_footprint(server)[1] <= descriptors)
    assert settled_footprint(server)[2] < memory + 8 * 2**20


def test_the_old_release_finishes_every_piece_of_its_request(copied, serve):
    server = serve(copied()).ready()
    with server.stalled_request(*[NEW_SOURCE] * 100) as request:
        assert main(["-C", str(server.folder), "rollback"]) == 0
        assert server.translate(SOURCE).json()["release"] == OLD
        assert len(server.workers()) == 2
    answer = request.result().json()
    assert answer["release"] == request.result().headers["x-freshmt-release"] == NEW
    assert [one["text"] for one in answer["translations"][1:]] == [NEW_TARGET] * 100
    until(lambda: len(server.workers()) == 1)


def corrupt(release):
    for path in (release / "TableNew").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:100])


def test_a_corrupt_release_leaves_the_old_one_serving(
    toolchain, trained, copied, serve, monkeypatch, capsys
):
    folder = copied(toolchain)
    point(open_project(folder), "smt", OLD)
    corrupt(folder / "releases" / NEW)
    server = serve(folder).ready()
    # As if the damage came just after the update's own probe.
    monkeypatch.setattr(switching, "probe", lambda *_: None)
    with server.clients() as releases:
        assert main(["-C", str(folder), "promote", NEW]) == 1
    assert "the server could not start it" in capsys.readouterr().err
    assert (releases, live_id(server.project, "smt")) == ({OLD}, OLD)
    assert main(["-C", str(folder), "status", "--json"]) == 0
    state = json.loads(capsys.readouterr().out)["server"]
    assert (state["serving"], state["failed"]["smt"]["release"]) == ({"smt": OLD}, NEW)
    assert server.engine()["failed"]["release"] == NEW

    shutil.copytree(
        trained(toolchain) / "releases" / NEW, folder / "releases" / NEW, dirs_exist_ok=True
    )
    assert main(["-C", str(folder), "promote", NEW]) == 0
    tier = None if toolchain == "moses" and Toolbox().lacks_mmsapt() else 0
    assert server.engine() == {"live": NEW, "serving": NEW, "failed": None, "tier_pairs": tier}


def test_it_waits_for_a_first_release_that_starts(copied, serve):
    folder = copied()
    point(open_project(folder), "smt", None)
    corrupt(folder / "releases" / NEW)
    (folder / "state/server.json").write_text('{"serving": {"smt": "stale"}, "failed": {}}')
    server = serve(folder)
    assert server_state(server.project)["serving"] == {}
    assert server.http.get("/health").status_code == 503
    refused = server.translate(SOURCE)
    assert (refused.status_code, refused.headers["x-freshmt-release"]) == (409, "none")
    assert server.correct("a", "b") == "added"

    with pytest.raises(FreshmtError, match="could not start"):
        server.switch(NEW)
    refused = server.translate(SOURCE)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    server.switch(OLD)
    assert server.text(SOURCE) == TARGET


@pytest.mark.moses
def test_moses2_refuses_only_tags(copied, serve):
    folder = copied("moses")
    toy.configure(folder, moses={"decoder": "moses2"})
    toy.freshmt(folder, "slow", "--no-gate")
    server = serve(folder).ready()
    assert server.text(f"{SOURCE} 1 < 2").startswith(TARGET)
    refused = server.translate("The <b>bal</b>.")
    assert refused.status_code == 422
    assert "moses2, which cannot say where inline tags belong" in refused.json()["error"]
