import random

import pytest

import toy
from freshmt.corpus.screening import SLIPPED, marking_slips, screen
from freshmt.formats.units import Unit


def sides(count):
    rng = random.Random(1)
    lengths = [rng.randint(2, 30) for _ in range(count)]
    return ["word " * n for n in lengths], ["mot " * (n + rng.randint(0, 2)) for n in lengths]


def marked(sources, targets):
    units = [Unit(*pair, line) for line, pair in enumerate(zip(sources, targets, strict=False))]
    found = list(marking_slips(units))
    assert [unit[:3] for unit in found] == [unit[:3] for unit in units]
    return [unit.line for unit in found if unit.fault == SLIPPED]


@pytest.mark.parametrize("count", [0, 1, 49, 50, 99, 100, 1234])
def test_pairs_in_step_are_left_alone(count):
    assert marked(*sides(count)) == []
    assert marked(["same"] * count, ["même"] * count) == []


@pytest.mark.parametrize("dropped", [1, 2, 3])
@pytest.mark.parametrize("side", [0, 1])
def test_all_after_a_dropped_line_is_marked(side, dropped):
    both = sides(333)
    del both[side][100 : 100 + dropped]
    assert marked(*both) == list(range(100, 333 - dropped))


def test_a_slipped_delivery_is_refused(tmp_path):
    sources, targets = sides(80)
    files = toy.write_pairs(tmp_path, zip(sources[1:], targets, strict=False))
    done = toy.freshmt(toy.make_project(tmp_path), "add", *files, check=2)
    assert f"no usable pair (79 {SLIPPED})" in done.stderr
    assert "look for a line that one side lacks" in done.stderr


PAIRS = [
    (
        "Save the file before you close the window.",
        "Speichern Sie die Datei, bevor Sie das Fenster schließen.",
    ),
    ("Your order has been paid.", "Ihre Bestellung wurde bezahlt."),
    ("Please enter a new password.", "Bitte geben Sie ein neues Passwort ein."),
    ("Open the file", "Datei öffnen"),
    ("This page could not be found.", "Diese Seite konnte nicht gefunden werden."),
    (
        "We have sent you a message with the details.",
        "Wir haben Ihnen eine Nachricht mit den Einzelheiten gesendet.",
    ),
]
FRENCH = [
    "Vous devez enregistrer le fichier avant de fermer cette fenêtre, sinon vous perdrez tout.",
    "Votre commande a été payée.",
    "Veuillez saisir un nouveau mot de passe.",
    "Ouvrir le fichier",
    "Cette page n'a pas pu être trouvée.",
    "Nous vous avons envoyé un message avec les détails.",
]
ENGLISH, GERMAN = map(list, zip(*PAIRS, strict=True))


def reasons(pairs, languages=("en", "de")):
    return screen(list(pairs), languages, None)


@pytest.mark.parametrize(
    ("sources", "targets", "reason"),
    [
        ([], [], None),
        (ENGLISH, GERMAN, None),
        (GERMAN, ENGLISH, "sides swapped"),
        (ENGLISH, ENGLISH, "untranslated"),
        (ENGLISH, ENGLISH[::-1], "untranslated"),
        (GERMAN, GERMAN[::-1], "source in the target language"),
        (ENGLISH, FRENCH, "target in another language"),
        (FRENCH, GERMAN, "source in another language"),
    ],
)
def test_a_wrong_language_is_named_in_a_run_and_alone(sources, targets, reason):
    pairs = list(zip(sources, targets, strict=True))
    assert reasons(pairs) == [reason] * len(pairs)
    assert reasons(pairs[:1]) == [reason] * len(pairs[:1])


KEPT = [
    *("OK", "Status", "Adobe Creative Suite Design Premium", "The Lord of the Rings", "42", "%s"),
    *("git push --force origin main", "settings.user_name.is_required", "Yahoo!", "pull request"),
]


def test_names_codes_and_short_strings_may_stay_as_they_are():
    assert not any(reasons((text, text) for text in KEPT * 20))


