import pytest

torch = pytest.importorskip("torch", reason="needs the extra freshmt[nmt]")


from freshmt.config.neural import NeuralSettings  # noqa: E402
from freshmt.engines.neural import stream  # noqa: E402
from freshmt.engines.neural.model import Model  # noqa: E402
from freshmt.engines.neural.pool import Pool  # noqa: E402
from freshmt.engines.neural.strategies import RECIPES, Learner, replayed  # noqa: E402
from freshmt.engines.neural.trainer import Trainer  # noqa: E402

LANGUAGES = ("en", "de")
KNOWN = ("open a file", "eine Datei öffnen")
FIRST = ("open the new image", "das neue Bild öffnen")
SECOND = ("save the new image", "das neue Bild speichern")
THIRD = ("save the file", "die Datei speichern")
FOURTH = ("close the window", "das Fenster schließen")
PLAIN = {"replay": 0, "matches": 1, "min_similarity": 0, "scale_by_similarity": False}
LEARNING = [strategy for strategy in RECIPES if strategy != "static"]


def load(tiny, **changes):
    settings = NeuralSettings(**PLAIN | {"learning_rate": 0.01, "device": "cpu"} | changes)
    return Model(tiny(), settings, LANGUAGES), settings


def snapshot(trainer):
    return {key: value.numpy().tobytes() for key, value in trainer.state().items()}


def after_steps(tiny, batches, factor=1.0, **changes):
    """The weights and optimiser state that these steps, and no others, lead to."""
    model, settings = load(tiny, **changes)
    trainer = Trainer(model, settings)
    for batch in batches:
        trainer.step(model.examples(batch), factor)
    return snapshot(trainer)


@pytest.mark.parametrize("optimizer", ["adam", "adagrad"])
@pytest.mark.parametrize(
    ("strategy", "translating_second", "left_behind"),
    [
        ("static", [], []),
        ("a-priori-no-pe", [KNOWN], []),
        ("a-priori-keep-general", [FIRST], []),
        ("a-priori-keep-local", [KNOWN, FIRST], [KNOWN, FIRST]),
        ("a-posteriori", [FIRST], [FIRST, SECOND]),
        ("double-update-general", [FIRST, FIRST], [FIRST, SECOND]),
        ("double-update-local", [KNOWN, FIRST, FIRST], [KNOWN, FIRST, FIRST, SECOND]),
    ],
)
def test_the_weights_that_each_strategy_uses_and_leaves(
    tiny, tmp_path, optimizer, strategy, translating_second, left_behind
):
    def expected(pairs):
        return after_steps(tiny, [[pair] for pair in pairs], optimizer=optimizer)

    model, settings = load(tiny, strategy=strategy, optimizer=optimizer)
    # The second source shares a word with this, but much more with the first post-edit.
    learner = Learner(model, settings, tmp_path, training=[KNOWN])
    learner.prepare(FIRST[0])
    learner.learn(FIRST)
    learner.prepare(SECOND[0] + " file")
    assert snapshot(learner.trainer) == expected(translating_second)
    learner.learn(SECOND)
    assert snapshot(learner.trainer) == expected(left_behind)


@pytest.mark.parametrize(
    ("changes", "batches", "factor"),
    [
        ({}, [[SECOND]], 1.0),
        ({"epochs": 2}, [[SECOND]] * 2, 1.0),
        ({"matches": 2}, [[SECOND, FIRST]], 1.0),
        ({"matches": 2, "min_similarity": 0.5}, [[SECOND]], 1.0),
        ({"min_similarity": 0.9}, [], 1.0),
        # 6 of 6 and 9 n-grams in common: 0.8.
        ({"scale_by_similarity": True}, [[SECOND]] * 3, 0.8**0.5),
    ],
)
def test_tuning_on_matches(tiny, tmp_path, changes, batches, factor):
    model, settings = load(tiny, strategy="a-priori-no-pe", **changes)
    learner = Learner(model, settings, tmp_path, training=[KNOWN, FIRST, SECOND])
    learner.prepare("Save the new")
    assert snapshot(learner.trainer) == after_steps(tiny, batches, factor)


def test_replay_learns_an_older_pair_with_the_post_edit(tiny, tmp_path):
    learner = Learner(*load(tiny, replay=1), tmp_path)
    learner.learn(FIRST)
    learner.learn(SECOND)
    assert snapshot(learner.trainer) == after_steps(tiny, [[FIRST], [SECOND, FIRST]])
    assert sorted(replayed(9, 1, [KNOWN], [], [FIRST, SECOND])) == [KNOWN, FIRST, SECOND]


def run(tiny, pairs, output, advance=lambda done: None, **changes):
    model, settings = load(tiny, epochs=2, **changes)
    model.max_tokens = 24  # An untaught model never stops by itself.
    result = stream.run_stream(model, settings, LANGUAGES, pairs, output, [KNOWN], advance)
    return result, model.fingerprint()


