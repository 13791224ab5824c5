import os
import subprocess
from pathlib import Path

import pytest

from freshmt.errors import InputError
from freshmt.files import read_lines, write_lines
from freshmt.text.casing import Caser, import_casing, train_casing
from freshmt.text.tokenizer import tokenize_corpus

MODEL = "bill (1/2) Bill (1)\niPhone (1/1)\nthe (2/3) The (1)\n"


def test_model_counts_no_sentence_start(tmp_path):
    lines = ["The bill , the iPhone . The 3", "&quot; Ask the Bill , The", "", "Hello"]
    train_casing(lines, tmp_path / "model")
    assert (tmp_path / "model").read_text() == MODEL


@pytest.mark.parametrize(
    "saved", [MODEL, "\ufeff" + "\r\n".join(reversed(MODEL.splitlines())) + "\r\n\r\n"]
)
@pytest.mark.parametrize(
    ("line", "cased"),
    [
        ("The Bill", "the Bill"),
        ("&quot; Bill : The IPHONE", "&quot; bill : the iPhone"),
        ("Unknown THE The", "Unknown the The"),
        ("A Bil Bills Zoo", "A Bil Bills Zoo"),
        ("", ""),
    ],
)
def test_truecase(tmp_path, saved, line, cased):
    (tmp_path / "saved").write_bytes(saved.encode())
    import_casing(tmp_path / "saved", tmp_path / "model")
    assert Caser("truecase", tmp_path / "model").apply(line) == cased


def test_capitals_return_to_words_that_nearly_always_have_them(tmp_path):
    (tmp_path / "model").write_text("Datei (20/21) datei (1)\nEssen (6/10) essen (4)\n")
    forms = map(Caser("truecase", tmp_path / "model").from_lower_case, ["datei", "essen", "neu"])
    assert list(forms) == ["Datei", "essen", "neu"]


def test_lower_reads_no_model(tmp_path):
    assert Caser("lower", tmp_path / "absent").apply("The ÉTÉ") == "the été"


@pytest.mark.parametrize(
    ("content", "message"), [(b"a (1/1)\n\nsome text\n", "line 3"), (b"\xe9 (1/1)\n", "UTF-8")]
)
def test_bad_model_is_named(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        import_casing(tmp_path / "model", tmp_path / "imported")


@pytest.mark.moses
def test_models_pass_both_ways_with_moses(corpora, tmp_path):
    lines = list(tokenize_corpus(read_lines(corpora / "it-ende/dev.de"), "de"))
    corpus, ours, theirs = tmp_path / "corpus", tmp_path / "ours", tmp_path / "theirs"
    write_lines(corpus, lines)
    train_casing(lines, ours)
    scripts = Path(os.environ["MOSES_ROOT"], "scripts/recaser")
    train = ["perl", scripts / "train-truecaser.perl", "--model", theirs, "--corpus", corpus]
    subprocess.run(train, check=True)
    for model in (ours, theirs):
        command = ["perl", scripts / "truecase.perl", "--model", model]
        stock = subprocess.check_output(command, input=corpus.read_bytes()).decode().splitlines()
        import_casing(model, tmp_path / "imported")
        assert list(map(Caser("truecase", tmp_path / "imported").apply, lines)) == stock
