"""Glossaries as people save them."""

from pathlib import Path

import pytest
from openpyxl import Workbook

from freshmt.errors import InputError
from freshmt.formats.glossary import read_glossary
from freshmt.formats.units import Reading

CASES = Path(__file__).with_name("cases")
USUAL = {"layer": "Ebene", "Open House": ""}
NAMES = {"Draw": "", "Open House": ""}


def read(path, target="de", **options):
    found = read_glossary(path, Reading("en", target, lambda _: None, **options))
    entries = {entry.source: entry.target for entry in found.entries}
    return entries, [(row.line, row.fault) for row in found.set_aside]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="terms.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "layer,Ebene\nOpen House,\n",
        "Open House\nlayer;Ebene\n",
        "layer,Ebene,\nOpen House,,a product\n",
        "T1,layer,Ebene\nT2,Open House,\n",
        "en-US,de-DE\r\nlayer,Ebene\r\nOpen House\r\n",
        "Our terms\n\nDeutsch;Note;Englisch\nEbene;in Draw, Impress;layer\n;;Open House\n",
        "Term;Definition;Translation\nlayer;flat, clear;Ebene\nOpen House;a, b;\n",
        "ID,SourceTerm,target_term\n1, layer ,Ebene\n2,Open House,\n",
        "Term (EN),Term (FR),Term (DE)\nlayer,calque,Ebene\nOpen House,,\n",
        "en,de,Do not translate\nlayer,Ebene,no\nOpen House,Offenes Haus,x\n",
        "en,EN status,de,French status\nlayer,deprecated,Ebene,forbidden\nOpen House,,,\n",
    ],
)
def test_tables(saved, text):
    assert read(saved(text)) == (USUAL, [])


def test_omegats_and_excels_text_files(saved):
    omegat = "# Glossary in tab-separated format\nlayer\tEbene\tin Draw\nOpen House\n"
    assert read(saved(omegat, "glossary.txt")) == (USUAL, [])
    assert read(saved("en\tde\nlayer\tEbene\nOpen House\t\n", "a.txt", "utf-16")) == (USUAL, [])


@pytest.mark.parametrize("heading", ["", "Term\n", "English\n", "Do not translate\n", "Names\n"])
def test_one_column_is_names(saved, heading):
    assert read(saved(f"{heading}Draw\nOpen House\n")) == (NAMES, [])


def test_columns_can_be_named(saved):
    file = saved("Name,Kind\nDraw,program\nOpen House,event\n")
    assert read(file, columns=("name",)) == (NAMES, [])
    assert read(file, columns=("Kind", "Name"))[0] == {"program": "Draw", "event": "Open House"}


def test_a_term_may_look_like_a_heading(saved):
    assert read(saved("source,Quelle\nlayer,Ebene\n"))[0] == {"source": "Quelle", "layer": "Ebene"}


def test_rows_that_state_their_languages(saved):
    entries, aside = read(saved("layer,Ebene,EN,DE\nlayer,calque,EN,FR\nFolie,slide,DE,EN\n"))
    assert entries == {"layer": "Ebene", "slide": "Folie"}
    assert aside == [(2, "in other languages (EN to FR)")]


def test_synonyms_in_a_cell(saved):
    entries, _ = read(saved("en,de\nlayer|overlay,Ebene; Lage\n"))
    assert entries == {"layer": "Ebene", "overlay": "Ebene"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "English,French\nlayer,calque\n", "no header names both en and de"),
        ("a.csv", "Term,Definition\nlayer,a sheet\n", "no header names both en and de"),
        ("a.csv", "Draw,,a program\nOpen House,,an event\n", "which are the targets"),
        ("a.tsv", "layer;Ebene\nslide;Folie\n", "see --delimiter"),
        ("a.tmx", "<tmx/>", "CSV, TSV, xlsx or TBX"),
        ("a.tbx", "<martif/>", "has no TBX entry"),
    ],
)
def test_what_would_be_misread_is_refused(saved, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(text, name))


def test_bad_rows_are_set_aside_with_their_lines(saved):
    rows = ["en,de,Status", "layer,Ebene,preferred", "layer,Lage,", "brush,Bürste,Do not use"]
    rows += [",leer,", f"{'a' * 201},b,", "cell,#N/A,", "bold,<b>fett,", "a,b,c,d"]
    assert read(saved("\n".join(rows))) == (
        {"layer": "Ebene"},
        [
            (3, "another target is used (line 2)"),
            (4, "marked as not to be used"),
            (5, "the source term is empty"),
            (6, "a term is longer than 200 characters"),
            (7, "a spreadsheet error"),
            (8, "the target has a tag or placeholder, <b>"),
            (9, "more cells than columns"),
        ],
    )


def test_a_workbooks_sheets(tmp_path):
    book = Workbook()
    sheets = {
        "Terms": [["English", "German"], ["layer", "Ebene"], ["half", 0.5]],
        "Names": [["Do not translate"], ["Open House"]],
        "Contacts": [["Ann", "Berlin"]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert read(tmp_path / "terms.xlsx") == (USUAL, [(3, "not stored as text")])


def test_tbx_of_2008():
    assert read(CASES / "terms-2008.tbx") == (
        USUAL | {"overlay": "Ebene", "font size": "Schriftgröße"},
        [(22, "marked as not to be used"), (26, "no de term")],
    )


@pytest.mark.parametrize(("target", "size"), [("de", "Größe"), ("de-CH", "Grösse")])
def test_tbx_of_2019_gives_the_closest_region(target, size):
    entries = {"color": "Farbe", "colour": "Farbe", "size": size}
    assert read(CASES / "terms-2019.tbx", target) == (entries, [])


def test_tbx_of_other_languages():
    with pytest.raises(InputError, match="the file has de, de-CH, en, en-GB, en-US"):
        read(CASES / "terms-2019.tbx", "it")
