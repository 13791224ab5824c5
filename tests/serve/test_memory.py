import xmlrpc.client

import pytest

import toy
from serve.harness import NEW, SOURCE, TARGET

PAIR = {"source": "en", "target": "fr"}


def recalled(server, text):
    (found,) = server.translate(text).json()["translations"]
    return found["text"] if found["from_memory"] else None


def test_a_corrected_source_comes_back_exactly_among_others(shared, toolchain):
    server = shared(toolchain)
    source, target = "Quux <b>frob</b> %s. Twice!", "«\xa0quux\xa0»  <b>frobé</b>\n%s"
    server.correct(source, target)
    assert server.translate([source, SOURCE, source]).json() == {
        "release": NEW,
        "translations": [
            {"text": target, "from_memory": True},
            {"text": TARGET, "from_memory": False},
            {"text": target, "from_memory": True},
        ],
    }


def test_the_newest_edit_wins(server):
    steps = [
        ({"target": "un", "id": "m1"}, "added", "un"),
        ({"target": "deux", "id": "m2"}, "replaced", "deux"),
        ({"target": "un", "id": "m1", "document": "d"}, "replaced", "un"),
        ({"target": "un", "id": "m1", "document": "d"}, "unchanged", "un"),
        ({"target": " ", "id": "m1", "document": "d"}, "set_aside", "un"),
        ({"source": "Another", "target": "autre", "id": "m1", "document": "d"}, "replaced", "deux"),
        ({"target": "trois"}, "replaced", "trois"),
    ]
    for edit, status, answer in steps:
        assert server.correct(**{"source": "Newest"} | edit) == status
        assert recalled(server, "Newest") == answer


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("Café noir", "Kawa"),
        (" Café noir\r\n", " Kawa\r\n"),
        ("Cafe\u0301\xa0 noir", "Kawa"),
        ("café noir", None),
        ("Café <b>noir</b>", None),
    ],
)
def test_what_counts_as_the_same_source(server, asked, answer):
    server.correct("Café noir\n", "Kawa", id="same")
    assert recalled(server, asked) == answer


def test_every_raw_protocol_says_so(unusual):
    http = unusual.http
    http.post("/suggest", json={"q": "Xyzzy", "s": "Plugh\x01", **PAIR}).raise_for_status()
    before = unusual.metric("freshmt_segments_from_memory_total")
    libre = http.post("/translate", json={"q": ["Xyzzy", SOURCE], **PAIR}).json()
    assert (libre["translatedText"], libre["from_memory"]) == (["Plugh\x01", TARGET], [True, False])
    opus = http.get("/MtRestService/TranslateJson", params={"input": "Xyzzy"}).json()
    assert (opus["translation"], opus["from_memory"]) == ("Plugh\x01", True)
    with xmlrpc.client.ServerProxy(f"{unusual.url}/RPC2") as proxy:
        answer = proxy.translate({"text": "Xyzzy"})
    assert (answer["text"], answer["from_memory"]) == ("Plugh", True)
    assert unusual.metric("freshmt_segments_from_memory_total") == before + 3


def test_post_edits_are_listed_searched_and_withdrawn(server):
    http, sent = server.http, {"user": "ada", "document": "guide", "mt": "Wobbel"}
    numbers = [
        http.post(
            "/v1/post-edits", json={"source": f"Wibble {n}", "target": "Wobble"} | sent
        ).json()["number"]
        for n in range(3)
    ]
    server.correct("Wibble on", "Wobble", user=7)

    def listed(**query):
        return http.get("/v1/post-edits", params=query).json()["edits"]

    assert [edit["number"] for edit in listed(user="ada", since="2020-01-01")] == numbers[::-1]
    assert [edit["source"] for edit in listed(containing="wibble", limit=2)] == [
        "Wibble on",
        "Wibble 2",
    ]
    (first,) = listed(user="ada", below=numbers[1])
    assert first.items() >= (sent | {"state": "in force"}).items()
    assert listed(since="2999-01-01") == []
    assert http.get("/v1/post-edits", params={"since": "Monday"}).status_code == 422

    assert http.delete(f"/v1/post-edits/{numbers[0]}").json()["edits"][0]["state"] == "retracted"
    assert (recalled(server, "Wibble 0"), recalled(server, "Wibble 1")) == (None, "Wobble")
    assert server.correct("Wibble 0", "Wobble") == "retracted"
    assert http.delete("/v1/post-edits/99999999").status_code == 404
    assert http.delete("/v1/post-edits").status_code == 422
    assert server.correct("Wibble on", "Wobble", user="ada", document="other", id=9) == "added"
    http.delete("/v1/post-edits", params={"user": "ada", "since": "2020-01-01"}).raise_for_status()
    assert {edit["state"] for edit in listed(user="ada")} == {"retracted"}
    assert (recalled(server, "Wibble 2"), recalled(server, "Wibble on")) == (None, "Wobble")


def test_a_post_edit_is_undone_and_readmitted(server):
    def send(source, target):
        edit = {"source": source, "target": target}
        return f"/v1/post-edits/{server.http.post('/v1/post-edits', json=edit).json()['number']}"

    def readmit(path):
        (edit,) = server.http.post(f"{path}/readmit").json()["edits"]
        return edit["state"], edit["reason"]

    path = send("Snarf it", "Snarfez")
    server.http.delete(path).raise_for_status()
    assert recalled(server, "Snarf it") is None
    assert readmit(path) == readmit(path) == ("in force", None)
    assert recalled(server, "Snarf it") == "Snarfez"
    assert readmit(send("Snarf them", " ")) == ("set aside", "empty target")
    assert server.http.post("/v1/post-edits/99999999/readmit").status_code == 404

    source, target = toy.pairs(300, 1)[17]
    server.http.delete(send(source, target), params={"undo": True}).raise_for_status()
    assert recalled(server, source) == target
