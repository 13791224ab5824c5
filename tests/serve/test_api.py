import json
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

import toy
from serve.harness import NEW, SOURCE, TARGET

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("", ""),
        (f"{SOURCE} {SOURCE}\n{SOURCE}", f"{TARGET} {TARGET}\n{TARGET}"),
        ("The <b>bis</b> bem bur the bal.", "Le mebet <b>sibet</b> rubet le labet."),
        (f'{SOURCE}<x id="1"/>', f'{TARGET}<x id="1"/>'),
        ("%s", "%s"),
        (f" {SOURCE}\r\n{SOURCE}\x85{SOURCE} ", f" {TARGET}\r\n{TARGET}\x85{TARGET} "),
        ("a|b\x00", "a|b"),
    ],
)
def test_real_segments(server, source, target):
    translations = [{"text": target, "from_memory": False}]
    assert server.translate(source).json() == {"release": NEW, "translations": translations}


def test_a_long_request_keeps_its_order(server):
    texts = [
        one["text"] for one in server.translate(list(map(str, range(1000)))).json()["translations"]
    ]
    assert texts == list(map(str, range(1000)))


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("translate", {"text": "a", "engine": "nmt"}, 409, "no live nmt release"),
        ("translate", {"text": "a", "engine": "x"}, 422, "body.engine"),
        ("translate", {"text": [1]}, 422, "; body.text.0: Input should be a valid string"),
        ("post-edits", {"source": "a", "target": "b", "id": ""}, 422, "body.id: "),
        ("post-edits", {"source": "a", "target": "b", "id": True}, 422, "body.id: "),
        ("translate", {"txt": "a"}, 422, "body.text: Field required"),
        ("translate", {"text": "\ud800"}, 422, "surrogate"),
        ("translate", {"text": "a", "\ud800": 1}, 422, "body"),
        ("translate", {"text": "a" * 5001}, 413, "server.max_segment_chars"),
        ("translate", {"text": ["a"] * 1001}, 413, "server.max_segments"),
        ("translate", {"text": ["a" * 5000] * 201}, 413, "server.max_body_bytes"),
        ("post-edits", {"source": "a", "target": "\udfff"}, 422, "surrogate"),
        ("post-edits", {"source": "a", "target": "b" * 5001}, 413, "server.max_segment_chars"),
        ("post-edits/bulk", {"edits": [{"source": "a", "target": "b"}, {}]}, 422, "edits.1.source"),
        ("nowhere", {}, 404, "Not Found"),
    ],
)
def test_refusals(server, path, body, status, words):
    before = server.edits()
    reply = server.http.post(f"/v1/{path}", content=json.dumps(body), headers=JSON)
    assert (reply.status_code, reply.headers["x-freshmt-release"]) == (status, NEW)
    assert words in reply.json()["error"]
    assert server.edits() == before


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b'{"text": "a"}', {}, 415),
        (b"{", JSON, 422),
        (b"[" * 99999, JSON, 400),
        (b"\xff", JSON, 400),
    ],
    ids=["no type", "cut short", "deep", "not UTF-8"],
)
def test_bodies_that_are_not_json(server, body, headers, status):
    reply = server.http.post("/v1/translate", content=body, headers=headers)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_is_still_sending_gets_its_413(server, chunked):
    body = [b"a" * 2**20] * 10
    with pytest.raises(urllib.error.HTTPError) as refused:
        urllib.request.urlopen(f"{server.url}/translate", iter(body) if chunked else b"".join(body))
    with refused.value:
        assert refused.value.status == 413


def test_post_edits_reach_the_next_update_and_the_later_one_wins(copied, serve):
    folder = copied()
    toy.configure(folder, live={"memory": False, "tier": False})
    server = serve(folder).ready()
    source = "The zork bur the bal."
    first, second = (
        {"id": "7", "source": source, "target": f"Le {word} rubet le labet."}
        for word in ("wrong", "krozet")
    )
    assert server.http.post("/v1/post-edits", json=first).json() == {
        "status": "added",
        "reason": None,
        "number": 401,
    }
    bulk = {"edits": [second, second | {"id": 7}, {"source": "a", "target": " "}]}
    assert server.http.post("/v1/post-edits/bulk", json=bulk).json()["receipts"] == [
        {"status": "replaced", "reason": None, "number": 402},
        {"status": "unchanged", "reason": None, "number": 402},
        {"status": "set_aside", "reason": "empty target", "number": 403},
    ]
    assert server.text(source) == "Le zork rubet le labet."
    assert toy.ask(server.folder, "status")["pending_pairs"] == 1
    toy.freshmt(server.folder, "quick")
    assert server.translate(source).json() == {
        "release": "smt-0003",
        "translations": [{"text": second["target"], "from_memory": False}],
    }


def test_status_health_and_metrics(server):
    sample = server.metric
    assert server.http.get("/health").json() == {"status": "ok", "release": NEW}
    assert [server.http.head(path).status_code for path in ("/health", "/")] == [200, 200]
    assert server.http.get("/v1/status").json()["engines"] == {
        "smt": {"live": NEW, "serving": NEW, "failed": None, "tier_pairs": None},
        "nmt": {"live": None, "serving": None, "failed": None, "tier_pairs": None},
    }
    before = sample("freshmt_requests_total", route="/v1/translate", status="200")
    server.text(SOURCE)
    assert sample("freshmt_requests_total", route="/v1/translate", status="200") == before + 1
    assert sample("freshmt_serving", engine="smt", release=NEW) == 1


def test_odd_requests_leave_nothing_in_the_log(server):
    before = server.log
    http2 = {"Connection": "Upgrade", "Upgrade": "h2c"}
    assert server.http.post("/v1/translate", json={"text": "a"}, headers=http2).status_code == 200
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    assert server.http.post("/translate", content="a", headers=broken).status_code == 400
    assert server.log == before


def test_schemathesis_finds_no_fault(copied, serve, tmp_path):
    server = serve(copied()).ready()  # Of its own, as its pairs get withdrawn.
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    options = ["--checks", f"{checks},content_type_conformance", "--phases", "coverage,fuzzing"]
    options += ["--max-examples", "5", "--seed", "1"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    paths = server.http.get("/openapi.json").json()["paths"]
    assert f"Tested: {sum(map(len, paths.values()))}" in done.stdout
