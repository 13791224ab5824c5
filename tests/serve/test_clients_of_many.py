"""The CAT protocols on a server of many projects."""

from contextlib import closing

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Dictionary

from freshmt.corpus.named_glossaries import named_entries
from freshmt.corpus.project import open_project
from serve.harness import SOURCE, TARGET
from serve.test_weblate import PROBES


def test_one_glossary_for_several_of_a_keys_projects(many):
    pairs = [Dictionary("EN", "FR", {"bam": "chose"}), Dictionary("EN", "PT", {"bam": "coisa"})]
    with closing(deepl.DeepLClient("vendor-key", server_url=many.url)) as client:
        assert {one.code for one in client.get_target_languages()} == {"FR", "PT", "PT-BR", "PT-PT"}
        glossary = client.create_multilingual_glossary("Both", pairs)
        assert sorted(one.target_lang for one in glossary.dictionaries) == ["FR", "PT"]
        found = client.translate_text(SOURCE, source_lang="EN", target_lang="FR", glossary=glossary)
        assert found.text == TARGET.replace("mabet", "chose")
        for name in ("vendor-br", "vendor-pt"):
            with open_project(many.folder / "clients" / name).ledger() as ledger:
                assert named_entries(ledger, glossary.glossary_id) == {"bam": "coisa"}
        client.delete_multilingual_glossary(glossary)
        assert client.list_multilingual_glossaries() == []


@pytest.mark.parametrize(("path", "refusal"), [("/translate", 401), ("/v2/translate", 403)])
def test_weblates_probe_needs_a_key(many, path, refusal):
    for key, status in ("vendor-key", 200), ("wrong", refusal):
        assert many.http.post(f"/key/{key}{path}", json=PROBES[path]).status_code == status


def test_the_key_may_be_part_of_the_address(many):
    def ask(prefix, call):
        query = {"tokenCode": "0", "input": SOURCE, "trgLangCode": "fre", "modelTag": '""'}
        return many.http.get(f"{prefix}/MtRestService/{call}", params=query)

    assert sorted(ask("/key/vendor-key", "ListSupportedLanguagePairs").json()) == ["en-fr", "en-pt"]
    for prefix in ("/key/vendor-key", "/p/acme/key/acme%2Dkey"):
        assert ask(prefix, "TranslateJson").json()["translation"] == TARGET
    for prefix in ("/key/a%2Fb", "/p/acme/key/vendor-key", "/key/%FF"):
        assert ask(prefix, "TranslateJson").status_code in (400, 401)


def test_languages_say_nothing_of_a_project_to_a_caller_with_no_key(many):
    def codes(prefix):
        return {one["code"] for one in many.http.get(f"{prefix}/languages").json()}

    assert codes("/key/vendor-key") == {"en", "fr", "pt", "pt-BR", "pt-PT"}
    assert codes("/p/acme") == codes("/p/vendor-br") > {"en", "fr", "zh-Hant"}
