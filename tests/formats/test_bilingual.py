"""TMX, XLIFF and PO, in the shapes that translation tools give them."""

from pathlib import Path

import pytest

from freshmt.config.settings import Cleaning
from freshmt.corpus.screening import fault
from freshmt.errors import InputError

TEA = [("Tea & milk", "Thé au lait")]
SDL = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'


def tuv(language, text, attribute="xml:lang"):
    return f'<tuv {attribute}="{language}"><prop type="x">p</prop><seg>{text}</seg></tuv>'


def tmx(*units, encoding="UTF-8"):
    body = "".join(f"<tu>{unit}</tu>\n" for unit in units)
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    return f'{head}<tmx version="1.4"><header srclang="*all*"/><body>{body}</body></tmx>'


def xliff(body, languages='source-language="en-US" target-language="fr-FR"'):
    return (
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" {SDL} '
        'xmlns:q="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0">'
        f"<file {languages}><body>{body}</body></file></xliff>"
    )


def unit(source, target, outer="", inner="", more=""):
    texts = f"<source>{source}</source><target {inner}>{target}</target>"
    return f'<trans-unit id="1" {outer}>{texts}{more}</trans-unit>'


def po(body, header="Language: fr_FR"):
    lines = "".join(f'"{line}\\n"\n' for line in header.split("\n"))
    return f'# Title\n#, fuzzy\nmsgid ""\nmsgstr ""\n{lines}\n{body}\n'


EN, FR = tuv("en", "Tea &amp; milk"), tuv("fr", "Thé au lait")
ENTRY = 'msgid "Tea & milk"\nmsgstr "Thé au lait"'
SAVED = {
    "plain.tmx": tmx(EN + FR),
    "reversed.xml": tmx(tuv("de", "Tee") + FR + EN),
    "wide.tmx": tmx(EN + FR, encoding="utf-16").encode("utf-16"),
    "resaved.tmx": "\n" + tmx(EN + FR, encoding="utf-16"),
    "latin.tmx": tmx(EN + FR, encoding="ISO-8859-1").encode("latin-1"),
    "old.tmx": tmx(tuv("EN-us", "Tea &amp; milk", "lang") + tuv("fr_CA", "Thé au lait", "lang")),
    "made-up.tmx": tmx(tuv("EN-01", "Tea &amp; milk") + tuv("fr@informal", "Thé au lait")),
    "controls.tmx": tmx(tuv("en_GB", "Tea\n&amp;&#xB;mi&#x1;l\x02k") + FR),
    "cdata.tmx": tmx(tuv("en", "<![CDATA[Tea & ]]><!-- c --><hi>milk</hi>") + FR),
    "plain.xlf": xliff(unit("Tea &amp; milk", "Thé au lait")),
    "reversed.xliff": xliff(
        unit("Thé au lait", "Tea &amp; milk"), 'source-language="fr" target-language="en"'
    ),
    "plain.po": po(ENTRY),
    "odd.po": 'domain "d"\nmsgid"Tea & milk"\n'
    'msgstr\n"Th\\303\\251 au lait"\n#~msgid "a"\n#~msgstr ""',
    "bare.po": ENTRY + "\n# the end",
    "latin.po": po(ENTRY, "Content-Type: text/plain; charset=ISO-8859-1").encode("latin-1"),
    "octal.po": po(ENTRY.replace("é", "\\351"), "Content-Type: text/plain; charset=ISO-8859-1"),
    "hex.po": po(ENTRY.replace("é", "\\xe9"), "Content-Type: text/plain; charset=CP1252"),
    "split.po": po(ENTRY.replace("é", '\\303"\n"\\251').replace("&", "\\46")),
    "credits.po": po(
        f'{ENTRY}\nmsgid "translator-credits"\nmsgstr "Ann"\n'
        'msgctxt "NAME OF TRANSLATORS"\nmsgid "Your names"\nmsgstr "Ann"'
    ),
    "credits.tmx": tmx(EN + FR, tuv("en", "translator_credits") + tuv("fr", "Ann")),
    "wrapped.po": po(
        'msgctxt "c"\nmsgid ""\n"Tea &\\n"\n"milk"\nmsgstr "Thé\u2028au lait"'
    ).replace("\n", "\r\n"),
    "reversed.po": po(
        'msgid "Thé au lait"\nmsgstr "Tea & milk"', "Language: en\nX-Source-Language: fr"
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved_it_gives_the_same_pair(read, name):
    assert read(name, SAVED[name]) == TEA


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<bpt i="1">&lt;b&gt;</bpt>a<ept i="1">&lt;/b&gt;</ept>', "<b>a</b>"),
        ('<bpt i="1">{\\b </bpt>a<ept i="1">}</ept>', "<g>a</g>"),
        ('<bpt i="1" type="bold"/>a<ept i="1"/><ph x="2"/>', "<g>a</g><x/>"),
        ("<bpt>{}</bpt>a<ept>{}</ept><ph>{}</ph>", "<g>a</g><x/>"),
        ('<g id="1">a <x id="2" equiv-text="%s"/></g>', "<g>a %s</g>"),
        ('a<ph>&lt;img alt="<sub>cat</sub>"&gt;</ph>', "a<x/>"),
        ('a <ph>&lt;mq:rxt displaytext="n" val="{n}" /&gt;</ph>', "a {n}"),
        ('a<ph>&lt;mq:ch val="&#10;" /&gt;</ph>b', "a b"),
        ("isn<ph>&amp;#39;</ph>t caf<ph>&amp;amp;amp;eacute;</ph>", "isn't café"),
        ('l<x equiv-text="’"/>eau <ph>&amp;amp;lt;</ph> <ph>&amp;own;</ph>', "l’eau &lt; &own;"),
        ('<mrk mtype="x-sdl-deleted">b</mrk><mrk mtype="x-sdl-added">a</mrk>', "a"),
        ('<mrk mtype="x-mq-tc" q:tctype="del">b</mrk><mrk mtype="term">a</mrk>', "a"),
    ],
)
def test_inline_codes(read, markup, text):
    assert read("a.xlf", xliff(unit(markup, markup))) == [(text, text)]


