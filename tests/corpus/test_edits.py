"""What is in force, whichever way the pairs came."""

import pytest

import toy
from freshmt.corpus.edits import seal_edits
from freshmt.corpus.intake import add_pairs
from freshmt.corpus.project import open_project
from freshmt.corpus.selection import whole
from freshmt.corpus.slices import pairs_in
from freshmt.corpus.snapshot import take_snapshot
from freshmt.formats.units import Origin, Unit
from toy import recall, send

WRONG, RIGHT = ("Annual fee", "Frais annuaire"), ("Annual fee", "Frais annuels")


@pytest.fixture
def folder(run, tmp_path):
    return tmp_path


def deliver(folder, *units):
    """As a file, in which each pair may have a date."""
    units = [
        Unit(*unit[:2], 1, origin=Origin(time=unit[2] if unit[2:] else None)) for unit in units
    ]
    return add_pairs(open_project(folder), units, "file", "in", "train").batch.id


def training(folder):
    project = open_project(folder)
    with project.ledger() as ledger:
        seal_edits(project, ledger)
        snapshot = take_snapshot(project, ledger, with_unsealed=False)
    return list(pairs_in(project.store, whole(snapshot.active("train"))))


def test_two_documents_may_use_one_id(folder):
    assert send(folder, "One", "Un", segment="1").status == "added"
    assert send(folder, "Two", "Deux", segment="1").status == "added"
    assert send(folder, "Six", "Six", segment="1", document="a").status == "added"
    assert send(folder, "Ten", "Dix", segment="1", document="b").status == "added"
    assert send(folder, "Ten!", "Dix !", segment="1", document="b").status == "replaced"
    assert [source for source, _ in training(folder)] == ["One", "Two", "Six", "Ten!"]


@pytest.mark.parametrize("again", [WRONG, ("annual  FEE ", "frais annuaire")])
def test_a_retracted_edit_that_is_sent_again_stays_out(run, folder, again):
    send(folder, *WRONG)
    run("retract", "--source", WRONG[0])
    assert send(folder, *again).status == "retracted"
    assert (recall(folder, again[0]), training(folder)) == (None, [])


def test_retracting_the_open_batch_spares_later_edits(run, folder):
    send(folder, *WRONG)
    run("retract", run("batches", "--json")[0]["id"])
    assert [send(folder, *pair).status for pair in (WRONG, RIGHT)] == ["retracted", "added"]
    assert training(folder) == [RIGHT]


@pytest.mark.parametrize("sealed", [False, True])
def test_the_good_edit_returns_when_the_bad_one_is_retracted(run, folder, sealed):
    send(folder, *RIGHT, segment="1")
    assert not sealed or training(folder) == [RIGHT]
    assert send(folder, *WRONG, segment="1").status == "replaced"
    run("retract", "--target", WRONG[1])
    assert (recall(folder, RIGHT[0]), training(folder)) == (RIGHT[1], [RIGHT])


def test_retracting_a_replaced_edit_is_recorded(run, folder):
    send(folder, *WRONG, segment="1")
    send(folder, *RIGHT, segment="1")
    run("retract", "--target", WRONG[1])
    assert [pair["target"] for pair in run("retracted", "--json")] == [WRONG[1]]
    run("retract", "--target", RIGHT[1])
    assert recall(folder, RIGHT[0]) is None


def test_the_newest_wins_whichever_way_it_came(folder):
    send(folder, *WRONG)
    deliver(folder, RIGHT)
    assert (recall(folder, RIGHT[0]), training(folder)) == (RIGHT[1], [RIGHT])


@pytest.mark.parametrize("date", [(), (1e9,)])
def test_a_memory_delivered_again_never_beats_a_later_correction(folder, date):
    deliver(folder, (*WRONG, *date))
    send(folder, *RIGHT)
    deliver(folder, (*WRONG, *date), ("More", "Plus"))
    assert (recall(folder, RIGHT[0]), training(folder)) == (RIGHT[1], [RIGHT, ("More", "Plus")])


