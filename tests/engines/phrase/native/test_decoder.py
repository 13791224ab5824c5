from concurrent.futures import ThreadPoolExecutor
from math import log

import pytest

from freshmt.engines.phrase.decode.embedded import MAX_SENTENCE_WORDS, EmbeddedDecoder
from freshmt.engines.phrase.decode.nbest import gather, read_nbest
from freshmt.engines.phrase.lm import build_lm
from freshmt.engines.phrase.tables.embedded import build_table, write_table_text
from freshmt.errors import FreshmtError, InputError


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def best(ini, sentence, **settings):
    return EmbeddedDecoder(ini, **settings).translate([sentence])[0][0]


def test_matches_moses(golden, lines_of):
    theirs = [[] for _ in range(100)]
    for index, hypothesis in read_nbest(golden / "nbest.txt"):
        theirs[index].append(hypothesis)
    decoder = EmbeddedDecoder(golden / "moses.ini", threads=2, protects=False)
    ours = decoder.translate(lines_of(golden / "input.en"), nbest=10)
    pairs = [(a[0], b[0]) for a, b in zip(ours, theirs, strict=True)]
    same = [(a, b) for a, b in pairs if abs(a.score - b.score) < 2e-3]
    assert len(same) >= 97
    assert sum(a.text == b.text for a, b in pairs) >= 97
    assert all(list(a.features) == list(b.features) for a, b in pairs)
    features = [gather(enumerate(side)).features for side in zip(*same, strict=True)]
    assert (abs(features[0] - features[1]).max(axis=1) < 2e-3).sum() >= 97


def test_features_links_and_phrases(toy):
    found = best(toy, "the red house")
    assert found.text == "la maison rouge"
    assert found.features == {
        "Distortion0": [0],
        "LM": pytest.approx([-0.4 * log(10)]),
        "WordPenalty0": [-3],
        "PhrasePenalty0": [2],
        "TM": pytest.approx([log(0.2), log(0.2)]),
    }
    assert found.score == pytest.approx(-0.4 * log(10) + 1.5 - 0.5 + 0.5 * log(0.2))
    assert found.links == [(0, 0), (2, 1), (1, 2)]
    assert found.phrases == [(0, 0, 0), (1, 2, 1)]


@pytest.mark.parametrize(
    ("sentence", "overrides", "text"),
    [
        ("", {}, ""),
        (" \t", {}, ""),
        ("\ud800", {}, "?"),
        ("the  Ünknown\u00a0😀", {}, "la Ünknown\u00a0😀"),
        ("the red house", {"max-phrase-length": ["1"]}, "la maison rouge"),
        (
            "the red house",
            {"max-phrase-length": ["1"], "distortion-limit": ["0"]},
            "la rouge maison",
        ),
        ("the red house", {"cube-pruning-pop-limit": ["1"], "stack": ["1"]}, "le maison rouge"),
    ],
)
def test_translations(toy, sentence, overrides, text):
    assert best(toy, sentence, overrides=overrides).text == text


def test_table_limit_keeps_the_best_in_isolation(toy):
    edit(toy, "path=table", "path=table table-limit=1")
    decoder = EmbeddedDecoder(toy)
    lists = decoder.translate(["the", "the"], nbest=5)
    assert [[h.text for h in found] for found in lists] == [["le"], ["le"]]
    assert decoder.nbest_lists(["the"], {"TM": [-1, -1]}, 5).texts == ["la"]


@pytest.mark.parametrize("limit", ["6", "64", "-1"])
def test_sentences_longer_than_the_coverage_window(toy, limit):
    overrides = {"distortion-limit": [limit], "cube-pruning-pop-limit": ["20"]}
    found = best(toy, "the red house " * 50, overrides=overrides)
    assert sorted(source for source, _ in found.links) == list(range(150))


def test_sentence_length_limit(toy):
    decoder = EmbeddedDecoder(toy, overrides={"cube-pruning-pop-limit": ["10"]})
    [found] = decoder.translate(["the " * MAX_SENTENCE_WORDS], nbest=3)
    assert [len(h.text.split()) for h in found] == [1000] * 3
    with pytest.raises(InputError, match="Sentence 2 has 1001 words, and the limit is 1000"):
        decoder.translate(["the", "the " * 1001])


def test_empty_models(toy, tmp_path):
    (empty := tmp_path / "empty").touch()
    build_table(empty, empty, empty, tmp_path / "table", scratch=tmp_path)
    build_lm(empty, tmp_path / "arpa", scratch=tmp_path)
    edit(toy, "num-features=2", "num-features=4")
    edit(toy, "TM= 0.25 0.25", "TM= 1 1 1 1")
    assert best(toy, "the house").text == "the house"


def test_threads_and_batches_change_nothing(toy, corpus, lines_of, tmp_path):
    build_table(*corpus, tmp_path / "table", scratch=tmp_path)
    build_lm(corpus[1], tmp_path / "arpa", scratch=tmp_path)
    edit(toy, "num-features=2", "num-features=4 table-limit=3")
    edit(toy, "TM= 0.25 0.25", "TM= 0.2 0.2 0.2 0.2")
    sentences = lines_of(corpus[0])[:60]
    narrow = {"cube-pruning-pop-limit": ["30"]}
    expected = EmbeddedDecoder(toy, protects=False, overrides=narrow).translate(sentences, nbest=5)
    shared = EmbeddedDecoder(toy, protects=False, overrides=narrow, threads=3)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda s: shared.translate([s], 5)[0], sentences)) == expected
    assert shared.translate(sentences[::-1], nbest=5) == expected[::-1]