@pytest.mark.parametrize("strategy", LEARNING)
def test_no_post_edit_is_seen_before_its_translation_is_written(
    tiny, tmp_path, monkeypatch, strategy
):
    pairs, output = [FIRST, SECOND, THIRD], tmp_path / "out"
    written_when_seen = {}
    examples, add = Model.examples, Pool.add

    def note(batch):
        for pair in batch:
            written_when_seen.setdefault(pair, output.read_bytes().count(b"\n"))
        return batch

    monkeypatch.setattr(Model, "examples", lambda model, batch: examples(model, note([*batch])))
    monkeypatch.setattr(Pool, "add", lambda pool, pair: add(pool, note([pair])[0]))
    honest = run(tiny, pairs, output, strategy=strategy, replay=1)[0].translations
    assert [written_when_seen[pair] for pair in pairs] == [1, 2, 3]

    altered = [FIRST, (SECOND[0], "x y z"), (THIRD[0], "q")]
    other = run(tiny, altered, output, strategy=strategy, replay=1)[0].translations
    assert other[:2] == honest[:2]


@pytest.mark.parametrize("seconds", [0, 300], ids=["from-checkpoint", "by-learning-again"])
def test_an_interrupted_run_ends_as_an_unbroken_one(tiny, tmp_path, monkeypatch, seconds):
    monkeypatch.setattr(stream.checkpoint, "SECONDS_APART", seconds)
    pairs = [FIRST, ("", ""), SECOND, THIRD, FOURTH]
    options = {"strategy": "double-update-general", "replay": 1}
    unbroken = run(tiny, pairs, tmp_path / "whole", **options)
    assert (unbroken[0].translations[1], unbroken[0].skipped) == ("", [2])

    def interrupt(done):
        if done == 3:
            raise KeyboardInterrupt

    output, steps = tmp_path / "out", []
    with pytest.raises(KeyboardInterrupt):
        run(tiny, pairs, output, interrupt, **options)
    with output.open("ab") as file:
        file.write("half a lö".encode()[:-1])
    assert run(tiny, pairs, output, steps.append, **options) == unbroken
    assert steps == ([1, 2, 3, 4, 5] if seconds else [4, 5])
    assert output.read_bytes() == (tmp_path / "whole").read_bytes()

    steps.clear()
    assert run(tiny, pairs, output, steps.append, **options)[0] == unbroken[0]
    assert steps == []
    run(tiny, pairs, output, steps.append, strategy="a-posteriori")
    assert steps == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("spoilt", [b"\xff\n", b"too\nmany\nlines\n"])
def test_a_spoilt_output_starts_the_run_again(tiny, tmp_path, spoilt):
    output = tmp_path / "out"
    with pytest.raises(ZeroDivisionError):
        run(tiny, [FIRST], output, lambda done: 1 / 0)
    written = output.read_bytes()
    output.write_bytes(spoilt)
    (tmp_path / "out.state/.checkpoint.safetensors.1.draft").touch()
    run(tiny, [FIRST], output)
    assert output.read_bytes() == written
    assert [path.name for path in (tmp_path / "out.state").iterdir()] == ["run.json"]


def test_the_last_edit_of_a_common_segment_is_its_match(tmp_path):
    pool = Pool(tmp_path / "pool", [("Click OK", f"edit {number}") for number in range(200)])
    assert pool.matches("Click OK", 1) == [(1.0, ("Click OK", "edit 199"))]


def test_the_pool_finds_old_new_and_waiting_pairs(tmp_path):
    pool = Pool(tmp_path / "pool", [KNOWN, FIRST])
    for number in range(40):
        pool.add((f"step {number} of the AND wizard:", f"Schritt {number}"))
    pool.add((FIRST[0], "newer"))
    assert pool.matches("Open a file!", 1) == [(1.0, KNOWN)]
    assert pool.matches("step 7 of (the", 1)[0].pair[1] == "Schritt 7"
    assert pool.matches("step 39 of", 1)[0].pair[1] == "Schritt 39"
    assert [match.pair[1] for match in pool.matches(FIRST[0], 2)] == ["newer", FIRST[1]]
    assert pool.matches("zebra", 3) == pool.matches("…", 3) == []


def test_an_index_is_kept_only_for_the_same_pairs(tmp_path):
    def segments(pairs):
        assert Pool(tmp_path / "pool", pairs).matches(pairs[0][0], 9) == [(1.0, pairs[0])]
        return {path.name for path in (tmp_path / "pool").glob("*.idx")}

    assert segments([KNOWN]) == segments([KNOWN]) != segments([("打开文件", "Datei öffnen")])
