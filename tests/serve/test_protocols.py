import xmlrpc.client

import pytest
from libretranslatepy import LibreTranslateAPI

import toy
from freshmt.corpus.project import open_project
from freshmt.engines.phrase.system import CASING_MODELS
from freshmt.serve.protocols.moses_text import from_omegat
from serve.harness import NEW, SOURCE, TARGET

TOKENS, TRANSLATED = "the bis bem bur the bam .", "le mebet sibet rubet le mabet ."
PAIR = {"source": "en", "target": "fr"}
JSON = {"Content-Type": "application/json"}


def rpc(server, *parameters):
    with xmlrpc.client.ServerProxy(f"{server.url}/RPC2") as proxy:
        return proxy.translate(*parameters)


@pytest.mark.parametrize(
    ("text", "translation"),
    [
        (TOKENS, TRANSLATED),
        ("", ""),
        (" the\tbal\n", "le labet"),
        ("|", "&#124;"),
        ("&#124;", "&#124;"),
        ("<s>", "&lt;s&gt;"),
        ("é😀", "é😀"),
    ],
)
def test_xml_rpc_takes_tokens(server, text, translation):
    assert rpc(server, {"text": text}) == {"text": translation, "release": NEW}


def test_omegats_moses_plugin(server):
    server.correct("The bal & bam.", "Le tout & rien.")
    for sent, translation in [
        ("the   <g0> bis </g0>   bem . ", "Le mebet <g0>sibet</g0>."),
        ("the   bal   &   bam . ", "Le tout &amp; rien."),
    ]:
        assert rpc(server, {"text": sent})["text"] == translation


def test_lower_case_gets_the_models_capitals(tmp_path):
    project = open_project(toy.make_project(tmp_path, source="de", target="en"))
    (project.live("smt") / "casing").mkdir(parents=True)
    (project.live("smt") / CASING_MODELS[0]).write_text("Datei (9/9)\nSWF (9/9)\n")
    sent = "die   <datei> swf-datei </datei>   auf   www.datei.de .   ja "
    assert from_omegat(project, sent) == "Die <datei>SWF-Datei</datei> auf www.datei.de. Ja"


def test_xml_rpc_alignments_and_nbest(toolchain, server, shared):
    if toolchain != "embedded":
        server = shared(toolchain)
    switches = {"align": True, "word-align": "true", "add-score-breakdown": 1}
    answer = rpc(server, {"text": TOKENS, "nbest": 3, **switches})
    links = {(link["source-word"], link["target-word"]) for link in answer["word-align"]}
    assert {(1, 2), (2, 1), (3, 3), (5, 5)} <= links
    for side in ("src", "tgt"):
        spans = (range(p[f"{side}-start"], p[f"{side}-end"] + 1) for p in answer["align"])
        assert sorted(word for span in spans for word in span) == list(range(7))
    best, *others = answer["nbest"]
    assert (best["hyp"], best["align"]) == (TRANSLATED, answer["align"])
    assert best["totalScore"] >= others[0]["totalScore"] >= others[1]["totalScore"]
    assert best["scores"]["WordPenalty0"] == [[-7], {}]
    assert "WordPenalty0= -7" in best["fvals"]
    distinct = rpc(server, {"text": "bal bur", "nbest": 2, "nbest-distinct": "true"})["nbest"]
    assert len({one["hyp"] for one in distinct}) == 2


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ([], "one struct"),
        ([{"text": 1}], "one struct"),
        ([{"text": "a", "nbest": 1001}], "nbest must be"),
        ([{"text": "a", "nbest": "2"}], "nbest must be"),
        ([{"text": "a", "sg": "true"}], "does not offer sg"),
    ],
)
def test_xml_rpc_faults(server, parameters, words):
    with pytest.raises(xmlrpc.client.Fault, match=words):
        rpc(server, *parameters)


