import random
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")
pytest.importorskip("transformers", reason="needs the extra freshmt[nmt]")

from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural import links  # noqa: E402
from freshmt.engines.neural.model import Model  # noqa: E402
from freshmt.engines.neural.online import OnlineLearner  # noqa: E402
from freshmt.engines.neural.static import Translator  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")

LANGUAGES = ("en", "de")
CODES = {"nllb": {"source_code": "eng_Latn", "target_code": "deu_Latn"}}
PAIR = ("open the file", "öffnen Sie die Datei")


@pytest.fixture(scope="module", params=["t5", "marian", "m2m", "nllb"])
def model(request, tiny):
    return Model(tiny(request.param), NeuralSettings(**CODES.get(request.param, {})), LANGUAGES)


def spans(text):
    return [word.span() for word in re.finditer(r"[^\W_]+|\S", text)]


def with_words(source, target):
    return source, spans(source), target, spans(target)


@pytest.mark.parametrize("text", ["save the image", "de: a", "Ärger { 好 } &amp; </s> die Datei"])
def test_each_word_gets_its_own_subwords(model, text):
    tokens = model.subwords.target(text)[len(model.subwords.forced) : -1]
    words = [word.span() for word in re.finditer(r"\S+", text)]
    rows = links._membership(model, tokens, text, words)
    own = [[token for token, has in zip(tokens, row, strict=True) if has] for row in rows]
    assert list(map(model.subwords.text, own)) == text.split()


@pytest.mark.parametrize("step", [0, 1], ids=["predicted", "input"])
def test_links_follow_attention_past_prefixes_and_language_codes(model, monkeypatch, step):
    source, target = "save { the image", "Bild } das speichern"
    wanted = {"Bild": "image", "}": "{", "das": "the", "speichern": "save"}
    subwords = model.subwords

    def positions(row, word):
        tokens = subwords.target(word)[len(subwords.forced) : -1]
        start = next(n for n in range(len(row)) if row[n : n + len(tokens)] == tokens)
        return start, start + len(tokens)

    def decoder(input_ids, **_):
        sources, targets = subwords.source(source), input_ids[0].tolist()
        sharp = torch.zeros(len(targets), len(sources))
        for ours, theirs in wanted.items():
            start, end = positions(targets, ours)
            sharp[start - 1 + step : end - 1 + step, positions(sources, theirs)[1] - 1] = 1
        return SimpleNamespace(cross_attentions=[sharp[None, None]])

    monkeypatch.setattr(links, "_prior", lambda _: torch.eye(2)[step])
    monkeypatch.setattr(links, "_eager_decoder", lambda _: decoder)
    assert links.word_links(model, *with_words(source, target)) == [(0, 3), (1, 1), (2, 2), (3, 0)]


def test_real_attention_is_read_and_the_model_is_left_as_it_was(model):
    before = model.network.get_decoder().config._attn_implementation
    readings = links._readings(model, *with_words(*PAIR))
    assert readings.shape == (4, 4, 3)
    assert readings.sum(2).min() > 0
    assert readings.sum(2).max() <= 1.001
    assert model.network.get_decoder().config._attn_implementation == before
    weights = set(map(id, model.network.parameters()))
    assert set(map(id, links._eager_decoder(model).parameters())) <= weights


def test_empty_and_overlong_sentences(model):
    assert links.word_links(model, *with_words("open", "")) == []
    assert links.word_links(model, *with_words("", "Datei")) == []
    assert links.word_links(model, *with_words("open", "\u200b")) in ([], [(0, 0)])
    found = links.word_links(model, *with_words("open " * 600, "Datei " * 600))
    assert all(max(link) < model.max_tokens for link in found)
    assert links.word_links(model, *with_words("open", "Datei " * 600))


def test_heads_that_agree_outvote_the_rest():
    order = random.Random(1).sample(range(8), 8)
    right, idle = torch.eye(8)[order], torch.zeros(8, 8)
    idle[:, 0] = 1
    torch.manual_seed(1)
    noise = torch.randn(12, 8, 8).softmax(2)
    readings = torch.cat([right.expand(3, 8, 8), idle.expand(4, 8, 8), noise])
    assert readings.mean(0).argmax(1).tolist() != order
    assert links._consensus(readings, torch.ones(len(readings))).argmax(1).tolist() == order


@pytest.mark.parametrize(
    ("attention", "found"),
    [
        pytest.param([[0.5], [0.9]], [(0, 1)], id="an added article"),
        pytest.param([[0.8], [0.9]], [(0, 0), (0, 1)], id="two words for one"),
        pytest.param([[0.3, 0.6]], [(0, 0), (1, 0)], id="a compound"),
        pytest.param([[0.9, 0], [0.5, 0.4]], [(0, 0), (1, 1)], id="second choice"),
        pytest.param([[0.05]], [], id="nothing"),
    ],
)
def test_competitive_links(attention, found):
    assert links._competitive_links(torch.tensor(attention)) == found


def test_a_head_that_is_one_word_off_is_known_by_the_numbers(tiny, monkeypatch):
    def readings(_, source, source_words, target, target_words):
        meant = {"Datei": "file", "öffnen": "open"}
        order = [source.split().index(meant.get(word, word)) for word in target.split()]
        right = torch.eye(len(order))[order]
        return torch.stack([right * 0.8, right.roll(1, 0), right.roll(1, 0)])

    monkeypatch.setattr(links, "_readings", readings)
    model = Model(tiny(), NeuralSettings(), LANGUAGES)
    assert links.word_links(model, *with_words("open file", "Datei öffnen")) == [(0, 1), (1, 0)]


def test_an_identical_word_wins_a_close_call(monkeypatch):
    monkeypatch.setattr(links, "_prior", lambda _: torch.ones(1))
    monkeypatch.setattr(links, "_readings", lambda *_: torch.tensor([[[0.5, 0.4], [0.4, 0.5]]]))
    assert (1, 0) in links.word_links(None, *with_words("a X1", "X1 b"))
    assert (1, 0) not in links.word_links(None, *with_words("a X1", "c b"))


def test_both_translators_link_from_several_threads(tiny, tmp_path):
    static = Translator(tiny(), NeuralSettings(), LANGUAGES)
    learner = OnlineLearner(tiny(), NeuralSettings(), LANGUAGES, state=tmp_path / "s", probe=())

    def work(translator):
        return translator.links(*with_words(*PAIR)), translator.translate([PAIR[0]])

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, [static, learner] * 4))
    assert results[0][0]
    assert results == [work(static)] * 8
    assert learner.learn(1, *PAIR).result() == "learned"
    assert learner.links(*with_words(*PAIR))
    learner.close()
