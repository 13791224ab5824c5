import re
from contextlib import closing

import pytest

from freshmt.text.assembly import assemble
from freshmt.text.sentences import split_segments
from freshmt.text.tokenizer import Tokenizer
from freshmt.text.words import Word


@pytest.fixture(scope="module")
def tokenizer():
    with closing(Tokenizer("en", ["-a"])) as opened:
        yield opened


@pytest.mark.parametrize(
    ("source", "links", "wanted"),
    [
        ("click <b>Save</b>", "0-0 1-1 1-2", 'auf "<b>Sichern</b>"'),
        ("<b>growth</b> now", "0-1 0-2 1-0", "jetzt, <b>Wachstum</b>"),
        ("<b>click Save</b> now", "0-0 1-1 1-2 1-3 2-4", '<b>auf "Sichern"</b> jetzt'),
        ("<b>Note:</b> go", "0-0 1-1 2-2", "<b>Hinweis:</b> los"),
        ("a <b>dash</b>", "0-0 1-1", "ein <b>-</b>"),
        ("an <b>email</b>", "0-0 1-3", "eine <b>E-Mail</b>"),
        ("by <b>0.5</b>", "0-0 1-1", "um <b>0,5</b>"),
        ("the <b>PDF</b> file", "0-0 1-1 2-3", "die <b>PDF</b>-Datei"),
        ("the <b>water</b>", "1-2", "l'<b>eau</b>"),
        ("so <b>good</b>", "0-0 1-1", "so <b>gut</b>, ja"),
    ],
)
def test_a_pair_holds_whole_words_and_no_stray_punctuation(tokenizer, source, links, wanted):
    target = re.sub("</?b>", "", wanted)
    words = [Word(text, text, gap=gap) for gap, text in re.findall(r"( ?)(\w+|\S)", target)]
    for link in links.split():
        i, j = map(int, link.split("-"))
        words[j].sources.append(i)
    (segment,) = split_segments([source], tokenizer)
    assert assemble(segment, [words]) == wanted
