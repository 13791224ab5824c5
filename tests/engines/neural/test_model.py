import json
import random
import shutil

import pytest

from freshmt.engines.steps import Environment

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")
hf = pytest.importorskip("transformers", reason="needs the extra freshmt[nmt]")


from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural import search, static  # noqa: E402
from freshmt.engines.neural.loss import fit  # noqa: E402
from freshmt.engines.neural.model import Model  # noqa: E402
from freshmt.engines.neural.quantize import quantize  # noqa: E402
from freshmt.engines.neural.trainer import Trainer  # noqa: E402
from freshmt.errors import InputError  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")

FAMILIES = ["t5", "marian", "m2m", "nllb"]
CODES = {"nllb": {"source_code": "eng_Latn", "target_code": "deu_Latn"}}
PAIRS = [("open the file", "Datei {"), ("close the window", "das Bild")]
SOURCES = ["open the file", "close", "save the new image and close the window", "a", "b c"]


def load(tiny, family="t5", folder=None, **changes):
    settings = NeuralSettings(**CODES.get(family, {}) | changes)
    return Model(folder or tiny(family), settings, ("en", "de")), settings


@pytest.fixture(scope="module", params=FAMILIES)
def taught(request, tiny, tmp_path_factory):
    """The family, a model that knows PAIRS, and the folder it is saved in."""
    chosen = {"learning_rate": 0.01, "momentum": 0.9, "layers": "all", "device": "cpu"}
    model, settings = load(tiny, request.param, **chosen)
    trainer, examples = Trainer(model, settings), model.examples(PAIRS)
    tokens = sum(len(example.target) for example in examples)
    for _ in range(100):
        assert all(trainer.step(examples) for _ in range(5))
        if fit(model, examples).loss * tokens < 0.2:  # Then every token wins by far.
            break
    model.save(folder := tmp_path_factory.mktemp("taught") / "model")
    return request.param, model, folder


def test_each_family_learns_and_is_saved(tiny, taught):
    family, model, folder = taught
    sources, targets = map(list, zip(*PAIRS, strict=True))
    for tuned in model, load(tiny, family, folder)[0]:
        assert search.translate(tuned, [*sources, " "]) == [*targets, ""]
        row = tuned.subwords.source(sources[0])
        assert tuned.subwords.text(search.greedy_from_draft(tuned, row, [])) == targets[0]
    assert len({path.stat().st_mode for path in folder.iterdir()}) == 1


@pytest.mark.parametrize("family", FAMILIES)
def test_search_gives_what_generate_does_whatever_the_draft(tiny, family):
    model, _ = load(tiny, family)
    model.network.double()  # A random model has near ties, which rounding must not decide.
    rows = [model.subwords.source(source) for source in SOURCES]
    chance = random.Random(1)
    for row, found in zip(rows, search.greedy(model, rows), strict=True):
        generated = model.network.generate(
            torch.tensor([row], device=model.device),
            decoder_input_ids=torch.tensor([model.opening], device=model.device),
            max_new_tokens=search.longest_output(model, row),
            suppress_tokens=model.banned,
            forced_eos_token_id=None,
        )[0, len(model.opening) :].tolist()
        assert found == [token for token in generated if token != model.end]
        flawed = [chance.choice([token, token, token, 9]) for token in found]
        for draft in flawed, chance.choice([[], found, found[3:], found + found]):
            assert search.greedy_from_draft(model, row, draft) == found


def test_the_quantised_model_translates_as_pytorch_does(taught, tmp_path, monkeypatch):
    """Marian's start token has moved from zero. Each source has a shortlist of its own."""
    _, model, _ = taught
    monkeypatch.setattr("freshmt.engines.neural.shortlist._LEAST_PAIRS", 0)
    before = model.fingerprint()
    quantize(model, tmp_path / "quantized", PAIRS)
    assert model.fingerprint() == before
    translator = static.Translator(tmp_path / "quantized", Environment(1, 1, "cpu", None, None, {}))
    for source, target in [*PAIRS, ("", ""), *PAIRS]:
        assert [output.text for output in translator.translate([source])] == [target]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_tokens_are_those_of_the_models_own_tokenizer(tiny, family):
    model, _ = load(tiny, family, prefix="de: ")
    for text in "open the file", "öffnen Sie 12, or: a/b!":
        assert model.subwords.source(text) == model.tokenizer(f"de: {text}").input_ids
        assert model.subwords.target(text) == model.tokenizer(text_target=text).input_ids


def test_nllb_gets_the_punctuation_that_it_was_trained_on(tiny, tmp_path):
    folder = shutil.copytree(tiny("nllb"), tmp_path / "model")
    marks = {piece: n for n, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *"▁1a\"“”’'.…"])}
    hf.NllbTokenizer(vocab=marks).save_pretrained(folder)
    subwords = load(tiny, "nllb", folder)[0].subwords
    assert subwords.source("“a’a…” 1.1") == subwords.source('"a\'a..." 1.1')


