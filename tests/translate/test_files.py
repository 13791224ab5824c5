"""Files out. The memory and the glossary are real; the engine writes its text in capitals."""

import re
import shutil
import subprocess

import polib
import pytest
from translate.storage import po as toolkit_po

from filling import HEADER, LONG, MEMORY, capitals, entries, po, target_of, unit, units, version_1
from freshmt.errors import InputError
from freshmt.formats.reading import read_units
from freshmt.formats.units import Reading
from freshmt.translate.analysis import count_of

POLISH = "nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;"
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


def test_a_catalogue_with_an_empty_header_or_none_gets_one(fill):
    for start in ("", entries("")):
        made = fill("a.po", start + entries("é"))
        assert (made.count('msgid ""'), "charset=UTF-8" in made) == (1, True)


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
    fill("a.po", po(PLURAL.replace("%d", "Cat &amp;"), f"Plural-Forms: {POLISH}"))
    assert fill.asked == ["Cat &amp; file", "Cat &amp; files"]
    russian = POLISH.replace("n==1", "n%10==1 && n%100!=11")
    fill("a.po", po(other.replace('"%d dog"', '"One dog"'), f"Plural-Forms: {russian}"))
    assert fill.asked[0] == "21 dogs"


def test_each_plural_form_is_learnt_and_comes_back(fill):
    def entry(*forms):
        lines = "".join(f'msgstr[{n}] "{form}"\n' for n, form in enumerate(forms))
        return po(f'msgid "%s cat"\nmsgid_plural "%s cats"\n{lines}', f"Plural-Forms: {POLISH}")

    edited = fill("a.po", entry("", "", "")).replace("#, fuzzy\n", "")
    fill.path.write_text(edited.replace('[1] "%s CATS', '[1] "%s koty'))
    found = [one[:2] + one[4:5] for one in read_units([fill.path], Reading("en", "fr", print))]
    assert found[2] == ("3 cats", "3 koty", "3 CATS")
    assert [one[0] for one in found] == ["%s cat", "%s cats", "3 cats"]
    made = fill("a.po", po(PLURAL.replace("file", "page"), f"Plural-Forms: {POLISH}"))
    assert re.search(r'memory 100%, for msgstr\[1\] of \w+: "%d strony"', made)
    assert fill.asked == ["1 page", "5 pages"]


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
    assert units(catalogue, unconfirmed=True) == units(catalogue)


def test_a_documents_segments_are_looked_up_one_by_one_and_never_fuzzily(fill):
    near = LONG.format("view")
    made = fill("a.md", f"# Tea & milk\n\nSee **this**\nand `ls`.\n\n- {near}\n- [a](b.md)\n")
    assert made == f"# Thé & lait\n\nVoir `ls` et **ceci**.\n\n- {near.upper()}\n- [A](b.md)\n"
    assert [one.segments for one in fill.analysis.bands.values()] == [2, 0, 0, 1, 0, 1]
    assert fill("a.html", "<p>Tea&nbsp;&amp; milk</p>") == "<p>Thé &amp; lait</p>"
    page = '<meta charset="windows-1252"><p>%d files</p><p title="é">ÿ<code>b</code></p>'
    made = fill("a.html", page.encode("cp1252"), lambda text: capitals(text).replace("Ÿ", "Ж"))
    assert made.decode("cp1252").endswith('%d fichiers</p><p title="É">&#1046;<code>b</code></p>')


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.po", po(entries("a"), "Language: de"), "into de, which this project does not"),
        ("pt_BR.po", po(entries("a"), "X: y"), "into pt_BR"),
        ("a.po", po(entries("a"), "Language: en"), "source language. .* name it .pot"),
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
