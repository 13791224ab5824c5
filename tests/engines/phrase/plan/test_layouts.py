import pytest

from engines.phrase.plan.planning import NOTHING_HELD_OUT, History
from freshmt.errors import InputError


def system(**settings):
    history = History(**{"lms": "separate"} | settings)
    history.add("out", 10_000, "out")
    history.add("in1", 3000)
    history.add("dev", 100, role="dev")
    history.settings.setdefault("held_out", NOTHING_HELD_OUT)
    return history


@pytest.mark.parametrize(
    ("layout", "rebuilt"),
    [
        ("old-new", {"NEW": 15_000}),
        ("in-out", {"IN": 45_000}),
        ("3-tables", {"NEW": 15_000}),
        ("batch", {"ALL": 1_045_000}),
    ],
)
def test_the_papers_example(layout, rebuilt):
    history = History(layout=layout, lms="separate", reserve=0, held_out=NOTHING_HELD_OUT)
    history.add("out", 1_000_000, "out")
    history.add("in1", 30_000)
    history.run("slow")
    history.add("since", 10_000)
    history.run("quick")
    history.add("tonight", 5_000)
    history.run("quick")
    assert history.work("table") == history.work("lm") == rebuilt
    assert history.work("tokenize") == {"tonight": 5_000}
    assert history.work("align") == {"new pairs": 5_000}


@pytest.mark.parametrize("layout", ["old-new", "in-out", "3-tables", "batch"])
@pytest.mark.parametrize("update", ["both", "table", "lm"])
@pytest.mark.parametrize("toolchain", ["embedded", "moses"])
def test_an_update_with_nothing_new_runs_nothing(layout, update, toolchain):
    history = system(layout=layout, update=update, toolchain=toolchain).run("slow")
    assert history.run("quick").ran == history.run("slow").ran == []
    history.add("night", 5)
    reordering = history.lineage.models["LexicalReordering0"]
    assert history.run("quick").ran != []
    assert history.work("tune") == {}
    assert history.lineage.models["LexicalReordering0"] == reordering
    assert history.run("quick").ran == []


@pytest.mark.parametrize(
    ("settings", "models", "tables", "lms"),
    [
        ({}, "LmIn LmNew LmOut TableIn TableNew TableOut", {"NEW": 1600}, {"NEW": 1600}),
        ({"update": "table"}, "LmIn LmOut TableIn TableNew TableOut", {"NEW": 1600}, {}),
        ({"update": "lm"}, "LmIn LmNew LmOut TableIn TableOut", {}, {"NEW": 1600}),
        ({"lms": "single"}, "LmAll TableIn TableNew TableOut", {"NEW": 1600}, {"ALL": 13_100}),
        ({"layout": "batch", "lms": "by-domain"}, "LmIn LmOut TableAll", {"ALL": 13_100},
         {"IN": 3100}),
    ],
)  # fmt: skip
def test_variants(settings, models, tables, lms):
    history = system(**settings).run("slow")
    history.add("night", 100)
    history.run("quick")
    assert list(history.lineage.models) == ["LexicalReordering0", *models.split()]
    assert (history.work("table"), history.work("lm")) == (tables, lms)


@pytest.mark.parametrize(("pairs", "reserved"), [(1, 0), (301, 150), (4000, 2000), (9000, 2000)])
def test_the_reserve_is_the_newest_half_up_to_its_limit(pairs, reserved):
    history = History(held_out=NOTHING_HELD_OUT)
    history.add("in", pairs)
    rows = [row for piece in history.run("slow").lineage.parts["new"] for row in piece.rows()]
    assert rows == list(range(pairs - reserved, pairs))


def test_a_weekly_update_keeps_out_until_it_is_full():
    history = system().run("slow")
    history.add("week", 1000)
    history.run("slow")
    assert set(history.work("table")) == {"IN", "NEW"}
    assert (history.work("align"), history.work("casing")) == ({"in-domain": 4000}, {})
    history.run("slow", full=True)
    assert history.work("casing") == {"": 14_000}
    assert "OUT" in history.work("table")


def test_layouts_share_components():
    history = system().run("slow")
    history.settings["layout"] = "in-out"
    assert history.run("slow").work("table") == {"IN": 3000}
    history.settings["layout"] = "old-new"
    assert history.run("slow").work("table") == {"OLD": 11_500}


