"""The glossary over HTTP, and through every door."""

import xmlrpc.client

import pytest

import toy
from freshmt.engines.steps import Environment
from freshmt.text.style import Conventions
from freshmt.translate.pipeline import open_system
from serve.harness import NEW, SOURCE, TARGET

WITH_TERM = TARGET.replace("mabet", "calque")
READER, WRITER = {"X-API-Key": "reader"}, {"X-API-Key": "writer"}


@pytest.fixture
def own(shared):
    """A server of its own, whose glossary is emptied after each test."""
    server = shared(api_key="reader", write_key="writer", xmlrpc_text="raw")
    server.http.headers.update(WRITER)
    yield server
    with server.project.ledger() as ledger:
        ledger.db.execute("DELETE FROM glossary_log")


def set_term(server, source, target, **fields):
    reply = server.http.post("/v1/glossary", json={"source": source, "target": target, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["status"]


def first(reply):
    return reply.json()["translations"][0]


def test_a_change_holds_from_the_next_request_on(own):
    assert first(own.translate(SOURCE)) == {"text": TARGET, "from_memory": False}
    assert [set_term(own, "bam", "calque", user="ann") for _ in "12"] == ["added", "unchanged"]
    found = first(own.translate(SOURCE))
    assert found["text"] == WITH_TERM
    assert found["terms"] == [
        {"source": "bam", "target": "calque", "applied": True, "learnt": False}
    ]
    removed = own.http.delete("/v1/glossary", params={"source": "bam", "user": "bob"}).json()
    assert [one["target"] for one in removed["removed"]] == ["calque"]
    assert own.text(SOURCE) == TARGET
    history = own.http.get("/v1/glossary/history?source=bam").json()["history"]
    assert [(one["user"], one["state"]) for one in history] == [
        ("bob", "removed"),
        ("ann", "replaced"),
    ]


def test_every_door_but_the_gates_uses_it(own):
    toy.freshmt(own.folder, "glossary", "set", "bam", "calque")
    libre = own.http.post("/translate", json={"q": SOURCE, "source": "en", "target": "fr"})
    assert libre.json()["translatedText"] == WITH_TERM
    query = {"input": SOURCE, "srcLangCode": "en", "trgLangCode": "fr"}
    assert WITH_TERM in own.http.get("/MtRestService/TranslateJson", params=query).text
    with xmlrpc.client.ServerProxy(f"{own.url}/RPC2?api_key=reader") as proxy:
        assert proxy.translate({"text": SOURCE})["text"] == WITH_TERM
    assert toy.freshmt(own.folder, "translate", stdin=SOURCE).stdout.strip() == WITH_TERM
    assert toy.bleu(own.folder, [(SOURCE, WITH_TERM)]) == pytest.approx(100)
    gates = open_system(own.project.releases / NEW, Environment.of(own.project), Conventions())
    assert gates.translate([SOURCE]) == [TARGET]
    gates.close()


def test_memory_then_the_requests_terms_then_the_glossary(own):
    set_term(own, "bam", "couche")
    assert first(own.translate(SOURCE, terms={"bam": "calque"}))["text"] == WITH_TERM
    assert first(own.translate(SOURCE, terms={"bam": ""}))["text"] == TARGET.replace("mabet", "bam")
    own.correct("The bam bur.", "Le mabet rubet.")
    approved = first(own.translate("The bam bur.", terms={"bam": "calque"}))
    assert approved == {"text": "Le mabet rubet.", "from_memory": True}


def test_listing_by_pages_and_taking_out_a_file(own, tmp_path):
    (tmp_path / "a.csv").write_text("en,fr\nlayer,calque\nslide,diapo\nplayer,lecteur\n")
    toy.freshmt(own.folder, "add", tmp_path / "a.csv", "--role", "glossary")

    def page(**query):
        query |= {"containing": "LAYER", "limit": 1}
        return own.http.get("/v1/glossary", params=query).json()["given"]

    (one,) = page()
    (other,) = page(below=one["number"])
    assert (one["source"], other["source"], page(below=other["number"])) == ("player", "layer", [])
    assert len(own.http.delete("/v1/glossary?file=a.csv").json()["removed"]) == 3
    assert page() == []


def test_refusals(own):
    term, http = {"source": "bam", "target": "calque"}, own.http
    replies = [
        (200, http.get("/v1/glossary", headers=READER)),
        (401, http.get("/v1/glossary", headers={"X-API-Key": "wrong"})),
        (403, http.post("/v1/glossary", json=term, headers=READER)),
        (403, http.delete("/v1/glossary?source=bam", headers=READER)),
        (404, http.delete("/v1/glossary?source=bam")),
        (404, http.delete("/v1/glossary?file=none.csv")),
        (422, http.delete("/v1/glossary")),
        (422, http.post("/v1/glossary", json=term | {"source": " "})),
        (422, own.translate(SOURCE, terms={"bam": "a" * 201})),
        (413, own.translate(SOURCE, terms={toy.word(n): "" for n in range(1001)})),
    ]
    for status, reply in replies:
        assert (reply.status_code, "error" in reply.json()) == (status, status != 200), reply.text
