"""With DeepL's own library."""

import io
from contextlib import closing

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Dictionary

from serve.harness import SOURCE, TARGET

PAIR = {"source_lang": "EN", "target_lang": "FR"}
WITH_TERM = TARGET.replace("mabet", "chose")


@pytest.fixture
def client(server):
    with closing(deepl.DeepLClient("any", server_url=server.url)) as client:
        yield client


def test_text_and_usage(client):
    before = client.get_usage().character.count
    found = client.translate_text([SOURCE, ""], target_lang="fr-CA", formality="prefer_more")
    assert [(one.text, one.detected_source_lang) for one in found] == [(TARGET, "EN"), ("", "EN")]
    usage = client.get_usage()
    assert (usage.character.count - before, usage.any_limit_reached) == (len(SOURCE), False)


def test_languages(client, server):
    assert [(one.code, one.name) for one in client.get_source_languages()] == [("EN", "English")]
    assert [(one.code, one.name) for one in client.get_target_languages()] == [("FR", "French")]
    (pair,) = client.get_glossary_languages()
    assert (pair.source_lang, pair.target_lang) == ("en", "fr")
    found = server.http.get("/v3/languages?resource=glossary").json()
    assert [(one["lang"], one["usable_as_target"]) for one in found] == [
        ("en", False),
        ("fr", True),
    ]
    assert server.http.get("/v3/languages?resource=write").json() == []


@pytest.mark.parametrize(
    ("options", "text", "translation"),
    [
        ({"tag_handling": "xml"}, "The <b>bis</b> bem.", "Le mebet <b>sibet</b>."),
        ({"tag_handling": "xml"}, "<r><t>bis</t><c>bem</c></r>", "<r><t>sibet</t><c>mebet</c></r>"),
        ({"tag_handling": "xml"}, "bal &amp; bam &lt; 3", "labet &amp; mabet &lt; 3"),
        ({"tag_handling": "xml", "ignore_tags": "k,x"}, "bal <x>bam</x>", "labet <x>bam</x>"),
        ({"tag_handling": "html"}, "<p>bal</p><pre>bam</pre>", "<p>labet</p><pre>bam</pre>"),
        ({"tag_handling": "html"}, f"<p>{' ' * 3000}bal</p>" * 2, f"<p>{' ' * 3000}labet</p>" * 2),
        ({}, f"bal{' ' * 3000}\r\n" * 2, f"labet{' ' * 3000}\r\n" * 2),
    ],
    ids=range(7),
)
def test_markup_and_long_texts(client, options, text, translation):
    assert client.translate_text(text, **PAIR, **options).text == translation


def test_the_memory_answers_escaped_text(client, server):
    server.correct('Tea\'s "hot" & %s', "Le thé & %s < tout")
    text = 'Tea&#x27;s &quot;hot&quot; &amp; <x id="14"></x>'
    found = client.translate_text(text, **PAIR, tag_handling="xml", ignore_tags=["x"])
    assert found.text == 'Le thé &amp; <x id="14"></x> &lt; tout'


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_form_or_query_as_older_clients_send(server, method):
    fields = {"auth_key": "any", "text": [SOURCE, "bal"], "target_lang": "FR", "ignore_tags": "x,y"}
    sent = {"params" if method == "GET" else "data": fields | {"outline_detection": "0"}}
    found = server.http.request(method, "/v2/translate", **sent).json()["translations"]
    assert [one["text"] for one in found] == [TARGET, "labet"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target_lang": "DE"}, "only en to fr"),
        ({"formality": "more"}, "'formality' is not supported"),
        ({"custom_instructions": ["Be brief."]}, "does not offer custom_instructions"),
        ({"glossary": "none"}, "no glossary 'none'"),
        ({"tag_handling": "rtf"}, "tag_handling"),
    ],
)
def test_refusals(client, options, words):
    with pytest.raises(deepl.DeepLException, match=f"message: .*{words}"):
        client.translate_text(SOURCE, **PAIR | options)


