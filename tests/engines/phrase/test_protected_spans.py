"""No phrase pair changes, adds or drops a protected span, whichever decoder reads its table."""

import gzip

import pytest

import toy
from freshmt import _native
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tables.moses import binarize_table

SPANS = """3 1,000.5 14:30 2024-03-05 10-20 50% -5°C 5. 1st MP3 +49301234 %s %(n)d %% {x} {} $name
    :name &#91;X7X&#93; &#91;x&#93; /etc/user.conf C:\\dir user.conf .pdf --force -v -V
    me@example.org file_name std::vector open() &lt;name&gt;"""
ORDINARY = """file Größe 日本 . , % / - -- ... @-@ &apos;s l&apos; &apos;&apos; &quot; &amp; &#91;
    &#93; &#124; &lt; e.g. z.B. Dr. e-mail Ein- -Methode USA:n € „ … col·lecció"""


@pytest.mark.parametrize("token", SPANS.split())
def test_a_span_stands_only_for_itself(token):
    assert _native.same_spans(f"a {token}", f"{token} b c")
    assert not any(_native.same_spans(token, other) for other in ("word", "", f"{token} {token}"))
    assert [other for other in SPANS.split() if _native.same_spans(token, other)] == [token]


def test_ordinary_tokens_are_not_spans():
    assert [token for token in ORDINARY.split() if not _native.same_spans(token, "")] == []


@pytest.mark.parametrize(
    ("source", "target", "same"),
    [
        ("1,000.5", "1.000,5", True),
        ("1,000", "1000", True),
        ("1st", "1.", True),
        ("14:30", "14h30", True),
        ("MP3", "mp3", True),
        ("%s of 3", "3 von %s", True),
        ("1.5", "15", False),
        ("-5", "5", False),
        ("31", "31.05.2016", False),
        ("%M", "%m", False),
        ("{count}", "{Anzahl}", False),
    ],
)
def test_a_number_may_change_its_form_but_not_its_value(source, target, same):
    assert _native.same_spans(source, target) == same


def test_a_table_for_moses_loses_those_pairs(tmp_path):
    kept = "31 days ||| 31 Tage ||| 1 1 1 1 ||| 0-0 1-1\n"
    lost = "31 ||| 31.05.2016 ||| 1 1 1 1 ||| 0-0\ndays ||| %d Tage ||| 1 1 1 1 ||| 0-1\n"
    table = tmp_path / "table.gz"
    table.write_bytes(gzip.compress((kept + lost).encode()))
    _, path = binarize_table(
        Toolbox(), table, tmp_path / "out", decoder="moses", threads=1, scratch=tmp_path
    )
    assert gzip.decompress((tmp_path / "out" / path).read_bytes()).decode() == kept


@pytest.mark.parametrize("toolchain", ["embedded", pytest.param("moses", marks=pytest.mark.moses)])
def test_a_release_learns_neither_a_changed_number_nor_an_added_one(tmp_path, toolchain):
    project = toy.make_project(tmp_path / "project", toolchain=toolchain)
    odd = [
        ("The bal bur 3 bem.", "Le labet rubet 15 mebet."),
        ("The bal bur the helpdesk.", "Le labet rubet le Mustermann 5550123."),
    ]
    toy.add(project, toy.pairs(300, 1) + odd)
    toy.freshmt(project, "slow")
    said = toy.freshmt(
        project, "translate", "--no-memory", stdin="The bem bur 3.\nThe bem bur the helpdesk.\n"
    )
    assert said.stdout.splitlines() == ["Le mebet rubet 3.", "Le mebet rubet le helpdesk."]
