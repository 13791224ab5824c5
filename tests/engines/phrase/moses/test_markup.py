from contextlib import closing

import pytest

from engines.phrase.moses.test_mosesserver import namespaces_allowed
from engines.phrase.moses.tiny_system import tiny_system
from freshmt.engines.phrase.decode.moses import MosesDecoder
from freshmt.engines.phrase.decode.mosesserver import MosesServer
from freshmt.engines.phrase.decode.results import Constraint, Form
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.errors import FreshmtError

pytestmark = pytest.mark.moses


@pytest.fixture(scope="module", params=["moses", "moses2"])
def program(request):
    return request.param


@pytest.fixture(scope="module", params=[MosesDecoder, MosesServer])
def decoder(request, program, tmp_path_factory):
    if request.param is MosesServer and not namespaces_allowed():
        pytest.skip("this system allows no private network namespace")
    ini = tiny_system(tmp_path_factory.mktemp("system"), program)
    with closing(request.param(Toolbox(), ini, program=program, threads=1)) as opened:
        yield opened


def term(start, end, *forms):
    return Constraint(start, end, [Form(tuple(form.split())) for form in forms])


def best(decoder, sentence, *terms):
    return decoder.translate([sentence], constraints=[terms])[0][0]


def test_a_term_arrives_with_its_links(decoder, program):
    found = best(decoder, "house blue house", term(1, 3, "villa de mer"))
    assert found.text == "maison villa de mer"
    if program == "moses":
        assert sorted(found.links) == [(0, 0), (1, 1), (1, 2), (2, 3)]


def test_moses_keeps_the_phrases_that_have_the_term(decoder, program):
    found = best(decoder, "blue house", term(1, 2, "maison"))
    assert ("bleue" in found.text) == (program == "moses")
    assert "maison" not in best(decoder, "blue house", term(1, 2, "villa")).text


def test_moses_chooses_a_form_unless_it_costs_too_much(decoder, program):
    for cost, chosen in (0, "maison"), (20, "villa"):
        forms = [Form(("villa",)), Form(("maison",), cost)]
        found = best(decoder, "home", Constraint(0, 1, forms))
        assert found.text == (chosen if program == "moses" else "villa")


@pytest.mark.parametrize("text", ["a\\", "span=", "prob=", "&lt; b &gt; &amp; &", "😀", "a/"])
def test_text_stays_text(decoder, text):
    size = len(text.split())
    found = best(decoder, f'{text} " house', term(size + 1, size + 2, text))
    assert sorted(found.text.split()) == sorted(f'{text} " {text}'.split())


def test_a_bare_quote_cannot_end_the_attribute(decoder):
    assert best(decoder, "house", term(0, 1, 'a " b')).text == "a &quot; b"


def test_a_form_must_be_escaped(decoder):
    with pytest.raises(FreshmtError, match="bare"):
        best(decoder, "house", term(0, 1, "<wall/>"))


def test_a_term_longer_than_a_phrase_is_left_to_the_caller(decoder):
    assert best(decoder, "house " * 21, term(0, 21, "villa")).text.split() == ["maison"] * 21


def test_terms_change_no_other_sentence(decoder):
    sentences = ["house", "blue house &amp; &lt; x &gt; &", ""]
    found = decoder.translate(sentences, constraints=[[term(0, 1, "villa")], [], []])
    assert found[0][0].text == "villa"
    assert found[1:] == decoder.translate(sentences)[1:]
