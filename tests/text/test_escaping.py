import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshmt.text.tokenizer import escape, escape_bare, unescape

PIECES = [*"&|<>'\"[]; #a", "amp", "&amp;", "&lt;", "&#124;", "&amp;lt;", "&bar;", "@-@"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


def test_entities_are_moses():
    assert escape("&|<>'\"[]") == "&amp;&#124;&lt;&gt;&apos;&quot;&#91;&#93;"


@given(texts)
def test_round_trip(text):
    assert unescape(escape(text)) == text
    assert not set(escape(text)) & set("|<>'\"[]")


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("it &apos;s a | b", "it &apos;s a &#124; b"),
        ("a & b &amp; c", "a &amp; b &amp; c"),
        ("<s> [x] &nbsp;", "&lt;s&gt; &#91;x&#93; &amp;nbsp;"),
    ],
)
def test_escape_bare(text, escaped):
    assert escape_bare(text) == escaped


@given(texts)
def test_escape_bare_leaves_escaped_text(text):
    assert escape_bare(escape(text)) == escape(text)
    assert escape_bare(escape_bare(text)) == escape_bare(text)
