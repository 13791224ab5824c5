import gzip
import os

import numpy as np
import pytest

from engines.phrase.moses.tiny_system import tiny_system
from freshmt.engines.phrase.decode.ini import Feature, read_ini
from freshmt.engines.phrase.decode.moses import MosesDecoder
from freshmt.engines.phrase.decode.nbest import gather, read_nbest
from freshmt.engines.phrase.decode.results import NBestLists
from freshmt.engines.phrase.lm import binarize_lm, estimate
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tables import moses as moses_table
from freshmt.engines.phrase.tune.kbmira import kbmira_optimizer
from freshmt.engines.phrase.tune.pool import Pool
from freshmt.errors import FreshmtError
from freshmt.files import read_lines

pytestmark = pytest.mark.moses
both_decoders = pytest.mark.parametrize("program", ["moses", "moses2"])

TOOLS = Toolbox()


@both_decoders
def test_translates_line_for_line(tmp_path, program):
    ini = tiny_system(tmp_path, program)
    decoder = MosesDecoder(TOOLS, ini, program=program, threads=2, scratch=ini.parent)
    lists = decoder.translate(["", "blue house", " ", "&#124; 😀", ""])
    texts = [[hypothesis.text for hypothesis in options] for options in lists]
    assert texts == [[""], ["maison bleue"], [""], ["&#124; 😀"], [""]]
    aligned = ([(0, 1), (1, 0)], [(0, 1, 0)]) if program == "moses" else ([], [])
    assert (sorted(lists[1][0].links), lists[1][0].phrases) == aligned
    assert decoder.translate([]) == []


@both_decoders
def test_an_empty_reordering_table_and_lm_still_load(tmp_path, program):
    path = tiny_system(tmp_path, program)
    (tmp_path / "nothing").touch()
    estimate(
        TOOLS, tmp_path / "nothing", path.parent / "lm", order=3, memory_mb=1, scratch=tmp_path
    )
    kind, name = moses_table.binarize_reordering(
        TOOLS, tmp_path / "new.gz", path.parent, decoder=program, threads=1, scratch=tmp_path
    )
    options = {"num-features": "6", "type": "wbe-msd-bidirectional-fe-allff", "path": name}
    ini = read_ini(path)
    ini.features.append(
        Feature(kind, "Order", options | {"input-factor": "0", "output-factor": "0"})
    )
    ini.weights["Order"] = [0.3] * 6
    ini.write(path)
    decoder = MosesDecoder(TOOLS, path, program=program, threads=1)
    assert decoder.translate(["house"])[0][0].text == "maison"


@both_decoders
def test_nbest_lists_obey_size_and_weights(tmp_path, program):
    decoder = MosesDecoder(TOOLS, tiny_system(tmp_path, program), program=program, threads=1)
    lists = decoder.nbest_lists(["house", ""], {}, 2)
    assert (lists.texts, lists.sentence.tolist()) == (["maison", "foyer", ""], [0, 0, 1])
    assert (lists.columns["TableOut"], lists.features.shape) == (4, (3, 12))
    reversed_table = {"TableOut": [-9.0] * 4}
    assert decoder.nbest_lists(["house"], reversed_table, 1).texts == ["logis"]


@pytest.mark.parametrize("sentence", ["a | b", "a\nb", "[X]", "<s>"])
def test_unescaped_text_is_refused(tmp_path, sentence):
    decoder = MosesDecoder(TOOLS, tiny_system(tmp_path, "moses"), program="moses", threads=1)
    with pytest.raises(FreshmtError, match="Sentence 2 has a bare"):
        decoder.translate(["house", sentence])


@both_decoders
def test_a_missing_model_is_named(tmp_path, program):
    ini = tiny_system(tmp_path, program)
    (ini.parent / "lm").unlink()
    with pytest.raises(FreshmtError, match=r"(?s)No such file.*lm"):
        MosesDecoder(TOOLS, ini, program=program, threads=1).translate(["house"])