def test_a_glossary_of_v2(client):
    many = {f"term {n}": f"terme {n}" for n in range(1500)}
    entries = {"bam": "chose", '"a, b"': "c"} | many
    glossary = client.create_glossary("Mine", "EN", "FR", entries | {"it": "%s"})
    assert (glossary.entry_count, client.get_glossary_entries(glossary)) == (1502, entries)
    assert client.translate_text_with_glossary(SOURCE, glossary).text == WITH_TERM
    assert client.translate_text(SOURCE, **PAIR).text == TARGET
    assert vars(glossary) in map(vars, client.list_glossaries())
    client.delete_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(glossary.glossary_id)


def test_a_glossary_of_v3(client):
    def entries():
        found = client.get_multilingual_glossary_entries(glossary, "EN", "FR")
        return deepl.convert_tsv_to_dict(found.dictionaries[0].entries)

    glossary = client.create_multilingual_glossary("Mine", [Dictionary("EN", "FR", {"a": "b"})])
    client.update_multilingual_glossary_name(glossary, "Ours")
    client.update_multilingual_glossary_dictionary(glossary, Dictionary("EN", "FR", {"bam": "x"}))
    assert entries() == {"a": "b", "bam": "x"}
    new = Dictionary("EN", "FR", {"bam": "chose"})
    assert client.replace_multilingual_glossary_dictionary(glossary, new).entry_count == 1
    assert client.translate_text(SOURCE, **PAIR, glossary_ids=[glossary]).text == WITH_TERM
    with pytest.raises(deepl.DeepLException, match="No project of this key translates EN to DE"):
        client.update_multilingual_glossary_dictionary(glossary, Dictionary("EN", "DE", {"a": "b"}))
    client.delete_multilingual_glossary_dictionary(glossary, source_lang="EN", target_lang="FR")
    left = client.get_multilingual_glossary(glossary.glossary_id)
    assert (left.name, left.dictionaries) == ("Ours", [])
    client.delete_multilingual_glossary(glossary)
    assert "Ours" not in [one.name for one in client.list_multilingual_glossaries()]


@pytest.mark.parametrize(
    ("format", "entries", "answer"),
    [
        ("tsv", '\ufeffa \t b\r\n\r\n"c\td\r\n', 'a\tb\n"c\td'),
        ("csv", '"a, ""b""",c,\nd,e,en,fr\nd,f,en,de\n', 'a, "b"\tc\nd\te'),
        ("tsv", "a\tb\nc,d", "line 2: it is not a source and a target with one tab"),
        ("tsv", "a\tb\na\tc", "line 2: 'a' has another target"),
        ("csv", 'a,"b', "line 1: unexpected end of data"),
        ("csv", "", "there are none"),
    ],
)
def test_entries(server, format, entries, answer):
    fields = {"name": "Typed", **PAIR, "entries": entries, "entries_format": format}
    made = server.http.post("/v2/glossaries", data=fields).json()
    if id := made.get("glossary_id"):
        assert server.http.get(f"/v2/glossaries/{id}/entries").text == answer
    else:
        assert answer in made["message"]


def test_a_document(client):
    glossary, output = client.create_glossary("Mine", "EN", "FR", {"bam": "chose"}), io.BytesIO()
    page = f"<h1>bal</h1>\n<p>{SOURCE}</p>\n"
    client.translate_document(page, output, filename="a.html", glossary=glossary, **PAIR)
    assert output.getvalue().decode() == f"<h1>labet</h1>\n<p>{WITH_TERM}</p>\n"
    with pytest.raises(deepl.DocumentTranslationException, match=r"a\.exe"):
        client.translate_document(page, output, filename="a.exe", **PAIR)


def test_documents_are_few_and_go_once_to_the_holder_of_their_key(client, server):
    handles = [client.translate_document_upload("bal", filename="a.txt", **PAIR) for _ in range(20)]
    more = server.http.post("/v2/document", data=PAIR, files={"file": ("a.txt", b"bal")})
    assert more.status_code == 429
    with pytest.raises(deepl.DeepLException, match="no document"):
        wrong = deepl.DocumentHandle(handles[0].document_id, handles[1].document_key)
        client.translate_document_get_status(wrong)
    for handle in handles:
        client.translate_document_wait_until_done(handle)
        assert client.translate_document_download(handle).text == "labet"
    with pytest.raises(deepl.DeepLException, match="Not found"):
        client.translate_document_download(handles[0])