def test_xml_rpc_methods_and_limit(server):
    with xmlrpc.client.ServerProxy(f"{server.url}/RPC2") as proxy:
        assert proxy.system.listMethods() == ["system.listMethods", "translate", "updater"]
        with pytest.raises(xmlrpc.client.Fault, match="only methods"):
            proxy.optimize({})
        with pytest.raises(xmlrpc.client.ProtocolError, match="413"):
            proxy.translate({"text": "a " * 251})


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        (
            ("it &apos;s an e @-@ mail ( R &amp; D ) . yes", "l&apos; e @-@ mail ( R & D ) . oui"),
            ("It's an e-mail (R & D). Yes", "L'e-mail (R & D). Oui"),
        ),
        (("iPad : bal , 3", "iPad , labet , 3"), ("iPad: bal, 3", "iPad, labet, 3")),
    ],
)
def test_xml_rpc_updater_stores_raw_text(server, sent, stored):
    with xmlrpc.client.ServerProxy(f"{server.url}/RPC2") as proxy:
        edit = {"source": sent[0], "target": sent[1], "alignment": "0-0"}
        assert proxy.updater(edit) == "Phrase table updated"
        assert server.edits()[-1] == (None, *stored)
        for wrong, words in ({"source": "a"}, "one struct"), (edit | {"target": ""}, "set aside"):
            with pytest.raises(xmlrpc.client.Fault, match=words):
                proxy.updater(wrong)


_CALL = xmlrpc.client.dumps(({"text": "TEXT"},), "translate").partition("\n")[2]


@pytest.mark.parametrize(
    "body",
    [
        "",
        '<!DOCTYPE a [<!ENTITY e "bal">]>' + _CALL.replace("TEXT", "&e;"),
        '<!DOCTYPE a [<!ENTITY e SYSTEM "config.yaml">]>' + _CALL.replace("TEXT", "&e;"),
        '<?xml version="1.0" encoding="none"?>' + _CALL,
        _CALL.replace("string>", "int>"),
    ],
)
def test_xml_is_read_without_entities(server, body):
    with pytest.raises(xmlrpc.client.Fault, match="not an XML-RPC call"):
        xmlrpc.client.loads(server.http.post("/RPC2", content=body).content)


def test_xml_rpc_with_raw_text(unusual):
    assert rpc(unusual, {"text": SOURCE}) == {"text": TARGET, "from_memory": False, "release": NEW}
    with pytest.raises(xmlrpc.client.Fault, match="xmlrpc_text"):
        rpc(unusual, {"text": SOURCE, "align": True})


def test_the_setting_chooses_the_engine_of_requests_that_name_none(copied, serve):
    server = serve(copied(engine="nmt"))
    refusals = [
        server.translate(SOURCE),
        server.http.post("/translate", json={"q": SOURCE, **PAIR}),
        server.http.get("/MtRestService/TranslateJson"),
    ]
    assert {reply.json()["error"] for reply in refusals} == {
        "There is no live nmt release yet. Run `freshmt slow --engine nmt`."
    }
    assert server.http.get("/v1/status").json()["engine"] == "nmt"
    assert server.translate(SOURCE, engine="smt").json()["release"] == NEW
    assert rpc(server, {"text": TOKENS})["text"] == TRANSLATED


def test_a_libretranslate_client(server):
    client = LibreTranslateAPI(server.url)
    assert client.languages() == [
        {"code": "en", "name": "en", "targets": ["fr"]},
        {"code": "fr", "name": "fr", "targets": []},
    ]
    assert client.translate(SOURCE, "en", "fr") == TARGET


