"""What counts as delivered work, and the figures for it."""

import json
import random
import time

import pytest
from sacrebleu.metrics.ter import TER

import toy
from freshmt.config.settings import Gate
from freshmt.corpus.edits import record_edits
from freshmt.corpus.erasure import begin_erasure, clear_store, find_erasure
from freshmt.corpus.project import open_project
from freshmt.evaluate.effort.segments import Score, Segment
from freshmt.evaluate.effort.summary import find_trend
from freshmt.evaluate.effort.ter import ter_counts
from freshmt.evaluate.report.answers import find_gain
from freshmt.evaluate.report.cycles import Built
from freshmt.formats.units import Origin, Unit

ROWS = [
    {"source": "Open the folder", "mt": "Ouvrez le classeur", "target": "Ouvrez le dossier"},
    {"source": "Cancel", "mt": "Annuler", "target": "Annuler"},
    {"source": "An empty folder", "mt": "Un classeur vide", "target": "Un dossier vide"},
    {"source": "Cancel", "mt": "Annuler", "target": "Annuler"},
    # Cleaning sets this one aside.
    {"source": "Go", "mt": "Allez", "target": "Allez " + "bien " * 20},
]


@pytest.fixture
def deliver(run, tmp_path):
    def deliver(name, rows):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return run("add", name, "--json")["batch"]

    return deliver


@pytest.fixture
def send(tmp_path):
    def send(source, mt, target, mt_origin=None, **origin):
        project = open_project(tmp_path)
        with project.ledger() as ledger:
            unit = Unit(source, target, 0, None, mt, Origin(**origin), mt_origin)
            return record_edits(project, ledger, [unit])[0]

    return send


@pytest.fixture
def counts(run):
    return lambda by="engine", *flags: {
        row[by]: row["segments"] for row in run("effort", "--by", by, *flags, "--json")
    }


def sacrebleus(rows):
    return TER().corpus_score([row["mt"] for row in rows], [[row["target"] for row in rows]]).score


