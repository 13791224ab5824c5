from math import log

import pytest

from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.decode.results import Constraint, Form
from freshmt.errors import FreshmtError


def term(start, end, *forms, part=""):
    return Constraint(start, end, [Form(tuple(form.split())) for form in forms], part, part)


def translations(ini, sentence, *terms, **settings):
    return EmbeddedDecoder(ini, **settings).translate([sentence], 100, constraints=[terms])[0]


def texts(*arguments, **settings):
    return [found.text for found in translations(*arguments, **settings)]


def add(ini, *pairs):
    with (ini.parent / "table").open("a") as table:
        table.writelines(f"{pair} ||| 0.01 0.01 ||| 0-0\n" for pair in pairs)


def test_every_translation_has_the_term(toy):
    found = texts(toy, "the red house", term(2, 3, "villa"))
    assert all("villa" in text and "maison" not in text for text in found)


def test_a_phrase_that_has_the_term_stays_in_use(toy):
    best = translations(toy, "the red house", term(2, 3, "maison"))[0]
    assert (best.text, best.phrases) == ("la maison rouge", [(0, 0, 0), (1, 2, 1)])


def test_a_phrase_past_the_table_limit_is_found(toy):
    add(toy, "red house ||| villa pourpre")
    toy.write_text(toy.read_text().replace("path=table", "path=table table-limit=1"))
    assert "villa pourpre" not in texts(toy, "red house")
    assert "villa pourpre" in texts(toy, "red house", term(1, 2, "villa"))


def test_a_compound_counts_only_where_it_translates_more_than_the_term(toy):
    add(toy, "red house ||| rothaus", "house ||| hausboot")
    found = texts(toy, "red house", term(1, 2, "haus", part="haus"))
    assert set(found) == {"rothaus", "rouge haus", "haus rouge"}


def test_each_use_of_a_term_needs_its_own(toy):
    add(toy, "house house ||| villa")
    assert texts(toy, "house house", term(0, 1, "villa"), term(1, 2, "villa")) == ["villa villa"]


def test_the_language_model_chooses_a_form_unless_it_costs_too_much(toy):
    for cost, best in (1, "la maison"), (20, "la villa"):
        forms = [Form(("villa",)), Form(("maison",), cost)]
        assert texts(toy, "the home", Constraint(1, 2, forms))[0] == best


def test_a_form_takes_the_scores_of_the_best_pair(toy):
    (found,) = translations(toy, "the", term(0, 1, "ce"))
    assert found.features["TM"] == pytest.approx([log(0.5)] * 2)


@pytest.mark.parametrize("overrides", [{}, {"max-phrase-length": ["1"], "distortion-limit": ["0"]}])
def test_a_long_term_is_kept_whole_and_linked(toy, overrides):
    sentence, long = "red house " * 40 + "the", "x " * 80
    found = translations(toy, sentence, term(0, 80, long), overrides=overrides)
    assert {one.text for one in found} == {f"{long}la", f"{long}le"}
    assert found[0].links == [(i, i) for i in range(81)]


def test_terms_change_no_other_sentence(toy):
    decoder, sentences = EmbeddedDecoder(toy), ["the red house"] * 2
    found = decoder.translate(sentences, 10, constraints=[[term(1, 3, "villa")], []])
    assert found[1] == decoder.translate(sentences, 10)[1]


@pytest.mark.parametrize(
    "terms",
    [
        [term(1, 3, "a")],
        [term(1, 1, "a")],
        [term(0, 1)],
        [term(0, 1, "")],
        [term(0, 2, "a"), term(1, 2, "b")],
    ],
)
def test_a_term_that_does_not_fit_is_refused(toy, terms):
    with pytest.raises(FreshmtError, match="A term"):
        translations(toy, "red house", *terms)