@pytest.mark.parametrize(
    ("sent", "translated"),
    [
        ({"json": {"q": [SOURCE, ""], **PAIR, "format": "html"}}, [TARGET, ""]),
        ({"json": {"q": [], **PAIR, "api_key": None, "alternatives": 0}}, []),
        ({"json": {"q": SOURCE, "source": "en_GB", "target": "FR-ca"}}, TARGET),
        ({"data": {"q": SOURCE, **PAIR}}, TARGET),
        ({"files": {"q": (None, "é".encode())}, "data": PAIR}, "é"),
        ({"content": "q=é&source=en&target=fr"}, "é"),
        ({"params": {"q": SOURCE, **PAIR}}, TARGET),
        ({"data": {"q": [SOURCE, "é"], **PAIR, "format": ""}}, [TARGET, "é"]),
        ({"files": [("q", (None, SOURCE))] * 2, "data": PAIR}, [TARGET] * 2),
        ({"content": "\ufeffq=é&source=en&target=fr"}, "é"),
        ({"content": '\ufeff{"q": "é", "source": "en", "target": "fr"}', "headers": JSON}, "é"),
    ],
)
def test_libretranslate_requests(server, sent, translated):
    reply = server.http.post("/translate", **sent)
    recalled = False if isinstance(translated, str) else [False] * len(translated)
    assert reply.json() == {"translatedText": translated, "from_memory": recalled, "release": NEW}


@pytest.mark.parametrize(
    ("path", "sent", "error"),
    [
        ("/translate", {"json": PAIR}, "q: Field required"),
        ("/translate", {"content": "q=%FF&source=en&target=fr"}, "The form is not in UTF-8."),
        ("/suggest?q=tea&s=th%E9&source=en&target=fr", {}, "The URL is not in UTF-8."),
        (
            "/suggest",
            {"data": {"q": "a", "s": "b", "source": "fr", "target": "en"}},
            "This server translates only en to fr.",
        ),
        ("/suggest", {"data": {"q": "a", "s": "", **PAIR}}, "It is set aside: empty target."),
    ],
)
def test_libretranslate_errors(server, path, sent, error):
    reply = server.http.post(path, **sent)
    assert (reply.status_code, reply.json()) == (400, {"error": error})


@pytest.mark.parametrize("path", ["//translate", "/translate/"])
def test_spare_slashes(server, path):
    reply = server.http.post(server.url + path, data={"q": SOURCE, **PAIR})
    assert reply.json()["translatedText"] == TARGET


@pytest.mark.parametrize(
    ("source", "target", "status"),
    [
        ("en_GB", "FR", 200),
        ("eng", "fra", 200),
        ("eng-US", "fre-02", 200),
        ("eng", "ger", 400),
        ("en", "French!", 400),
    ],
)
def test_language_codes(server, source, target, status):
    query = {"srcLangCode": source, "trgLangCode": target}
    assert server.http.get("/MtRestService/TranslateJson", params=query).status_code == status


FRENCH = "Les fichiers sont enregistrés dans le dossier que vous avez choisi."
ENGLISH = "The files are saved in the folder that you have chosen."


def test_libretranslate_detects(server):
    client = LibreTranslateAPI(server.url)
    (found,) = client.detect(f"{FRENCH}\x00\U000e0fff")
    assert found["language"] == "fr" and found["confidence"] > 90
    assert client.detect("1") == [{"language": "en", "confidence": 0}]
    asked = {"q": [ENGLISH, FRENCH], "source": "auto", "target": "fr"}
    found = server.http.post("/translate", json=asked).json()["detectedLanguage"]
    assert [(one["language"], one["confidence"] > 90) for one in found] == [
        ("en", True),
        ("en", False),
    ]


def test_libretranslate_alternatives(server):
    server.correct("An approved one", "Une bonne")
    asked = {"q": [f"{SOURCE} %s", "An approved one"], "alternatives": 2, **PAIR}
    reply = server.http.post("/translate", json=asked).json()
    assert reply["translatedText"] == [f"{TARGET} %s", "Une bonne"]
    others, none = reply["alternatives"]
    assert none == [] and 1 <= len(others) == len(set(others) - {f"{TARGET} %s"}) <= 2
    assert all("rubet" in one and "%s" in one for one in others)


def test_libretranslate_translates_a_file(server):
    def upload(name):
        return server.http.post("/translate_file", data=PAIR, files={"file": (name, SOURCE)})

    url = upload("a.txt").json()["translatedFileUrl"]
    assert server.http.get(url[:-1]).status_code == 404
    assert server.http.get(url).text == TARGET
    assert server.http.get(url).status_code == 404
    assert upload("a.exe").status_code == 422


