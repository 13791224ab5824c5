import random

import pytest

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")

from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.errors import InputError  # noqa: E402
from freshmt.nmt import search, static  # noqa: E402
from freshmt.nmt.model import Model  # noqa: E402
from freshmt.nmt.trainer import Trainer  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")

FAMILIES = ["t5", "marian", "m2m", "nllb"]
CODES = {"nllb": {"source_code": "eng_Latn", "target_code": "deu_Latn"}}
PAIRS = [("open the file", "öffnen Sie {die} Datei"), ("close the window", "Ändern <s>")]
SOURCES = ["open the file", "close", "save the new image and close the window", "a", "b c"]


def load(tiny, family="t5", folder=None, **changes):
    settings = NeuralSettings(**CODES.get(family, {}) | changes)
    return Model(folder or tiny(family), settings, ("en", "de")), settings


def teach(model, settings, steps):
    trainer = Trainer(model, settings)
    for _ in range(steps):
        assert trainer.step(model.examples(PAIRS))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_learns_and_is_saved(tiny, family, tmp_path):
    model, settings = load(tiny, family, learning_rate=0.005, layers="all", momentum=0.9)
    teach(model, settings, 120)
    model.save(tmp_path / "tuned")
    sources, targets = map(list, zip(*PAIRS, strict=True))
    for tuned in model, load(tiny, family, tmp_path / "tuned")[0]:
        assert search.translate(tuned, [*sources, " "]) == [*targets, ""]
        row = tuned.subwords.source(sources[0])
        assert tuned.subwords.text(search.greedy_from_draft(tuned, row, [])) == targets[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_search_gives_what_generate_does_whatever_the_draft(tiny, family):
    model, _ = load(tiny, family)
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
        for draft in [], found, flawed, found[3:], found + found:
            assert search.greedy_from_draft(model, row, draft) == found


@pytest.mark.parametrize("family", FAMILIES)
def test_ctranslate2_translates_as_pytorch_does(tiny, family, tmp_path):
    pytest.importorskip("ctranslate2", reason="needs the extra freshmt[nmt]")
    model, settings = load(tiny, family, learning_rate=0.01, momentum=0.9, device="cpu")
    teach(model, settings, 30)
    model.save(tmp_path / "tuned")
    converted = static.ctranslate2_search(str(tmp_path / "tuned"), model)
    sources = ["", *(source for source, _ in PAIRS)]
    assert search.translate(model, sources, converted) == search.translate(model, sources)


def test_a_model_that_ctranslate2_gets_wrong_stays_in_pytorch(tiny, monkeypatch):
    monkeypatch.setattr(static, "CONVERT_FROM", 1)
    monkeypatch.setattr(static, "ctranslate2_search", lambda *_: lambda rows: [[9]] * len(rows))
    model, settings = load(tiny)
    translator = static.Translator(tiny(), settings, ("en", "de"))
    assert translator.translate(SOURCES) == search.translate(model, SOURCES)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "text", ["Ändern {name} C:\\x", "a </s> b <unk> <pad>", "&amp; &#65; & x", "😀 deu_Latn __de__"]
)
def test_no_character_is_lost_or_taken_for_a_control_token(tiny, family, text):
    model, _ = load(tiny, family)
    (example,) = model.examples([(text, text)])
    assert model.subwords.text(example.target) == text
    assert not {*example.target[len(model.subwords.forced) : -1]} & {*model.banned, model.end}


def test_prefix_and_language_codes(tiny):
    def pieces(family, **changes):
        subwords = load(tiny, family, **changes)[0].subwords
        return [subwords.tokenizer.decode(side("a")) for side in (subwords.source, subwords.target)]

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


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded as a translation model"):
        Model(tmp_path, NeuralSettings(), ("en", "de"))


def test_a_long_segment_is_translated_in_parts_and_not_learned(tiny):
    model, _ = load(tiny, "marian")
    long = " ".join(["Open the new file."] * 40)
    parts = [model.subwords.text(part) for part in search.source_parts(model, long)]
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


@pytest.mark.parametrize("optimizer", ["SGD", "Adam", "Adagrad", "Adadelta"])
def test_steps_are_those_of_the_plain_loop_without_dropout(tiny, optimizer):
    chosen = {"optimizer": optimizer.lower(), "learning_rate": 0.01, "momentum": 0.9}
    model, settings = load(tiny, layers="all", **chosen)
    plain = load(tiny)[0].network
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
        # Adam and Adagrad magnify rounding in the few gradients that are nearly zero.
        assert (ours - theirs).abs().mean() < 2e-6
