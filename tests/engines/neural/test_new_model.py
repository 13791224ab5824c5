"""A model that is trained from nothing."""

from contextlib import closing

import pytest

import toy

pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")

from freshmt.config.neural import Architecture, NeuralSettings
from freshmt.corpus.project import open_project
from freshmt.corpus.slices import Slice
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.new_model import create_model
from freshmt.engines.neural.quantize import quantize
from freshmt.engines.neural.stages import MODEL, Pretraining, pretrain
from freshmt.engines.neural.static import Translator
from freshmt.engines.neural.trainer import known_pairs
from freshmt.engines.steps import Environment, Job

SMALLEST = Architecture(64, 1, 300, 32, 0.005)
LANGUAGES = ("en", "fr")


def test_it_learns_to_translate_sentences_that_it_has_not_seen(tmp_path):
    pairs = toy.pairs(1050, 1)
    folder = toy.make_project(tmp_path / "project", neural={"model": "new:tiny"})
    toy.add(folder, pairs[50:])
    steps = toy.ask(folder, "slow", "--engine", "nmt", "--dry-run")
    assert [step["stage"] for step in steps["steps"]][:2] == ["pretrain", "finetune"]

    project = open_project(folder)
    with project.ledger() as ledger:
        data = [Slice(batch.id, 0, batch.size) for batch in ledger.batches()]
    environment = Environment.of(project)
    pretrain(
        Job(project, {}, tmp_path, tmp_path, environment),
        Pretraining(SMALLEST, LANGUAGES, data, 12, []),
    )
    model = Model(tmp_path / MODEL, NeuralSettings(), LANGUAGES)
    quantize(model, tmp_path / "quantized", pairs[50:])
    with closing(Translator(tmp_path / "quantized", environment)) as translator:
        outputs = translator.translate([source for source, _ in pairs[:50]])
    assert sum(one.text == target for one, (_, target) in zip(outputs, pairs, strict=False)) >= 40
    assert known_pairs(model) == 0


def test_it_is_the_same_each_time_and_can_spell_any_text(tmp_path):
    many_characters = "".join(map(chr, range(0x4E00, 0x5200)))
    for name in "ab":
        create_model(tmp_path / name, SMALLEST, [*toy.pairs(20, 1), ("x", many_characters)])
    first, second = (Model(tmp_path / name, NeuralSettings(), LANGUAGES) for name in "ab")
    assert first.fingerprint() == second.fingerprint()
    text = f"Žļ ™ 10⁶ {{a}} <pad> </s> ▁ {many_characters[::100]}"
    tokens = first.subwords.target(text)
    assert tokens == second.subwords.target(text)
    assert first.unknown not in tokens and first.subwords.text(tokens) == text