def test_a_tmx_unit_that_is_no_use_is_named(read):
    machine = tuv("fr", "Lait").replace("<tuv", '<tuv creationid="MT!"')
    units = read("a.tmx", tmx(EN + tuv("de", "Tee"), EN + FR + tuv("fr", "Thé"), EN + machine))
    assert [each[1:] for each in units] == [
        *(("", "no fr text (but de)"), ("Thé au lait",), ("Thé",), ("Lait", "not confirmed")),
    ]
    assert [each.line for each in read.units] == [3, 4, 4, 5]


def test_regions(read):
    both = tmx(EN + tuv("fr-FR", "Thé au lait") + tuv("fr-CA", "Autre"))
    with pytest.raises(InputError, match="line 3: a unit has both fr-ca and fr-fr"):
        read("a.tmx", both)
    assert (read("a.tmx", both, ("en", "fr-FR")), read.warnings) == (TEA, [])
    assert read("a.tmx", tmx(*[EN + tuv("fr-CA", "Thé au lait")] * 2), ("en", "fr-FR")) == TEA * 2
    assert [warning.split(": ")[1] for warning in read.warnings] == [
        "text in fr-CA is taken for fr-FR."
    ]
    assert read("a.tmx", tmx(EN + tuv("zh-TW", "茶")), ("en", "zh-CN"))[0][2].startswith("no zh-CN")


@pytest.mark.parametrize(
    ("outer", "inner", "fault"),
    [
        ("", 'state="signed-off"', None),
        ("", 'state="translated"', None),
        ('approved="no"', "", "not confirmed"),
        ('approved="no"', 'state="translated"', "not confirmed"),
        ('approved="no"', 'state="x-rejected"', "rejected in review"),
        ('approved="no" q:status="Proofread"', "", None),
        ("", 'state="translated" state-qualifier="mt-suggestion"', "not confirmed"),
        ("", 'state="signed-off" state-qualifier="mt-suggestion"', None),
        ('approved="yes"', 'state="translated" state-qualifier="mt-suggestion"', None),
        ('translate="no"', 'state="final"', None),
        ('translate="no" q:status="PreTranslated"', "", "marked not to translate"),
        ("", 'state="needs-review-translation"', "not confirmed"),
        ("", 'state-qualifier="mt-suggestion"', "not confirmed"),
        ('translate="no"', "", "marked not to translate"),
        ('q:status="ManuallyConfirmed"', "", None),
        ('q:status="MachineTranslated"', "", "not confirmed"),
        ('q:status="Rejected"', "", "rejected in review"),
        ('m:confirmed="2"', "", None),
        ('m:confirmed="0"', "", "not confirmed"),
    ],
)
def test_statuses(read, outer, inner, fault):
    other = "<source>B</source><target>b</target>"
    more = f"<alt-trans>{other}</alt-trans><q:insertedmatch>{other}</q:insertedmatch>"
    file = xliff(unit("A", "a", outer, inner, more))
    read("a.mqxliff", file)
    assert [(*each[:2], each.fault) for each in read.units] == [("A", "a", fault)]
    read("a.mqxliff", file, unconfirmed=True)
    assert read.units[0].fault == (None if fault == "not confirmed" else fault)


