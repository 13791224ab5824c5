from contextlib import closing

import pytest

from engines.phrase.native.conftest import INI
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.lm import build_lm
from freshmt.engines.phrase.model import PhraseModel
from freshmt.engines.phrase.system import CASING_MODELS, PhraseAbout
from freshmt.engines.phrase.terms import TermForms
from freshmt.files import write_lines
from freshmt.records import write_record
from freshmt.text.casing import Caser, train_casing
from freshmt.text.sentences import split_segments
from freshmt.text.terms import Entry, find_terms, lookup_in
from freshmt.text.tokenizer import Tokenizer

TABLE = """\
the ||| die ||| 0.5 0.5 ||| 0-0
the ||| der ||| 0.5 0.5 ||| 0-0
layer ||| Ebene ||| 1 1 ||| 0-0
layers ||| Ebenen ||| 1 1 ||| 0-0
open ||| offene ||| 1 1 ||| 0-0
house ||| Haus ||| 1 1 ||| 0-0
"""
TEXT = [
    *("die Schicht", "die Schichten", "der Entwurf", "die Entwürfe", "der Auslöser"),
    *("die Auslösung", "die offene Ebene", "die offenen Ebenen", "die Ebene ist offen"),
    *("die Teams", "die E @-@ Mail", "der Entwurf ist rot", "das Auslösen"),
]


@pytest.fixture(scope="module")
def sentence():
    with closing(Tokenizer("en", ["-a"])) as tokenizer:

        def with_terms(text, terms):
            (one,) = split_segments([text], tokenizer)[0].sentences
            lookup = lookup_in([Entry(*entry) for entry in terms.items()], "en")
            one.terms = find_terms(one.tokens, "en", [lookup])
            return one

        yield with_terms


@pytest.fixture(scope="module", params=["truecase", "lower"])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    case = str.lower if request.param == "lower" else str
    about = PhraseAbout("smt", "en", "de", ["-a"], casing=request.param, decoder="embedded")
    write_record(folder / "system.json", about)
    (folder / "casing").mkdir()
    train_casing(["x the open house"], folder / CASING_MODELS[0])
    train_casing([f"x {line}" for line in TEXT], folder / CASING_MODELS[1])
    write_lines(folder / "text", map(case, TEXT))
    build_lm(folder / "text", folder / "arpa", order=3, threads=1, memory_mb=64, scratch=folder)
    (folder / "table").write_text(case(TABLE))
    (folder / "moses.ini").write_text(INI)
    with closing(PhraseModel(folder, EmbeddedDecoder(folder / "moses.ini"))) as opened:
        yield opened


@pytest.mark.parametrize(
    ("source", "terms", "wanted"),
    [
        ("The layer", {"layer": "Schicht"}, "Die Schicht"),
        ("The layer", {"layer": "Entwurf"}, "Der Entwurf"),
        ("The layers", {"layer": "Schicht"}, "Die Schichten"),
        ("The layers", {"layer": "Entwurf"}, "Die Entwürfe"),
        ("The layers", {"layer": "Auslöser"}, "Der Auslöser"),
        ("The layer", {"layer": "e-mail"}, "Die e-mail"),
        ("Layer", {"layer": "rot"}, "Rot"),
        ("The layer is", {"Layer": "Rot"}, " rot"),
        ("Layer", {"layer": "SAP S/4HANA (z. B.)"}, "SAP S/4HANA (z. B.)"),
        ("Layer", {"layer": "A <b> | [c]"}, "A <b> | [c]"),
        ("The Open House", {"Open House": ""}, " Open House"),
        ("The Joe’s Open-House", {"Joe’s Open-House": ""}, " Joe’s Open-House"),
    ],
)
def test_a_term_arrives_as_it_is_spelt(model, sentence, source, terms, wanted):
    (words,) = model.translate([sentence(source, terms)])
    assert wanted in "".join(word.gap + word.text for word in words)


def test_a_term_is_linked_and_a_name_is_a_copy(model, sentence):
    (words,) = model.translate([sentence("layer Open House", {"layer": "X", "Open House": ""})])
    found = {word.text: (word.sources, word.copy_of) for word in words}
    assert found == {"X": ([0], None), "Open": ([1], 1), "House": ([2], 2)}


@pytest.mark.parametrize(
    ("source", "target", "forms"),
    [
        ("layer", "Schicht", {"Schicht": 0, "Schichten": 4}),
        ("layers", "Schicht", {"Schicht": 4, "Schichten": 0}),
        ("layers", "Auslöser", {"Auslöser": 0}),
        ("layer", "offene", {"offene": 0, "offenen": 4}),
        ("layer", "Team", {"Team": 0}),
        ("layers", "Team", {"Team": 4, "Teams": 0}),
        ("layers", "Team-Ebene", {"Team @-@ Ebene": 4, "Team @-@ Ebenen": 0}),
    ],
)
def test_forms_and_their_costs(tmp_path, sentence, source, target, forms):
    train_casing([f"x {line}" for line in TEXT], tmp_path / "model")
    with closing(TermForms("de", ["-a"], Caser("truecase", tmp_path / "model"))) as maker:
        ((found,),) = maker.targets([sentence(source, {"layer": target})])
    assert {" ".join(words): cost for words, cost in found.constraint.forms} == forms
