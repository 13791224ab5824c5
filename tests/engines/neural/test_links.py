import re

import numpy as np
import pytest

from freshmt.engines.neural import links


def spans(text):
    return [word.span() for word in re.finditer(r"\S+", text)]


def linked(source, target, weights):
    pieces = ([f"▁{word}" for word in text.split()] for text in (source, target))
    attention = links.Attention(*pieces, np.array(weights, np.float32))
    return links.word_links(attention, source, spans(source), target, spans(target))


@pytest.mark.parametrize(
    ("pieces", "text", "owners"),
    [
        (["▁save", "▁", "ima", "ge"], "save image", [[0], [2, 3]]),
        (["▁&", "Auml", ";", "rger", "▁&#", "123;"], "Ärger {", [[0, 1, 2, 3], [4, 5]]),
        (["▁a", "▁TM", "▁b"], "a ™ b", [[0], [1], [2]]),
        ([], "a", [[]]),
    ],
)
def test_each_word_gets_its_own_subwords(pieces, text, owners):
    rows = links.membership(pieces, text, spans(text))
    assert [np.flatnonzero(row).tolist() for row in rows] == owners


@pytest.mark.parametrize(
    ("attention", "found"),
    [
        pytest.param([[0.5], [0.9]], [(0, 1)], id="an added article"),
        pytest.param([[0.8], [0.9]], [(0, 0), (0, 1)], id="two words for one"),
        pytest.param([[0.3, 0.6]], [(0, 0), (1, 0)], id="a compound"),
        pytest.param([[0.9, 0], [0.5, 0.4]], [(0, 0), (1, 1)], id="second choice"),
        pytest.param([[0.05]], [], id="nothing"),
    ],
)
def test_competitive_links(attention, found):
    assert links._competitive_links(np.array(attention)) == found


def test_an_identical_word_wins_a_close_call():
    weights = [[0.5, 0.4], [0.4, 0.5]]
    assert (1, 0) in linked("a X1", "X1 b", weights)
    assert (1, 0) not in linked("a X1", "c b", weights)


def test_links_are_found_though_most_heads_rest():
    assert linked("open file", "Datei öffnen", [[0, 0.05], [0.05, 0]]) == [(0, 1), (1, 0)]
    assert linked("open", "", np.zeros((0, 1))) == []