def test_trados_segments(read):
    def marks(**texts):
        return " ".join(f'<mrk mtype="seg" mid="{m[1:]}">{t}</mrk>' for m, t in texts.items())

    body = f"""<trans-unit id="a" translate="no"><source><x id="1"/>Locked</source></trans-unit>
    <group><trans-unit id="b"><source>Old.</source>
    <seg-source><g id="2">{marks(m1="A.", m2_x0020_a="B.", m3="C.", m4="D.")}</g></seg-source>
    <target><g id="2">{marks(m2_x0020_a="b.", m1="a.", m3="c.", m4="")}</g></target>
    <sdl:seg-defs><sdl:seg id="1" conf="ApprovedSignOff"/><sdl:seg id="2 a" conf="Translated"/>
    <sdl:seg id="3" conf="Draft" origin="mt"/><sdl:seg id="4"/></sdl:seg-defs>
    </trans-unit></group>"""
    original = f'<header><internal-file form="base64">{"QUJD" * 3_000_000}</internal-file></header>'
    assert read("a.sdlxliff", xliff(body).replace("<body>", f"{original}<body>")) == [
        *(("A.", "a."), ("B.", "b."), ("C.", "c.", "not confirmed"), ("D.", "", "not translated")),
    ]


def test_what_only_looks_translated(read):
    copy = "Nobody has touched this"
    body = unit(copy, copy) + unit("COVID", "COVID") + unit("menu.file.save", "Enregistrer")
    assert [each[2:] for each in read("a.xlf", xliff(body))] == [
        *(("not translated",), (), ("a key, not source text",)),
    ]
    german = xliff(unit("Tea", "Tee"), 'source-language="en" target-language="de"')
    assert read("a.xlf", german) == [("Tea", "Tee", "in other languages (en to de)")]
    phrase = xliff(unit("{1>A&lt;1}{2} {n}", "{b>a&lt;b}", 'm:confirmed="1"'))
    assert read("a.mxliff", phrase) == [("<g>A</g><x/> {n}", "<g>a</g>")]


