import json

import polib
import pytest

import toy
from serve.harness import SOURCE, TARGET

KNOWN = toy.pairs(300, 1)[0]
TEMPLATE = "".join(f'msgid "{source}"\nmsgstr ""\n\n' for source in (SOURCE, KNOWN[0])).encode()


def upload(server, name, content, **fields):
    return server.http.post("/v1/files", files={"file": (name, content)}, data=fields)


def test_a_file_comes_back_filled_with_its_analysis(server):
    reply = upload(server, "../é.pot", TEMPLATE, engine="smt")
    made = polib.pofile(reply.content.decode())
    assert [(entry.msgstr, entry.fuzzy) for entry in made] == [(TARGET, True), (KNOWN[1], True)]
    disposition = "attachment; filename=\"_.po\"; filename*=UTF-8''%C3%A9.po"
    assert reply.headers["content-disposition"] == disposition
    analysis = json.loads(reply.headers["x-freshmt-analysis"])
    assert analysis["filled"] == {"memory": 1, "fuzzy": 0, "mt": 1}
    assert upload(server, "a.pot", TEMPLATE, dry_run="true").json() == analysis


def test_a_document_is_looked_up_by_paragraph_through_either_door(server):
    page = f"<h1>{SOURCE}</h1><p>{KNOWN[0]}</p>"
    texts = [page, f"<p>{KNOWN[0]}</p>", "<hr>"]
    reply = server.http.post("/v1/translate", json={"text": texts, "format": "html"}).json()
    assert [(one["text"], one["from_memory"]) for one in reply["translations"]] == [
        (upload(server, "a.html", page.encode()).text, False),
        (f"<p>{KNOWN[1]}</p>", True),
        ("<hr>", False),
    ]


def test_a_file_may_be_larger_than_a_request(server):
    comment = f"<!-- {'x' * 1_500_000} -->"
    reply = upload(server, "a.html", f"{comment}<p>{SOURCE}</p>".encode())
    assert reply.text == f"{comment}<p>{TARGET}</p>"
    assert reply.headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize(
    ("name", "content", "status", "cause"),
    [
        ("a.docx", b"a", 422, "files named .po"),
        ("a.xlf", b"<xliff>\n<a></b>", 422, "a.xlf, line 2"),
        ("a.txt", b"a " * 3000, 413, "server.max_segment_chars"),
        ("a.txt", b"\n" * 10_000_000, 413, "server.max_file_bytes"),
    ],
    ids=["format", "malformed", "segment", "size"],
)
def test_refusals(server, name, content, status, cause):
    reply = upload(server, name, content)
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True)
