import http.client
import itertools
import json
import resource
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil

import toy
from freshmt.cli.main import main
from serve.harness import NEW, SOURCE, TARGET, running, until

# Far more than a toy sentence takes, even on a busy machine.
DEADLINE_S = 3


def decoder(server):
    """The process that holds the models."""
    return next((p for p in server.family() if p.name() == "mosesserver"), server.workers()[0])


def restarts(server):
    return server.metric("freshmt_decoder_restarts_total", engine="smt")


def test_a_killed_or_frozen_decoder_costs_only_delay(toolchain, shared):
    server = shared(toolchain, deadline_s=DEADLINE_S)
    earlier = restarts(server)
    for blow in (signal.SIGKILL, signal.SIGSTOP):
        before = server.family()
        with server.clients():
            decoder(server).send_signal(blow)
            until(lambda before=before: not any(map(running, before)))
    assert restarts(server) >= earlier + 2


def test_an_idle_decoder_that_freezes_is_found_by_the_probe(shared):
    server = shared("embedded", deadline_s=DEADLINE_S)
    assert server.text(SOURCE) == TARGET
    frozen = server.family()
    for process in frozen:
        process.suspend()
    until(lambda: not any(map(running, frozen)))
    assert server.text(SOURCE) == TARGET


def test_a_request_that_crashes_every_decoder_fails_alone(server):
    earlier = restarts(server)
    with server.clients():
        reply = server.translate("crash")
    assert reply.status_code == 500
    assert reply.json()["error"].startswith(f"{NEW} could not translate this text: each time")
    assert restarts(server) == earlier + 3


def test_kill_9_loses_no_acknowledged_edit_and_leaves_no_process(toolchain, copied, serve):
    server = serve(copied(toolchain)).ready()
    family, acknowledged, numbers = server.family(), [], itertools.count()

    def send(size):
        with suppress(httpx.TransportError):
            while True:
                names = [str(next(numbers)) for _ in range(size)]
                edits = [{"id": name, "source": f"Row {name}", "target": "Rang"} for name in names]
                path, body = ("/bulk", {"edits": edits}) if size > 1 else ("", edits[0])
                server.http.post(f"/v1/post-edits{path}", json=body).raise_for_status()
                acknowledged.extend(names)

    with ThreadPoolExecutor(8) as pool:
        senders = [pool.submit(send, size) for size in (1, 1, 1, 1, 1, 1, 5, 20)]
        try:
            until(lambda: len(acknowledged) > 300)
            decoder(server).suspend()
        finally:
            server.process.kill()
    assert [sender.result() for sender in senders] == [None] * 8
    assert set(acknowledged) <= {name for name, _, _ in server.edits()}
    until(lambda: not any(map(running, family)))
    assert toy.ask(server.folder, "status")["server"] is None


def test_a_clean_stop_finishes_its_requests(copied, serve):
    server = serve(copied()).ready()
    family, own = server.family(), psutil.Process(server.process.pid)
    with server.stalled_request(SOURCE) as request:
        server.process.terminate()
        until(lambda: all(one.status != psutil.CONN_LISTEN for one in own.net_connections()))
    assert request.result().json()["translations"][1]["text"] == TARGET
    assert server.process.wait(120) == 0
    assert not any(map(running, family))


def test_a_request_that_outlasts_the_stop_gets_503(copied, serve):
    server = serve(copied(deadline_s=1, max_segment_chars=200_000)).ready()
    family = server.family()
    # It is so long that it is given 100 deadlines. The stop waits for two.
    with server.stalled_request(padding=100_000) as request:
        server.process.send_signal(signal.SIGINT)
        reply = request.result()
    assert (reply.status_code, reply.json()) == (503, {"error": "The server is stopping."})
    assert server.process.wait(120) == 0
    assert not any(map(running, family))


def test_a_request_is_dropped_once_its_client_hangs_up(server):
    def count(status):
        return server.metric("freshmt_requests_total", route="/v1/translate", status=status)

    before = count("408"), count("200"), restarts(server)
    with server.stalled_request(), server.stalled_request():
        with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as client:
            body = json.dumps({"text": "crash"})
            client.request("POST", "/v1/translate", body, {"Content-Type": "application/json"})
            until(lambda: server.metric("freshmt_queued_requests", queue="smt") == 3)
        server.ready()
    until(lambda: (count("408"), count("200")) == (before[0] + 1, before[1] + 2))
    assert restarts(server) == before[2]


def test_post_edits_on_a_full_disk_are_refused_until_there_is_room(server):
    own, before = psutil.Process(server.process.pid), server.edits()
    edits = {"edits": [{"source": f"full {n}", "target": "b"} for n in range(3)]}
    room = own.rlimit(resource.RLIMIT_FSIZE)
    # Less than a page of the ledger.
    own.rlimit(resource.RLIMIT_FSIZE, (4000, room[1]))
    try:
        refused = server.http.post("/v1/post-edits/bulk", json=edits)
        assert server.text(SOURCE) == TARGET
    finally:
        own.rlimit(resource.RLIMIT_FSIZE, room)
    assert (refused.status_code, server.edits()) == (503, before)
    assert refused.json()["error"].startswith("Nothing was stored")
    receipts = server.http.post("/v1/post-edits/bulk", json=edits).json()["receipts"]
    assert [receipt["status"] for receipt in receipts] == ["added"] * 3


def test_full_queues_are_refused_at_once(unusual):
    server = unusual
    with server.stalled_request():
        refused = server.translate(SOURCE)
        assert server.http.get("/health").status_code == 200
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")

    def edit():
        return server.http.post("/v1/post-edits", json={"source": "a", "target": "b"})

    waiting = threading.Thread(target=edit)
    with server.project.ledger() as ledger, ledger.transaction():
        waiting.start()
        until(lambda: server.metric("freshmt_queued_requests", queue="post-edits"))
        assert edit().status_code == 429
        assert server.text(SOURCE) == TARGET
    waiting.join()
    assert server.edits() == [(None, "a", "b")]


def test_a_second_server_is_refused(server, capsys):
    assert main(["-C", str(server.folder), "serve", "--port", "0"]) == 4
    assert "already running" in capsys.readouterr().err


def test_a_port_in_use_is_named(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["-C", str(toy.make_project(tmp_path)), "serve", "--port", str(port)]) == 1
    assert f"port {port}: Address already in use" in capsys.readouterr().err
