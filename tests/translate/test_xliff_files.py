"""XLIFF out: inline codes, locks, and each tool's marks."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from translate.storage import xliff as toolkit_xliff
from translate.storage import xliff2 as toolkit_xliff2

from filling import (
    LONG,
    MEMORY,
    capitals,
    marks,
    target_of,
    unit,
    units,
    version_1,
    version_2,
)

SCHEMAS = Path(os.environ.get("XLIFF_SCHEMAS", "/usr/share/php/Symfony/Component/Translation"))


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


def test_text_between_markers_that_say_not_to_translate_it_stays(fill):
    sources = (
        '<sm id="t" type="term"/>a<em startRef="t"/> <sm id="m" translate="no"/>b &amp; c',
        'd <pc id="p">e</pc><em startRef="m"/> f',
    )
    segments = "".join(f"<segment><source>{one}</source></segment>" for one in sources)
    made = fill("a.xlf", version_2(f'<unit id="u">{segments}</unit>'))
    targets = re.findall("<target>(.*?)</target></segment>", made.partition("</mtc:matches>")[2])
    assert targets == ["A b &amp; c", 'd <pc id="p">e</pc> F']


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
