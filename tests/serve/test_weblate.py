import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from freshmt.serve.protocols.weblate import with_pairs
from freshmt.text.structure.document import plain
from serve.harness import SOURCE, TARGET

PYTHON = os.environ.get("WEBLATE_PYTHON")
PROBES = {
    "/translate": {"api_key": "", "q": ["test"], "source": "en", "target": "de"},
    "/v2/translate": {"text": ["test"], "source_lang": "en", "target_lang": "de"}
    | {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]},
}


@pytest.mark.parametrize("path", PROBES)
def test_only_its_probe_may_be_in_other_languages(server, path):
    assert server.http.post(path, json=PROBES[path]).status_code == 200
    for change in ({"q": ["tests"], "text": ["tests"]}, {"target": "es", "target_lang": "es"}):
        assert server.http.post(path, json=PROBES[path] | change).status_code == 400


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("Click 1Save2 now", "Click <>Save</> now"),
        ("1Note:2 3 files", "<>Note:</> 3 files"),
        ("12Both34", "<><>Both</></>"),
        ("12 files3 and 4Hi 56.", "<>2 files</> and <>Hi 5</>."),
        ("v1 or 2th", "v1 or 2th"),
        ("1 of 2", "1 of 2"),
    ],
)
def test_placeholders_that_hug_words_are_tags(text, seen):
    text = re.sub(r"\d", r"[X\g<0>X]", text)
    document = with_pairs(text, plain)
    assert re.sub(r"g\d+|\[X|X\]", "", document.segments[0]) == seen
    assert document.render(document.segments) == text


def test_its_tags_go_round_their_words(server):
    asked = {"q": ["The [X4X]bis[X9X] bem."], "source": "en", "target": "fr"}
    reply = server.http.post("/translate", json=asked)
    assert reply.json()["translatedText"] == ["Le mebet [X4X]sibet[X9X]."]


@pytest.mark.skipif(not PYTHON, reason="WEBLATE_PYTHON names no Python that has Weblate")
def test_weblates_own_code(server, tmp_path):
    server.correct('Don\'t "bal" %(name)s & go', "Ne « labet » %(name)s & pas l'aller")
    cases = [
        ({"source": f"{SOURCE} %(user)s bur %(n)d"}, f"{TARGET} %(user)s rubet %(n)d"),
        ({"source": 'Don\'t "bal" %(other)s & go'}, "Ne « labet » %(other)s & pas l'aller"),
        ({"source": "The <b>bis</b> bem."}, "Le mebet <b>sibet</b>."),
        ({"source": SOURCE, "languages": ["en_US", "fr_CA"]}, TARGET),
    ]
    asked = [
        {"service": service, "url": server.url, "key": "any"} | case
        for service in ("LibreTranslate", "DeepL")
        for case, _ in cases
    ]
    # The second glossary replaces the first.
    asked += [asked[-1] | {"glossary": f"bam\t{target}"} for target in ("chose", "truc")]
    done = subprocess.run(
        [PYTHON, "-P", Path(__file__).with_name("weblate_suggestions.py")],
        input=json.dumps(asked),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    with_terms = [TARGET.replace("mabet", target) for target in ("chose", "truc")]
    assert json.loads(done.stdout) == [
        [one] for one in [text for _, text in cases] * 2 + with_terms
    ]
