"""The quantised model, which is what translates."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

pytest.importorskip("ctranslate2", reason="needs the extra freshmt[nmt]")

import toy
from freshmt.config.neural import NeuralSettings
from freshmt.corpus.project import open_project
from freshmt.engines.neural import search, static
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.quantize import quantize
from freshmt.engines.neural.shortlist import Shortlist
from freshmt.engines.steps import Environment
from freshmt.errors import FreshmtError
from freshmt.translate.pipeline import open_release
from serve.harness import until

CPU = Environment(1, 100, "cpu", None, None, {})
PAIRS = [("open the file", "öffnen Sie die Datei"), ("close the window", "das Fenster")] * 1000


@pytest.fixture(scope="module")
def model(tiny):
    return Model(tiny("marian"), NeuralSettings(), ("en", "de"))


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    quantize(model, folder := tmp_path_factory.mktemp("static") / "quantized", PAIRS)
    return folder


def test_the_shortlist_serves_only_what_it_has_seen_and_can_write(model):
    subwords = model.subwords
    shortlist = Shortlist.of(PAIRS, subwords)

    def serves(shortlist, text, *terms):
        return shortlist.serves(subwords.source(text), text, terms, subwords)

    assert serves(shortlist, "open the window")
    assert serves(shortlist, "open the window", "Datei")
    assert not serves(shortlist, "open the window", "Bild")
    assert not serves(shortlist, "open the image")
    assert not serves(shortlist, "open 7")
    assert not serves(Shortlist.of(PAIRS[:100], subwords), "open the file")
    assert serves(shortlist + Shortlist.of([("image", "Bild")], subwords), "open the image", "Bild")


def test_the_search_keeps_to_the_shortlist_and_the_source_until_it_learns(model, folder, tmp_path):
    """A random model writes whatever it may."""
    translator, subwords = static.Translator(folder, CPU), model.subwords

    def unlisted(source):
        listed = subwords.pieces(subwords.target(f"{source} {PAIRS[0][1]} {PAIRS[1][1]}"), True)
        return {*translator.translate([source])[0].attention.target_pieces} - {*listed}

    assert not unlisted("open the window")
    assert (wanted := unlisted("open the image"))
    learnt = ("open the image", translator.translate(["open the image"])[0].text)
    quantize(model, tmp_path / "next", [learnt], folder)
    translator.switch(tmp_path / "next")
    assert wanted & unlisted("open the image")


def test_a_sentence_outside_the_domain_has_the_general_shortlist(model, folder, tmp_path):
    quantize(model, tmp_path / "first", PAIRS, None, [("image", "Bild")])
    quantize(model, tmp_path / "next", [], tmp_path / "first")
    narrow, wide = static.Translator(folder, CPU), static.Translator(tmp_path / "next", CPU)

    def written(translator, source):
        return translator.translate([source])[0].attention.target_pieces

    text = f"open the image Bild {PAIRS[0][1]} {PAIRS[1][1]}"
    listed = {*model.subwords.pieces(model.subwords.target(text), True)}
    assert {*written(narrow, "open the image")} - listed
    assert {*written(wide, "open the image")} <= listed
    for source in "open the window", "save the image":
        assert written(wide, source) == written(narrow, source)


def test_a_shortlist_works_after_a_list_of_every_token(tiny, tmp_path):
    """A GPU makes one, to pad a vocabulary such as NLLB's to a multiple of 16."""
    model, folder = Model(tiny("m2m"), NeuralSettings(), ("en", "de")), tmp_path / "quantized"
    quantize(model, folder, PAIRS)
    every = " ".join(map(str, range(model.network.config.vocab_size)))
    with (folder / "vmap.txt").open("a") as file:
        print("every", every, sep="\t", file=file)
    wanted = static.Translator(folder, CPU).translate(["open the file"])[0].text
    translator = static.Translator(folder, CPU)
    translator._weights[0].translate_batch([["every"]], use_vmap=True, max_decoding_length=2)
    assert translator.translate(["open the file"])[0].text == wanted


