import socket
import subprocess
import sys
import xmlrpc.client
from contextlib import closing

import pytest
from libretranslatepy import LibreTranslateAPI

import toy
from serve.harness import SOURCE, TARGET, Server

READ, WRITE = "reading-secret", "wrïting-secret"
EDIT = {"source": "a", "target": "b"}
SUGGESTION = {"q": "a", "s": "b", "source": "en", "target": "fr"}
ROUTES = {
    "translate": ("POST", "/v1/translate", {"json": {"text": "a"}}),
    "status": ("GET", "/v1/status", {}),
    "metrics": ("GET", "/metrics", {}),
    "libre": ("POST", "/translate", {"data": SUGGESTION}),
    "detect": ("POST", "/detect", {"data": {"q": "a"}}),
    "opus": ("GET", "/mtrestservice/translatejson", {}),
    "wordfast": ("POST", "/MTRestService/TranslatePost", {}),
    "rpc": ("POST", "/RPC2", {"content": xmlrpc.client.dumps((), "system.listMethods")}),
    "edit": ("POST", "/v1/post-edits", {"json": EDIT}),
    "bulk": ("POST", "/v1/post-edits/bulk", {"json": {"edits": [EDIT]}}),
    "suggest": ("POST", "/suggest", {"data": SUGGESTION}),
}
WRITING = ("edit", "bulk", "suggest")


@pytest.fixture(scope="module")
def locked(trained, tmp_path_factory):
    folder = toy.copy_project(trained("embedded"), tmp_path_factory.mktemp("locked") / "project")
    toy.configure(folder, server={"write_key": WRITE, "host_names": ["MT.example"]})
    with closing(Server(folder, {"FRESHMT_API_KEY": READ})) as server:
        yield server.ready()
    assert "secret" not in server.log


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("key", "reading", "writing"),
    [("", 401, 401), (READ[:-1], 401, 401), (READ, 200, 403), (WRITE, 200, 200)],
)
def test_each_route_needs_its_key(locked, route, key, reading, writing):
    method, path, sent = ROUTES[route]
    before = len(locked.edits())
    locked.correct("a", f"other {before}", headers={"X-API-Key": WRITE.encode()})
    reply = locked.http.request(method, path, headers={"X-API-Key": key.encode()}, **sent)
    assert reply.status_code == (writing if route in WRITING else reading)
    assert len(locked.edits()) - before - 1 == (route in WRITING and writing == 200)
    assert "secret" not in reply.text


@pytest.mark.parametrize(
    "sent",
    [
        {"headers": {"Authorization": f"Bearer {READ}"}},
        {"auth": ("anyone", READ)},
        {"auth": (READ, "")},
        {"params": {"api_key": READ}},
        {"params": {"tokenCode": READ}},
        {"params": {"modelTag": WRITE}},
    ],
)
def test_ways_to_send_a_key(locked, sent):
    assert locked.http.get("/MtRestService/TranslateJson", **sent).status_code == 200


def test_other_clients_can_send_a_key(locked):
    assert LibreTranslateAPI(locked.url, READ).translate(SOURCE, "en", "fr") == TARGET
    assert locked.http.post("/suggest", json=SUGGESTION | {"api_key": WRITE}).status_code == 200
    for url in (
        locked.url.replace("//", f"//:{READ}@") + "/RPC2",
        f"{locked.url}/RPC2?api_key={READ}",
    ):
        with xmlrpc.client.ServerProxy(url) as proxy:
            assert proxy.translate({"text": "the bal"})["text"] == "le labet"


@pytest.mark.parametrize("path", ["/health", "/", "/docs", "/openapi.json", "/languages"])
def test_open_routes(locked, path):
    assert locked.http.get(path, headers={"Authorization": "Basic ?a"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Host": "rebound.example:1", "Origin": "http://rebound.example:1"}, 403),
        ({"Host": "localhost.example", "Origin": "http://localhost.example"}, 403),
        # Not from a browser, which names the origin of each POST.
        ({"Host": "mt.example"}, 200),
        ({"Host": "[", "Origin": "http://["}, 403),
    ],
)
def test_other_sites_cannot_write(server, headers, status):
    server.correct("a", f"other {len(server.edits())}")
    before = len(server.edits())
    assert server.http.post("/suggest", data=SUGGESTION, headers=headers).status_code == status
    assert len(server.edits()) - before == (status == 200)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": socket.gethostname()}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Dest": "empty"}, 200),
    ],
)
def test_other_sites_cannot_translate(server, headers, status):
    assert server.http.get("/MtRestService/TranslateJson", headers=headers).status_code == status
    assert server.http.get("/languages", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "any.example"}, 200),
        ({"Origin": "https://mt.example"}, 200),
        ({"Origin": "https://other.example"}, 403),
    ],
)
def test_sites_where_there_is_a_key(locked, headers, status):
    assert locked.http.get("/v1/status", auth=("", READ), headers=headers).status_code == status


_IN_PRIVATE_NETWORK = """
import sys
from freshmt.engines.phrase.moses.isolation import enter_private_network
if not enter_private_network():
    sys.exit(77)
from freshmt.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"api_key": " ", "write_key": WRITE}, 2),
        ({"api_key": READ}, 0),
        ({"accept_no_key": True}, 0),
    ],
)
def test_beyond_loopback_needs_a_key_or_a_waiver(tmp_path, monkeypatch, settings, status):
    monkeypatch.delenv("FRESHMT_API_KEY", raising=False)
    toy.make_project(tmp_path, server=settings)
    arguments = ["-C", tmp_path, "serve", "--host", "0.0.0.0", "--port", "0"]
    command = [sys.executable, "-c", _IN_PRIVATE_NETWORK, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        if listening := process.stdout.readline().startswith(b"Listening on http://0.0.0.0:"):
            process.terminate()
        errors = process.stderr.read()
    if process.returncode == 77:
        pytest.skip("needs a private network namespace")
    assert (process.returncode, listening) == (status, status == 0)
    assert (b"server.accept_no_key" in errors) == (status == 2)


def test_changes_through_other_protocols_need_the_key_for_changes(locked):
    edit = xmlrpc.client.dumps((EDIT,), "updater")
    with pytest.raises(xmlrpc.client.Fault, match="key for changes"):
        xmlrpc.client.loads(locked.http.post(f"/key/{READ}/RPC2", content=edit).content)
    glossary = {"name": "a", "source_lang": "en", "target_lang": "fr", "entries": "a\tb"}
    for key, status, languages in (READ, 403, 0), (WRITE, 201, 2):
        reply = locked.http.post("/v2/glossaries", data=glossary | {"auth_key": key})
        assert reply.status_code == status
        # So Weblate does not try a glossary that would be refused.
        listed = locked.http.get(f"/key/{key}/v3/languages?resource=glossary")
        assert len(listed.json()) == languages