def test_xliff_2(read):
    file = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.1" srcLang="en"
    trgLang="fr"><file id="f"><group id="g"><unit id="1">
    <originalData><data id="b">&lt;b></data><data id="e">&lt;/b></data></originalData>
    <segment state="final"><source><pc id="1" dataRefStart="b" dataRefEnd="e">A</pc></source>
    <target><sc id="1" dataRef="b"/>a<cp hex="000B"/>b<ec dataRef="e"/></target></segment>
    <ignorable><source>-</source><target>-</target></ignorable>
    <segment><source>B <ph id="2" equiv="%d"/></source><target>b</target></segment>
    <segment state="initial"><source>C</source><target>c</target></segment>
    <segment><source>D</source></segment></unit></group></file></xliff>"""
    assert read("a.xlf", file) == [
        *(("<b>A</b>", "<b>a b</b>"), ("B %d", "b")),
        *(("C", "c", "not confirmed"), ("D", "", "not translated")),
    ]


def test_po_entries_across_many_blocks(read):
    entries = (
        '#: a.py:1\n#, fuzzy\n#| msgid "Old"\nmsgid "A"\nmsgstr "a"\n\n'
        '#, fuzzy\n#~ msgid "Gone"\n#~ msgstr ""\n#~ "Parti"\n\n'
        'msgid "B \\"b\\""\nmsgstr ""\n"b"\n\nmsgid "C"\nmsgstr ""\n'
    )
    expected = [("A", "a", "not confirmed"), ('B "b"', "b"), ("C", "", "not translated")]
    assert read("a.po", po(entries * 1200)) == expected * 1200
    assert read.units[-1].line == po(entries * 1200).count("\n") - 2


@pytest.mark.parametrize(
    ("rule", "pairs"),
    [
        ("n > 1", [("cat", "f0"), ("cats", "f1")]),
        ("0", [("cats", "f0")]),
        ("n==0 ? 0 : n==1 ? 1 : 2", [("cat", "f1"), ("cats", "f2")]),
    ],
)
def test_po_plurals(read, rule, pairs):
    entry = 'msgid "cat"\nmsgid_plural "cats"\n' + "".join(
        f'msgstr[{n}] "f{n}"\n' for n in range(3)
    )
    assert read("a.po", po(entry, f"Plural-Forms: nplurals=3; plural={rule};")) == pairs


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tmx", tmx(EN + FR)[:-9], "line 4: not well-formed XML: it ends too soon"),
        ("a.tmx", tmx(EN.replace("&amp;", "&") + FR), "line 3: not well-formed"),
        ("a.tmx", tmx(EN.replace("&amp;", "&nbsp;") + FR), "line 3: the entity &nbsp;"),
        ("a.tmx", tmx(), "no TMX or XLIFF unit"),
        ("a.xml", "<resources><unit>A</unit></resources>", "no TMX or XLIFF unit"),
        ("a.po", po(ENTRY, "Language: de"), "translates into de"),
        ("a.po", po(ENTRY) + po(ENTRY, "Language: de"), "a second header"),
        ("a.po", po(ENTRY, "Language: en"), "translates into en"),
        ("a.po", po(ENTRY[:-3]), "line 8: not valid PO"),
        ("a.po", po('msgid "Tea"'), "not valid PO"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


CASES = {
    "placeholder-only-target.xlf": [
        ("{1}Spare parts{2}", "{1}{2}"),
        ("Close the lid.", "Deckel schließen."),
    ],
    "mnemonic-as-key.po": [("Pr_int", "Dr_ucken"), ("Close the lid", "Deckel schließen")],
    "srclang-tie.tmx": [("Pick a color.", "Farbe wählen.")],
    "escaped-entity-code.xlf": [("The lid isn't closed.", "Der Deckel ist nicht geschlossen.")],
    "locked-proofread.mqxliff": [("Close the lid.", "Deckel schließen.")],
}


@pytest.mark.parametrize("name", CASES)
def test_files_that_were_once_misread(read, name):
    content = (Path(__file__).parent / "cases" / name).read_bytes()
    pairs = read(name, content, ("en", "de"))
    assert pairs == CASES[name]
    assert [bool(fault(*pair, Cleaning())) for pair in pairs] == [t == "{1}{2}" for _, t in pairs]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("Cance_l", "_Annuler", None),
        ("E-_mail", "_Courriel", None),
        ("O_K", "_Valider", None),
        ("label_save", "_Enregistrer", "a key, not source text"),
        ("MENU_SAVE", "_Enregistrer", "a key, not source text"),
        ("Save_button", "Enregistrer", "a key, not source text"),
    ],
)
def test_words_are_told_from_keys(read, source, target, reason):
    read("a.po", po(f'msgid "{source}"\nmsgstr "{target}"'))
    assert [each.fault for each in read.units] == [reason]


def test_escapes_are_in_the_catalogues_own_encoding(read):
    entry = 'msgid "Table \\\\351"\nmsgstr "\\225\\134"'
    assert read("a.po", po(entry, "Content-Type: text/plain; charset=Shift_JIS")) == [
        ("Table \\351", "表")
    ]
    assert read("a.po", po(entry), encoding="shift_jis")[0][1:] == ("表",)
    assert read("a.po", po(entry))[0][2] == "escapes that are not utf-8"


def test_a_unit_may_name_its_own_source_language(read):
    file = tmx(tuv("en-US", "Color") + tuv("en-GB", "Colour") + tuv("fr", "Couleur"))
    file = file.replace("*all*", "en-US").replace("<tu>", '<tu srclang="EN_gb">')
    assert read("a.tmx", file) == [("Colour", "Couleur")]
    assert read("a.tmx", file, ("fr", "en")) == [("Couleur", "Colour")]
    assert read("a.tmx", file, ("en-US", "fr")) == [("Color", "Couleur")]


def test_a_locked_copy_of_the_source_is_no_translation(read):
    file = xliff(unit("Tea", "Tea", 'translate="no"', 'state="final"'))
    assert read("a.xlf", file) == [("Tea", "Tea", "marked not to translate")]
