import xmlrpc.client

import pytest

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
        ({"target": "deux", "id": "m2"}, "added", "deux"),
        ({"target": "un", "id": "m1"}, "replaced", "un"),
        ({"target": "un", "id": "m1"}, "unchanged", "un"),
        ({"target": " ", "id": "m1"}, "set_aside", "un"),
        ({"source": "Another", "target": "autre", "id": "m1"}, "replaced", "deux"),
        ({"target": "trois"}, "added", "trois"),
    ]
    for edit, status, answer in steps:
        assert server.correct(**{"source": "Newest"} | edit) == status
        assert recalled(server, "Newest") == answer


@pytest.mark.parametrize(
    ("asked", "matches"),
    [
        ("Café noir", True),
        (" Café noir\r\n", True),
        ("Cafe\u0301\xa0 noir", True),
        ("café noir", False),
        ("Café <b>noir</b>", False),
    ],
)
def test_what_counts_as_the_same_source(server, asked, matches):
    server.correct("Café noir\n", "Kawa", id="same")
    assert recalled(server, asked) == ("Kawa" if matches else None)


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