def test_the_token_that_selects_it_is_read_as_the_end_token(model, folder):
    engine = static.ctranslate2.Translator(str(folder))
    *tokens, end = map(str, model.subwords.source("open"))
    ends = end, static.GENERAL_END, str(model.unknown)
    plain, general, other = engine.score_batch([[*tokens, one] for one in ends], [tokens] * 3)
    assert plain.log_probs == general.log_probs != other.log_probs


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_one_huge_state_does_not_take_the_others_bits(tiny, family, tmp_path):
    model = Model(tiny(family), NeuralSettings(), ("en", "de"))
    decoder = model.network.get_decoder()
    norm = (decoder if family == "t5" else decoder.layers[-1]).final_layer_norm
    norm.weight.data[0] = 200
    model.network.get_output_embeddings().weight.data[:, 0] = 0
    quantize(model, tmp_path / "quantized", [])
    sources = [source for source, _ in toy.pairs(40, 1)]
    with closing(static.Translator(tmp_path / "quantized", replace(CPU, beam=1))) as translator:
        both = zip(translator.translate(sources), search.translate(model, sources), strict=True)
    same = sum(ours.text[:4] == exact[:4] for ours, exact in both)
    assert same >= 25  # Of 40: a random model has many near ties.


@pytest.mark.parametrize(
    ("rival", "score", "best"),
    [("a b c .", -1.5, 1), ("a b c .", -3, 0), ("a b b b b b b b", -1.5, 0)],
    ids=["longer and nearly as likely", "longer and unlikely", "cut off"],
)
def test_a_whole_translation_is_rewarded_for_its_length(rival, score, best):
    result = SimpleNamespace(hypotheses=[["a", "."], rival.split()], scores=[-1, score])
    assert static.best_hypothesis(result, ".") == best


def test_attention_has_a_row_and_a_column_for_each_subword_of_a_long_segment(folder):
    source = " ".join(["open the file."] * 20)
    ((text, attention),) = static.Translator(folder, CPU).translate([source])
    assert "".join(attention.source_pieces).replace("▁", " ").strip() == source
    assert "".join(attention.target_pieces).replace("▁", "") == text.replace(" ", "")
    assert attention.weights.shape == (len(attention.target_pieces), len(attention.source_pieces))
    assert not attention.weights[0, -1] and attention.weights[0, 0]


def test_requests_that_wait_are_searched_together(folder, monkeypatch):
    translator, sources = static.Translator(folder, CPU), ["a", "open", "b c", "close the image"]
    alone = [translator.translate([source])[0].attention.source_pieces for source in sources]
    search, sizes, resume = translator._search, [], threading.Event()

    def held(rows):
        sizes.append(len(rows))
        resume.wait(600)
        return search(rows)

    monkeypatch.setattr(translator, "_search", held)
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(translator.translate, sources[:1])]
        until(lambda: sizes)
        answers += [pool.submit(translator.translate, [source]) for source in sources[1:]]
        until(lambda: len(translator._waiting) == 3)
        resume.set()
    assert sizes[:2] == [1, 3]
    assert [answer.result()[0].attention.source_pieces for answer in answers] == alone


def test_a_gpu_that_cannot_be_used_leaves_the_cpu(folder, monkeypatch, caplog):
    if static.ctranslate2.get_cuda_device_count():
        pytest.skip("needs a machine with no GPU")
    monkeypatch.setattr(static.ctranslate2, "get_cuda_device_count", lambda: 1)
    assert static.Translator(folder, CPU).translate(["a"])[0].text and not caplog.text
    translator = static.Translator(folder, Environment(1, 100, "auto", None, None, {}))
    assert translator.translate(["a"])[0].text and "cannot use the GPU" in caplog.text


def test_a_model_that_is_cut_short_is_named(folder, tmp_path):
    file = shutil.copytree(folder, tmp_path / "copy") / "model.bin"
    file.write_bytes(file.read_bytes()[:999])
    with pytest.raises(FreshmtError, match="copy is damaged"):
        static.Translator(file.parent, CPU)


def test_a_release_is_served_without_pytorch(both_engines):
    code = (
        "import sys, pathlib; from freshmt.corpus.project import open_project;"
        "from freshmt.serve.worker_main import LoadedRelease;"
        "release = LoadedRelease(open_project(pathlib.Path()), 'nmt-0001');"
        "release.catch_up(); release.translate(['Open <b>the file</b>.']); release.close();"
        "assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=both_engines, check=True)


def test_a_release_with_no_quantised_form_translates_the_same(both_engines, tmp_path):
    project = open_project(toy.copy_project(both_engines, tmp_path / "project"))

    def translation():
        with closing(open_release(project, "nmt-0001")) as translator:
            return translator.translate(["open the file"])

    before = translation()
    shutil.rmtree(project.releases / "nmt-0001/quantized")
    assert translation() == before
