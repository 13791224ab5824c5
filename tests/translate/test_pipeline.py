from contextlib import closing
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshmt.engines.interface import Model
from freshmt.engines.release import About
from freshmt.text.markup import TAG, find_markup
from freshmt.text.plain import PlainSentence
from freshmt.text.style import Conventions
from freshmt.text.tokenizer import escape, tokenize_corpus
from freshmt.translate.pipeline import Translator
from scripted import Scripted


@pytest.fixture(scope="module")
def pipelines(tmp_path_factory):
    english = "covid (1/1)\nin (4/4)\nsave (3/3)\nthe (9/9)\n"
    german = "Datei (5/5)\ndie (9/9)\nin (4/4)\nName (2/2)\nSystem (2/2)\n"
    made = {
        mode: Scripted(tmp_path_factory.mktemp(mode), ("en", "de"), mode, (english, german))
        for mode in ("truecase", "lower")
    }
    french = tmp_path_factory.mktemp("french")
    made["french"] = Scripted(french, ("en-GB", "fr-FR"), "truecase", (english, ""))
    yield made
    for pipeline in made.values():
        pipeline.translator.close()


def translate(pipeline, source, target, links=""):
    pairs = [tuple(map(int, link.split("-"))) for link in links.split()]
    return pipeline.run(source, lambda _: (target, pairs))


def copy(pipeline, source, linked=True):
    return pipeline.run(
        source, lambda line: (line, [(i, i) for i in range(len(line.split())) if linked])
    )


@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("mode", ["truecase", "lower"])
@pytest.mark.parametrize(
    "source",
    [
        "COVID and iPhone",
        "iPhone costs 150 000, 150\xa0000 or 150\u202f000",
        "It’s the Joneses’ dog",
        "a|b ||| | [word] []",
        "<s> the <unk> word </s>",
        "a @-@ b-c @-@-@",
        "&amp; &amp;amp; &bar; & R&D",
        "C:\\dir\\file_name.txt",
        "Dear {{ user.Name }}, %(N)d%% at HTTP://A.org/B?c=d.",
        "  One.  Two!\r\n\r\n\tthree\u2028four \n",
        "<ul>\n <li>One</li>\n <li><b>T</b>wo</li>\n</ul>",
        "<b><i>Crossed</b> tags</i> </u>",
        "DOTMULTI..." + "." * 40,
        "👨‍👩‍👧 中文。好",
        "",
        " \n",
        "<b></b>",
    ],
)
def test_copied_text_is_intact(pipelines, mode, source, linked):
    assert copy(pipelines[mode], source, linked) == source


@pytest.mark.parametrize(
    ("source", "sentences"),
    [
        (" ", []),
        ("<br/>", []),
        ("The end. Mr. Li came! Why?", ["the end .", "Mr. Li came !", "Why ?"]),
        ('"Go." "Now," he said', ["&quot; Go . &quot;", "&quot; Now , &quot; he said"]),
        ("1. Save it, e.g. Here", ["save it , e.g. Here"]),
        ("Yahoo! is it", ["Yahoo ! is it"]),
        ("Done. %s left", ["Done .", "%s left"]),
        ("one\ntwo<br>three <b>four</b>", ["one", "two", "three four"]),
        ("好。好。", ["好 。", "好 。"]),
    ],
)
def test_sentences(pipelines, source, sentences):
    assert pipelines["truecase"].sentences(source) == sentences


@pytest.mark.parametrize(
    ("source", "lengths"),
    [
        ("a " * 100, [100]),
        ("a " * 120, [60, 60]),
        ("a " * 29 + "; " + "a " * 29 + ", " + "a " * 60, [30, 90]),
        ("a " * 250, [100, 75, 75]),
    ],
)
def test_long_sentence_is_cut(pipelines, source, lengths):
    assert [len(line.split()) for line in pipelines["truecase"].sentences(source)] == lengths