def test_a_suggestion_is_a_post_edit(server):
    reply = server.http.post("/suggest", data={"q": "Tea & cake", "s": "Thé & gâteau", **PAIR})
    assert reply.json() == {"success": True}
    assert server.edits()[-1] == (None, "Tea & cake", "Thé & gâteau")


@pytest.mark.parametrize("spelling", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    ("call", "query", "answer"),
    [
        (
            "TranslateJson",
            {"trgLangCode": "de"},
            {"error": "This server translates only en to fr."},
        ),
        ("ListSupportedLanguagePairs", {"tokenCode": "0"}, ["en-fr"]),
        ("GetLanguagePairModelTags", {"srcLangCode": "en", "trgLangCode": "fr"}, ["smt"]),
        ("GetLanguagePairModelTags", {"srcLangCode": "fi", "trgLangCode": "fr"}, []),
        (
            "CheckModelStatus",
            {"sourceCode": "en", "targetCode": "fr"},
            f"freshmt is serving {NEW}.",
        ),
        (
            "CheckModelStatus",
            {"srcLangCode": "en", "trgLangCode": "de"},
            "freshmt has no release for this language pair and model tag.",
        ),
    ],
)
def test_opus_cat(server, spelling, call, query, answer):
    query = {spelling(name): value for name, value in query.items()}
    assert server.http.get(spelling(f"/MtRestService/{call}"), params=query).json() == answer


def test_wordfast_posts_its_query(server):
    query = {"tokenCode": "0", "input": SOURCE, "srcLangCode": "en", "trgLangCode": "fr"}
    reply = server.http.post("/MTRestService/TranslatePost", params=query)
    assert reply.json()["translation"] == TARGET


def test_opus_cat_pre_order(server):
    assert server.http.post("/MTRestService/PreOrderBatch", json=[SOURCE]).status_code == 200


def plugin(server, text, **fields):
    query = {"tokenCode": "0", "input": text, "srcLangCode": "en", "trgLangCode": "fr"}
    return server.http.get("/MTRestService/TranslateJson", params=query | fields).json()


def linked(reply):
    source, target = reply["SegmentedSourceSentence"], reply["SegmentedTranslation"]
    forward = reply["SegmentedAlignmentSourceToTarget"]
    return [(source[int(i)], target[j]) for i in forward for j in forward[i]]


@pytest.mark.parametrize(
    ("text", "translation"),
    [
        ("The  TAGPAIRSTART bis TAGPAIREND  bem.", "Le mebet TAGPAIRSTART sibet TAGPAIREND."),
        (" PLACEHOLDER bal  PLACEHOLDER  bur", "PLACEHOLDER labet PLACEHOLDER rubet"),
        ("bal TAGPAIREND  bur", "labet TAGPAIREND rubet"),
        ("bal PLACEHOLDERS", "labet PLACEHOLDERS"),
    ],
)
def test_trados_markers_are_tags(server, text, translation):
    assert plugin(server, text)["translation"] == translation


def test_trados_tags_that_change_order_go_by_links(server):
    reply = plugin(server, "The  TAGPAIRSTART bis TAGPAIREND   TAGPAIRSTART bem TAGPAIREND .")
    assert reply["translation"] == "Le mebet sibet."
    assert linked(reply) == [("bis", "sibet"), ("▁", "."), ("bem", "mebet"), (".", "▁")]


def test_memoq_gets_word_links(server):
    reply = plugin(server, f"{SOURCE} Bal", srcLangCode="eng", trgLangCode="fre", modelTag='""')
    assert "".join(reply["SegmentedTranslation"]).replace("▁", " ") == f"{TARGET} Labet"
    assert {("▁bis", "▁sibet"), ("▁bem", "▁mebet"), ("▁Bal", "▁Labet")} <= set(linked(reply))
    server.correct("Known by heart", "Su par cœur")
    assert linked(plugin(server, "Known by heart")) == [("", ""), ("Known▁by▁heart", "Su▁par▁cœur")]
