"""One server of many projects."""

import asyncio
import shutil
import xmlrpc.client
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

import toy
from freshmt.cli.main import main
from freshmt.corpus.project import open_project
from freshmt.engines.release import point
from freshmt.serve.guard import Guard
from freshmt.serve.memory_limit import MemoryLimit
from freshmt.serve.projects import Projects
from freshmt.update.handshake import await_server, server_state
from serve.harness import NEW, OLD, SOURCE, TARGET, Server, until


def key(name):
    return {"X-API-Key": f"{name}-key"} if name else {}


def found(server, name, path="/v1/status", **query):
    """The project that answers, or else the status."""
    reply = server.http.get(path, headers=key(name), params=query)
    return reply.json().get("project", reply.status_code)


def translate(server, name, text=SOURCE):
    return server.http.post("/v1/translate", json={"text": text}, headers=key(name))


def arrive(many, name, **settings):
    folder = toy.make_project(many.folder / "clients" / f".{name}", **settings)
    return folder.rename(folder.with_name(name))


@pytest.mark.parametrize(
    ("name", "path", "query", "answer"),
    [
        ("acme", "/v1/status", {}, "acme"),
        ("acme", "/p/acme/v1/status", {}, "acme"),
        ("acme", "/v1/status", {"target_lang": "de"}, 400),
        ("vendor", "/v1/status", {}, 400),
        ("vendor", "/v1/status", {"target_lang": "fr-CA"}, "vendor-fr"),
        ("vendor", "/v1/status", {"source_lang": "en", "target_lang": "pt_br"}, "vendor-br"),
        ("vendor", "/v1/status", {"target_lang": "pt-PT"}, "vendor-pt"),
        ("vendor", "/v1/status", {"target_lang": "ja"}, 400),
        ("vendor", "/p/vendor-pt/v1/status", {}, "vendor-pt"),
        ("vendor", "/p/vendor-pt/v1/status", {"target_lang": "fr"}, 400),
        ("vendor", "/p/acme/v1/status", {}, 401),
        ("", "/p/acme/v1/status", {}, 401),
        ("", "/v1/status", {}, "open"),
        # A mistyped key must not send one client's post-edits to another.
        ("wrong", "/v1/status", {}, 401),
        ("wrong", "/p/open/v1/status", {}, "open"),
        ("environment", "/v1/status", {}, 401),
    ],
)
def test_a_request_finds_its_project(many, name, path, query, answer):
    assert found(many, name, path, **query) == answer


@pytest.mark.parametrize("header", ["acme-key", "Token acme-key", "Bearer"])
def test_a_key_that_is_sent_wrongly_does_not_lead_to_a_project_with_none(many, header):
    assert many.http.get("/v1/status", headers={"Authorization": header}).status_code == 401


def test_each_protocol_names_its_key_and_pair_in_its_own_way(many):
    fields = {"q": SOURCE, "source": "en", "target": "fr", "api_key": "vendor-key"}
    parts = {name: (None, value) for name, value in fields.items()}
    for sent in ({"json": fields}, {"data": fields}, {"files": parts}, {"params": fields}):
        assert many.http.post("/translate", **sent).json()["translatedText"] == TARGET
    query = {"input": SOURCE, "trglangcode": "fre", "tokenCode": "0", "modelTag": "vendor-key"}
    reply = many.http.get("/mtrestservice/translatejson", params=query)
    assert reply.json()["translation"] == TARGET
    deepl = {"Authorization": "DeepL-Auth-Key vendor-key"}
    reply = many.http.post(
        "/v2/translate", data={"text": SOURCE, "target_lang": "FR"}, headers=deepl
    )
    assert reply.json()["translations"][0]["text"] == TARGET
    with xmlrpc.client.ServerProxy(f"{many.url}/RPC2?api_key=vendor-key&target_lang=fr") as proxy:
        assert proxy.translate({"text": SOURCE})["text"] == TARGET


def test_an_ambiguous_post_edit_is_stored_nowhere(many):
    edit = {"source": "fr", "target": "fr", "user": "undecided"}
    reply = many.http.post("/v1/post-edits", json=edit, headers=key("vendor"))
    assert reply.json()["error"] == (
        "The request fits several projects: vendor-br (en to pt-BR), vendor-fr (en to fr), "
        "vendor-pt (en to pt-PT). Put /p/NAME before the path, or give `source_lang` and "
        "`target_lang` in the URL."
    )
    listed = many.http.get("/p/vendor-fr/v1/post-edits?user=undecided", headers=key("vendor"))
    assert listed.json() == {"edits": []}


