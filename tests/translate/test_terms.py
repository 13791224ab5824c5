"""Terms are found as a terminologist means them, and arrive on each real engine."""

import resource
import subprocess
import sys
from contextlib import closing

import pytest

import toy
from freshmt.corpus.project import open_project
from freshmt.engines.release import live_id
from freshmt.text.sentences import split_segments
from freshmt.text.terms import Entry, lookup_in, mark_terms
from freshmt.text.tokenizer import Tokenizer
from freshmt.translate.pipeline import open_release

GLOSSARY = {
    "Layer": "Ebene",
    "layer mask": "Ebenenmaske",
    "account": "Konto",
    "policy": "Richtlinie",
    "e-mail address": "Mailadresse",
    "IT": "EDV",
    "Open House": "",
    "Windows 10": "Windows 10",
}


@pytest.mark.parametrize(
    ("source", "targets"),
    [
        ("Two layers, a Layer Mask and policies", ["Ebene", "Ebenenmaske", "Richtlinie"]),
        ("The player does the accounting", []),
        ("An e mail address, or <b>e-mail</b> addresses", ["Mailadresse"] * 2),
        ("It is an open house, but IT is Open House", ["EDV", "Open House"]),
        ("See {layer}, /var/layer and layer.txt in Windows 10", ["Windows 10"]),
        ("Open\nHouse", []),
    ],
)
def test_what_is_a_term(source, targets):
    with closing(Tokenizer("en", ["-a"])) as tokenizer:
        (segment,) = split_segments([source], tokenizer)
    mark_terms(segment, "en", [lookup_in([Entry(*item) for item in GLOSSARY.items()], "en")])
    assert [term.target for one in segment.sentences for term in one.terms] == targets


@pytest.mark.parametrize("engine", ["smt", "nmt"])
def test_terms_and_names_arrive(german, engine):
    names = ["Open House", "Yahoo! Mail", 'Say "Hi" Now', "the file's end"]
    terms = dict.fromkeys(names, "") | {"order": "Ordre", "window": "Luke 2"}
    sources = [f"The order of {name} has been paid in the window." for name in names]
    project = open_project(german(engine))
    with closing(open_release(project, live_id(project, engine))) as translator:
        found = translator.translations(sources, terms=terms)
    for name, one in zip(names, found, strict=True):
        assert all(wanted in one.text for wanted in (name, "Ordre", "Luke 2")), one.text
        assert {term.source for term in one.terms if term.applied} == {name, "order", "window"}


def test_a_full_disk_stops_neither_the_memory_nor_the_glossary(german, tmp_path):
    folder = toy.copy_project(german("smt"), tmp_path / "project")
    toy.freshmt(folder, "glossary", "set", "window", "Luke")
    toy.send(folder, "Zork", "Quux")
    done = subprocess.run(
        [sys.executable, "-m", "freshmt", "-C", folder, "translate"],
        input="Zork\nwindow\n",
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert done.stdout == "Quux\nLuke\n", done.stderr
