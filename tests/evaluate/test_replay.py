"""What a comparison would build, on an imaginary store."""

import pytest

from engines.phrase.plan.planning import History
from freshmt.config.folder import Folder
from freshmt.config.settings import Settings
from freshmt.corpus.slices import Slice, size_of
from freshmt.errors import InputError
from freshmt.evaluate.layouts.history import split_history
from freshmt.evaluate.layouts.replay import Replay
from freshmt.evaluate.layouts.rows import choose_rows


def store(*sizes, out=10_000, sets=("dev", "gate", "test"), **settings):
    history = History(**settings)
    if out:
        history.add("out", out, domain="out")
    for number, size in enumerate(sizes, 1):
        history.add(f"in{number}", size)
    for role in sets:
        history.add(role, 100, role=role)
    return history


def split(history, **where):
    return split_history(history.snapshot, Settings(**history.settings).held_out, **where)


def replay(history, *names, **where):
    settings = Settings(**history.settings)
    has_out = any(batch.domain == "out" for batch in history.batches)
    rows, _ = choose_rows(names, settings, has_out, imported=False)
    return Replay(history.folder, split(history, **where), settings, rows, history.lineage)


def labels(replayed, stage, root):
    replayed.graph.folder = Folder(root)
    steps = replayed.graph.unbuilt(replayed.targets)
    return sorted((step.label, step.pairs) for step in steps.values() if step.stage == stage)


def rows_in(slices, excerpts):
    return {
        pair
        for piece in slices
        for pair in (
            rows_in(excerpts[piece.batch], {})
            if piece.batch in excerpts
            else ((piece.batch, row) for row in piece.rows())
        )
    }


def test_each_row_rebuilds_what_the_paper_says():
    replayed = replay(store(3000, 1000, 500, reserve=0), "all", since="in2")
    rebuilt = {
        each.row.name: {
            step.stage: step.pairs // 100
            for step in map(replayed.graph.steps.get, each.update)
            if step.stage in ("align", "table", "lm")
        }
        for each in replayed.rows
    }
    assert rebuilt == {
        "out-only": {},
        "before": {},
        "old-new": {"align": 15, "table": 15, "lm": 15},
        "in-out": {"align": 15, "table": 45, "lm": 45},
        "3-tables": {"align": 15, "table": 15, "lm": 15},
        "batch": {"align": 15, "table": 145, "lm": 145},
        "batch-complete": {"align": 45, "table": 145, "lm": 145},
        "old-new-table": {"align": 15, "table": 15},
        "in-out-table": {"align": 15, "table": 45},
        "3-tables-table": {"align": 15, "table": 15},
        "batch-table": {"align": 15, "table": 145},
        "lm-single": {"lm": 145},
        "lm-separate": {"lm": 45},
        "batch-separate-lms": {"align": 15, "table": 145, "lm": 45},
        "old-new-single-lm": {"align": 15, "table": 15, "lm": 145},
        "3-tables-by-domain": {"align": 15, "table": 15, "lm": 45},
    }


def test_rows_share_their_alignments(tmp_path):
    replayed = replay(store(3000, 1000, out=5000), "all")
    assert labels(replayed, "align", tmp_path) == [
        ("in-domain", 3000),
        ("in-domain", 4000),  # batch-complete
        ("new pairs", 1000),
        ("out-of-domain", 5000),
    ]


def test_no_row_tunes_the_live_tier(tmp_path):
    assert labels(replay(store(3000, 1000, out=500), "all"), "live", tmp_path) == []


def test_the_live_release_lends_out_though_it_was_built_on_other_data(tmp_path):
    history = store(3000, 1000, out=5000, sets=["test"]).run("slow")
    for ref in history.built:
        (tmp_path / "models" / ref).mkdir(parents=True)
    replayed = replay(history, "out-only", "in-out", "3-tables")
    built = [
        label
        for stage in ("align", "table", "lm")
        for label, _ in labels(replayed, stage, tmp_path)
    ]
    assert "NEW" in built and not {"OUT", "out-of-domain"} & set(built)
    assert labels(replayed, "casing", tmp_path) == []


@pytest.mark.parametrize(("reserve", "has_untuned"), [(2000, [True, True]), (0, [True, False])])
def test_a_new_component_must_be_tuned(reserve, has_untuned):
    replayed = replay(store(3000, 1000, out=500, reserve=reserve), "in-out", "3-tables")
    assert [bool(each.not_retuned) for each in replayed.rows] == has_untuned
    for each in replayed.rows:
        assert "tune" not in {replayed.graph.steps[ref].stage for ref in each.update}


@pytest.mark.parametrize(
    ("sizes", "where", "expected"),
    [
        ((2000, 2000), {}, (2000, 2000)),
        ((1000,) * 8, {}, (6000, 2000)),
        ((4000,), {}, (3000, 1000)),
        ((3990, 10), {}, (3000, 1000)),
        ((3990, 10), {"since": "in2"}, (3990, 10)),
        ((2000, 2000), {"new_pairs": 2500}, (1500, 2500)),
    ],
)
def test_the_split(sizes, where, expected):
    found = split(store(*sizes, out=10), **where).sizes
    assert (found["earlier"], found["new"]) == expected


