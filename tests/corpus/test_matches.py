import random

import pytest

import toy
from freshmt.corpus.intake import add_pairs
from freshmt.corpus.matches import find_matches, score
from freshmt.corpus.project import open_project
from freshmt.corpus.templates import template_of
from toy import send

SOURCE = "Open the file and save it under another name today."


@pytest.fixture
def matches(run, tmp_path):
    with open_project(tmp_path).ledger() as ledger:
        yield lambda *asked: [(one.score, one.target) for one in find_matches(ledger, *asked)]


def deliver(folder, pairs):
    return add_pairs(open_project(folder), pairs, "file", "in", "train").batch.id


def scored(one, other):
    return score(template_of(one), template_of(other))


@pytest.mark.parametrize(
    ("one", "other", "percent"),
    [
        (SOURCE, f" {SOURCE}\n", 100),
        (SOURCE, SOURCE.replace("file", "folder"), 90),
        (SOURCE, SOURCE.replace(" today", ""), 90),
        (SOURCE, SOURCE.upper(), 99),
        (SOURCE, SOURCE.replace("file", "<b>file</b>"), 99),
        (SOURCE, SOURCE.lower().replace("file", "<b>folder</b>").rstrip("."), 87),
        ("Copy 3 files to %s", "Copy 1,000 files to {dir}", 98),
        ("<b>Save</b> it", "Save <b>it</b>", 99),
        ("请打开文件并保存副本", "请打开文档并保存副本", 90),
        ("PDFファイルを開きます", "CSVファイルを開きます", 90),
        ("फ़ाइल खोलें और सहेजें", "किताब खोलें और सहेजें", 75),
        ("Yes", "No!", 0),
        ("?", "!", 0),
    ],
)
def test_scores(one, other, percent):
    assert scored(one, other) == scored(other, one) == percent


@pytest.mark.parametrize("min_score", [50, 75, 90])
def test_a_lookup_finds_what_a_full_scan_finds(matches, tmp_path, min_score):
    rng = random.Random(min_score)
    words = [*map(toy.word, range(60)), "OR", "NEAR", "Straße", "文", "7", "%s", "<b>", '"', "*"]
    weights = [1 / rank for rank in range(1, 61)] + [0.1] * 9

    def sentence():
        return " ".join(["a", *rng.choices(words, weights, k=rng.randint(0, 12))])

    sources = list(dict.fromkeys(sentence() for _ in range(400)))
    deliver(tmp_path, zip(sources, sources, strict=True))
    stored, matched = list(map(template_of, sources)), 0
    for source in rng.sample(sources, 60):
        asked = source.split()
        asked.insert(rng.randrange(len(asked)), rng.choice(words))
        template = template_of(text := " ".join(asked))
        scores = sorted((score(template, one) for one in stored), reverse=True)
        best = [one for one in scores[:3] if one >= min_score]
        assert [one for one, _ in matches(text, min_score, 3)] == best
        matched += bool(best)
    assert matched > 10


def test_only_pairs_in_force_match_and_at_once(run, matches, tmp_path):
    asked = SOURCE.replace("today", "now")
    batch = deliver(tmp_path, [(SOURCE, "Ouvrez le fichier.")])
    assert matches(asked) == [(90, "Ouvrez le fichier.")]
    send(tmp_path, SOURCE, "Ouvre le fichier.")
    assert matches(asked) == [(90, "Ouvre le fichier.")]
    run("retract", "--source", SOURCE, "--target", "Ouvre le fichier.")
    assert matches(asked) == [(90, "Ouvrez le fichier.")]
    run("retract", batch)
    assert matches(asked) == matches(SOURCE) == []
    run("readmit", batch)
    assert matches(SOURCE) == [(100, "Ouvrez le fichier.")]


def test_each_translation_of_a_source_is_listed_once_and_the_memorys_own_first(matches, tmp_path):
    deliver(tmp_path, [("Open", "Ouvrir"), ("Open", "Ouvert"), ("Open", "Ouvrir"), ("open", "ou")])
    assert matches("Open") == [(100, "Ouvrir"), (100, "Ouvert"), (99, "ou")]
    assert matches("Open", 100) == matches("Open", 75, 2)
    assert toy.recall(tmp_path, "Open") == "Ouvrir"


def test_of_equal_matches_the_newest_is_kept(matches, tmp_path):
    for source, target in [("Day 2", "J 2"), ("Day 3", "J 3"), ("Day 2", "Jour 2")]:
        send(tmp_path, source, target)
    assert matches("Day 9", 75, 1) == [(99, "Jour 2")]


def test_a_paragraph_matches_whole(matches, tmp_path):
    send(tmp_path, " ".join([SOURCE] * 10), target := " ".join(["Ouvrez le fichier."] * 10))
    assert (matches(" ".join([SOURCE] * 9)), matches(SOURCE)) == ([(89, target)], [])


@pytest.mark.parametrize("asked", ["", " ", "<b></b>", '" OR * NEAR(', "\0\x80", "a " * 2500])
def test_odd_text_has_no_match(matches, tmp_path, asked):
    deliver(tmp_path, [(SOURCE, "Ouvrez le fichier.")])
    assert matches(asked, 50) == []


@pytest.mark.parametrize("others", [0, 2000])
def test_erasure_leaves_nothing_in_the_index(run, matches, tmp_path, others):
    secret, kept = "Call Zorblax on 555 about the bill", "Call Ann on 555 about the bill"
    for seed in range(3 * bool(others)):
        deliver(tmp_path, toy.pairs(others, seed))
    send(tmp_path, secret, "Appelez-le au 555")
    for number in range(20):  # FTS5 merges its segments meanwhile.
        send(tmp_path, toy.word(number), "mot")
    deliver(tmp_path, [(secret, "Sonnez au 555"), (kept, "Appelez Ann au 555")])
    send(tmp_path, kept, "Appelez Zorblax au 555")

    def traces():
        # FTS5 leaves out what a word's start shares with the word before it.
        files = filter(lambda path: path.is_file(), tmp_path.rglob("*"))
        return [file.name for file in files if b"rblax" in file.read_bytes()]

    assert traces()
    run("erase", "--containing", "zorblax", "--yes")
    assert traces() == []
    assert matches(secret) == [(85, "Appelez Ann au 555")]
    send(tmp_path, secret, "Téléphonez au 555")
    assert matches(secret.lower(), 99) == [(99, "Téléphonez au 555")]
