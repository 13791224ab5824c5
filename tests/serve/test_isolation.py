"""A marker word is planted in one project, and looked for in every route under another's key."""

import xmlrpc.client
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts

from freshmt.config.settings import Settings
from freshmt.corpus.project import Project
from freshmt.serve.access import NoAccess
from freshmt.serve.app import build_app
from freshmt.serve.service import Service

MARKER = "zqmarker"
# The marker is only ever on the target side, so that no request for it holds it.
SOURCE, TERM = "The bam bur the bel bal.", "bal"
PAIR = {"source": "en", "target": "fr"}
OPUS = {"params": {"input": SOURCE, "srcLangCode": "en", "trgLangCode": "fr"}}
OTHER = {"source": "The bil.", "target": "Le libet."}
FILE = {"file": ("a.md", SOURCE)}
DEEPL = {"source_lang": "en", "target_lang": "fr"}
ENTRIES = {"entries": f"{TERM}\tlabet", "entries_format": "tsv", **DEEPL}

# By route, what to send. The ids and keys are those of what was planted.
SHOW_IT = {
    "POST /v1/translate": {"json": {"text": [SOURCE, f"The {TERM}."]}},
    "POST /v1/files": {"files": FILE},
    "GET /v1/matches": {"params": {"text": SOURCE}},
    "GET /v1/post-edits": {},
    "POST /v1/post-edits/{number}/readmit": {},
    "GET /v1/glossary": {},
    "GET /v1/glossary/history": {"params": {"source": TERM}},
    "POST /translate": {"json": {"q": SOURCE, **PAIR}},
    "GET /MtRestService/TranslateJson": OPUS,
    "POST /MtRestService/TranslatePost": OPUS,
    "POST /RPC2": {"content": xmlrpc.client.dumps(({"text": SOURCE},), "translate")},
    "POST /v2/translate": {"json": {"text": [SOURCE], **DEEPL}},
    "GET /v2/translate": {"params": {"text": f"The {TERM}.", **DEEPL}},
    "POST /v2/document/{id}/result": {},
    **{f"GET /v{n}/glossaries{path}": {} for n in (2, 3) for path in ("", "/{id}")},
    **{f"GET /v{n}/glossaries/{{id}}/entries": {"params": DEEPL} for n in (2, 3)},
}
# These have no text to show, or change what is there.
OTHERS = {
    **{f"GET /{path}": {} for path in ("", "page", "v1/status", "health", "metrics", "languages")},
    **{f"GET /{path}": {} for path in ("docs", "docs/oauth2-redirect", "openapi.json")},
    "GET /static-offline-docs": {},
    "POST /v1/post-edits": {"json": OTHER},
    "POST /v1/post-edits/bulk": {"json": {"edits": [OTHER]}},
    "DELETE /v1/post-edits": {"params": {"user": "anna", "since": "2000-01-01"}},
    "DELETE /v1/post-edits/{number}": {},
    "POST /v1/glossary": {"json": {"source": TERM, "target": "labet"}},
    "DELETE /v1/glossary": {"params": {"source": TERM}},
    "DELETE /v1/glossary/learnt": {"params": {"source": TERM}},
    "POST /suggest": {"json": {"q": "The bir.", "s": "Le ribet.", **PAIR}},
    "GET /MtRestService/ListSupportedLanguagePairs": {},
    "GET /MtRestService/GetLanguagePairModelTags": OPUS,
    "GET /MtRestService/CheckModelStatus": OPUS,
    "POST /MtRestService/PreOrderBatch": {},
    "POST /detect": {"json": {"q": SOURCE}},
    "POST /translate_file": {"files": FILE, "data": PAIR},
    # Its token is its key, so this sends only the id.
    "GET /download_file/{token}": {},
    "POST /v2/document": {"files": FILE, "data": DEEPL},
    "POST /v2/document/{id}": {},
    **{f"{how} /v2/{path}": {} for how in ("GET", "POST") for path in ("usage", "languages")},
    "GET /v3/languages": {"params": {"resource": "translate_text"}},
    "GET /v2/glossary-language-pairs": {},
    "POST /v2/glossaries": {"json": {"name": "own", **ENTRIES}},
    "POST /v3/glossaries": {"json": {"name": "own", "dictionaries": [ENTRIES]}},
    "PATCH /v3/glossaries/{id}": {"json": {"name": "taken"}},
    "PUT /v3/glossaries/{id}/dictionaries": {"json": ENTRIES},
    "DELETE /v3/glossaries/{id}/dictionaries": {"params": DEEPL},
    **{f"DELETE /v{n}/glossaries/{{id}}": {} for n in (2, 3)},
}
ROUTES = SHOW_IT | OTHERS
SOUND = 200, 201, 204, 307, 404