def test_a_batch_that_is_cut_has_its_second_part_aligned_as_new(tmp_path):
    history = store(4000, out=5000)
    history.change("in1", removed=frozenset({5, 3500}))
    replayed = replay(history, "in-out", new_pairs=999)
    assert list(replayed.history.excerpts.values()) == [[Slice("in1", 3000, 4000, (3500,))]]
    assert labels(replayed, "align", tmp_path)[:2] == [("in-domain", 2999), ("new pairs", 999)]


def test_target_only_text_comes_when_it_came():
    history = store(3000, out=10)
    history.add("early", 10, role="mono")
    history.add("in2", 1000)
    history.add("late", 10, role="mono")
    found = split(history)
    assert [batch.id for batch in found.earlier.active("mono")] == ["early"]
    assert [batch.id for batch in found.later.active("mono")] == ["early", "late"]


@pytest.mark.parametrize(
    ("sets", "settings", "basis", "pairs"),
    [
        (["dev", "gate", "test"], {}, "gate", 100),
        (["dev", "test"], {}, "newest", 400),
        (["test"], {}, "newest", 400),
        (["dev", "test"], {"held_out": {"gate": 0}}, "dev", 100),
        (["test"], {"held_out": {"gate": 0}}, "dev", 300),
    ],
)
def test_no_row_trains_on_what_tunes_or_decides(sets, settings, basis, pairs):
    replayed = replay(store(3000, 1000, out=500, sets=sets, **settings), "all")
    history = replayed.history
    assert (history.basis, size_of(history.deciding)) == (basis, pairs)
    held_out = rows_in(history.dev + history.deciding + history.test, history.excerpts)
    for step in replayed.graph.steps.values():
        if step.stage in ("table", "lm"):
            assert not rows_in(step.spec.data, history.excerpts) & held_out
        if step.stage == "tune":
            assert step.spec.data == history.dev


def test_test_pairs_and_repeats_neither_tune_nor_decide():
    history = store(3000, 1000, out=500, sets=["dev"])
    history.add("test", 100, role="test", like=[("dev", 0), ("in2", 999)])
    history.keys["in2"][998] = history.keys["out"][0]
    found = split(history)
    assert found.dev == [Slice("dev", 0, 100, (0,))]
    assert found.deciding == [Slice("in2", 600, 1000, (998, 999))]


@pytest.mark.parametrize(
    ("settings", "has_out", "names", "rows", "configured"),
    [
        ({"layout": "in-out"}, True, [], "out-only before old-new batch in-out 3-tables", "in-out"),
        ({"layout": "3-tables"}, False, [], "before old-new batch old-new-single-lm", "old-new"),
        ({"layout": "in-out"}, False, ["batch", "batch"], "batch", "batch"),
        ({"layout": "in-out"}, True, ["batch", "before"], "batch before", None),
        (
            {"layout": "batch", "update": "lm", "lms": "single"},
            True,
            [],
            "out-only before old-new batch in-out 3-tables lm-single",
            "lm-single",
        ),
        (
            {"layout": "in-out", "lms": "single"},
            True,
            [],
            "out-only before old-new batch in-out 3-tables configured",
            "configured",
        ),
    ],
)
def test_the_rows(settings, has_out, names, rows, configured):
    settings = Settings(source="en", target="fr", **{"lms": "separate"} | settings)
    chosen, own = choose_rows(names, settings, has_out, imported=False)
    assert ([row.name for row in chosen], own) == (rows.split(), configured)


@pytest.mark.parametrize(
    ("history", "names", "where", "message"),
    [
        (store(out=10), [], {}, "no in-domain pairs"),
        (store(100, out=10, sets=[]), [], {}, "no dev pairs"),
        (store(300, 300, out=10), [], {"since": "in1"}, "from in2 to in2"),
        (store(300, out=10), [], {"since": "dev"}, "--new PAIRS"),
        (store(300, out=10), [], {"new_pairs": 300}, "give 1 to 299"),
        (store(300, out=10), [], {"new_pairs": -1}, "give 1 to 299"),
        (store(300, out=10), ["in_out"], {}, "no row 'in_out'.* in-out,"),
        (store(300, out=0), ["out-only"], {}, "--domain out"),
    ],
)
def test_refusals(history, names, where, message):
    with pytest.raises(InputError, match=message):
        replay(history, *names, **where)


def test_no_row_inherits_the_weights_of_another_slow_update():
    history = store(3000, 1000)
    replayed = replay(history.run("slow"), "before", "batch-complete", since="in2")
    before, complete = (replayed.graph.steps[row.candidate.weights] for row in replayed.rows)
    assert "weights" not in before.needs | complete.needs