def test_a_short_row_goes_with_a_run_but_not_with_one_neighbour():
    copy, short = (ENGLISH[0],) * 2, ("Delete", "Delete")
    assert reasons([copy, short, copy])[1] is None
    assert reasons([copy, copy, short, copy, copy])[2] == "untranslated"
    assert reasons([*[copy] * 9, PAIRS[1], *[copy] * 9])[9] is None


@pytest.mark.parametrize("tag", ["de-AT", "DE_de", "gsw", "ru-Latn", "x-private"])
def test_a_region_is_ignored_and_an_unknown_language_is_not_mistaken_for_another(tag):
    assert not any(reasons(PAIRS, ("en", tag)))
    assert reasons([(ENGLISH[1],) * 2], ("en", tag)) == ["untranslated"]


def test_two_regions_of_one_language_may_share_a_sentence():
    assert not any(reasons(zip(ENGLISH, ENGLISH, strict=True), ("en-US", "en-GB")))


@pytest.mark.parametrize("tag", ["he", "nb", "zh-Hant", "fil"])
def test_languages_that_the_library_spells_otherwise_are_known(tag):
    assert reasons([(ENGLISH[0], FRENCH[0])], ("en", tag)) == ["target in another language"]


def test_odd_characters_and_empty_sides_are_no_error():
    assert not any(reasons([("a \ufdd0 b", "c \U0010ffff"), ("", ""), ("…", "?")]))


@pytest.mark.parametrize("topic", range(5))
def test_the_toy_language_gets_in(topic):
    assert not any(reasons(toy.pairs(1500, 5, topic), ("en", "fr")))


@pytest.mark.parametrize(
    ("source", "target", "difference"),
    [
        (
            "Hello {name}, you have <b>%d</b> tickets.",
            "Hallo {Name}, Sie haben <b>Tickets.",
            "lacks </b> {name} %d and adds {Name}",
        ),
        ("You have %d new tickets.", "Sie haben neue Tickets.", "lacks %d"),
        ("You have <b>%d</b> tickets.", "Sie haben <b>neue</b> Tickets.", "lacks %d"),
        ("Page %d", "Seite", "lacks %d"),
        ("%(user)s wrote", "Jemand schrieb", "lacks %(user)s"),
        ("Page %d of %d", "Seite von %d", "lacks %d"),
        ("%s of %s", "%s von", "lacks %s"),
        ("Save", "<i>Speichern</i>", "adds <i> </i>"),
        ('<a href="%(url)s">Help</a>', '<a href="#">Hilfe</a>', "lacks %(url)s"),
    ],
)
def test_markup_that_differs_is_named(source, target, difference):
    assert reasons([(source, target)]) == [f"markup differs: the target {difference}"]


@pytest.mark.parametrize(
    "pair",
    [
        ("<b>{a}</b> of <i>{b}</i>", "<i>{b}</i>: <b>{a}</b>"),
        ("%s has %d files", "%2$d Dateien hat %1$s"),
        ("%(count)s year ago", "vor einem Jahr"),
        ("{} of {}", "{1}: {0}"),
        ("One file", "%d Datei"),
        ("Hello {{ name }}", "Hallo {{name}}"),
        ('<a title="Help">?</a><br>', '<a title="Hilfe">?</a><br/>'),
        ("<none>", "<keine>"),
        ("Save &amp; see www.example.com/en", "Speichern und www.example.com/de ansehen"),
        ("{n, plural, one {file} other {files}}", "{n, plural, one {Datei} other {Dateien}}"),
        ("100%% or 50% off", "ganz oder 50 % günstiger"),
    ],
)
def test_markup_may_differ_as_in_real_catalogues(pair):
    assert reasons([pair]) == [None]


@pytest.mark.parametrize("tag", ["zh", "zh-TW", "zh-Hant"])
def test_traditional_chinese_is_not_taken_for_japanese(tag):
    pairs = [("Manage project settings", "管理專案設定"), ("Download the file", "下載翻譯檔案")]
    assert not any(reasons(pairs * 20, ("en", tag)))