def test_a_marian_model_with_several_target_languages_needs_a_prefix(tiny, tmp_path):
    folder = shutil.copytree(tiny("marian"), tmp_path / "model")
    names = [*json.loads((folder / "vocab.json").read_text())]
    names[2:4] = ">>deu<<", ">>nld<<"
    (folder / "vocab.json").write_text(json.dumps({name: n for n, name in enumerate(names)}))
    for prefix in None, "", "deu", ">deu< ", ">>ger<< ":
        with pytest.raises(InputError, match=r"2 target languages\. Name one.*: >>deu<< >>nld<<"):
            load(tiny, "marian", folder, prefix=prefix)
    assert load(tiny, "marian", folder, prefix=">>nld<< ")[0].subwords.source("a")[0] == 3


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_a_checkpoint_with_missing_weights_is_refused(tiny, tmp_path, family):
    from safetensors.torch import load_file, save_file

    file = shutil.copytree(tiny(family), tmp_path / "model") / "model.safetensors"
    save_file({k: w.clone() for k, w in load_file(file).items() if "decoder" not in k}, file)
    with pytest.raises(InputError, match=r"lacks \d+ of the model's tensors.*Download it again"):
        load(tiny, family, file.parent)


def test_an_untied_t5_with_no_output_layer_is_refused(tiny, tmp_path):
    file = shutil.copytree(tiny("t5"), tmp_path / "model") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"tie_word_embeddings": False}))
    with pytest.raises(InputError, match=r"such as lm_head\.weight"):
        load(tiny, "t5", file.parent)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_character_is_lost_or_taken_for_a_control_token(tiny, family):
    model, _ = load(tiny, family)
    texts = ["Ändern {name} C:\\x", "a </s> b <unk> <pad>", "&amp; &#65; & x", "😀 deu_Latn __de__"]
    for text in [*texts, ">> open <<"]:
        (example,) = model.examples([(text, text)])
        assert model.subwords.text(example.target) == text
        assert not {*example.target[len(model.subwords.forced) : -1]} & {*model.banned, model.end}
    assert model.subwords.target("o\u0308ffnen") == model.subwords.target("öffnen")


@pytest.mark.parametrize("hyphen", "\u2010\u2011")
def test_a_typographic_hyphen_is_read_as_a_plain_one(tiny, hyphen):
    subwords = load(tiny, "t5")[0].subwords
    assert subwords.source(f"plug{hyphen}in") == subwords.source("plug-in")


def test_prefix_and_language_codes(tiny):
    def pieces(family, **changes):
        model = load(tiny, family, **changes)[0]
        sides = model.subwords.source, model.subwords.target
        return [model.tokenizer.decode(side("a")) for side in sides]

    assert pieces("t5") == ["de: a</s>", "a</s>"]
    assert pieces("t5", prefix="x ")[0] == "x a</s>"
    assert [side[:6] for side in pieces("m2m")] == ["__en__", "__de__"]
    assert [side[:8] for side in pieces("nllb")] == ["eng_Latn", "deu_Latn"]


@pytest.mark.parametrize(
    ("family", "target", "message"),
    [("t5", "lv", "not en_to_lv"), ("nllb", "de", "source_code"), ("m2m", "xx", "target_code")],
)
def test_an_unknown_language_names_the_setting(tiny, family, target, message):
    with pytest.raises(InputError, match=message):
        Model(tiny(family), NeuralSettings(), ("en", target))


@pytest.mark.parametrize(
    ("family", "files", "content", "message"),
    [
        ("t5", "*", None, "cannot be loaded as a translation model"),
        ("t5", "tokenizer*", None, "tokenizer is missing"),
        ("t5", "tokenizer.json", "{}", "cannot be loaded"),
        ("t5", "config.json", '{"model_type": "t5", "d_model": "x"}', "cannot be loaded"),
        ("t5", "model.safetensors", "cut short", "cannot be loaded"),
        ("marian", "vocab.json", "{}", "cannot be loaded"),
    ],
)
def test_a_damaged_model_is_refused(tiny, tmp_path, family, files, content, message):
    for file in shutil.copytree(tiny(family), tmp_path / "model").glob(files):
        file.write_text(content) if content else file.unlink()
    with pytest.raises(InputError, match=message):
        load(tiny, family, tmp_path / "model")


def test_a_checkpoint_of_transposed_views_is_the_same_model(tiny, tmp_path):
    model, _ = load(tiny)
    folder = shutil.copytree(tiny(), tmp_path / "m", ignore=shutil.ignore_patterns("*.safetensors"))
    views = {name: w.t().contiguous().t() for name, w in model.network.state_dict().items()}
    torch.save(views, folder / "pytorch_model.bin")
    loaded, _ = load(tiny, folder=folder)
    assert loaded.fingerprint() == model.fingerprint()
    assert search.translate(loaded, ["a"]) == search.translate(model, ["a"])


