"""`erase` reaches the glossary and its history."""

import pytest

from cli.test_glossary import Commands
from freshmt.corpus.named_glossaries import NamedGlossary, named_entries, store_named


@pytest.fixture
def cli(tmp_path, capsys):
    return Commands(tmp_path, capsys)


def has_trace(cli, text):
    files = (path for path in cli.project.root.rglob("*") if path.is_file())
    return any(text.encode() in file.read_bytes().lower() for file in files)


@pytest.mark.parametrize("flags", [("--containing", "zorb"), ("--source", "zorblax")])
def test_no_trace_of_the_text_is_left(cli, flags):
    cli.add("a.csv", "Zorblax,", "layer,calque")
    cli("glossary", "set", "Zorblax", "Zorblaxe")
    cli("glossary", "remove", "Zorblax")
    assert "Zorblaxe" in cli("erase", *flags)
    assert has_trace(cli, "zorblax")
    assert "zorb" not in cli("erase", *flags, "--yes").lower()
    assert not has_trace(cli, "zorblax")
    assert cli.add("a.csv", "Zorblax,", "layer,calque")["erased"] == 1
    assert cli.terms() == {"layer": "calque"}


def test_a_users_entries_go_and_what_they_removed_stays_out(cli):
    cli.add("a.csv", "layer,calque", "slide,diapo")
    cli("glossary", "set", "layer", "couche", "--user", "zorblax")
    cli("glossary", "set", "quux", "--user", "zorblax")
    cli("glossary", "remove", "quux", "--user", "ann")
    cli("glossary", "remove", "slide", "--user", "zorblax")
    cli("erase", "--user", "zorblax", "--yes")
    assert not any(has_trace(cli, text) for text in ("zorblax", "couche", "quux"))
    assert cli.terms() == {"layer": "calque"}


@pytest.mark.parametrize(
    ("flags", "name"), [(("--containing", "zorb"), "Zorblax's"), (("--source", "zorblax"), "Mine")]
)
def test_a_clients_named_glossary_is_reached(cli, flags, name):
    def upload(name):
        with cli.project.ledger() as ledger:
            entries = {"Zorblax": "Zorblaxe", "layer": "calque"}
            store_named(ledger, "en", NamedGlossary("1", name, "", "en", "fr"), entries, False)
            return named_entries(ledger, "1")

    assert "Zorblax" in upload(name)
    assert "DeepL glossaries" in cli("erase", *flags, "--yes")
    assert not has_trace(cli, "zorblax")
    assert upload("Again") == {"layer": "calque"}