def test_ter_is_sacrebleus_for_shifts_gaps_and_long_segments():
    rng = random.Random(1)
    for size in [*range(25)] * 6 + [70, 90]:
        wanted = [f"w{rng.randrange(size)}" for _ in range(size)]
        words = list(wanted)
        for _ in range(rng.randrange(5)):
            start, to = rng.randrange(size + 1), rng.randrange(size + 1)
            stretch = words[start : start + 4]
            words[start : start + 4] = rng.choice([[], ["X"]])
            words[to:to] = rng.choice([stretch, stretch, ["y"] * (size // 2)])
        score = TER().sentence_score(" ".join(words), [" ".join(wanted)])
        found = ter_counts(TER(), " ".join(words), " ".join(wanted))
        assert found == (score.num_edits, score.ref_length)


def test_real_post_edits_have_sacrebleus_ter(run, tmp_path, corpora):
    toy.configure(tmp_path, target="de", cleaning={"screen": True})
    file = corpora / "terms-ende/post-edits.jsonl"
    assert run("add", str(file), "--json")["set_aside"]
    (row,) = run("effort", "--json")
    rows = list(map(json.loads, file.read_text().splitlines()))
    assert (row["segments"], row["ter"]) == (1000, pytest.approx(sacrebleus(rows)))


@pytest.mark.parametrize("skipping", [False, True])
def test_repeats_and_rows_set_aside_count_but_no_file_counts_twice(
    run, deliver, tmp_path, skipping
):
    toy.configure(tmp_path, cleaning={"screen": False, "skip_duplicates": skipping})
    assert "No post-edits yet" in run("effort")
    deliver("monday.jsonl", ROWS[:3])
    deliver("monday.jsonl", ROWS[::-1])
    deliver("monday.jsonl", ROWS)
    deliver("copy.jsonl", ROWS[:3])
    (row,) = run("effort", "--json")
    assert (row["segments"], row["words"], row["unedited"]) == (5, 9, 0.4)
    assert (row["ter"], row["estimated"]) == (pytest.approx(sacrebleus(ROWS)), False)
    assert row["corrected_again"] == 1
    assert "“classeur” to “dossier” (1)" in run("effort")
    # It brings no new pair, and is still a day's work.
    deliver("tuesday.jsonl", [ROWS[1], ROWS[0]])
    assert run("effort", "--json")[0]["segments"] == 7


def test_drafts_for_a_known_batch_count_and_a_memory_does_not(deliver, counts):
    batch = deliver("memory.jsonl", [row | {"mt": None} for row in ROWS[:3]])
    assert counts() == {}
    assert deliver("edits.jsonl", ROWS[:3]) == batch
    deliver("old.jsonl", [ROWS[3] | {"time": "2019-05-06T12:00", "user": "ann"}])
    assert counts("day") == {"2019-05-06": 1, time.strftime("%F"): 3}
    assert counts("user", "--since", "2020-01-01") == {None: 3}


def test_after_a_release_post_edits_without_drafts_count_but_memories_do_not(
    run, deliver, counts, tmp_path
):
    def rows(pairs, **more):
        return [{"source": source, "target": target} | more for source, target in pairs]

    old, new = toy.pairs(9, 1), toy.pairs(9, 1, topic=1)
    deliver("memory.jsonl", rows(old))
    with open_project(tmp_path).ledger() as ledger:
        ledger.db.execute("INSERT INTO cycles (id, kind, started) VALUES (1, 'slow', '2021-01-01')")
        ledger.note_going_live("smt-0001", "smt", 1, None)
    day = deliver("day.jsonl", rows(new[:3] + old[:1]))
    grown = deliver("export.jsonl", rows(old + new[:4]))
    deliver("archive.jsonl", rows(new[4:6], time="2020-01-01"))
    (tmp_path / "fr.po").write_text('msgid "{}"\nmsgstr "{}"\n'.format(*new[6]))
    run("add", "fr.po")
    assert counts("batch") == {day: 4, grown: 1}
    assert run("effort", "--json")[0]["ter"] is None
    assert "no estimate for 5 segments" in run("effort")


def test_sent_edits_count_once_each_and_an_undo_brings_back_the_version_before(run, send, counts):
    place = {"document": "guide", "segment": "1", "user": "ann"}
    send("One two", "Un deux", "Un trois", "smt", **place)
    last = send("One two", "Un deux", "Quatre cinq", "smt", **place)
    for _ in range(2):
        assert send("One two", "Quatre cinq", "Quatre cinq", "memory").status == "unchanged"
    assert counts() == {"smt": 1, "memory": 1}
    (row,) = run("effort", "--json")
    assert (row["ter"], row["from_memory"], row["unedited"]) == (50, 0.5, 0.5)
    assert run("effort", "--engine", "smt", "--json")[0]["ter"] == 100
    run("retract", "--edit", str(last.number))
    assert [(row["segments"], row["ter"]) for row in run("effort", "--json")] == [(1, 50)]


def test_a_retracted_batch_leaves_and_its_mended_file_counts(run, deliver, counts):
    run("retract", deliver("day.jsonl", ROWS[:2]))
    assert counts() == {}
    mended = deliver("day.jsonl", ROWS[:3])
    assert counts("batch") == {mended: 3}


@pytest.mark.parametrize("wanted", [{"containing": "zorblax"}, {"user": "bo"}, {"source": "Zip"}])
def test_erasure_reaches_a_draft_that_no_pair_holds(run, send, counts, tmp_path, wanted):
    send("Other", "Autre", "Autre")
    send("Zip", None, "Fermeture")
    assert send("Zip", "Zorblax", "Fermeture", user="bo").status == "unchanged"
    assert run("effort", "--json")[0]["measured"] == 2
    project = open_project(tmp_path)
    with project.ledger() as ledger:
        begin_erasure(ledger, find_erasure(project, ledger, **wanted), 0)
        clear_store(project, ledger, [])
    assert b"zorblax" not in project.ledger_file.read_bytes().lower()
    assert run("effort", "--json")[0]["measured"] == 1


def test_many_projects_and_one_that_is_broken(run, tmp_path):
    for name in "ab":
        toy.send(toy.make_project(tmp_path / "all" / name), "One", "Un")
    rows = run("effort", "all", "--json")
    assert [(row["project"], row["segments"]) for row in rows] == [("a", 1), ("b", 1)]
    (tmp_path / "all/a/config.yaml").write_text("source: [")
    assert "1 segment" in run("effort", "all", check=1)
    assert "Could not read a." in run.err
    toy.make_project(tmp_path / "all/aa").joinpath("state").mkdir()
    (tmp_path / "all/aa/state/ledger.sqlite").write_text("not a ledger" * 100)
    assert "1 segment" in run("effort", "all", check=1)
    assert "aa: The ledger cannot be used" in run.err


def test_a_trend_must_stand_out_from_the_scatter_of_the_days():
    def trend(*ters):
        scores = (Score(None, False, 100 * ter, 10_000) for ter in ters)
        return find_trend(
            [Segment(n, n * 86400, None, None, 1, s, []) for n, s in enumerate(scores)]
        )

    assert trend(50, 50, 50, 20, 20, 20, 20) is None
    falling = trend(41, 40, 42, 39, 36, 37, 35, 36)
    assert (falling.before, falling.after, falling.is_clear) == (40.5, 36, True)
    assert not trend(50, 30, 52, 30, 28, 46, 25, 45).is_clear
    assert not trend(*[30] * 8).is_clear


@pytest.mark.parametrize(
    ("nights", "clear_gain"),
    [
        ([(3, 0.999)], 3),
        ([(3, 0.9)], 0),
        ([(0.2, 1)], 0),
        ([(0.3, 0.8)] * 10, 3),
        ([(1.5, 0.98), *[(0, 1), (0.1, 0.55)] * 5], 0),
        ([(-0.6, 0.05)] * 3, -1.8),
    ],
)
def test_the_reports_verdict_respects_noise(nights, clear_gain):
    history = [
        Built(1, "quick", "smt", "live", "replaced", None, None, [], 30 + gain, 30, p_worse, None)
        for gain, p_worse in nights
    ]
    gain = find_gain("smt", history, Gate())
    assert gain.is_clear * gain.bleu == pytest.approx(clear_gain)


def test_a_tiny_change_of_bleu_does_not_fill_its_plot():
    from matplotlib.figure import Figure

    from freshmt.evaluate.report.plots import quality

    axes = Figure().subplots()
    quality(axes, [Built(1, "quick", "smt", "live", "live", None, None, [], 30, 30.002, 1, None)])
    assert axes.get_ylim() == pytest.approx((28, 32), abs=0.01)
