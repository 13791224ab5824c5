"""The last check and the typography, on an engine that answers as it is told to."""

from contextlib import closing

import pytest

from freshmt.engines.interface import Model
from freshmt.engines.release import About
from freshmt.text.plain import PlainSentence
from freshmt.text.style import Conventions, Style, learn_style
from freshmt.translate.pipeline import Translator

LONG = "one two three four five six, seven eight nine ten eleven twelve"


class Told(Model):
    """Its last answer stands for all that follow."""

    def translate(self, sentences):
        plain = list(map(PlainSentence, sentences))
        self.seen += [one.text for one in plain]
        return [
            one.words(self.answers.pop(0) if self.answers[1:] else self.answers[0]) for one in plain
        ]


def translate(source, *answers, target="de", style=None, patterns=(), terms=None):
    model = Told()
    model.seen, model.answers = [], list(answers)
    conventions = Conventions(style or Style(), list(patterns))
    with closing(Translator(About("any", "en", target), model, conventions)) as translator:
        (found,) = translator.translations([source], terms=terms)
    return found.text, list(found.repairs), model.seen


@pytest.mark.parametrize(
    ("source", "answers", "seen", "text"),
    [
        ("At 3 pm", ["Um 15 Uhr", "Um X1 Uhr"], ["At 3 pm", "At X1 pm"], "Um 3 Uhr"),
        (
            "Use View > Grid",
            ["Nimm Ansicht Raster", "Nimm Ansicht X1-Raster"],
            ["Use View > Grid", "Use View X1 Grid"],
            "Nimm Ansicht > Raster",
        ),
        (
            "Use the > key",
            ["Nimm die Taste", "Nimm die X1-Taste"],
            ["Use the > key", "Use the X1 key"],
            "Nimm die >-Taste",
        ),
        (
            LONG,
            ["eins", "a b c,", "d e f"],
            [LONG, *LONG.replace(", ", ",|").split("|")],
            "a b c, d e f",
        ),
    ],
)
def test_a_failure_is_tried_again_another_way(source, answers, seen, text):
    assert translate(source, *answers) == (text, [], seen)


@pytest.mark.parametrize(
    ("source", "answer", "text", "note"),
    [
        ("Wait 31 days", "Warte 2016 Tage", "Warte 31 Tage", "put 31 in place of 2016"),
        ("Ask us", "Rufe 030-1234 an", "Rufe an", "removed 030-1234"),
        ("Delete {x} now", "Jetzt löschen", "Jetzt {x} löschen", "put back {x}"),
        ("Line two", "Zeile 2", "Zeile 2", "2 is not in the source"),
        ("Go on", "Los " + "und los " * 9, "Los und los", "cut a repetition short"),
        ("Go on", "' ' '", "Go on", "left a sentence untranslated"),
    ],
)
def test_what_still_fails_is_repaired_and_told(source, answer, text, note):
    assert translate(source, answer)[:2] == (text, [note])


@pytest.mark.parametrize("dash", "-\u2010\u2011–−")
@pytest.mark.parametrize("number", ["555-1234", "X-200", "-5", "+49 30-1234-567", "2024-01-05"])
def test_a_number_keeps_its_dash_though_the_engine_writes_a_hyphen(number, dash):
    written = number.replace("-", dash)
    assert translate(f"Use {written} now", f"Nimm {number} jetzt")[:2] == (
        f"Nimm {written} jetzt",
        [],
    )


def test_the_users_patterns_are_kept_from_the_engine():
    found = translate("Buy Open House", "Kaufe X1", patterns=["Open House"])
    assert found == ("Kaufe Open House", [], ["Buy X1"])


