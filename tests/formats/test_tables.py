import csv
import datetime
import gzip
import io
import json
import lzma

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshmt.errors import InputError
from freshmt.text.normalize import normalize

PAIRS = [
    ("One café, please; thanks.", "Un café, s’il vous plaît ; merci."),
    ('"Hi," he said.', "« Salut », dit-il."),
    ("a ||| [b] <s> &amp; @-@ %s {name}", "a ||| [c] </s> &amp; @-@ %s {name}"),
    ("Two lines", "Deux lignes"),
]
ROWS = [["en", "fr"], *map(list, PAIRS[:-1]), ["Two\nlines", "Deux\r\nlignes"]]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


TITLED = [["Job 7, week 2"], ["Source: English", "Target: French"], [], ["", ""]]
NUMBERED = [[n or "ID", target, "", source] for n, (source, target) in enumerate(ROWS)]
SAVED = {
    "plain.csv": saved(ROWS),
    "semicolons.csv": saved(ROWS, delimiter=";").encode("utf-8-sig"),
    "hint.csv": "sep=|\r\n" + saved(ROWS, delimiter="|"),
    "titled.csv": saved([*TITLED, *NUMBERED[:2], [], ["", "", "", ""], *NUMBERED[2:]]),
    "stated.csv": saved([["Source language", "English", "Target language", "French"], *NUMBERED]),
    "languages.csv": saved(
        [["src_lang", "tgt_lang", "src", "tgt"], *(["en", "fr", *row, ""] for row in ROWS[1:])]
    ),
    "joined.csv": saved(ROWS[:3]) + "\ufeff" + saved(r[::-1] for r in [ROWS[0], *ROWS[3:]]),
    "mac.csv": saved([ROWS[0], *PAIRS], lineterminator="\r"),
    "bare.csv": saved(ROWS[1:], delimiter=";"),
    "packed.csv.gz": gzip.compress(saved(ROWS).encode()),
    "excel.txt": saved(ROWS, delimiter="\t").encode("utf-16"),
    "all-quoted.tsv": saved(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "raw.tsv": "".join(f"{source}\t{target}\n" for source, target in PAIRS),
    "ids.TSV": "".join(f"{n}\t{s}\t{t}\t0.9\n" for n, (s, t) in enumerate(PAIRS)),
    "breaks.tsv": "".join(f"{s}\t{t}\n" for s, t in PAIRS).replace("Two ", "Two\r\u2028\x85\f"),
    "packed.xlsx.gz": gzip.compress(workbook(ROWS)),
    "remarks.xlsx": workbook([ROWS[0], [*ROWS[1], "Check this"], *ROWS[2:]]),
    "windows.csv": saved(ROWS, lineterminator="\r\r\n", quoting=csv.QUOTE_ALL),
    "plain.xlsx": workbook(ROWS),
    "titled.xlsx": workbook([*TITLED, *NUMBERED]),
    "sheets.xlsx": workbook([["Contact", "Ann"]], ROWS[:3], [], [ROWS[0], *ROWS[3:]]),
    "plain.jsonl": lines_of({"Target": t, "id": 1, "Source": s} for s, t in PAIRS),
    "nested.jsonl.xz": lzma.compress(
        lines_of({"translation": {"de": "x", "en": s, "fr": t}} for s, t in PAIRS).encode()
    ),
    "lists.jsonl": lines_of(PAIRS),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved_it_gives_the_same_pairs(read, name):
    assert read(name, SAVED[name]) == PAIRS


@pytest.mark.parametrize(
    "header",
    [
        "EN-us,fr_FR,de",
        "eng,fre,fr_id",
        "English,French (France),French comments",
        "Anglais,FRANÇAIS,Allemand",
        "Englisch (Vereinigte Staaten),Französisch,x",
        " Source text ,Target Segment,Source file",
        "src,PE,MT",
        "Source (en-US),Post-edited MT,Target (fr-FR)",
        "sourceText,targetText,original",
        "text_en,fr_pe,fr_mt",
        "English,French,Source",
        "Target (English),Source (French),Comment",
        "English (en),French (fr),French MT",
        "en,fr,fr-CA",
        *(f"source,target,{other}" for other in ("fr_hyp", "fr_score", "en_len", "fr_tm")),
        "Texte source,Traduction,Commentaire",
        "Source,Revised translation,Translation",
    ],
)
def test_columns_are_found_in_any_order(read, header):
    assert read("a.csv", f"{header}\nTea,Thé,Other") == [("Tea", "Thé")]
    assert read("a.csv", ",".join(header.split(",")[::-1]) + "\nOther,Thé,Tea") == [("Tea", "Thé")]


@pytest.mark.parametrize(
    ("languages", "header"),
    [
        (("en-US", "en-GB"), "English (UK),American English,en"),
        (("en", "pt-BR"), "Portuguese (Brazil),en,Portuguese (Portugal)"),
        (("en", "zh-CN"), "Chinese (Simplified),en,zh-TW"),
        (("en", "mt"), "MT,en,x"),
        (("he", "no"), "nb-NO,iw,nn"),
    ],
)
def test_close_languages(read, languages, header):
    assert read("a.csv", f"{header}\nB b,A a,C c", languages) == [("A a", "B b")]
    assert read.warnings == []


@pytest.mark.parametrize(
    ("name", "text", "cause", "cure"),
    [
        (
            "a.csv",
            "en,fr-FR,fr-CA\nTea,Thé,x",
            "could each be the fr",
            {"columns": ("EN", "fr-fr")},
        ),
        ("a.csv", "en,de\nTea,Thé", "no header names both en and fr", {"languages": ("en", "de")}),
        ("a.csv", "German,Polish\nTea,Thé", "Line 1 has: German | Polish", None),
        ("a.csv", "source,mt\nTea,Thé", "Raw MT", {"columns": ("source", "mt")}),
        ("a.csv", "src,tgt,post_edited\nTea,Thé,yes" + "\nTea,Thé,no" * 2, "no text", None),
        ("a.tsv", "en\tfr\tTea\tThé\n" * 3, "no text, but en", None),
        (
            "a.csv",
            "src,tgt,Final\nTea,Té,Thé",
            "may hold corrections",
            {"columns": ("src", "final")},
        ),
        ("a.tsv", "Tea\tTé\tThé", "--columns", {"columns": ("1", "2", "3")}),
        ("a.csv", "Tea, hot;Thé", "both `,` and `;`", None),
        ("a.csv", 'en,fr\n"Tea,Thé\nA,"b"c', "line 2: a quoted cell", None),
        ("a.csv", "en,fr\nTea,Thé".encode("cp1252"), "line 2: not UTF-8", {"encoding": "latin1"}),
        ("a.txt", "Tea, hot\nMilk, cold", "--role mono", None),
        ("a.json", '[{"en": "Tea", "fr": "Thé"}]', "jq -c", None),
        ("a.jsonl", '{"en": "A", "fr": "B"}\n{"en": "Te', "line 2: not JSON Lines", None),
        ("a.jsonl", '{"en": "A", "fr": "B", "fr": "C"}', "could each be", None),
        ("a.jsonl", '{"a":' * 5000, "nested too deeply", None),
        ("a.xlsx", "en,fr\nTea,Thé", "not a readable workbook", {"format": "csv"}),
        ("a.xlsx", workbook([["A", "B"]], [["Tea", "Thé"]]), "--sheet", {"sheet": "sheet1"}),
        ("a.xls", "", "Save it as .xlsx", None),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_broken_gets_a_message(read, name, text, cause, cure):
    with pytest.raises(InputError) as error:
        read(name, text)
    assert cause in str(error.value)
    if cure:
        assert read(name, text, **cure) == [("Tea", "Thé")]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ('"Go.\t« Va.\nNow."\tVite. »', [('"Go.', "« Va."), ('Now."', "Vite. »")]),
        ('"Go"\tVa\nIf so\tSi oui', [('"Go"', "Va"), ("If so", "Si oui")]),
        ('"Go, now"\tVa\nIf so\tSi oui', [("Go, now", "Va"), ("If so", "Si oui")]),
        ('Go\t"Va\nvite"\nIf so\tSi oui', [("Go", "Va vite"), ("If so", "Si oui")]),
        ('Go\t"Va\tvite"\nIf so\tSi oui', [("Go", "Va vite"), ("If so", "Si oui")]),
        ('Use ""\tMettez ""', [('Use ""', 'Mettez ""')]),
    ],
)
def test_quotes_between_tabs(read, text, pairs):
    assert read("a.tsv", f"en\tfr\n{text}") == pairs


CELL = st.text('ab ",;\n', max_size=6).map(lambda text: f"{text}z")


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t"))
@settings(suppress_health_check=["function_scoped_fixture"])
def test_what_the_csv_module_writes_is_read_back(read, pairs, delimiter):
    text = saved([("en", "fr"), *pairs], delimiter=delimiter)
    assert read("a.csv", text) == [tuple(map(normalize, pair)) for pair in pairs]


def test_rows_that_cannot_be_trusted_are_named(read):
    text = "source,target,fuzzy\nA,a,False\nB,b,True\n-C,#NAME?,\nD, d,dd,False\nE"
    assert [unit[2:] for unit in read("a.csv", text)] == [
        *((), ("not confirmed",), ("a spreadsheet error",), ("more cells than columns",), ()),
    ]
    assert [unit.line for unit in read.units] == [2, 3, 4, 5, 6]


def test_a_row_may_state_its_own_languages(read):
    rows = [("Tea", "Thé", "en", "fr-FR"), ("Thé", "Tea", "French", "en"), ("A", "B", "en", "de")]
    records = (dict(zip(("src", "tgt", "src_lang", "tgt_lang"), row, strict=True)) for row in rows)
    assert read("a.jsonl", lines_of(records)) == [
        *[("Tea", "Thé")] * 2,
        ("A", "B", "in other languages (en to de)"),
    ]


def test_cells_that_are_not_plain_text(read):
    rows = [["A_x000D_b", "C"], [7, 7], ["Half", 0.5], ["May", datetime.date(2024, 5, 1)]]
    units = read("a.xlsx", workbook([["en", "fr"], *rows]))
    assert units[:2] == [("A b", "C"), ("7", "7")]
    assert [unit[2] for unit in units[2:]] == ["not stored as text"] * 2
    text = '{"en": "A\\ud83d", "fr": null}\n{"en": "B", "fr": ["b"]}\n{"en": "C"}'
    assert [unit[::2] for unit in read("a.jsonl", text)] == [
        *(("A",), ("B", "not stored as text"), ("C", "no key for fr")),
    ]


def test_a_spreadsheet_with_no_known_header_gets_a_warning(read):
    assert read("a.csv", "Name,Town\nAnn,Ely") == [("Name", "Town"), ("Ann", "Ely")]
    assert read.warnings[0].endswith("with no header: en from column 1, fr from column 2.")


def test_an_unquoted_comma_cannot_hide_in_an_empty_last_column(read):
    units = read("a.csv", "en,fr,note\nA,a,\nB, b,bb,\nC,c,good\nD,d,,")
    assert [unit[2:] for unit in units] == [(), ("more cells than columns",), (), ()]


def test_weblate_guards_against_formulas(read):
    text = "location,source,target,fuzzy\n,'%s a\\|b','%s c',False\n,'Yes','Oui',False"
    assert read("a.csv", text) == [("%s a|b", "%s c"), ("'Yes'", "'Oui'")]


MAY = 1714564800  # 2024-05-01 12:00 UTC


@pytest.mark.parametrize(
    ("date", "seconds"),
    [
        *((date, MAY) for date in ("2024-05-01T14:00+02:00", "2024-05-01 12:00:00 UTC")),
        *((date, MAY) for date in (MAY, MAY * 1000, float(MAY), "20240501T120000Z")),
        *((date, MAY - 12 * 3600) for date in ("2024-05-01", "2024/05/01", "01.05.2024")),
        *((date, None) for date in ("01/05/2024", "1 May 2024", "9999-12-31", "0001-01-01")),
        *((date, None) for date in (12.5, 45000, 0, -1, 1e300, True, None, [], "")),
    ],
)
def test_a_date_is_read_or_left_out(read, date, seconds):
    assert read("a.jsonl", lines_of([{"en": "A", "fr": "a", "time": date}] * 2)) == [("A", "a")] * 2
    assert read.units[0].origin.time == seconds
    assert len(read.warnings) == bool(date and isinstance(date, str) and not seconds)


def test_a_rows_origin(read):
    row = {"document": "a.doc", "id": 7, "user": " Ann", "source": "A", "mt": "b", "target": "a"}
    read("a.jsonl", lines_of([row, row | {"source": "B", "mt": None, "user": False}]))
    assert [(*unit.origin, unit.mt) for unit in read.units] == [
        *(("a.doc", "7", "Ann", None, "b"), ("a.doc", None, None, None, None)),
    ]
    header = ["Segment ID", "Document", "Modified by", "en", "fr", "Date"]
    cells = [7, "a.doc", "Ann", "A", "a", datetime.datetime(2024, 5, 1, 12)]
    read("a.xlsx", workbook([header, cells, [8, "#REF!", "", "B", "b"]]))
    assert [unit.origin for unit in read.units] == [
        *(("a.doc", "7", "Ann", MAY), (None, "8", None, None)),
    ]


def test_indonesian_is_no_id(read):
    assert read("a.csv", "document,en,id\nd,Tea,Teh", ("en", "id")) == [("Tea", "Teh")]
    assert read.units[0].origin == ("d", None, None, None)
