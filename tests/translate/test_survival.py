"""What must survive a translation, on each real engine and through each door."""

import json
import os
import random
import re
import xmlrpc.client
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest

import toy
from django_strings import entries
from filling import unit, version_1
from freshmt.corpus.project import open_project
from freshmt.engines.release import live_id
from freshmt.translate.pipeline import Extras, open_release
from serve.harness import Server
from text.test_spans import KINDS

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "cases.jsonl").read_text().splitlines()]
SOURCES = [case["source"] for case in CASES]


def failures(outputs):
    return [
        (case["source"], text)
        for case, text in zip(CASES, outputs, strict=True)
        if not all(kept in text for kept in case["keeps"])
        or any(gone in text for gone in case.get("lacks", []))
        or not re.search(case.get("matches", ""), text)
    ]


@pytest.fixture(scope="module", params=["smt", "nmt"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def translator(german, engine):
    project = open_project(german(engine))
    with closing(open_release(project, live_id(project, engine))) as opened:
        yield opened


def test_links_are_between_the_words_of_the_text(translator):
    source = "Open the file.  Save it as %s."
    (found,) = translator.translations([source], extras=Extras(links=True))
    ours, theirs, pairs = found.links
    assert ("".join(ours), "".join(theirs)) == (source, found.text)
    assert ("file", "Datei") in [(ours[i].strip(), theirs[j].strip()) for i, j in pairs]


def test_the_cases_by_command_line(german, engine):
    done = toy.freshmt(german(engine), "translate", "--engine", engine, stdin="\n".join(SOURCES))
    lines = iter(done.stdout.split("\n"))
    outputs = ["\n".join(next(lines) for _ in source.split("\n")) for source in SOURCES]
    assert failures(outputs) == []


def test_the_cases_by_every_protocol(german, engine):
    with closing(Server(german(engine))) as server:
        http = server.ready().http

        def rpc(text):
            call = xmlrpc.client.dumps(({"text": text},), "translate")
            return xmlrpc.client.loads(http.post("/RPC2", content=call).text)[0][0]["text"]

        def opus(text):
            reply = http.get("/MTRestService/TranslateJson", params={"input": text})
            return reply.json()["translation"]

        def libre(q, **fields):
            asked = {"q": q, "source": "en", "target": "de"} | fields
            return http.post("/translate", json=asked).json()["translatedText"]

        own = [one["text"] for one in server.translate(SOURCES).json()["translations"]]
        reply = http.post("/v2/translate", json={"text": SOURCES, "target_lang": "DE"})
        deepl = [one["text"] for one in reply.json()["translations"]]
        one_by_one = [list(map(ask, SOURCES)) for ask in (rpc, opus)]
        for outputs in (own, libre(SOURCES), deepl, *one_by_one):
            assert failures(outputs) == []
        units = "".join(unit(escape(source), id=n) for n, source in enumerate(SOURCES))
        file = "a.xlf", version_1(units, 'source-language="en"')
        filled = ElementTree.fromstring(http.post("/v1/files", files={"file": file}).content)
        assert failures([one.text for one in filled.iterfind(".//{*}trans-unit/{*}target")]) == []
        wrapped = "<p>The file\n  was saved.</p>"
        assert ("\n" in libre(wrapped), "\n" in libre(wrapped, format="html")) == (True, False)


def test_each_kind_of_span_survives_in_any_place(translator):
    lines = [e.msgid for e in entries("de") if re.fullmatch(r"(?:[A-Za-z,]+ ){4,12}\w+\.", e.msgid)]
    rng, rounds = random.Random(16), int(os.environ.get("FRESHMT_SPAN_ROUNDS", 1))
    sources, spans = [], []
    for first, _ in KINDS * rounds:
        spans.append([first, rng.choice([span for span, _ in KINDS if span != first])])
        words = rng.choice(lines).split()
        places = rng.sample(range(1, len(words) + 1), 2)
        for span, place in zip(spans[-1], sorted(places, reverse=True), strict=True):
            words.insert(place, span)
        sources.append(" ".join(words))
    for own, text in zip(spans, translator.translate(sources), strict=True):
        assert all(span in text for span in own), (own, text)


def test_the_manuals_examples(translator):
    page = (HERE.parents[1] / "docs/text.md").read_text()
    rows = re.findall(r"^\| [^|`]+ \| ((?:`[^`]+`,? ?)+) \|$", page, re.MULTILINE)
    examples = [one for row in rows for one in re.findall("`([^`]+)`", row.replace(r"\|", "|"))]
    assert len(examples) > 40
    outputs = translator.translate([f"Open {example} now." for example in examples])
    assert [one for one, text in zip(examples, outputs, strict=True) if one not in text] == []
