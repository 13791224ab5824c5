"""The glossary's log, by its commands and as a translator's lookup sees it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import toy
from freshmt.cli.main import main
from freshmt.corpus.glossary import Glossary
from freshmt.corpus.project import open_project
from freshmt.text.terms import Entry, term_key


class Commands:
    def __init__(self, folder, capsys):
        self.project, self._capsys = open_project(toy.make_project(folder / "project")), capsys

    def __call__(self, *args, check=0):
        status = main(["-C", str(self.project.root), *map(str, args)])
        output, errors = self._capsys.readouterr()
        assert status == check, output + errors
        return json.loads(output) if "--json" in args else output + errors

    def file(self, name, *rows):
        path = self.project.root.parent / name
        path.write_text("\n".join(["en,fr", *rows]), encoding="utf-8")
        return path

    def add(self, name, *rows):
        return self("add", self.file(name, *rows), "--role", "glossary", "--json")

    def terms(self, *flags):
        return {one["source"]: one["target"] for one in self("glossary", "--json", *flags)["given"]}


@pytest.fixture
def cli(tmp_path, capsys):
    return Commands(tmp_path, capsys)


def test_the_newest_is_in_force_and_all_are_in_the_history(cli):
    assert cli.add("a.csv", "layer,couche", "Open House,")["added"] == 2
    assert "Replaced" in cli("glossary", "set", "layer", "calque", "--user", "ann")
    assert cli.terms() == {"layer": "calque", "Open House": ""}
    assert cli.terms("--containing", "CALQ") == {"layer": "calque"}
    assert "(left untranslated)" in cli("glossary")
    cli("glossary", "remove", "layer", "--user", "bob")
    assert cli.terms() == {"Open House": ""}
    history = cli("glossary", "history", "layer", "--json")["history"]
    assert [(one["target"], one["user"], one["file"], one["state"]) for one in history] == [
        (None, "bob", None, "removed"),
        ("calque", "ann", None, "replaced"),
        ("couche", None, "a.csv", "replaced"),
    ]


def test_a_file_that_comes_again_undoes_no_change(cli):
    cli.add("a.csv", "layer,couche", "slide,diapo", "brush,brosse", "cell,case")
    cli("glossary", "set", "layer", "calque")
    cli("glossary", "remove", "slide")
    counts = cli.add("a.csv", "layer,couche", "slide,diapo", "brush,pinceau", "cell,case")
    assert [counts[key] for key in ("added", "replaced", "unchanged", "overruled")] == [0, 1, 1, 2]
    assert cli.terms() == {"layer": "calque", "brush": "pinceau", "cell": "case"}


def test_a_file_is_taken_out_and_what_it_replaced_returns(cli):
    cli.add("a.csv", "layer,calque", "cell,case")
    cli.add("b.csv", "layer,couche", "cell,case", "slide,diapo", "brush,pinceau")
    cli("glossary", "set", "brush", "pinceau")
    assert "Removed 3 terms" in cli("glossary", "remove", "--file", "b.csv")
    assert cli.terms() == {"layer": "calque", "cell": "case", "brush": "pinceau"}
    assert "nothing from" in cli("glossary", "remove", "--file", "b.csv", check=2)


def test_mistakes_are_explained_and_change_nothing(cli):
    good, empty = cli.file("a.csv", "layer,calque", ",vide"), cli.file("b.csv")
    said = cli("add", good, empty, "--role", "glossary", check=2)
    assert "a.csv, line 3: left out 'vide'" in said
    assert "b.csv: has no term" in said
    assert "--role glossary" in cli("add", "terms.tbx", check=2)
    assert "200 characters" in cli("glossary", "set", "a" * 201, check=2)
    assert "takes SOURCE" in cli("glossary", "remove", "layer", "calque", check=2)
    assert cli.terms() == {}
    cli("glossary", "set", "layer", "calque")
    assert "It has 'layer'" in cli("glossary", "remove", "Layer", check=2)


def test_an_open_lookup_sees_each_change_from_any_thread(cli):
    lookup, keys = Glossary(cli.project), [term_key("layers", "en")]
    assert lookup(keys) == []
    cli.add("a.csv", "layer,calque", "slide,diapo")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lookup, [keys] * 40)) == [[Entry("layer", "calque")]] * 40
    cli("glossary", "remove", "layer")
    assert lookup(keys) == []


def test_terms_are_found_after_an_upgrade_that_stems_otherwise(cli):
    cli.add("a.csv", "layer,calque")
    with cli.project.ledger() as ledger:
        ledger.db.execute("UPDATE glossary_log SET key = 'lay'")
        ledger.set_fact("glossary_keyed_by", "an older stemmer")
    assert Glossary(cli.project)([term_key("layer", "en")]) == [Entry("layer", "calque")]