def test_a_table_reorders_as_the_text_of_its_reordering_table_does(toy, corpus, lines_of, tmp_path):
    """The second table offers pairs that the first has, and pairs that it has pruned."""
    build_table(*corpus, tmp_path / "table", reordering=True, prunable=1500, scratch=tmp_path)
    build_table(*corpus, tmp_path / "other", max_length=3, scratch=tmp_path)
    write_table_text(tmp_path / "table", tmp_path / "turns", "reordering")
    edit(toy, "num-features=2", "num-features=4")
    edit(toy, "0 T 0", "0 T 0\n1 T 1")
    edit(toy, "TM= 0.25 0.25", "TM= 0.2 0.2 0.2 0.2\nO= 0.1 0.2 0.3 0.2\nR= 1 0.5 0.2 0.3 0.4 0.6")
    edit(
        toy, "Distortion\n", "PhraseDictionaryMemory name=O num-features=4 path=other\nDistortion\n"
    )
    edit(toy, "KENLM", "LexicalReordering name=R type=msd-bidirectional-fe path=table\nKENLM")
    sentences, narrow = lines_of(corpus[0])[:20], {"cube-pruning-pop-limit": ["30"]}
    shared = EmbeddedDecoder(toy, protects=False, overrides=narrow).translate(sentences)
    edit(toy, "-fe path=table", "-fe path=turns")
    apart = EmbeddedDecoder(toy, protects=False, overrides=narrow).translate(sentences)
    assert any(any(found.features["R"]) for [found] in shared)
    assert [h.score for [h] in shared] == pytest.approx([h.score for [h] in apart], abs=1e-3)


def test_bulk_lists_equal_translating_with_those_weights(toy):
    sentences = ["the red house", "", "house unknown"]
    bulk = EmbeddedDecoder(toy).nbest_lists(sentences, {"LM": [0.125]}, 4)
    edit(toy, "LM= 1", "LM= 0.125")
    lists = EmbeddedDecoder(toy).translate(sentences, nbest=4)
    expected = gather((index, h) for index, found in enumerate(lists) for h in found)
    assert (bulk.columns, bulk.texts) == (expected.columns, expected.texts)
    assert bulk.sentence.tolist() == [0, 0, 0, 0, 1, 2, 2]
    assert (bulk.features == expected.features).all()
    assert EmbeddedDecoder(toy).nbest_lists([], {}, 4).features.shape == (0, 6)


def test_closed_decoder(toy):
    decoder = EmbeddedDecoder(toy)
    decoder.close()
    with pytest.raises(FreshmtError, match="closed"):
        decoder.translate(["the"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Distortion\n", "OpSequenceModel\n", "lacks the feature OpSequenceModel"),
        ("path=arpa", "path=arpa oov-feature=1", "lacks oov-feature=1 of LM"),
        ("path=arpa", "path=arpa factor=1", "lacks factor=1 of LM"),
        ("path=arpa", "", "LM has no path="),
        (
            "Distortion\n",
            "LexicalReordering type=hier-mslr-bidirectional-fe path=x\n",
            "lacks type=hier-mslr-bidirectional-fe",
        ),
        ("Distortion\n", "Distortion\nDistortion\n", "Distortion appears 2 times"),
        ("[mapping]", "[xml-input]\nexclusive\n[mapping]", r"lacks \[xml-input\]"),
        ("0 T 0", "0 T 0\n0 G 0", r"\[mapping\] is '0 T 0; 0 G 0'"),
        ("limit]\n6", "limit]\n65", "takes 0 to 64, or -1"),
        ("[mapping]", "[stack]\n0\n[mapping]", r"\[stack\] is '0'"),
        ("TM= 0.25 0.25", "TM= 0.25", r"TM has 1 weight\(s\). Give it 2"),
        ("LM= 1", "LM= nan", "LM has a weight that is not within"),
        ("LM= 1", "LM= 1\nOther= 1", "weight for Other, but no such feature"),
        ("path=table", "path=missing", "missing: cannot be read"),
        ("path=table", "path=arpa", "arpa, line 1: expected 'source"),
    ],
)
def test_what_it_cannot_follow_is_refused_by_name(toy, old, new, message):
    edit(toy, old, new)
    with pytest.raises(InputError, match=message):
        EmbeddedDecoder(toy)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("table", b"a ||| x ||| 1 1 1\n", "has 3 scores for each pair, but TM says num-features=2"),
        ("arpa", b"mmap lm http\0\0", "KenLM's binary format"),
    ],
)
def test_wrong_model_is_refused(toy, name, content, message):
    (toy.parent / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        EmbeddedDecoder(toy)


@pytest.mark.parametrize("limit", [0, 1])
def test_a_pair_that_changes_a_protected_span_takes_no_place_in_the_table_limit(toy, limit):
    edit(toy, "path=table", f"path=table table-limit={limit}")
    with (toy.parent / "table").open("a") as table:
        table.write("31 ||| maison ||| 1 1\n1,000 ||| 15 ||| 1 1\n1,000 ||| 1.000 ||| 0.1 0.1\n")
    assert [best(toy, word).text for word in ("31", "1,000")] == ["31", "1.000"]
    assert [best(toy, word, protects=False).text for word in ("31", "1,000")] == ["maison", "15"]