def test_a_frozen_decoder_is_stopped(tmp_path):
    ini = tiny_system(tmp_path, "moses")
    (ini.parent / "lm").unlink()
    os.mkfifo(ini.parent / "lm")
    with pytest.raises(FreshmtError, match="made no progress"):
        MosesDecoder(TOOLS, ini, program="moses", threads=1, deadline_s=0.3).translate(["house"])


@both_decoders
def test_binary_models_translate_as_the_text_ones_did(tmp_path, golden, program):
    folder = tmp_path / "a folder"
    ini = read_ini(golden / "moses.ini")
    for number, feature in enumerate(ini.features):
        if "path" not in feature.options:
            continue
        kind, path, original = feature.kind, "lm", golden / feature.options["path"]
        if kind == "KENLM":
            binarize_lm(TOOLS, original, folder / feature.name / path, memory_mb=99, scratch=folder)
        else:
            reorders = kind == "LexicalReordering"
            binarize = moses_table.binarize_reordering if reorders else moses_table.binarize_table
            kind, path = binarize(
                TOOLS, original, folder / feature.name, decoder=program, threads=2, scratch=folder
            )
        options = feature.options | {"path": f"{feature.name}/{path}"}
        ini.features[number] = Feature(kind, feature.name, options)
    ini.write(folder / "moses.ini")
    assert (folder / "TranslationModel0/probing/config").exists()
    assert (folder / "LexicalReordering0/reordering-table.minlexr").exists()

    sentences = list(read_lines(golden / "input.en"))[:8]
    decoder = MosesDecoder(TOOLS, folder / "moses.ini", program=program, threads=1)
    best = [options[0] for options in decoder.translate(sentences)]
    expected = dict(reversed(list(read_nbest(golden / "nbest.txt"))))
    assert [h.text for h in best] == [expected[n].text for n in range(8)]
    assert [h.score for h in best] == pytest.approx([expected[n].score for n in range(8)], abs=0.01)
    assert all(h.links for h in best) == (program == "moses")


def test_a_small_table_stays_text_and_costs_no_space(tmp_path):
    table = tmp_path / "table.gz"
    table.write_bytes(gzip.compress("😀 ||| 😀 ||| 1 1 1 1 ||| 0-0\n".encode()))
    result = moses_table.binarize_table(
        TOOLS, table, tmp_path / "out", decoder="moses", threads=1, scratch=tmp_path
    )
    assert result == ("PhraseDictionaryMemory", "phrase-table.gz")
    assert (tmp_path / "out/phrase-table.gz").samefile(table)


def test_kbmira_finds_weights_that_prefer_the_references(tmp_path, golden):
    entries = list(read_nbest(golden / "nbest.txt"))
    lists = gather(iter(entries))
    weights = read_ini(golden / "moses.ini").weights
    other = {**weights, "WordPenalty0": [2.0], "LM0": [0.05]}
    start, hidden = (np.concatenate([w[name] for name in lists.columns]) for w in (weights, other))
    scores = lists.features @ hidden
    references = [
        lists.texts[np.where(lists.sentence == n, scores, -np.inf).argmax()] for n in range(100)
    ]
    pool = Pool(references, lists.columns)
    pool.add(lists)
    optimize = kbmira_optimizer(TOOLS, tmp_path / "a folder")
    tuned = optimize(pool, start, 1)
    assert pool.bleu(tuned) > pool.bleu(start) + 5
    assert tuned.tolist() == optimize(pool, start, 1).tolist()

    hopeless = Pool(["unrelated"] * 100, lists.columns)
    hopeless.add(lists)
    assert optimize(hopeless, start, 1).tolist() == start.tolist()


def test_kbmira_sees_a_hypothesis_that_comes_late_in_a_long_list(tmp_path):
    texts = ["a b x x x"] * 500 + ["a b c d e"]
    features = np.array([[-n / 500, 0] for n in range(500)] + [[-0.1, 1]], np.float32)
    lists = NBestLists({"LM0": 2}, np.zeros(501, np.int32), texts, features)
    pool = Pool(["a b c d e"], lists.columns)
    pool.add(lists)
    tuned = kbmira_optimizer(TOOLS, tmp_path)(pool, np.array([0.01, 0]), 1)
    assert pool.bleu(tuned) == 100
