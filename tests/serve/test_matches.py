"""The memory through its doors: /v1/matches, /v1/translate and `freshmt translate`."""

import pytest

import toy
from serve.harness import SOURCE, TARGET


def matches(server, text, **query):
    reply = server.http.get("/v1/matches", params={"text": text, **query})
    assert reply.status_code == 200, reply.text
    return reply.json()["matches"]


def test_a_post_edit_matches_until_it_is_withdrawn(server):
    server.correct("Frob 3 more grommets now", "Frobez 3 œillets")
    (found,) = matches(server, "Frob 3 more grommets later")
    assert (found["score"], found["target"]) == (80, "Frobez 3 œillets")
    assert matches(server, "Frob 3 more grommets later", min_score=81) == []
    assert server.translate("Frob 8 more grommets now").json()["translations"] == [
        {"text": "Frobez 8 œillets", "from_memory": True}
    ]
    server.http.delete(f"/v1/post-edits/{found['number']}").raise_for_status()
    assert matches(server, "Frob 3 more grommets now") == []


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ({}, 422, "text"),
        ({"text": "a", "min_score": 49}, 422, "50"),
        ({"text": "a", "limit": 51}, 422, "50"),
        ({"text": "a" * 5001}, 413, "server.max_segment_chars"),
    ],
)
def test_limits(server, query, status, message):
    reply = server.http.get("/v1/matches", params=query)
    assert reply.status_code == status
    assert message in reply.json()["error"]


def test_it_needs_the_read_key(shared):
    http = shared(api_key="reader", write_key="writer").http
    replies = (http.get("/v1/matches?text=a", headers={"x-api-key": k}) for k in ("no", "reader"))
    assert [reply.status_code for reply in replies] == [401, 200]


def test_the_command_line_uses_the_memory_unless_told_not_to(copied, serve):
    folder = copied()
    toy.add(folder, [(SOURCE, "Tout autre chose."), ("Add 3 rows", "Ajouter 3 lignes")])
    toy.send(folder, "One two", "Un\ndeux")

    def translated(*lines, flags=()):
        return toy.freshmt(folder, "translate", *flags, stdin="\n".join(lines)).stdout.splitlines()

    assert translated(f"  {SOURCE}", "", "One two", "The bam.", "Add 5 rows") == [
        "  Tout autre chose.",
        "",
        "Un deux",
        "Le mabet.",
        "Ajouter 5 lignes",
    ]
    assert translated(SOURCE) == ["Tout autre chose."]
    assert translated(SOURCE, flags=["--no-memory"]) == [TARGET]
    assert toy.bleu(folder, [(SOURCE, TARGET)]) == pytest.approx(100)
    toy.configure(folder, live={"memory": False})
    assert translated(SOURCE) == [TARGET]
    assert matches(serve(folder).ready(), SOURCE) == []