def test_a_model_with_careless_generation_options_can_be_saved(tiny, tmp_path):
    folder = shutil.copytree(tiny(), tmp_path / "model")
    options = {"decoder_start_token_id": 0, "temperature": 0.5}
    (folder / "generation_config.json").write_text(json.dumps(options))
    load(tiny, folder=folder)[0].save(tmp_path / "saved")
    assert load(tiny, folder=tmp_path / "saved")[0].opening == [0]


def other_family(tiny, folder, family, **sizes):
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny())
    config = hf.AutoConfig.for_model(family, d_model=16, decoder_start_token_id=0, **sizes)
    hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return load(tiny, folder=folder)[0]


def test_the_decoder_of_an_untested_family_cannot_see_ahead(tiny, tmp_path):
    model = other_family(tiny, tmp_path, "umt5", vocab_size=300, d_ff=16, num_layers=1)
    source = torch.tensor([model.subwords.source("a")], device=model.device)
    one, other = (
        model.network(source, decoder_input_ids=source.new_tensor([[0, later]])).logits[0, 0]
        for later in (5, 6)
    )
    torch.testing.assert_close(one, other)


@pytest.mark.parametrize("family", ["mt5", "umt5", "mbart", "bart"])
def test_a_related_family_keeps_its_loss_when_quantised(tiny, tmp_path, family):
    sizes = {"d_ff": 16, "num_layers": 1, "initializer_factor": 0.5}
    if "bart" in family:
        sizes = {"encoder_layers": 1, "decoder_layers": 1, "init_std": 0.3}
        sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    model = other_family(tiny, tmp_path, family, vocab_size=300, **sizes)
    quantize(model, tmp_path / "quantized", [])
    (example,) = model.examples(PAIRS[:1])
    source, target = (list(map(str, side)) for side in example)
    engine = static.ctranslate2.Translator(str(tmp_path / "quantized"), compute_type="float32")
    scores = engine.score_batch([source], [target[:-1]])[0].log_probs
    assert -sum(scores) / len(scores) == pytest.approx(fit(model, [example]).loss, rel=0.02)


def test_a_family_that_cannot_be_run_is_refused(tiny, tmp_path):
    sizes = {"src_vocab_size": 300, "tgt_vocab_size": 300, "encoder_layers": 1, "decoder_layers": 1}
    with pytest.raises(InputError, match="cannot run this fsmt model"):
        other_family(tiny, tmp_path, "fsmt", **sizes)


def test_a_long_segment_is_translated_in_parts_and_not_learned(tiny):
    model, _ = load(tiny, "marian")
    long = " ".join(["Open the new file."] * 40)
    parts = [model.subwords.text(part) for part in model.subwords.source_parts(long, 80)]
    assert " ".join(parts) == long
    assert all(part.endswith(".") for part in parts) and len(parts) > 1
    assert model.examples([(long, "a"), ("a", long), ("a", " "), ("", "a")]) == []
    with pytest.raises(InputError, match="longer than 20,000 characters"):
        search.translate(model, ["a" * 20_001])


@pytest.mark.parametrize("family", ["t5", "marian"])
@pytest.mark.parametrize(
    ("layers", "moved", "kept"),
    [
        ("all", ["shared", "encoder", "decoder"], ["embed_positions"]),
        ("body", ["encoder", "decoder"], ["shared"]),
        ("encoder", ["encoder"], ["shared", "decoder"]),
        ("decoder", ["decoder"], ["shared", "encoder.block", "encoder.layers"]),
        ("attention", ["encoder", "decoder"], ["shared", "fc1", "DenseReluDense"]),
    ],
)
def test_only_the_chosen_layers_move(tiny, family, layers, moved, kept):
    model, settings = load(tiny, family, layers=layers)
    before = {name: weights.clone() for name, weights in model.network.named_parameters()}
    Trainer(model, settings).step(model.examples(PAIRS))
    changed = " ".join(n for n, w in model.network.named_parameters() if not w.equal(before[n]))
    assert [part for part in moved + kept if part in changed] == moved


@pytest.fixture
def double_precision(monkeypatch):
    """Adam and Adagrad magnify the rounding in gradients that are nearly zero."""
    monkeypatch.setattr("freshmt.engines.neural.loss._HAS_BFLOAT16", False)
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("optimizer", ["SGD", "Adam", "Adagrad", "Adadelta"])
def test_steps_are_those_of_the_plain_loop_without_dropout(tiny, optimizer, double_precision):
    chosen = {"optimizer": optimizer.lower(), "learning_rate": 0.01, "momentum": 0.9}
    model, settings = load(tiny, layers="all", whitening=False, margin=0, **chosen)
    plain = load(tiny)[0].network.double()
    trainer = Trainer(model, settings)
    reference = getattr(torch.optim, optimizer)(plain.parameters(), lr=0.01)
    for example in model.examples(PAIRS):
        trainer.step([example])
        source, target = (torch.tensor([side], device=model.device) for side in example)
        reference.zero_grad()
        plain(source, labels=target).loss.backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
        reference.step()
    for ours, theirs in zip(model.network.parameters(), plain.parameters(), strict=True):
        assert (ours - theirs).abs().mean() < 1e-7
