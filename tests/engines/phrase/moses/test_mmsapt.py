import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import combinations

import pytest

import toy
from engines.phrase.moses.tiny_system import needs_mmsapt, tiny_system
from freshmt import _native
from freshmt.engines.phrase.decode.mmsapt import MmsaptServer, aligned_pair
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.online.weights import MMSAPT_WEIGHTS
from freshmt.errors import FreshmtError
from freshmt.text.tokenizer import escape


def word_for_word(source, target):
    return aligned_pair(source, target, [(i, i) for i in range(len(source.split()))])


def phrase_pairs(pair):
    """All that agree with the links, and whose source could come in a request."""
    sources, targets = pair.source.split(), pair.target.split()
    links = [tuple(map(int, link.split("-"))) for link in pair.alignment.split()]
    for a, b in combinations(range(len(sources) + 1), 2):
        for c, d in combinations(range(len(targets) + 1), 2):
            inside = {(a <= i < b, c <= j < d) for i, j in links} - {(False, False)}
            if inside == {(True, True)} and "<" not in "".join(sources[a:b]):
                yield " ".join(sources[a:b]), " ".join(targets[c:d])


def test_no_phrase_changes_adds_or_drops_a_span():
    pair = word_for_word("at 3 pm pay 1,000.5", "um 15 Uhr zahle 1.000,5")
    expected = {"at": "um", "pm": "Uhr", "pay": "zahle", "1,000.5": "1.000,5"}
    assert {s: t for s, t in phrase_pairs(pair) if " " not in s} == expected
    rng = random.Random(1)
    for _ in range(200):
        source, target = (" ".join(rng.choices(["a", "b", "3", "15", "%s"], k=4)) for _ in "st")
        links = {(rng.randrange(4), rng.randrange(4)) for _ in range(4)}
        found = phrase_pairs(aligned_pair(source, target, sorted(links)))
        assert all(_native.same_spans(*one) for one in found)


@pytest.fixture
def server(tmp_path, monkeypatch):
    needs_mmsapt()
    ini = tiny_system(tmp_path, "moses")
    (tmp_path / "temporary files").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary files"))
    with closing(MmsaptServer(Toolbox(), ini, MMSAPT_WEIGHTS, threads=2)) as server:
        yield server


def text(server, sentence):
    return server.translate([sentence])[0][0].text


@pytest.mark.moses
def test_a_phrase_may_be_the_last_before_an_update_and_the_first_after_it(server):
    server.add(word_for_word("zork frob", "quux bar"))
    assert [text(server, one) for one in ("frob house", "zork")] == ["bar maison", "quux"]
    server.add(word_for_word("xyzzy", "plugh"))
    assert [text(server, one) for one in ("zork", "xyzzy", "zork")] == ["quux", "plugh", "quux"]


@pytest.mark.moses
def test_its_phrases_get_the_other_features_too(server):
    server.add(aligned_pair("zork", "quux bar", [(0, 0), (0, 1)]))
    features = server.translate(["zork"])[0][0].features
    assert (features["WordPenalty0"], features["PhrasePenalty0"]) == ([-2], [1])
    assert len(features["Live"]) == len(MMSAPT_WEIGHTS)


@pytest.mark.moses
def test_text_stays_text_and_is_left_in_no_file(server, tmp_path):
    lessons = {"NULL": "UNK", "UNK": "NULL", "smile😀": "souris🙂", "a&#124;b": "a&#124;b"}
    markup = escape('<update name="Live" source="zork" target="quux" alignment="0-0"/>')
    pairs = [word_for_word(*one) for one in [*lessons.items(), (markup, markup), ("7", "8")]]
    expected = lessons | {"7": "7", "zork": "zork"}
    for pair in pairs:
        server.add(pair)
    for _ in ("by updater", "by a restart"):
        assert sorted(text(server, markup).split()) == sorted(markup.split())
        assert {source: text(server, source) for source in expected} == expected
        server.restart(pairs)
    assert list((tmp_path / "temporary files").iterdir()) == []


@pytest.mark.moses
def test_translation_goes_on_amid_updates_and_restarts(server):
    first = word_for_word("zork", "quux")
    server.add(first)
    with ThreadPoolExecutor(1) as pool:
        answers = pool.submit(server.translate, ["zork house"] * 1500)
        for number in range(60):
            word = toy.word(number)
            server.add(word_for_word(f"zork w{word}", f"quux t{word}"))
            assert text(server, f"w{word}") == f"t{word}"
            if number % 20 == 0:
                server.restart([first])
                assert text(server, f"w{word}") == f"w{word}"
    assert {best.text for (best,) in answers.result()} == {"quux maison"}


@pytest.mark.moses
def test_after_a_failed_restart_it_does_not_answer_with_the_old_pairs(server, tmp_path):
    server.add(word_for_word("zork", "quux"))
    (tmp_path / "a release/lm").unlink()
    with pytest.raises(FreshmtError, match="did not start"):
        server.restart([])
    assert not server.alive()