@pytest.mark.parametrize("body", [b"[" * 100_000, b"\xff", b'{"api_key": "\\ud800"}', b"[1]"])
def test_a_body_that_cannot_be_read_finds_no_project(many, body):
    for kind in ("application/json", "multipart/form-data", "multipart/form-data; boundary=a"):
        headers = {"Content-Type": kind, **key("wrong")}
        assert many.http.post("/translate", content=body, headers=headers).status_code == 400


def test_other_sites_reach_no_project_without_a_key(many):
    for headers in ({"Host": "rebound.example"}, {"Origin": "https://other.example"}):
        assert many.http.get("/v1/status", headers=headers).status_code == 403


def test_each_project_has_its_page_and_docs(many):
    assert many.http.get("/p/acme").headers["location"] == "acme/"
    assert many.http.get("/p/acme/key/acme-key").headers["location"] == "acme-key/"
    for path in ("", "page/page.js", "static-offline-docs/swagger-ui.css"):
        assert many.http.get(f"/p/acme/{path}").status_code == 200
    assert "url: '/p/acme/openapi.json'" in many.http.get("/p/acme/docs").text
    assert many.http.get("/p/acme/openapi.json").json()["servers"] == [{"url": "/p/acme"}]
    own = "/p/vendor-br/key/vendor-key"
    assert f"url: '{own}/openapi.json'" in many.http.get(f"{own}/docs").text
    assert "janeiro" in many.http.get(f"{own}/openapi.json").text
    assert many.http.get(f"{own}/static-offline-docs/swagger-ui.css").status_code == 200
    # With no key, the example that stores a post-edit is right in any language.
    assert '"target":"2026-01-05"' in many.http.get("/p/vendor-br/openapi.json").text
    assert "');alert(" not in many.http.get("/p/');alert(1);('/docs?api_key=');alert(").text


def test_health_speaks_for_the_whole_server(many):
    for name in ("", "wrong", "acme"):
        reply = many.http.get("/health", headers=key(name))
        assert reply.json() == {"status": "ok", "release": None}
    assert many.http.get("/p/acme/health", headers=key("acme")).json()["release"] == NEW
    assert many.http.get("/p/vendor-pt/health", headers=key("vendor")).status_code == 503


def test_projects_and_keys_come_and_go(many):
    folder = arrive(many, "late", server={"api_key": "first-key"})
    until(lambda: found(many, "first") == "late")
    toy.configure(folder, server={"api_key": "second-key", "max_segments": 1})
    until(lambda: found(many, "first") == 401)
    assert translate(many, "second", ["a", "b"]).status_code == 413

    (folder / "config.yaml").write_text("source: [")
    until(lambda: "late: Its last good settings stay" in many.log)
    assert found(many, "second") == "late"

    moved = folder.rename(many.folder / "moved")
    until(lambda: found(many, "second") == 401)
    assert (folder.exists(), moved.exists()) == (False, True)


def test_a_folder_that_takes_anothers_place_is_not_reached_by_its_key(many):
    folder = arrive(many, "reused", server={"api_key": "former-key"})
    other = toy.make_project(many.folder / "other", no_such_setting=1)
    until(lambda: found(many, "former") == "reused")
    folder.rename(many.folder / "former")
    other.rename(folder)
    assert found(many, "former", "/v1/post-edits") in (401, 503)
    until(lambda: found(many, "former") == 401, 40)


def test_a_broken_project_troubles_only_its_own_client(many):
    assert "unreadable: Not served: " in many.log
    refused = translate(many, "damaged")
    assert refused.status_code == 503
    assert "not a database" in refused.json()["error"]
    sent = {"files": {"file": ("a.md", SOURCE)}, "data": {"source": "en", "target": "fr"}}
    for path in ("/v1/files", "/translate_file"):
        upload = many.http.post(path, headers=key("damaged"), **sent)
        assert (upload.status_code, upload.json()) == (503, refused.json())
    assert translate(many, "beta").status_code == 200

    (many.folder / "clients/damaged/state/ledger.sqlite").unlink()
    edit = {"source": "a", "target": "b"}
    assert many.http.post("/v1/post-edits", json=edit, headers=key("damaged")).status_code == 200


