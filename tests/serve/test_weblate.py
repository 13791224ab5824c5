import json
import os
import subprocess
from pathlib import Path

import pytest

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


@pytest.mark.skipif(not PYTHON, reason="WEBLATE_PYTHON names no Python that has Weblate")
def test_weblates_own_code(server, tmp_path):
    server.correct('Don\'t "bal" %(name)s & go', "Ne « labet » %(name)s & pas l'aller")
    cases = [
        ({"source": f"{SOURCE} %(user)s bur %(n)d"}, f"{TARGET} %(user)s rubet %(n)d"),
        ({"source": 'Don\'t "bal" %(other)s & go'}, "Ne « labet » %(other)s & pas l'aller"),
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
