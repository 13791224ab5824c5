from functools import partial

import pytest

from freshmt.text.structure import xml


def parsed(text, ignored=(), **outline):
    return xml.ignoring(text, ignored, partial(xml.blocks, outline=xml.Outline(**outline)))


@pytest.mark.parametrize(
    ("text", "outline", "segments"),
    [
        ("<?xml ?><r>\n<t>One</t><!-- no --><c>Two <k>x</k></c></r>", {}, ["One", "Two <k>x</k>"]),
        ("Press <k>A</k> <k>B</k>", {}, ["Press <k>A</k> <k>B</k>"]),
        ("<t><b>Save</b> <i>it</i></t>", {}, ["<b>Save</b> <i>it</i>"]),
        ("<w>The firm</w><w> said</w>", {"non_splitting": ["w"]}, ["<w>The firm</w><w> said</w>"]),
        ("<r>One</r><c>Two</c>", {"is_detected": False, "splitting": ["c"]}, ["<r>One</r>", "Two"]),
        ("One<n/>Two", {"splitting": ["n"]}, ["One", "Two"]),
        ("One</z><r>Two", {}, ["One</z><r>Two"]),
        ("Q&amp;A &lt;b&gt;", {}, ["Q&A <b>"]),
        ("Q&amp;A &product;", {}, ["Q&amp;A &product;"]),
        ("<k a='&quot;'>Q</k>&amp;A", {}, ["<k a='&quot;'>Q</k>&amp;A"]),
    ],
)
def test_segments(text, outline, segments):
    document = parsed(text, **outline)
    assert (document.segments, document.render(segments)) == (segments, text)


@pytest.mark.parametrize("kept", ["<x/>", '<x id="1"></x>', "<X>a <x>b</x> <b>&quot;c</b></X>"])
def test_an_ignored_element_is_one_placeholder(kept):
    document = parsed(f"One {kept} two", ["x"])
    before, placeholder, after = document.segments[0].split()
    assert (before, after) == ("One", "two")
    assert document.render([f"{placeholder} & un"]) == f"{kept} &amp; un"
