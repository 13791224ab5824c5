"""The rule alone, on a lexicon that is written out."""

from collections import Counter

import pytest

from freshmt.corpus.evidence import WordCounts
from freshmt.engines.corrections import Edit, Splitter, find_corrections

LINKS = {
    "the": {"den": 400, "die": 400, "der": 400},
    "was": {"wurde": 600},
    "but": {"aber": 150},
    "delete": {"lösche": 30, "löschen": 30},
    "deleted": {"gelöscht": 30},
    "open": {"öffne": 30},
    "voucher": {"Gutschein": 30},
    "user": {"Benutzer": 30},
    "list": {"Liste": 30},
    "file": {"Datei": 150},
    "area": {"Bereich": 15, "Fläche": 14},
    "kiosk": {"Stand": 1},
}
VOUCHER = "Delete the voucher."


def lexicon(_):
    links = {s: {t.lower(): n for t, n in own.items()} for s, own in LINKS.items()}
    targets = sum(map(Counter, links.values()), Counter())
    return WordCounts({s: sum(own.values()) for s, own in links.items()}, targets, links, 50_000)


def corrections(source, target, mt=None):
    english, german = Splitter("en", ["KEEP[a-z]+"]), Splitter("de", ["KEEP[a-z]+"])
    edit = Edit(english(source), german(target), german(mt) if mt else [])

    def translations(words):
        return {word: list(LINKS.get(word, [word])) for word in words}

    return find_corrections([edit], lexicon, translations, "de")[0]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (VOUCHER, "Lösche den Coupon."),
        ("Delete voucher", "Coupon löschen"),
        ("Voucher was deleted.", "Coupon wurde gelöscht."),
        ("Delete the <b>voucher</b> %(name)s.", "Lösche den <b>Coupon</b> %(name)s."),
        ("The voucher was quickly and quietly deleted.", "Der Coupon wurde im Nu gelöscht."),
    ],
)
def test_one_term_for_another(source, target):
    assert corrections(source, target) == [("voucher", "Coupon", "Gutschein", True)]


def test_a_common_noun_is_a_term_and_a_sentence_s_capital_is_not_part_of_one():
    assert corrections("Open the file.", "Öffne die Akte.") == [("file", "Akte", "Datei", True)]
    assert corrections("Open the file.", "Lade die Datei.") == [("open", "lade", "öffne", True)]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        pytest.param(VOUCHER, "Lösche den Gutschein.", id="as usual"),
        pytest.param(VOUCHER, "Lösche die Gutscheine.", id="ending"),
        pytest.param(VOUCHER, "Lösche den voucher.", id="left as it is"),
        pytest.param("Open the user list.", "Öffne die Anwenderübersicht.", id="two words"),
        pytest.param(VOUCHER, "Lösche den COUPON_ID.", id="identifier"),
        pytest.param(VOUCHER, "Lösche den KEEPme.", id="own pattern"),
        pytest.param("Delete the voucher.txt file.", "Lösche die Coupon Datei.", id="in a path"),
        pytest.param("But delete the file.", "Jedoch lösche die Datei.", id="function word"),
        pytest.param(VOUCHER, "Lösche den grünen Zettel.", id="loose"),
        pytest.param(VOUCHER, "", id="erased"),
    ],
)
def test_no_correction(source, target):
    assert corrections(source, target) == []


@pytest.mark.parametrize(
    ("source", "target"),
    [
        pytest.param("Open the file.", "Öffne die Dtaei.", id="typo"),
        pytest.param(VOUCHER, "Lösche den Geschenkgutschein.", id="compound"),
        pytest.param(VOUCHER, "Lösche den Schein.", id="part"),
        pytest.param(VOUCHER, "Lösche den alten.", id="no noun"),
        pytest.param("Open the area.", "Öffne die Zone.", id="several translations"),
        pytest.param("Open the kiosk.", "Öffne die Bude.", id="hardly known"),
    ],
)
def test_what_is_not_plain_can_only_be_suggested(source, target):
    assert [one.is_plain for one in corrections(source, target)] == [False]


def test_the_edited_translation_shows_what_was_corrected():
    assert corrections(VOUCHER, "Lösche den Coupon.", mt="Lösche den Coupon.") == []
    assert corrections(VOUCHER, "Lösche den Coupon.", mt="Lösche den Beleg.") != []