def test_a_stuck_or_crashing_decoder_stalls_no_other_project(many):
    go = many.folder / "go"
    with ThreadPoolExecutor(1) as pool:
        crashing = pool.submit(translate, many, "acme", [f"wait for {go}", "crash"])
        until(go.with_suffix(".reached").exists)
        assert translate(many, "beta").status_code == 200
        go.touch()
        assert translate(many, "beta").status_code == 200
    assert crashing.result().status_code == 500
    restarts = "freshmt_decoder_restarts_total{"
    assert restarts in many.http.get("/metrics", headers=key("acme")).text
    assert restarts not in many.http.get("/metrics", headers=key("beta")).text
    assert f"acme: Restarting {NEW}" in many.log


def test_engines_load_on_demand_and_leave_under_the_limit(trained, tmp_path):
    for name in "ab":
        toy.copy_project(trained("embedded"), tmp_path / name)
        toy.configure(tmp_path / name, server={"api_key": f"{name}-key"})
    with closing(Server(tmp_path, None, "a", "b", "--memory=1")) as server:
        # An update need not wait for an engine that is not loaded, nor does it load it.
        point(project := open_project(tmp_path / "a"), "smt", OLD)
        await_server(project, "smt", OLD, 0)
        assert not server.workers()
        assert translate(server, "a").json()["release"] == OLD
        (first,) = server.workers()
        assert translate(server, "b").json()["release"] == NEW
        (second,) = server.workers()
        assert (first.pid != second.pid, server_state(project)["serving"]) == (True, {"smt": OLD})
        assert translate(server, "a").json()["translations"][0]["text"] == TARGET
    assert "Restarting" not in server.log


@pytest.mark.parametrize("alone", [True, False])
def test_beyond_loopback_a_project_that_loses_its_key_is_closed(tmp_path, monkeypatch, alone):
    monkeypatch.delenv("FRESHMT_API_KEY", raising=False)
    folder = toy.make_project(tmp_path / "shop", server={"api_key": "shop-key"})
    # It is only told that it is exposed, and has no socket.
    projects = Projects([folder], "mt.example", "", True, None if alone else MemoryLimit(1000))
    http = httpx.AsyncClient(transport=httpx.ASGITransport(Guard(projects)))

    async def statuses():
        sent = (
            http.get(f"http://localhost{prefix}/v1/status", headers=key(name))
            for prefix in ("", "/p/shop")
            for name in ("shop", "")
        )
        return [reply.status_code for reply in await asyncio.gather(*sent)]

    async def after(**settings):
        before = await statuses()
        toy.configure(folder, server=settings)
        while await statuses() == before:
            await asyncio.sleep(0.3)
        return await statuses()

    async def run():
        async with asyncio.timeout(120), projects.running():
            assert await statuses() == [200, 401, 200, 401]
            assert await after() == [401] * 4
            assert await after(accept_no_key=True) == [200 if alone else 401, 200, 200, 200]

    asyncio.run(run())


def test_a_project_that_is_served_already_is_refused(many, capsys):
    assert main(["serve", str(many.folder / "clients/acme"), "--port", "0"]) == 4
    assert "already running" in capsys.readouterr().err


def test_two_projects_need_two_names(tmp_path, capsys):
    folders = [str(toy.make_project(tmp_path / client / "fr")) for client in "ab"]
    assert main(["serve", *folders, "--port", "0"]) == 2
    assert "has the same name as another project" in capsys.readouterr().err


def test_a_ledger_that_is_restored_gets_the_post_edits(many):
    def send(source):
        edit = {"source": source, "target": "b"}
        return many.http.post("/v1/post-edits", json=edit, headers=key("restored"))

    folder = arrive(many, "restored", server={"api_key": "restored-key"})
    until(lambda: found(many, "restored") == "restored")
    assert send("lost").status_code == 200
    shutil.rmtree(folder / "state")
    until(lambda: server_state(open_project(folder)))
    assert send("kept").status_code == 200
    assert (toy.recall(folder, "lost"), toy.recall(folder, "kept")) == (None, "b")
