import math
import os
import subprocess
from pathlib import Path

import pytest

from engines.phrase.native.scoring import LanguageModel
from freshmt.engines.phrase.lm import build_lm, pack_lm, write_arpa
from freshmt.errors import InputError

# Pruned as SRILM prunes: `a b c` has neither its context `a b` nor its suffix `b c`.
PRUNED = """\
A comment before the header.

\\data\\
ngram 1=5
ngram 2=1
ngram 3=1

\\1-grams:
-99 <s> -0.5
-1 </s>
-1 a -0.25
-2 b -0.125
-3 c

\\2-grams:
-0.5 <s> a -0.0625

\\3-grams:
-0.75 a b c

\\end\\
"""


def ngrams(lines):
    rows = (line.split("\t") for line in lines if "\t" in line)
    return {row[1]: [float(number) for number in row[::2]] for row in rows}


@pytest.fixture
def build(tmp_path):
    def run(text, **settings):
        if isinstance(text, str):
            (tmp_path / "text").write_text(text)
            text = tmp_path / "text"
        count = build_lm(text, tmp_path / "lm", scratch=tmp_path, **settings)
        write_arpa(tmp_path / "lm", tmp_path / "arpa")
        return count, tmp_path / "lm", tmp_path / "arpa"

    return run


@pytest.mark.parametrize(
    ("text", "expected"), [("a.fr", "a.arpa.gz"), ("b.fr", "b.arpa.gz"), ("tiny.fr", "tiny.arpa")]
)
def test_model_matches_lmplz(build, golden, lines_of, text, expected):
    count, _, arpa = build(golden / text)
    ours, theirs = ngrams(lines_of(arpa)), ngrams(lines_of(golden / expected))
    assert ours.keys() == theirs.keys()
    assert count == len(theirs)
    gaps = (abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True))
    assert max(gaps) < 1e-4


@pytest.mark.moses
def test_pruned_model_matches_lmplz(build, corpus, lines_of):
    lmplz = [Path(os.environ["MOSES_ROOT"], "bin/lmplz"), "--text", corpus[1]]
    options = ["-o", "5", "--discount_fallback", "-S", "300M", "--prune", "0", "0", "1"]
    arpa = subprocess.run([*lmplz, *options], check=True, capture_output=True, text=True).stdout
    ours, theirs = ngrams(lines_of(build(corpus[1], prunable=1500)[2])), ngrams(arpa.splitlines())
    assert ours == {key: pytest.approx(row, abs=1e-4) for key, row in theirs.items()}


@pytest.mark.parametrize(("prunable", "kept"), [(0, "ade"), (3, "de"), (4, "d"), (99, "d")])
def test_only_a_long_ngram_seen_once_in_the_prunable_lines_is_pruned(
    build, lines_of, prunable, kept
):
    found = ngrams(lines_of(build("a b c\nd b c\nd b c\ne b c\n", prunable=prunable)[2]))
    assert "".join(word for word in "ade" if f"{word} b c" in found) == kept
    assert {"a b", "e b", "b c </s>"} <= found.keys()


def test_one_word(build, lines_of):
    _, _, arpa = build("a\n", order=2)
    found = {key: [10**x for x in row] for key, row in ngrams(lines_of(arpa)).items()}
    assert found == {
        "<unk>": pytest.approx([1 / 6, 1]),
        "<s>": pytest.approx([1, 0.5]),
        "</s>": pytest.approx([5 / 12, 1]),
        "a": pytest.approx([5 / 12, 0.5]),
        "<s> a": pytest.approx([17 / 24]),
        "a </s>": pytest.approx([17 / 24]),
    }


@pytest.mark.parametrize(("order", "prunable"), [(1, 0), (2, 0), (6, 0), (6, 2)])
@pytest.mark.parametrize("text", ["", "\n", "a", "a b a b a\nb a a\n\na b c\n"])
def test_probabilities_sum_to_one(build, text, order, prunable):
    lm = LanguageModel(build(text, order=order, prunable=prunable)[1])
    assert lm.order == order
    for history in ["", "a", "a b a b", "unseen a"]:
        at = len(history.split())
        following = [*set(text.split()), "unseen", ""]
        total = sum(10 ** lm.word_scores(f"{history} {word}")[at][0] for word in following)
        assert total == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("training_lines", [1, 1000])
def test_kenlm_agrees_on_our_arpa(build, corpus, lines_of, tmp_path, training_lines):
    kenlm = pytest.importorskip("kenlm")
    sentences = lines_of(corpus[1])
    _, lm, arpa = build("\n".join(sentences[:training_lines]) + "\n")
    pack_lm(arpa, tmp_path / "packed")
    theirs = kenlm.Model(str(arpa))
    for ours in (LanguageModel(lm), LanguageModel(tmp_path / "packed")):
        for sentence in sentences[900:1200]:
            expected = [
                (pytest.approx(p, abs=1e-4), oov) for p, _, oov in theirs.full_scores(sentence)
            ]
            assert ours.word_scores(sentence) == expected
        assert math.isclose(ours.perplexity([sentence]), theirs.perplexity(sentence), rel_tol=1e-4)


def test_result_is_the_same_for_any_budget_and_threads(build, corpus):
    roomy = build(corpus[1])[1].read_bytes()
    assert build(corpus[1], threads=3, memory_mb=0)[1].read_bytes() == roomy


@pytest.mark.parametrize("saved", [PRUNED, "\ufeff" + PRUNED.replace("\n", "\r\n") + "\r\n"])
@pytest.mark.parametrize(
    ("sentence", "scores"),
    [
        ("a b c", [-0.5, -2.3125, -0.75, -1]),
        ("b c", [-2.5, -3.125, -1]),
        ("c a b", [-3.5, -1, -2.25, -1.125]),
        ("unseen", [-100.5, -1]),
    ],
)
def test_pruned_arpa(tmp_path, saved, sentence, scores):
    (tmp_path / "arpa").write_bytes(saved.encode())
    pack_lm(tmp_path / "arpa", tmp_path / "lm")
    assert [score for score, _ in LanguageModel(tmp_path / "lm").word_scores(sentence)] == scores


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", r"has no \\data\\ line"),
        ("\\end\\", "", r"expected \\end\\"),
        ("ngram 1=5", "ngram 1=4", r"line 13: expected \\2-grams:"),
        ("ngram 2=1", "ngram 2=99999999999", "line 5: not a count"),
        ("ngram 3=1", "ngram 3=1\nngram 4=0\nngram 5=0\nngram 6=0\nngram 7=0", "the order is 7"),
        ("-3 c", "3 c", "line 13: expected a log probability"),
        ("-0.75 a b c", "-0.75 a b", "line 19: expected a log probability, 3 word"),
        ("a b c", "a b d", "line 19: 'd' is not among the 1-grams"),
        ("</s>", "end", "lack <s> or </s>"),
    ],
)
def test_bad_arpa_is_refused(tmp_path, old, new, message):
    (tmp_path / "mine.arpa").write_text(PRUNED.replace(old, new))
    with pytest.raises(InputError, match=f"mine.arpa.*{message}"):
        pack_lm(tmp_path / "mine.arpa", tmp_path / "lm")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.arpa"]


@pytest.mark.parametrize("word", ["<s>", "</s>", "<unk>"])
def test_reserved_word_is_refused(build, word):
    with pytest.raises(InputError, match=f"text, line 2: '{word}' is reserved"):
        build(f"a\nb {word}\n")