def test_a_pairs_own_date_decides_but_is_never_in_the_future(folder):
    deliver(folder, (*RIGHT, 1.2e9))
    deliver(folder, (*WRONG, 1.1e9))
    assert recall(folder, RIGHT[0]) == RIGHT[1]
    deliver(folder, (*WRONG, 9e9), ("More", "Plus"))
    assert recall(folder, RIGHT[0]) == WRONG[1]
    send(folder, *RIGHT)
    assert recall(folder, RIGHT[0]) == RIGHT[1]


def test_a_repeat_is_learnt_once_and_stands_in_if_the_first_goes(run, folder):
    first = deliver(folder, RIGHT, ("Open", "Ouvrir"), ("Open", "Ouvert"))
    deliver(folder, ("More", "Plus"), RIGHT)
    assert training(folder) == [RIGHT, ("Open", "Ouvrir"), ("Open", "Ouvert"), ("More", "Plus")]
    run("retract", first)
    assert training(folder) == [("More", "Plus"), RIGHT]


def test_a_retracted_file_can_be_added_again_without_its_duplicates(run, folder):
    deliver(folder, RIGHT)
    run("retract", deliver(folder, RIGHT, ("More", "Plus")))
    toy.configure(folder, cleaning={"skip_duplicates": True, "screen": False})
    deliver(folder, RIGHT, ("More", "Plus"))
    assert training(folder) == [RIGHT, ("More", "Plus")]


def test_space_round_a_source_makes_no_other_source(folder):
    send(folder, f"{WRONG[0]} ", WRONG[1])
    assert send(folder, *RIGHT).status == "replaced"
    assert (recall(folder, f"{WRONG[0]} "), training(folder)) == (f"{RIGHT[1]} ", [RIGHT])


@pytest.mark.parametrize("joint", [". ", ", "])
def test_a_paragraph_is_remembered_and_learnt_by_the_sentence(run, folder, joint):
    sources = [
        f"Step {n} opens the list of all the files that you have saved today" for n in range(7)
    ]
    targets = [
        f"Le pas {n} ouvre la liste de tous les fichiers enregistrés ce jour" for n in range(7)
    ]
    source, target = ". ".join(sources) + ".", joint.join(targets) + "."
    assert send(folder, source, target).status == "added"
    assert recall(folder, source) == target
    sentences = [(f"{s}.", f"{t}.") for s, t in zip(sources, targets, strict=True)]
    assert training(folder) == (sentences if joint == ". " else [])
    assert len(run("edits", "--json")) == 1
    run("retract", "--source", source)
    assert (recall(folder, source), training(folder)) == (None, [])


def test_edits_are_found_and_withdrawn_by_user_and_number(run, folder):
    first = send(folder, "One", "Un", user="ada").number
    send(folder, "Two", "Deux", user="bo")
    send(folder, "Ten", "Dix", user="bo")

    def states(*flags):
        return [(edit["source"], edit["state"]) for edit in run("edits", "--json", *flags)]

    assert states("--containing", "DEU") == [("Two", "in force")]
    assert states("--since", "2999-01-01") == []
    run("retract", "--user", "bo", "--since", "2999-01-01", check=2)
    run("retract", "--user", "bo", "--since", "2020-01-01")
    assert states("--user", "bo") == [("Two", "retracted"), ("Ten", "retracted")]
    run("retract", "--edit", str(first))
    run("readmit", "--user", "bo")
    assert [state for _, state in states()] == ["retracted", "in force", "in force"]


@pytest.mark.parametrize("flags", [("--edit", "1"), ("--user", "bo")])
@pytest.mark.parametrize("sent", [False, True])
def test_withdrawing_a_wrong_capital_does_not_bar_its_correction(run, folder, flags, sent):
    wrong = RIGHT[0], RIGHT[1].lower()
    send(folder, *wrong, user="bo")
    run("retract", *flags)
    assert send(folder, *wrong).status == "retracted"
    deliver(folder, wrong)
    assert recall(folder, RIGHT[0]) is None
    assert send(folder, *RIGHT) if sent else deliver(folder, RIGHT)
    assert (recall(folder, RIGHT[0]), training(folder)) == (RIGHT[1], [RIGHT])