def test_quick_tunes_when_asked_or_when_a_component_appears():
    history = system(reserve=0).run("slow")
    history.add("first", 10)
    assert history.run("quick").work("tune") == {"": 100}
    history.add("second", 10)
    assert history.run("quick").work("tune") == {}
    assert history.run("quick", tune=True).work("tune") == {"": 100}


def test_quick_warns_when_new_has_outgrown_its_weights():
    history = system().run("slow")
    history.add("plenty", 6000)
    assert history.run("quick").warnings == []
    history.add("more", 1)
    assert "7,501 pairs" in history.run("quick").warnings[0]


def test_quick_keeps_the_settings_of_the_last_slow_update():
    history = system().run("slow")
    history.settings |= {"layout": "batch"}
    history.add("night", 10)
    assert history.run("quick").work("table") == {"NEW": 1510}
    assert "(layout)" in history.warnings[0]


def test_new_out_of_domain_data_waits_for_a_slow_update():
    history = system().run("slow")
    history.add("more", 500, "out")
    assert (history.pending, history.run("quick").ran) == (0, [])
    assert history.run("slow").work("align")["out-of-domain"] == 500


def test_target_only_text_feeds_the_lm_of_its_domain():
    history = system(reserve=0)
    history.add("news", 700, "out", "mono")
    history.add("manuals", 50, "in", "mono")
    history.run("slow")
    assert history.work("lm") == {"OUT": 10_700, "IN": 3050}
    assert history.work("table") == {"OUT": 10_000, "IN": 3000}
    history.add("tonight", 9, "in", "mono")
    assert history.pending == 0
    assert (history.run("quick").work("lm"), history.work("table")) == ({"NEW": 9}, {})


def test_replaced_and_quarantined_pairs_leave_new():
    history = system().run("slow")
    history.add("a", 10)
    history.add("b", 20)
    history.run("quick")
    history.change("a", removed=frozenset({3}))
    history.change("b", state="quarantined")
    assert (history.run("quick").work("table"), history.work("align")) == ({"NEW": 1509}, {})
    history.change("b", state="active")
    assert history.pending == 20
    assert history.run("quick").work("table") == {"NEW": 1529}


def test_mgiza_gets_older_pairs_to_learn_from_on_a_small_night():
    history = system(toolchain="moses").run("slow")
    history.add("night", 5)
    (corpus,) = (step for step in history.run("quick").ran if step.stage == "giza_text")
    assert [(piece.batch, piece.size) for piece in corpus.spec] == [
        ("night", 5),
        ("in1", 995),
    ]


@pytest.mark.parametrize(
    ("kind", "message"), [("slow", "nothing to train on"), ("quick", "freshmt slow")]
)
def test_an_empty_project(kind, message):
    with pytest.raises(InputError, match=message):
        History().run(kind)


def test_the_reserve_of_a_readmitted_batch_comes_back():
    history = system().run("slow")
    history.change("in1", state="retracted")
    assert "TableNew" not in history.run("quick").lineage.models
    history.change("in1", state="active")
    assert history.pending == 1500
    assert history.run("quick").lineage.models["TableNew"].pairs == 1500


def test_the_largest_component_brings_the_reordering_table():
    history = History(reserve=0, held_out=NOTHING_HELD_OUT)
    history.add("out", 5, "out")
    history.add("in", 3000)
    assert history.run("slow").lineage.models["LexicalReordering0"].pairs == 3000


@pytest.mark.parametrize("layout", ["old-new", "in-out", "3-tables", "batch"])
@pytest.mark.parametrize("prune", [True, False])
def test_only_out_of_domain_pairs_may_be_pruned(layout, prune):
    history = History(layout=layout, table={"prune": prune}, lm={"prune": prune})
    history.add("own", 3000)
    history.add("news", 5000, domain="out")
    specs = [step.spec for step in history.run("slow").ran if step.stage in ("table", "lm")]
    pruned = [(spec.data[0].batch, spec.prunable) for spec in specs if spec.prunable]
    assert pruned == [("news", 5000)] * 2 * prune


def test_a_setting_that_is_newer_than_the_release_is_taken_from_the_config():
    history = system(layout="batch", table={"prune": False}, lm={"prune": False}).run("slow")
    for model in ("table", "lm"):
        del history.lineage.settings[model]["prune"]
    history.add("night", 10)
    ran = history.run("quick").ran
    assert [step.spec.prunable for step in ran if step.stage in ("table", "lm")] == [0, 0]
    assert history.warnings == []
