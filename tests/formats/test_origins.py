"""Where each pair of a bilingual file comes from: document, id, user, time and MT."""

import pytest

from formats.test_bilingual import EN, ENTRY, FR, po, unit, xliff

MAY = 1714564800  # 2024-05-01 12:00 UTC
GUID = "2b743eb4-4658-4592-a43e-d5bb8d2d7987"


def origins(read, name, content, **flags):
    read(name, content, **flags)
    return [each.origin for each in read.units]


def in_document(name, body):
    return xliff(body).replace("<file", f'<file original="{name}"')


def test_tmx_origins(read):
    made = 'creationid="Ann" creationdate="20240501T120000Z"'
    changed = 'changeid="Bo" changedate="20240501T120001Z"'
    units = [
        f'<tu tuid="7" {made}>{EN}{FR}</tu>',
        f"<tu {made} {changed}>{EN}{FR}</tu>",
        f"<tu {made}>{EN}{FR.replace('<tuv', f'<tuv {changed}')}</tu>",
        f"<tu>{EN.replace('<tuv', f'<tuv {changed}')}{FR}</tu>",
        f'<tu tuid="8" changedate="May"><prop type="x-document">a.doc</prop>{EN}{FR}</tu>',
        f'<tu tuid="9">{EN}{FR}{FR}</tu>',
    ]
    file = f"<tmx><header {made}/><body>{''.join(units)}</body></tmx>"
    assert origins(read, "a.tmx", file) == [
        (None, "7", "Ann", MAY),
        *[(None, None, "Bo", MAY + 1)] * 2,
        (None,) * 4,
        ("a.doc", None, None, None),
        *[(None,) * 4] * 2,
    ]


def test_a_catalogues_date_is_not_its_entries(read):
    header = "PO-Revision-Date: 2024-05-01 12:00+0000\nLast-Translator: Ann"
    assert origins(read, "a.po", po(ENTRY, header)) == [(None,) * 4]


@pytest.mark.parametrize(
    ("original", "name", "place"),
    [
        ("shop.json", "cart.empty", ("shop.json", "cart.empty")),
        ("a.docx", GUID, ("a.docx", GUID)),
        ("a.docx", "AbcDefGhiJklMno1_dc2:0", ("a.docx", "AbcDefGhiJklMno1_dc2:0")),
        *(("a.docx", n, ("a.docx", None)) for n in ("1", "tu1", "p1_s2", "a.b[0]", "title", "")),
        *(
            (original, "cart.empty", (None, "cart.empty"))
            for original in ("file.ext", "messages", "ng2.template", "app/en-US.json", "")
        ),
    ],
)
def test_only_a_lasting_id_names_a_segment(read, original, name, place):
    file = in_document(original, unit("A", "a").replace('id="1"', f'id="{name}"'))
    assert origins(read, "a.xlf", file)[0][:2] == place


def test_no_two_pairs_of_a_file_have_one_place(read):
    body = (unit("A", "a") + unit("B", "b")).replace('id="1"', 'id="cart.empty"')
    german = in_document("a.json", body).replace("fr-FR", "de").removesuffix("</xliff>")
    file = german + in_document("a.json", body).partition(">")[2]
    assert [each[:2] for each in origins(read, "a.xlf", file)] == [
        *[(None, None)] * 2,
        *(("a.json", "cart.empty"), ("a.json", None)),
    ]


def test_each_tools_user_and_date(read):
    marks = '<mrk mtype="seg" mid="1">A</mrk><mrk mtype="seg" mid="2">B</mrk>'
    body = f"""<trans-unit id="{GUID}"><seg-source>{marks}</seg-source><target>{marks}</target>
    <sdl:seg-defs><sdl:seg id="1"><sdl:value key="created_by">Bo</sdl:value>
    <sdl:value key="last_modified_by">Ann</sdl:value>
    <sdl:value key="modified_on">05/01/2024 12:00:00</sdl:value></sdl:seg><sdl:seg id="2"/>
    </sdl:seg-defs></trans-unit>"""
    memoq = f'q:segmentguid="{GUID}" q:lastchanginguser="Cy"'
    body += unit("A", "a", f'{memoq} q:lastchangedtimestamp="2024-05-01T12:00:00Z"')
    body += unit("A", "a", 'q:lastchangedtimestamp="0001-01-01T00:00:00Z"')
    body += unit("A", "a", f'm:modified-by="12" m:modified-at="{MAY}000"')
    assert origins(read, "a.xlf", in_document("a.docx", body)) == [
        ("a.docx", f"{GUID}/1", "Ann", MAY),
        ("a.docx", f"{GUID}/2", None, None),
        ("a.docx", GUID, "Cy", MAY),
        ("a.docx", None, None, None),
        ("a.docx", None, "12", MAY),
    ]


@pytest.mark.parametrize(
    ("tag", "attributes", "mt"),
    [
        ("alt-trans", 'origin="machine-trans"', "b"),
        ("alt-trans", 'origin="MT"', "b"),
        ("alt-trans", 'extype="MACHINE-TRANSLATION"', "b"),
        ("q:insertedmatch", 'matchtype="1"', "b"),
        ("q:insertedmatch", 'matchtype="0"', "b"),
        ("alt-trans", 'origin="memsource-tm"', None),
    ],
)
def test_mt_is_kept_and_shows_whether_a_suggestion_was_edited(read, tag, attributes, mt):
    offer = f"<{tag} {attributes}><target>b</target></{tag}>"
    state = 'state="translated" state-qualifier="mt-suggestion"'
    read("a.xlf", xliff(unit("A", "a", "", state, offer) + unit("A", "b", "", state, offer)))
    assert [(each.mt, bool(each.fault)) for each in read.units] == [(mt, not mt), (mt, True)]


def test_xliff_2_origins_and_mt(read):
    file = """<xliff version="2.0" srcLang="en" trgLang="fr" xmlns:c="urn:matches">
    <file id="f" original="shop.json"><unit id="cart.empty"><c:matches>
    <c:match ref="#s1" type="tm"><target>tm</target></c:match>
    <c:match ref="#s1" type="mt"><target>first</target></c:match>
    <c:match ref="#m1" type="mt"><target>second</target></c:match>
    <c:match ref="#m2" type="mt"><target>a part</target></c:match></c:matches>
    <segment id="s1"><source>A</source><target>a</target></segment>
    <segment><source><mrk id="m1">B</mrk></source><target>b</target></segment>
    <segment state="translated" subState="x:mt-suggestion">
    <source><mrk id="m2">C</mrk> D</source><target>c</target></segment></unit>
    <unit id="cart.full"><segment><source>E</source><target>e</target></segment></unit>
    </file></xliff>"""
    read("a.xlf", file)
    assert [(each.origin.segment, each.mt, each.fault) for each in read.units] == [
        ("cart.empty/s1", "first", None),
        (None, "second", None),
        (None, None, "not confirmed"),
        ("cart.full", None, None),
    ]
