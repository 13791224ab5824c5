"""What the memory answers for a source that differs in tags, placeholders or numbers."""

import pytest

import toy
from freshmt.corpus.carrying import PluralError, carry_over
from freshmt.corpus.memory import Memory
from freshmt.corpus.pairs import edits_in_force, replaced_since
from freshmt.corpus.project import open_project
from freshmt.corpus.templates import template_of
from toy import send


@pytest.fixture
def recall(run, tmp_path):
    with open_project(tmp_path).ledger() as ledger:
        yield lambda text: Memory(ledger, ("en", "fr")).recall([text]).get(text)


@pytest.mark.parametrize(("source", "target", "asked", "answer"), [
    ("Delete 3 files", "Effacer 3 fichiers", "Delete 12 files", "Effacer 12 fichiers"),
    ("Page 2 of 3", "Sur 3, page 2", "Page 3 of 2", "Sur 2, page 3"),
    ("Up to 5 MB, or 10%", "5 Mo ou 10\xa0%", "Up to 8 MB, or 25%", "8 Mo ou 25\xa0%"),
    ("Get version 4.2", "Prenez la 4.2", "Get version 5.2.1", "Prenez la 5.2.1"),
    ("The 4th try", "Le 4e essai", "The 7th try", "Le 7e essai"),
    ("1 of 5 done", "Un sur 5", "1 of 6 done", "Un sur 6"),
    ("Hi %(name)s", "Salut %(name)s", "Hi {user}", "Salut {user}"),
    ("{a} and {b}", "{a} et {b}", "%s and %s", "%s et %s"),
    ("{a} in {b}", "{b} a {a}", "%2$s in %1$s", "%1$s a %2$s"),
    ("<b>Save</b> it", "Le <b>sauver</b>", '<a id="2">Save</a> it', 'Le <a id="2">sauver</a>'),
    ("See www.a.example/1", "Voir www.a.example/1", "See www.b.example", "Voir www.b.example"),
    ("Add 3 rows", " Ajouter 3 lignes ", "\tAdd  4 rows\n", "\tAjouter 4 lignes\n"),
    ("Tea & 2 eggs", "Thé & 2 œufs", "Tea &amp; 3 eggs", "Thé &amp; 3 œufs"),
    ("It’s <b>A</b>", "C’est <b>A</b>", "It&rsquo;s <b>A</b>", "C&rsquo;est <b>A</b>"),
    ("Edit > Undo", "Édition > Annuler", "Edit &gt; Undo", "Édition &gt; Annuler"),
    ("Edit > Undo", "<b>Édition</b> > Annuler", "Edit &gt; Undo", None),
    ('A & <a b="c">B</a>', '<a b="c">B</a> & A', 'A &amp; <a b="&amp;">B</a>',
     '<a b="&amp;">B</a> &amp; A'),
    ("Type &lt; here", "Tapez &lt; ici", "Type &amp;lt; here", None),
    ("Go <b>now</b>", "Va <b>vite</b>", "Go &lt;b&gt;now&lt;/b&gt;", None),
    # It does not stand unchanged.
    ("At 3 pm", "À 15 h", "At 4 pm", None),
    ("Wait 3 days", "Attendez 30 jours", "Wait 4 days", None),
    ("Only 2.5 left", "Il reste 2,5", "Only 3.5 left", None),
    ("Walk 5 miles", "Marchez 5 miles (8 km)", "Walk 9 miles", None),
    ("<b>Save</b> it", "Le « sauver »", "<i>Save</i> it", None),
    # Its place is in doubt.
    ("Page 2 of 2", "Page 2 sur 2", "Page 2 of 3", None),
    ("Take 2", "Prenez 2 fois 2", "Take 3", None),
    ("{a} in {b}", "{b} a {a}", "%s in %s", None),
    ("{a} in {b}", "{b} a {a}", "%s in %d", None),
    # The plural category changes in English, in French, or as an ordinal.
    ("1 file(s)", "1 fichier", "5 file(s)", None),
    ("5 files", "5 fichiers", "0 files", None),
    ("The 21st try", "Le 21e essai", "The 1st try", None),
    # A French reader would take it for one.
    ("5 files", "5 fichiers", "2,000 files", None),
    # More differs than placeables.
    ("Delete 3 files", "Effacer 3 fichiers", "delete 4 files", None),
    ("Delete 3 files", "Effacer 3 fichiers", "Delete %d files", None),
    ("A &lt; B", "A &lt; B", "A &gt; B", None),
    ("<b>Save</b> it", "Le <b>sauver</b>", "<code>Save</code> it", None),
    ('<img alt="Chat"/> here', '<img alt="Chat"/> ici', '<img alt="Dog"/> here', None),
    ("{a, select, b {OK} other {No}}", "{a, select, b {OK} other {Non}}",
     "{a, select, b {Cancel} other {No}}", None),
])  # fmt: skip
def test_placeables_are_carried_over_only_where_that_is_safe(
    recall, tmp_path, source, target, asked, answer
):
    assert send(tmp_path, source, target).status == "added"
    assert (recall(source), recall(asked)) == (target.strip(), answer)


def test_plural_categories_are_those_of_the_target_language_too():
    pair = "3 files", "3 файла"
    assert carry_over("24 files", *pair, ("en", "ru-RU")) == "24 файла"
    for asked, language in [("5 files", "ru"), ("4 files", "qqq")]:
        with pytest.raises(PluralError):
            carry_over(asked, *pair, ("en", language))


def test_a_number_is_found_between_characters():
    assert carry_over("删除12个文件", "删除3个文件", "Delete 3 files", ("zh", "en")) == (
        "Delete 12 files"
    )
    assert template_of("删除12个文件").fixed == template_of("删除3个文件").fixed


def test_the_newest_pair_of_the_same_category_decides(run, recall, tmp_path):
    send(tmp_path, "Day 2", "Journée 2")
    send(tmp_path, "Day 3", "Jour 3")
    send(tmp_path, "Day 1", "Premier jour")
    assert (recall("Day 2"), recall("Day 9")) == ("Journée 2", "Jour 9")
    send(tmp_path, "Day 4", "Quatrième jour")
    assert recall("Day 9") is None
    run("retract", "--source", "Day 4")
    run("retract", "--source", "Day 3")
    assert recall("Day 9") == "Journée 9"


def test_a_correction_leads_however_many_share_its_template(run, tmp_path):
    run("add", *map(str, toy.write_pairs(tmp_path, [(f"Day {n}", f"J {n}") for n in range(300)])))
    send(tmp_path, "Day 7", "Jour 7")
    assert toy.recall(tmp_path, "Day 999") == "Jour 999"


def test_online_learning_does_not_read_the_pairs_of_files(run, tmp_path):
    first = send(tmp_path, "Day", "Journée").number
    run("add", *map(str, toy.write_pairs(tmp_path, toy.pairs(500, 1))))
    last = send(tmp_path, "Day", "Jour").number
    with open_project(tmp_path).ledger() as ledger:
        steps = []
        ledger.db.set_progress_handler(lambda: steps.append(1), 1)
        assert [edit.number for edit in edits_in_force(ledger, 0)] == [last]
        assert (replaced_since(ledger, first), replaced_since(ledger, last)) == ({first}, set())
    assert len(steps) < 1500
