"""The last check and the typography, on an engine that answers as it is told to."""

from contextlib import closing

import pytest

from freshmt.engines.interface import Model
from freshmt.engines.release import About
from freshmt.text.plain import PlainSentence
from freshmt.text.style import Conventions, Style, learn_style
from freshmt.translate.fuzzy import FuzzyCheck
from freshmt.translate.pipeline import Translator

LONG = "one two three four five six, seven eight nine ten eleven twelve"
ORDER = "the placeholders may have changed roles, as they must keep their order"


class Told(Model):
    """Its last answer stands for all that follow."""

    def translate(self, sentences):
        plain = [PlainSentence(one, lambda text: text != "→") for one in sentences]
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
        ("At 3 pm", ["Um 15 Uhr", "Um X1 X2"], ["At 3 pm", "At X1 X2"], "Um 3 pm"),
        ("At 2-5 P.M.", ["Um 2-5 Uhr", "Um X1 X2."], ["At 2-5 P.M.", "At X1 X2."], "Um 2-5 P.M."),
        (
            "12 am on May",
            ["12 Uhr am Mai", "X1 X2 im Mai"],
            ["12 am on May", "X1 X2 on May"],
            "12 am im Mai",
        ),
        (
            "Use the > key",
            ["Nimm die Taste", "Nimm die X1-Taste"],
            ["Use the > key", "Use the X1 key"],
            "Nimm die >-Taste",
        ),
        (
            "%s was sent to %s by %s",
            ["X1 ging von X3 an X2", "X1 ging an X2", "von X1"],
            ["X1 was sent to X2 by X3", "X1 was sent to X2", "by X1"],
            "%s ging an %s von %s",
        ),
        (
            "Help &amp; Support",
            ["Hilfe und Rat", "Hilfe X1-Rat"],
            ["Help & Support", "Help X1 Support"],
            "Hilfe &amp; Rat",
        ),
        (
            "At 6 p.m. go.",
            ["Geh um 6.", "Geh um X1 X2."],
            ["At 6 p.m. go.", "At X1 X2 go."],
            "Geh um 6 p.m.",
        ),
        ("An 8- bit", ["Ein Bit", "Ein X1- Bit"], ["An 8- bit", "An X1 bit"], "Ein 8- Bit"),
        (
            "Use View > Grid",
            ["Nimm Ansicht Raster", "Nimm Ansicht X1-Raster"],
            ["Use View > Grid", "Use View X1 Grid"],
            "Nimm Ansicht > Raster",
        ),
        (
            "Use the ©-sign",
            ["Nimm das Zeichen", "Nimm das X1-Zeichen"],
            ["Use the ©-sign", "Use the X1-sign"],
            "Nimm das ©-Zeichen",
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
        ("%s of %d", "27 von X1", "%s von %d", ORDER),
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


@pytest.mark.parametrize("sign", ["&gt;", "→", "»", "›"])
def test_the_engine_sees_a_menu_path_as_it_knows_one(sign):
    found = translate(f"Pick Edit {sign} 2 Up", "Nimm Ändern > 2 Hoch")
    assert found == (f"Nimm Ändern {sign} 2 Hoch", [], ["Pick Edit > 2 Up"])


def test_a_quotation_may_run_over_a_break():
    assert translate("« Save<br>as » now", "« Sichern", "als » jetzt")[:2] == (
        "„Sichern<br>als“ jetzt",
        [],
    )


def test_a_closing_guillemet_is_no_step_of_a_path():
    assert translate("Say « yes » now", "Sag « ja » jetzt") == (
        "Sag „ja“ jetzt",
        [],
        ["Say « yes » now"],
    )


@pytest.mark.parametrize(
    ("source", "answer", "text"),
    [
        ("At 6 pm", "Um 6 Uhr abends", "Um 6 Uhr abends"),
        ("At 10:30 PM", "Um 10:30 PM", "Um 10:30 PM"),
        ("At 9 am or 12 pm", "Um 9 oder 12 Uhr", "Um 9 oder 12 Uhr"),
        ("If x > y, Edit → Size", "Ändern X1 Maß, wenn x > y", "Ändern → Maß, wenn x > y"),
        ("{n}d ago", "Vor 27 Tagen", "Vor {n} Tagen"),
        ("Use 8- or 16-bit", "Nimm 8- oder 16-Bit", "Nimm 8- oder 16-Bit"),
        ("Enter {}.", "Gib X1 ein.", "Gib {} ein."),
        ("Press →.", "Tippe > ein.", "Tippe → ein."),
        ("%d file%s", "27 Datei X1", "%d Datei%s"),
        ("Use &lt;name&gt;", "Nimm X1-Name>", "Nimm &lt;Name&gt;"),
        ("Press Alt+F4", "Drücke Alt-+F4", "Drücke Alt+F4"),
        ("Adobe® tools", "Adobe®-Mittel", "Adobe®-Mittel"),
        ("The + key", "Die +-Taste", "Die +-Taste"),
        ("« Back", "« Zurück", "« Zurück"),
        ("See Fig. 12", "Siehe Bild 12", "Siehe Bild 12"),
        (r'Type "\n" or \t.', 'Tippe "X1" oder X2.', r'Tippe "\n" oder \t.'),
    ],
)
def test_a_sound_first_try_stands_and_is_spaced_as_its_source(source, answer, text):
    written, repairs, seen = translate(source, answer)
    assert (written, repairs, len(seen)) == (text, [], 1)


@pytest.mark.parametrize(
    "frame", [r"{}\n{}", r"\t{}\r\n\r\n{}\n", r"<b>{}</b>\n<i>{}</i>", r"{} \n{}"]
)
def test_a_written_line_break_parts_sentences_and_gains_no_space(frame):
    found = translate(frame.format("Stop", "because"), "Halt", "weil")
    assert found == (frame.format("Halt", "weil"), [], ["Stop", "because"])


@pytest.mark.parametrize(
    ("source", "terms", "answers", "seen"),
    [
        ("Two layers", {"layer": "Ebene"}, ["Zwei Ebenen"], ["Two layers"]),
        (
            "Two layers",
            {"layer": "Ebene"},
            ["Zwei Lagen", "Zwei Ebene"],
            ["Two layers", "Two Ebene"],
        ),
        ("Use Go On", {"Go On": ""}, ["Nimm Go-On", "Nimm X1"], ["Use Go On", "Use X1"]),
    ],
)
def test_a_plural_term_is_first_left_to_the_engine_and_a_name_gains_no_hyphen(
    source, terms, answers, seen
):
    text = answers[-1].replace("X1", "Go On")
    assert translate(source, *answers, terms=terms) == (text, [], seen)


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
        ("At 6 pm", "下午6点", "zh", "下午6点"),
        ("At 6 pm", "A las 6 de la tarde", "es", "A las 6 de la tarde"),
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


def test_a_fuzzy_match_may_have_one_placeholder_twice():
    with closing(FuzzyCheck(("en", "de"), [], [])) as check:
        assert check.passes("Searching %s for files in %s", "Suche in %s nach Dateien unter %s")
        assert not check.passes("Searching %s for %d", "Suche %d in %s")