@pytest.mark.parametrize(
    ("mode", "source", "target", "text"),
    [
        ("truecase", "The file.", "die Datei .", "Die Datei."),
        ("truecase", "the file", "die Datei", "die Datei"),
        ("truecase", '"The file"', "&quot; die Datei &quot;", '"Die Datei"'),
        ("truecase", "In it", "hier in ihr", "Hier in ihr"),
        ("truecase", "Tip: The file", "Tipp : die Datei", "Tipp: Die Datei"),
        ("truecase", "Tip: the file", "Tipp : die Datei", "Tipp: die Datei"),
        ("truecase", "Stop, go", "halt . geh", "Halt. Geh"),
        ("truecase", "Buy an iPhone", "iPhone kaufen", "iPhone kaufen"),
        ("truecase", "Take 3 files", "3 neue Dateien", "3 neue Dateien"),
        ("truecase", "Yes and/or no", "ja und / oder nein", "Ja und/oder nein"),
        ("lower", "The COVID file", "die covid @-@ datei", "Die COVID-Datei"),
        ("lower", "The system", "das system", "Das System"),
        ("lower", "Obama came", "dann kam obama", "Dann kam Obama"),
        ("lower", "the file", "die datei", "die datei"),
        ("french", "The water of Paris?", "l&apos; eau de Paris ?", "L'eau de Paris ?"),
        ("french", "At 10:30", "à 10:30", "À 10:30"),
    ],
)
def test_case_and_spacing(pipelines, mode, source, target, text):
    assert translate(pipelines[mode], source, target) == text


@pytest.mark.parametrize(
    ("source", "target", "links", "text"),
    [
        ("<b>Save</b> it.", "es sichern .", "0-1 1-0 2-2", "Es <b>sichern</b>."),
        ("<p>Save it</p>", "es bitte sichern", "0-2 1-0", "<p>Es bitte sichern</p>"),
        ("<i>a</i> <b>b</b>", "y x", "0-1 1-0", "<b>y</b> <i>x</i>"),
        ("<i>a</i> <b>b</b>", "x y z", "0-0 1-1 0-2", "<i>x</i> <b>y</b> z"),
        ("a <i>b <b>c</b></i>", "z y x", "0-2 1-1 2-0", "<i><b>z</b> y</i> x"),
        ("a <b>b</b> c", "x y z", "0-0 2-2", "x <b>y</b> z"),
        ("a <b>b</b> c", "x y z", "", "x <b>y</b> z"),
        ('a <x id="1"/> b c', "x z y", "0-0 1-2 2-1", 'x z <x id="1"/> y'),
        ("a <x/>.", "x y .", "0-0 0-1 1-2", "x y <x/>."),
        ("<b>a and b</b>", "x &amp; y", "", "<b>x &amp; y</b>"),
        ("<b>a</b> %s", "", "", "<b>a</b> %s"),
        ("a b", "x &lt;b&gt; y %s", "", "x y"),
        ("a {Name} b", "x y", "0-0 2-1", "x {Name} y"),
        ("a {Name}", "{user} x", "0-1 1-0", "{Name} x"),
        ("a %s", "%s x %s", "0-1 1-2", "x %s"),
        ("%s of %d", "%d von %s", "0-2 1-1 2-0", "%s von %d"),
        ("%1$s of %2$d", "%2$d von %1$s", "", "%2$d von %1$s"),
        ("a, b", "x , { y }", "", "x, { y }"),
        ("<b>a</b>", "x { &lt; }", "", "<b>x {&lt;}</b>"),
        ("a", "x", "0-7 9-0", "x"),
    ],
)
def test_markup_is_placed(pipelines, source, target, links, text):
    assert translate(pipelines["truecase"], source, target, links) == text


PLACEHOLDERS = ["%s", "%d", "%(n)d", "{name}", "{{ x }}", "http://a.org/B", "a@b.org", "&amp;"]
WORDS = ["The", "file", "it’s", "a-b", ".", ",", "?", "(", "\n", "<x/>", "<br/>"]
STRAYS = ["die", "Datei", "{other}", "<b>", "</i>", *"<>&{}%s/.", "@-@", *PLACEHOLDERS[:4]]
fragments = st.recursive(
    st.sampled_from(WORDS + PLACEHOLDERS),
    lambda inner: (
        st.lists(inner, max_size=5).map(" ".join)
        | st.builds("<{0} id='1'>{1}</{0}>".format, st.sampled_from("bip"), inner)
    ),
    max_leaves=20,
)