@pytest.mark.parametrize(
    ("source", "terms", "seen", "text"),
    [
        ("Buy .NET Framework", {".NET Framework": ""}, "Buy X1", "Buy .NET Framework"),
        ("Buy iCloud Drive", {"iCloud Drive": ""}, "Buy iCloud Drive", "Buy iCloud Drive"),
        ("An iPhone case", {"iPhone case": "iPhone-Hülle"}, "An iPhone-Hülle", "An iPhone-Hülle"),
        ("An iPhone case", {"iPhone case": "Hülle"}, "An X1 case", "An iPhone case"),
        ("Call AT&amp;T", {"AT&T": ""}, "Call X1", "Call AT&amp;T"),
        ("Ask R&amp;D", {"R&D": "F&E"}, "Ask F&E", "Ask F&amp;E"),
        ("Ask <b>A &amp; B</b>", {"A & B": ""}, "Ask X1", "Ask <b>A &amp; B</b>"),
        ("Ask <b>A</b> &amp; B", {"A & B": ""}, "Ask A &amp; B", "Ask <b>A</b> &amp; B"),
    ],
)
def test_a_term_may_hold_an_identifier_or_an_escaped_ampersand(source, terms, seen, text):
    assert translate(source, seen, terms=terms) == (text, [], [seen])


@pytest.mark.parametrize(
    ("source", "answer", "target", "text"),
    [
        ("Pick “Open” now", 'Wähle " Auf " jetzt', "de", "Wähle „Auf“ jetzt"),
        ("Pick “Open” now", "Prends “Ouvrir” ici", "fr", "Prends «\xa0Ouvrir\xa0» ici"),
        ('Pick "Open" now', "Wähle „Auf jetzt", "de", 'Wähle "Auf" jetzt'),
        ("Pick Open now", "Wähle „Auf“ jetzt", "de", "Wähle Auf jetzt"),
        ("Pick ‘Open’ now", "Wähle 'Auf' jetzt", "de", "Wähle ‚Auf‘ jetzt"),
        ('Pick "%s" now', 'Wähle X1 "" jetzt', "de", 'Wähle "%s" jetzt'),
        ('"%s": 5', "Unsinn", "de", '"%s": 5'),
        ("Open…", "öffnen...", "de", "Öffnen…"),
        ("DELETE %s NOW", "Lösche X1 bloß", "de", "LÖSCHE %s BLOSS"),
        ("It is 1,000.5", "Es ist 1.000,5", "de", "Es ist 1,000.5"),
        ("On May 5", "Am 5. Mai", "de", "Am 5. Mai"),
        ("Delete %s, please.", "请 删除 X1 吧 , 好 .", "zh", "请删除%s吧，好。"),
    ],
)
def test_typography(source, answer, target, text):
    assert translate(source, answer, target=target)[:2] == (text, [])


def test_the_clients_own_pairs_set_the_style():
    pairs = [('It is "a": 1.5', "C’est «\u202fa\u202f»\xa0: 1,5"), ("Note: b", "Note\xa0: b")] * 3
    source, answer = 'Use "x" now: it is 2.5', 'Prends "x" ici: c\'est 2,5'
    text, *_ = translate(source, answer, target="fr", style=learn_style(pairs))
    assert text == "Prends «\u202fx\u202f» ici\xa0: c’est 2,5"


def test_a_section_or_a_version_keeps_its_point():
    source, answer = "Section 4.2 of Python 3.5 has 1.5", "Teil 4,2 von Python 3,5 hat 1,5"
    text, *_ = translate(source, answer, style=Style(swaps_separators=True))
    assert text == "Teil 4.2 von Python 3.5 hat 1,5"


def test_a_label_is_quoted_only_for_a_client_who_does_so():
    style = learn_style([("Click OK", "Klicke „OK“")] * 3)
    assert translate("Click Save", 'Klicke "Sichern"', style=style)[0] == "Klicke „Sichern“"
    assert translate("Click Save", 'Klicke "Sichern', style=style)[0] == "Klicke „Sichern“"
    assert translate("Save the file", 'Sichere die "Datei"', style=style)[0] == "Sichere die Datei"