def send(server, route, ids, key, prefix=""):
    sent, headers = ROUTES[route], {"X-API-Key": f"{key}-key"} if key else {}
    if "/document/" in route:
        sent, ids = {"json": {"document_key": ids["document_key"]}}, {"id": ids["document_id"]}
    method, path = route.format(**ids).split()
    return server.http.request(method, prefix + path, headers=headers, **sent)


def whole(reply):
    return f"{reply.status_code} {dict(reply.headers) | {'date': ''}} {reply.text}"


@pytest.fixture(scope="module")
def ids(many):
    def post(path, **sent):
        reply = many.http.post(path, headers={"X-API-Key": "acme-key"}, **sent)
        assert reply.is_success, reply.text
        return reply.json()

    edit = {"source": SOURCE, "target": f"Le {MARKER}.", "user": "anna", "document": MARKER}
    post("/v1/glossary", json={"source": TERM, "target": MARKER, "user": MARKER})
    number = post("/v1/post-edits", json=edit)["number"]
    named = post("/v2/glossaries", json=ENTRIES | {"name": MARKER, "entries": f"a\t{MARKER}"})
    document = post("/v2/document", files=FILE, data=DEEPL)
    post(f"/v2/document/{document['document_id']}", json=document)
    token = f"{document['document_id']}.0"
    return {"number": number, "id": named["glossary_id"], "token": token, **document}


def test_every_route_is_in_the_tables():
    nothing = Project(Path("nowhere"), Settings(**PAIR))
    service = Service(nothing, "", NoAccess(), None)
    routes = {
        f"{method} {route.path_format if route.methods else route.path}"
        for route in iter_route_contexts(build_app(service, service.access).routes)
        for method in set(route.methods or ["GET"]) - {"HEAD"}
    }
    assert routes == ROUTES.keys()


def test_nothing_of_one_client_shows_under_anothers_key(many, ids):
    for route in ROUTES:
        # Another client's, one that reaches several projects, a wrong one, and none.
        for key in ("beta", "vendor", "wrong", ""):
            reply = send(many, route, ids, key)
            assert MARKER not in whole(reply).lower(), (route, key)
            assert "acme" not in whole(reply), (route, key)
            assert reply.status_code < 500, (route, key)
            # The request is a sound one, or it would prove nothing.
            assert key != "beta" or reply.status_code in SOUND, (route, reply.text)
    sent = {"text": ["A a."], "glossary_id": ids["id"], **DEEPL}
    borrowed = many.http.post("/v2/translate", json=sent, headers={"X-API-Key": "beta-key"})
    assert borrowed.status_code == 404
    # It can be found, and they have taken nothing away.
    for route in SHOW_IT:
        assert MARKER in send(many, route, ids, "acme").text.lower(), route


def test_a_wrong_key_cannot_tell_which_projects_exist(many, ids):
    for route in ROUTES:
        for key in ("beta", ""):
            there, missing = (send(many, route, ids, key, f"/p/{n}") for n in ("acme", "emca"))
            assert whole(there) == whole(missing).replace("emca", "acme"), (route, key)


def test_metrics_count_only_the_keys_own_requests(many):
    def counted():
        return many.http.get("/metrics", headers={"X-API-Key": "beta-key"}).text.splitlines()

    counted()
    before = counted()
    for key in ("acme-key", "wrong-key"):
        many.http.post("/v1/translate", json={"text": "The bis."}, headers={"X-API-Key": key})
    assert all('route="/metrics"' in line for line in set(counted()) - set(before))