@settings(max_examples=300)
@given(st.sampled_from(["truecase", "lower", "french"]), fragments, st.data())
def test_markup_survives_any_decoder(pipelines, mode, source, data):
    def anything(line):
        tokens = st.sampled_from(line.split() + [escape(stray) for stray in STRAYS])
        target = data.draw(st.lists(tokens, max_size=12))
        link = st.tuples(st.integers(0, len(line.split()) - 1), st.integers(0, len(target)))
        return " ".join(target), data.draw(st.lists(link, max_size=12))

    text = pipelines[mode].run(source, anything)

    def markup(segment, wanted):
        return [item for item in find_markup(segment) if wanted(item)]

    def not_entity(item):
        return not item.startswith("&")

    assert sorted(markup(text, not_entity)) == sorted(markup(source, not_entity))
    assert text.count("&amp;") >= source.count("&amp;")
    assert markup(text, {"%s", "%d"}.__contains__) == markup(source, {"%s", "%d"}.__contains__)
    assert text.count("\n") == source.count("\n")
    if TAG.search(source):
        ElementTree.fromstring(f"<root>{text}</root>")


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*WORDS, *STRAYS, *" '\"-\xa0", "</b>"]) | st.text(max_size=2)))
def test_any_text_reaches_the_decoder_safely(pipelines, pieces):
    source = "".join(pieces)
    for line in pipelines["lower"].sentences(source):
        assert line.split(" ") == line.split()
        assert not set(line) & set("|<>[]")
    assert copy(pipelines["lower"], source).count("\n") == source.count("\n")


@pytest.mark.parametrize(
    "unit",
    ["<a ", '<a "', "<b>", "<b>a ", ".", "1. ", "a@", "a.", "{", "{{", "%(", "http://(", " "],
)
def test_long_repetitive_input(pipelines, unit):
    source = unit * 3000 + "</b>" * 3000 * unit.startswith("<b>")
    assert copy(pipelines["truecase"], source) == source


@pytest.mark.parametrize(
    ("source", "read_as"),
    [
        ("They aren&#39;t here", "They aren't here"),
        ("it&apos;s, it&#x27;s, it&rsquo;s", "it's, it's, it’s"),
        ("l&#39;&eacute;t&#233; in M&uuml;nchen", "l'été in München"),
        ("&#39;a&#39; b&nbsp;c &lt;&#98;&gt; d&foo;e", None),
        ("<a href='it&#39;s'>at</a> http://a.org/?b&eacute;c", None),
        ("a&amp;#39;b", None),
    ],
)
def test_an_entity_in_a_word_is_read_as_its_character(pipelines, source, read_as):
    pipeline = pipelines["truecase"]
    assert copy(pipeline, source) == (read_as or source)
    (trained,) = tokenize_corpus([source], "en", options=["-a"])
    assert pipeline.sentences(read_as or source) == [pipeline.model.casers[0].apply(trained)]


@pytest.mark.parametrize("links", ["1-0 0-1 2-1 1-2 2-2", "2-0 1-1 0-2"])
def test_repeated_marks_keep_their_spacing_under_crossed_links(pipelines, links):
    assert translate(pipelines["lower"], "|||", "&#124; &#124; &#124;", links) == "|||"


class Shouting(Model):
    """An engine that gives text, and no word links."""

    def __init__(self):
        self.seen = []

    def translate(self, sentences):
        self.seen += [sentence.text for sentence in sentences]
        return [PlainSentence(one).words(one.text.upper()) for one in sentences]


@pytest.mark.parametrize(
    ("source", "seen", "text"),
    [
        (" One.  Two?\n\nthree ", ["One.", "Two?", "three"], " ONE.  TWO?\n\nTHREE "),
        (
            "<p>One <b>two</b></p><p>Six</p>",
            ["One two", "Six"],
            "<p>ONE <b>TWO</b></p><p>SIX</p>",
        ),
        ("<br/>", [], "<br/>"),
    ],
)
def test_every_engine_gets_sentences_and_keeps_the_layout(source, seen, text):
    with closing(Translator(About("any", "en", "de"), Shouting(), Conventions())) as translator:
        assert translator.translate([source]) == [text]
        assert translator.model.seen == seen