def test_withdrawing_a_users_work_leaves_what_they_only_confirmed(run, folder):
    deliver(folder, RIGHT)
    send(folder, *RIGHT, user="bo")
    send(folder, "One", "Deux", user="bo")
    deliver(folder, ("One", "Deux"), RIGHT)
    run("retract", "--user", "bo")
    assert (recall(folder, RIGHT[0]), training(folder)) == (RIGHT[1], [RIGHT])
    assert send(folder, *RIGHT).status == "added"


def test_readmitting_an_edit_undoes_its_retraction_whole(run, folder):
    deliver(folder, RIGHT)
    number = str(send(folder, *RIGHT).number)
    run("readmit", "--edit", number, check=2)
    run("retract", "--edit", number)
    run("readmit", "--edit", number)
    assert (send(folder, *RIGHT).status, run("retracted", "--json")) == ("unchanged", [])


def test_a_retracted_batch_of_post_edits_does_not_return_in_a_file(run, folder):
    send(folder, *WRONG)
    run("retract", run("batches", "--json")[0]["id"])
    deliver(folder, WRONG, ("More", "Plus"))
    assert (recall(folder, WRONG[0]), training(folder)) == (None, [("More", "Plus")])


STEPS = [
    (
        f"Step {n} opens the list of all the files that you have saved today.",
        f"Le pas {n} ouvre la liste de tous les fichiers enregistrés ce jour.",
    )
    for n in range(8)
]


def paragraph(sentences):
    return [" ".join(side) for side in zip(*sentences, strict=True)]


def test_a_delivered_pair_is_remembered_though_a_paragraph_had_it(folder):
    send(folder, *paragraph(STEPS))
    deliver(folder, STEPS[2])
    assert recall(folder, STEPS[2][0]) == STEPS[2][1]


def test_a_paragraph_brings_back_no_retracted_sentence(run, folder):
    send(folder, *paragraph(STEPS[:7]))
    run("retract", "--source", STEPS[0][0])
    assert send(folder, *paragraph(STEPS[:7])).status == "retracted"
    send(folder, *paragraph(STEPS))
    assert training(folder) == STEPS[1:]


def test_a_long_listing_is_cut_and_its_numbers_can_be_typed(run, folder, monkeypatch):
    monkeypatch.setattr("freshmt.cli.retract._MOST_SHOWN", 2)
    deliver(folder, *((f"Page {n}", f"Feuille {n}") for n in range(1002)))
    shown = run("edits")
    assert " 1002 " in shown and "Page 999" not in shown and "--json" in shown
    assert len(run("edits", "--json")) == 1002


def test_a_broken_placeholder_is_set_aside_until_the_user_overrules(run, folder):
    toy.configure(folder, target="de", cleaning={"screen": True})
    source, target = (
        "Hello {name}, you have <b>%d</b> tickets.",
        "Hallo {Name}, Sie haben <b>Tickets.",
    )
    receipt = send(folder, source, target)
    assert (receipt.status, recall(folder, source)) == ("set_aside", None)
    assert all(part in receipt.reason for part in ("{name}", "%d"))
    assert [row["reason"] for row in run("set-aside", "--json")] == [receipt.reason]
    run("readmit", "--source", source)
    assert (recall(folder, source), send(folder, source, target).status) == (target, "unchanged")


def test_others_cannot_read_a_new_project_and_doctor_names_an_old_one(run, folder):
    def privacy():
        (check,) = [c for c in run("doctor", "-C", "new", "--json") if c["name"] == "privacy"]
        return check["state"], check["advice"]

    run("init", "new", "--source", "en", "--target", "fr")
    assert ((folder / "new").stat().st_mode & 0o077, privacy()) == (0, ("ok", ""))
    (folder / "new").chmod(0o755)
    assert privacy() == ("note", f"Run: chmod o-rwx {folder / 'new'}")
