"""Files out. The memory and the glossary are real; the engine writes its text in capitals."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from translate.storage import po as toolkit_po
from translate.storage import xliff as toolkit_xliff
from translate.storage import xliff2 as toolkit_xliff2

import toy
from freshmt.corpus.glossary import set_term
from freshmt.corpus.project import open_project
from freshmt.errors import InputError
from freshmt.formats.reading import read_units
from freshmt.formats.units import Reading
from freshmt.translate.analysis import count_of
from freshmt.translate.files import pretranslator
from freshmt.translate.pipeline import Translation

LONG = "Open the menu and then choose the {} that you want to see"
MEMORY = {
    "Tea & milk": "Thé & lait",
    "Press <g>Save</g> now<x/>": "<x/>Appuyez sur <g>Enregistrer</g>",
    "%d file": "%d fichier",
    "%d files": "%d fichiers",
    "See **this** and `ls`.": "Voir `ls` et **ceci**.",
    LONG.format("page"): "Ouvrez le menu et choisissez la page à voir",
    "Wait 5 minutes before you switch the printer on again": "Attendez 5 minutes avant de rallumer",
}
HEADER = (
    "Language: fr\nContent-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=n>1;"
)
POLISH = "nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;"
SCHEMAS = Path(os.environ.get("XLIFF_SCHEMAS", "/usr/share/php/Symfony/Component/Translation"))


def capitals(text):
    return re.sub(
        r"<[^<>]*>|%\S+|\{\w+\}|&\w+;|(\w)", lambda m: m[0].upper() if m[1] else m[0], text
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = toy.make_project(tmp_path_factory.mktemp("files"))
    for pair in MEMORY.items():
        toy.send(folder, *pair)
    project = open_project(folder)
    with project.ledger() as ledger:
        set_term(ledger, "en", "folder", "dossier")
    return project


@pytest.fixture(scope="module")
def fill(project):
    def fill(name, content, engine=capitals):
        fill.path, fill.asked, output = project.root / name, [], io.BytesIO()
        fill.path.parent.mkdir(parents=True, exist_ok=True)
        fill.path.write_bytes(content if isinstance(content, bytes) else content.encode())

        def translate(texts):
            fill.asked += texts
            return [Translation(engine(text)) for text in texts]

        with pretranslator(project, "smt", translate, memory=True) as files:
            fill.analysis = files.file(fill.path, output)
        fill.path.write_bytes(made := output.getvalue())
        return made if isinstance(content, bytes) else made.decode()

    return fill


def units(path, text=None, **flags):
    if text is not None:
        path.write_bytes(text.encode())
    found = read_units([path], Reading("en", "fr", print, **flags))
    return [(one.target, one.fault, one.mt, one.mt_origin) for one in found]


def po(body, header=HEADER):
    lines = "".join(f'"{line}\\n"\n' for line in header.split("\n"))
    return f'msgid ""\nmsgstr ""\n{lines}\n{body}'


def entries(*sources):
    return "".join(f'msgid "{source}"\nmsgstr ""\n\n' for source in sources)


def version_1(body, languages='source-language="en" target-language="fr"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="1.2" '
        'xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" '
        'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n'
        f'<file original="a" datatype="html" {languages}><body>\n{body}\n</body></file></xliff>\n'
    )


def version_2(body):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="f">{body}</file></xliff>'
    )


def unit(source, rest="", outer="", id="u"):
    return f'<trans-unit id="{id}"{outer}><source>{source}</source>{rest}</trans-unit>'


def target_of(text):
    return re.search("<target[^>]*>(.*?)</target>", text, re.DOTALL)[1]


def marks(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in enumerate(texts, 1))


PLURAL = '#, c-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
FULL = {
    "a.po": po(
        '#: a.c\nmsgid "Tea"\nmsgstr  "Thé" \n\n\n#~ msgid "a"\n#~ msgstr ""\n# end', "X: y"
    ),
    "a.pot": po("", "Content-Type: text/plain; charset=CHARSET"),
    "a.xlf": "\n"
    + version_1(unit("A&#x1;", "<target>é</target><!-- c -->"), "source-language='en'"),
    "a.md": "```\ncode\n```\n\n---\n",
    "a.txt": "12\n\n",
}
SAVED = {
    "lf": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16le": lambda text: f"\ufeff{text}".encode("utf-16le"),
    "utf-16be": lambda text: f"\ufeff{text}".encode("utf-16be"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_with_nothing_to_fill_comes_back_byte_for_byte(fill, save):
    for name, text in FULL.items():
        assert fill(name, save(text)) == save(text)
        assert not fill.asked


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_only_what_is_filled_changes(fill, save):
    # Longer than one piece of the file, once.
    many = 900 if save is SAVED["crlf"] else 2
    kept = (
        '#: a.c\nmsgid  "Téa"\nmsgstr ""\n"Th\\303\\251"  \n\n\n#~ msgid "a"\n#~ msgstr ""\n\n'
        * many
    )
    before = '# mine\n#: b.c\n#, c-format\n#| msgid "x"\nmsgid "Gó"\nmsgstr ""\n'
    after = (
        '# mine\n# freshmt smt, for msgstr of 24ec: "GÓ"\n#: b.c\n#, fuzzy, c-format\n'
        '#| msgid "x"\nmsgid "Gó"\nmsgstr "GÓ"\n'
    )
    assert fill("a.po", save(po(kept + before + kept))) == save(po(kept + after + kept))

    kept = unit("é&#xB;\x02<![CDATA[<]]>", "\n <target  a='>' >b</target ><!-- <c> -->") * many
    before = unit("Gó&#1;", "\n <target  xml:lang='fr' />\n")
    after = unit(
        "Gó&#1;",
        "\n <target  xml:lang='fr' state=\"needs-review-translation\" "
        'state-qualifier="leveraged-mt">GÓ</target>'
        '\n <alt-trans origin="freshmt smt"><target>GÓ</target></alt-trans>\n',
    )
    made = fill("a.xlf", save(version_1(kept + before + kept)))
    assert made == save(version_1(kept + after + kept))
    assert fill("a.txt", save("a\n\n 1\nb")) == save("A\n\n 1\nB")


def test_an_8_bit_file_keeps_its_encoding(fill):
    def quoting(text):
        return f"“{text}”" if text == "b" else "é"

    file = version_1(unit("b", "<note>é</note>")).replace("UTF-8", "ISO-8859-1")
    made = fill("a.xlf", file.encode("latin-1"), quoting).decode("latin-1")
    assert (target_of(made), "<note>é</note>" in made) == ("&#8220;b&#8221;", True)
    file = po(entries("a", "b"), HEADER.replace("UTF-8", "ISO-8859-1"))
    assert fill("a.po", file.encode(), quoting).endswith(b'"\xe9"\n\nmsgid "b"\nmsgstr ""\n\n')
    assert (fill.analysis.left_empty, "msgconv" in fill.analysis.warnings[0]) == (1, True)
    made = fill("a.po", po(entries("a"), HEADER.replace("UTF-8", "ASCII")), quoting)
    assert "charset=UTF-8" in made and 'msgstr "é"' in made


def test_exact_then_fuzzy_then_mt_and_the_analysis(fill):
    sources = {
        "Tea & milk": ("Thé & lait", "memory"),
        LONG.format("view"): (MEMORY[LONG.format("page")], "fuzzy"),
        # These matches lack a term, lack a placeholder, and have another number.
        LONG.format("folder"): None,
        LONG.format("%s"): None,
        "Wait 10 minutes before you switch the scanner on again": None,
        "Open the menu and then choose the tab that we need to see": None,
        "Something new": None,
    }
    fill("a.po", po(entries(*sources, "Something  new", "translator-credits")))
    expected = [found or (capitals(source), "smt") for source, found in sources.items()]
    assert [(one[0], one[3]) for one in units(fill.path)][:-1] == expected
    bands = {name: (one.segments, one.words) for name, one in fill.analysis.bands.items()}
    assert bands == {
        **{"exact": (1, 2), "repeats": (1, 2), "95-99": (0, 0)},
        **{"85-94": (4, 49), "75-84": (1, 13), "mt": (1, 2)},
    }
    assert fill.analysis.filled == {"memory": 1, "fuzzy": 1, "mt": 6}


@pytest.mark.parametrize(
    ("text", "language", "count"),
    [
        ("It isn't <b>e-mail</b> – %s!", "en", (4, 17)),
        ("我们保存了PDF文件。", "zh", (5, 11)),
        ("ファイルを保存します", "ja", (5, 10)),
    ],
)
def test_words_and_characters(text, language, count):
    found = count_of(text, language)
    assert (found.words, found.characters) == count


def test_plurals_follow_the_files_own_rule(fill):
    other = PLURAL.replace("file", "dog")
    made = polib.pofile(fill("a.po", po(f"{PLURAL}\n{other}", f"Plural-Forms: {POLISH}")))
    assert [list(entry.msgstr_plural.values()) for entry in made] == [
        ["%d fichier", "%d fichiers", "%d fichiers"],
        ["%d DOG", "%d DOGS", "%d DOGS"],
    ]
    assert fill.asked == ["1 dog", "3 dogs", "5 dogs"]
    assert "fuzzy 99%, for msgstr[1]" in made[0].tcomment
    made = polib.pofile(fill("a.po", po(other, "Plural-Forms: nplurals=1; plural=0;")))
    assert made[0].msgstr_plural == {0: "%d DOGS"}
    russian = POLISH.replace("n==1", "n%10==1 && n%100!=11")
    fill("a.po", po(other.replace('"%d dog"', '"One dog"'), f"Plural-Forms: {russian}"))
    assert fill.asked[0] == "21 dogs"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
def test_a_template_becomes_a_catalogue_whose_drafts_outlast_gettexts_tools(fill):
    header = (
        "Project-Id-Version: a\nPO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\nMIME-Version: 1.0\n"
        "Last-Translator: FULL NAME <EMAIL@ADDRESS>\nLanguage-Team: LANGUAGE <LL@li.org>\n"
        "Language: \nContent-Type: text/plain; charset=CHARSET\nContent-Transfer-Encoding: 8bit\n"
        "Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;"
    )
    long = 'Say \\"it\\"\\n' + "well-known word " * 12
    template = "#, fuzzy\n" + po(entries("Tea & milk", long) + PLURAL, header)
    made = fill("a.pot", template)
    catalogue, newer = fill.path.with_name("b.po"), fill.path.with_name("b.pot")
    catalogue.write_text(made)
    done = subprocess.run(["msgfmt", "-cf", "-o-", catalogue], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert '"Language: fr\\n"' in made and re.search(r"nplurals=\d; plural=\(", made)
    assert all(one.isfuzzy() for one in toolkit_po.pofile(made.encode()).units[1:])

    drafts = units(catalogue)
    assert [(mt, fault) for _, fault, mt, _ in drafts] == [(d[0], "not confirmed") for d in drafts]
    assert units(catalogue, unconfirmed=True) == drafts
    assert units(catalogue, str(polib.pofile(made))) == drafts
    newer.write_text(template.replace("milk", "milks"))
    catalogue.write_text(made)
    merged = subprocess.run(["msgmerge", "-q", catalogue, newer], capture_output=True, text=True)
    # The first entry has another source now, so its draft is no longer that source's.
    assert units(catalogue, merged.stdout) == [
        ("Thé & lait", "not confirmed", None, None),
        *drafts[1:],
    ]


CODES = {
    "pairs change places": (
        '<g id="1">a</g> <g id="2">b</g>',
        lambda text: " ".join(re.findall("<g.*?</g>", text)[::-1]),
        '<g id="2">b</g> <g id="1">a</g>',
    ),
    "the memory's": (
        'Press <bpt id="1">{}</bpt>Save<ept id="1">{}</ept> now<x id="2"/>',
        None,
        '<x id="2"/>Appuyez sur <bpt id="1">{}</bpt>Enregistrer<ept id="1">{}</ept>',
    ),
    "words in a code": (
        """<bpt id="1">&lt;a title="t"&gt;&lt;b&gt;</bpt>a<ept id="1">&lt;/b&gt;&lt;/a&gt;</ept>""",
        capitals,
        """<bpt id="1">&lt;a title="t"&gt;&lt;b&gt;</bpt>A<ept id="1">&lt;/b&gt;&lt;/a&gt;</ept>""",
    ),
    "text like a code": (
        '%s <ph id="1">%s</ph> &lt;x/&gt; a',
        capitals,
        '%s <ph id="1">%s</ph> &lt;x/&gt; A',
    ),
    "protected": (
        'a <mrk mtype="protected">b</mrk> <mrk mtype="term">c</mrk>',
        capitals,
        'A <mrk mtype="protected">b</mrk> C',
    ),
    "characters": (
        'isn<ph id="1">&amp;#39;</ph>t<ph id="2">\n</ph>a',
        lambda t: t.replace("'", ""),
        'isnt<ph id="2">\n</ph>a',
    ),
}


@pytest.mark.parametrize(("source", "engine", "target"), CODES.values(), ids=CODES)
def test_inline_codes_are_the_sources_own_elements(fill, source, engine, target):
    assert target_of(fill("a.xlf", version_1(unit(source)), engine)) == target


@given(st.lists(st.integers(0, 8), max_size=9) | st.permutations(range(7)))
def test_whatever_an_engine_does_with_codes_the_file_is_sound(fill, order):
    def engine(text):
        pieces = [*re.findall("<[^>]*>|[^<]+", text), "<&"]
        return "".join(pieces[n % len(pieces)] for n in order)

    file = version_1(unit('<g id="1"><g id="2">a</g><x id="3"/></g><ph id="4">%s</ph>'))
    target = etree.fromstring(fill("a.xlf", file, engine).encode()).find(".//{*}target")
    if target is None:
        assert fill.analysis.left_empty == len(fill.analysis.warnings) == 1
    else:
        assert sorted(code.get("id") for code in target.iterdescendants()) == list("1234")


def test_what_is_locked_or_has_text_stays(fill):
    def trados(seg):
        sides = f"<seg-source>{marks('a')}</seg-source><target>{marks('')}</target>"
        return unit("a", f'{sides}<sdl:seg-defs><sdl:seg id="1" {seg}/></sdl:seg-defs>')

    file = version_1(
        unit("a", outer=' translate="no"')
        + f'<group translate="no">{unit("a")}</group>'
        + unit("a", outer=' approved="yes"')
        + unit("a", '<target state="final"/>')
        + unit("a", '<target state="new">a</target>')
        + unit("a", "<target/>", ' mq:status="NotStarted" mq:locked="locked"')
        + trados('locked="true"')
        + trados('conf="Translated"')
    )
    assert (fill("a.xlf", file), fill.analysis.kept) == (file, 8)


def test_trados(fill):
    locked = unit("Acme", outer=' translate="no"', id="lockTU_a")
    sources = marks("Tea &amp; milk", 'Ask <x id="locked1" xid="lockTU_a"/>', "c")
    segs = '<sdl:seg id="1"/><sdl:seg id="2" origin="source"/><sdl:seg id="3" locked="true"/>'
    rest = f'<seg-source><g id="9">{sources}</g></seg-source><sdl:seg-defs>{segs}</sdl:seg-defs>'
    made = fill("a.sdlxliff", version_1(locked + unit("x", rest)))
    own = re.search('<x id="(locked\\d+)" xid="([^"]*)"/>', target_of(made))
    assert target_of(made) == f'<g id="9">{marks("Thé &amp; lait", f"ASK {own[0]}", "")}</g>'
    assert own[2] != "lockTU_a" and locked + locked.replace("lockTU_a", own[2]) in made
    exact = 'conf="Draft" origin="tm" origin-system="freshmt memory" percent="100">'
    assert f'<sdl:seg id="1" {exact}' in made and "alt-trans" not in made
    assert [one[1] for one in units(fill.path)] == ["not confirmed"] * 2 + ["not translated"]

    # As Trados saves an edit.
    edited = re.sub(
        '<sdl:seg id="2" (origin="mt") conf="Draft"(.*?)</sdl:seg>',
        r'<sdl:seg id="2" conf="Translated" origin="interactive"><sdl:prev-origin \1\2'
        "</sdl:prev-origin></sdl:seg>",
        made.replace("ASK <x", "Voir <x"),
    )
    assert units(fill.path, edited.replace("Draft", "Translated"))[:2] == [
        ("Thé & lait", None, "Thé & lait", "memory"),
        ("Voir <x/>", None, "ASK <x/>", "smt"),
    ]
    theirs = re.sub("<sdl:value.*?</sdl:value>", "", made.replace("freshmt memory", "Acme"))
    assert units(fill.path, theirs)[0][2:] == ("Thé & lait", "memory")


def test_memoq(fill):
    row = '<target xml:space="preserve"></target>', ' mq:status="NotStarted" mq:locked="no"'
    made = fill("a.mqxliff", version_1(unit("a", *row) + unit(LONG.format("tab"), *row)))
    assert 'mq:status="MachineTranslated" mq:locked="no">' in made
    assert 'mq:status="PreTranslated" mq:locked="no" mq:percent="92">' in made
    assert [one[1] for one in units(fill.path)] == ["not confirmed"] * 2
    edited = re.sub(r'status="\w+"', 'status="ManuallyConfirmed"', made.replace(">A<", ">à<", 1))
    match = MEMORY[LONG.format("page")]
    assert units(fill.path, edited) == [("à", None, "A", "smt"), (match, None, match, "fuzzy")]


STANDARD = {
    "1.2": version_1(
        unit('a <bx id="1" rid="r"/>b<ex id="2" rid="r"/>', "<note>n</note>", id="1")
        + unit(
            "Tea &amp; milk",
            '<target state="new"/><alt-trans><target>c</target></alt-trans>',
            id="2",
        )
        + unit("x", f"<seg-source>{marks('d', LONG.format('tab'))}</seg-source>", id="3"),
        'source-language="en"',
    ),
    "2.0": version_2(
        '<unit id="1"><originalData><data id="d">%s</data></originalData>'
        '<segment><source>a <pc id="s1">b</pc><ph id="2" dataRef="d"/></source></segment></unit>'
        '<unit id="2"><notes><note>n</note></notes>'
        '<segment id="t" state="translated"><source>Tea &amp; milk</source><target/></segment>'
        "<ignorable><source> </source></ignorable><segment><source>d</source></segment></unit>"
        '<unit id="3"><m:matches xmlns:m="urn:oasis:names:tc:xliff:matches:2.0">'
        '<m:match ref="#t" type="mt"><source>e</source><target>f</target></m:match></m:matches>'
        f'<segment id="t"><source>{LONG.format("tab")}</source></segment></unit>'
    ),
}


@pytest.mark.parametrize("version", STANDARD)
def test_xliff_drafts_are_learnt_only_once_confirmed_or_edited(fill, version):
    made = fill("a.xlf", STANDARD[version])
    drafts = units(fill.path)
    assert [one[3] for one in drafts] == ["smt", "memory", "smt", "fuzzy"]
    assert all(fault == "not confirmed" and mt == target for target, fault, mt, _ in drafts)
    assert units(fill.path, unconfirmed=True) == drafts
    assert units(fill.path, re.sub(' state(-qualifier)?="[^"]*"', "", made)) == drafts
    confirmed = re.sub(' state="[^"]*"', ' state="translated"', made)
    assert units(fill.path, confirmed) == [(one[0], None, *one[2:]) for one in drafts]
    assert fill("a.xlf", made) == made

    store = (toolkit_xliff.xlifffile if version == "1.2" else toolkit_xliff2.Xliff2File).parsestring
    assert "Thé & lait" in [str(one.target) for one in store(made.encode()).units]


@pytest.mark.parametrize(("version", "name"), [("1.2", "1.2-strict"), ("2.0", "2.0")])
def test_xliff_is_valid_against_the_oasis_schemas(fill, version, name):
    schemas = [*SCHEMAS.rglob("matches.xsd")] if version == "2.0" else []
    if not (schemas := schemas or [*SCHEMAS.rglob(f"xliff?core?{name}.xsd")]):
        pytest.skip("needs OASIS's schemas: install php-symfony-translation, or set XLIFF_SCHEMAS")

    class Local(etree.Resolver):
        def resolve(self, url, _, context):
            if url.endswith("/xml.xsd"):
                return self.resolve_filename(str(next(SCHEMAS.rglob("xml.xsd"))), context)

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(Local())
    made = etree.fromstring(fill("a.xlf", STANDARD[version]).encode())
    etree.XMLSchema(etree.parse(schemas[0], parser)).assertValid(made)
    assert made.get("trgLang") or made[0].get("target-language") == "fr"


def test_a_documents_segments_are_looked_up_one_by_one_and_never_fuzzily(fill):
    near = LONG.format("view")
    made = fill("a.md", f"# Tea & milk\n\nSee **this**\nand `ls`.\n\n- {near}\n- [a](b.md)\n")
    assert made == f"# Thé & lait\n\nVoir `ls` et **ceci**.\n\n- {near.upper()}\n- [A](b.md)\n"
    assert [one.segments for one in fill.analysis.bands.values()] == [2, 0, 0, 1, 0, 1]
    page = '<meta charset="windows-1252"><p>%d files</p><p title="é">ÿ<code>b</code></p>'
    made = fill("a.html", page.encode("cp1252"), lambda text: capitals(text).replace("Ÿ", "Ж"))
    assert made.decode("cp1252").endswith('%d fichiers</p><p title="É">&#1046;<code>b</code></p>')


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.po", po(entries("a"), "Language: de"), "into de, which this project does not"),
        ("de/LC_MESSAGES/a.po", po(entries("a"), "Language: "), "into de"),
        ("a.po", po('msgid "a"\n\nmsgid "b"\nmsgstr ""'), "line 9: not valid PO"),
        ("a.xlf", version_1("", 'source-language="fr" target-language="en"'), "fr into en"),
        ("a.xlf", version_1(unit("a"))[:-9], "line 5: not well-formed"),
        ("a.xlf", "<tmx/>", "is not XLIFF"),
        ("a.txt", po(entries("a")), "holds two languages"),
        ("a.md", b"caf\xe9", "line 1: not UTF-8"),
        ("a.docx", "", "files named .po"),
    ],
)
def test_bad_input_is_named(fill, name, content, cause):
    with pytest.raises(InputError, match=cause):
        fill(name, content)
