import random
import re
import time

import pytest
from pyicumessageformat import Parser

from freshmt.errors import InputError
from freshmt.text.markup import TAG
from freshmt.text.structure import parse, training_text

KEPT = re.compile(rf"{TAG.pattern}|\{{\w+\}}|&\#?\w+;|(?P<word>[^\W\d]+)", re.VERBOSE)


def shout(segment):
    return KEPT.sub(lambda found: found[0].upper() if found["word"] else found[0], segment)


def translate(text, format=None, language="de", engine=shout):
    document = parse(text, format, language)
    return document.render([engine(segment) for segment in document.segments])


def segments(text, format=None, language="de"):
    """With the numbers of the stand-ins left out."""
    return [re.sub(r"\b([xg])\d{3,}", r"\1", s) for s in parse(text, format, language).segments]


@pytest.mark.parametrize(
    "text",
    [
        *("", "Open the file.", "One.\nTwo.\n", "2 * 3 * 4 is it", "2*3*4 is it", "a_b_c"),
        *("*.txt and *.md", "*.txt,*.md", "Call __init__", "%(a)s* or %(b)s*", "Pay [X10X]"),
        *("Hi {{ x }}", "Open { $file }", "Use `a' or `b'", "C:\\dir\\_a_", "See a[i](x)"),
        *("{n, plural, one {no other}}", "No <script> here", "a < b & c", "It's '{name}'"),
        *('<g id="1">Open</g> it<x/>', "<1>Open</1> it</b>", "A <ph>phrase</ph>"),
        *("H<sub>2</sub>O", "<ui>File</ui><ui>Open</ui>", "one<br>two", "これは<b>本</b>です"),
    ],
)
def test_prose_and_ordinary_tags_are_passed_on_as_they_are(text):
    assert parse(text, None, "de").segments == [text]
    assert training_text(text) == text


@pytest.mark.parametrize(
    ("format", "source", "translation"),
    [
        (None, "The **new file** is _gone_.", "THE **NEW FILE** IS _GONE_."),
        (None, 'See ![a cat](img/a.png "my cat") now', 'SEE ![A CAT](img/a.png "MY CAT") NOW'),
        (None, "Run `git add <code>` on [it](a.md)", "RUN `git add <code>` ON [IT](a.md)"),
        (None, "> a\n- b\n1. c\n```sh\nls\n```\nd", "> A\n- B\n1. C\n```sh\nls\n```\nD"),
        (None, "Type `{n, number}` here", "TYPE `{n, number}` HERE"),
        (None, 'a <span translate="no">b <span>c</span> d</span> e', None),
        (None, "<style>p { a: b }</style><p>Hi</p>", "<style>p { a: b }</style><p>HI</p>"),
        (None, '<script>a<b; "</p>"</script>', '<script>a<b; "</p>"</script>'),
        (None, 'a <mrk mtype="protected">b</mrk> e', None),
        (None, 'a <i class="x notranslate">b</i> <ph id="1">c</ph> <!-- <b>d --> e', None),
        (None, "<b>D</b>elete un<i>tid</i>y ones", "<b>D</b>ELETE <i>UNTIDY</i> ONES"),
        (None, "<img src=a alt=cat title='a b'>", "<img src=a alt=\"CAT\" title='A B'>"),
        (None, "<bpt>&lt;b></bpt>a<ept>&lt;/b></ept>", "<bpt>&lt;b></bpt>A<ept>&lt;/b></ept>"),
        (
            "html",
            '<p title="t">a\n  b</p>\n<pre>c\nd</pre>',
            '<p title="T">A B</p>\n<pre>c\nd</pre>',
        ),
        ("html", '<a onclick="a<b">*c*</a>', '<a onclick="a<b">*C*</a>'),
        ("html", "<p translate=no>a<p>b", "<p translate=no>a<p>B"),
        ("html", "<name>a</name>\n<note>b</note>", "<name>A</name>\n<note>B</note>"),
        ("markdown", "---\na: b\n---\n# c #\n\n    d\n", "---\na: b\n---\n# C #\n\n    d\n"),
        ("markdown", "> a\n> b  \n> c\r\n\r\n- [x] d", "> A B  \n> C\r\n\r\n- [x] D"),
        ("markdown", "a | a\n-|-\n`b\\|c` | ~~d~~", "A | A\n-|-\n`b\\|c` | ~~D~~"),
        ("markdown", "[a] [b][a]\n\n[a]: /url", "[A][a] [B][a]\n\n[a]: /url"),
        ("markdown", "a \\* b\\_c <http://d.e> e", None),
        ("markdown", "[![a](b.png)](c) <kbd>d</kbd>", "[![A](b.png)](c) <kbd>d</kbd>"),
        ("markdown", ":::tip b\na\nc\n:::\nd", ":::tip b\nA C\n:::\nD"),
        ("markdown", '!!! note "b"\n    a\n\n$$\nx\n$$', '!!! note "b"\n    A\n\n$$\nx\n$$'),
        ("markdown", "{% if b %}\na\n{{</ c >}}", "{% if b %}\nA\n{{</ c >}}"),
        ("markdown", 'a [1]({{< ref "b" >}}) {{% c d %}} `[^f]` e', None),
        ("markdown", "a[^b]\n\n[^b]: c d\n[^e]: f g", "A[^b]\n\n[^b]: C D\n[^e]: F G"),
        ("markdown", "# a {: #b .c }", "# A {: #b .c }"),
        (None, "a :py:class:`b c` `d <http://f>`_ _`g` `h`__ e", None),
        (None, "_a `b`_ c", "_A `b`_ C"),
        (None, "a {n, number} {d, date, short} '{b}' e", None),
    ],
)
def test_only_the_words_change(format, source, translation):
    assert translate(source, format) == (translation or f"A{source[1:-1]}E")


def test_the_engine_sees_whole_words_and_sentences():
    assert segments("<b>D</b>elete the file.") == ["<b>Delete</b> the file."]
    assert segments("See :py:class:`a b` or `c <d>`_.") == ["See {x} or {x}."]
    assert segments("- Run `ls`\n  **now**.", "markdown") == ["Run {x} <g>now</g>."]


def test_a_stand_in_is_never_a_name_in_the_text():
    name = training_text("`ls`")
    assert translate(f"run `ls` on {name}") == f"RUN `ls` ON {name}"


@pytest.mark.parametrize(
    ("format", "source", "added", "translation"),
    [
        ("html", "<p>a</p>", "b & c < d &amp;", "<p>b &amp; c &lt; d &amp;</p>"),
        (None, '<img alt="a">', '"b" & c', '<img alt="&quot;b&quot; &amp; c">'),
        ("markdown", "a", "1. Mai", "1\\. Mai"),
        ("markdown", "|a|\n|-|", "b|c", "|b\\|c|\n|-|"),
        (
            None,
            "{g, select, other {a {x}}}",
            "l'{x} d'un {",
            "{g, select, other {l''{x} d'un '{'}}",
        ),
        (None, "{n, plural, other {a}}", "n#'", "{n, plural, one {n'#'''} other {n'#'''}}"),
    ],
)
def test_what_a_translation_brings_is_escaped(format, source, added, translation):
    assert translate(source, format, engine=lambda _: added) == translation


def test_emphasis_hugs_its_words():
    assert translate("a **b** c", engine=lambda s: s.replace("b", " b ")) == "a  **b**  c"
    assert translate("a _b_ c", engine=lambda s: s.replace(" ", "")) == "a*b*c"


FILES = "{n, plural, one {# file} other {# files}}"


@pytest.mark.parametrize(
    ("language", "source", "seen", "translation"),
    [
        ("de", FILES, "1 file|3 files", "{n, plural, one {# FILE} other {# FILES}}"),
        ("ja", FILES, "3 files", "{n, plural, other {# FILES}}"),
        ("qqq", FILES, "1 file|5 files", "{n, plural, one {# FILE} other {# FILES}}"),
        (
            "pl-PL",
            FILES,
            "1 file|3 files|5 files|1.5 files",
            "{n, plural, one {# FILE} few {# FILES} many {# FILES} other {# FILES}}",
        ),
        (
            "de",
            f"See {FILES} in 3 days",
            "See 1 file in 3 days|See 4 files in 3 days",
            "{n, plural, one {SEE # FILE IN 3 DAYS} other {SEE # FILES IN 3 DAYS}}",
        ),
        (
            "ru",
            "{n, plural, one {a} other {{n} b}}",
            "a|21 b|3 b|5 b|1.5 b",
            "{n, plural, =1 {A} one {{n} B} few {{n} B} many {{n} B} other {{n} B}}",
        ),
        (
            "ja",
            "{n, plural, offset:1 =0 {no} other {{n} or # {g, select, other {x}}}}",
            "no|{n} or 3 {x}|x",
            "{n, plural, offset:1 =0 {NO} other {{n} OR # {g, select, other {X}}}}",
        ),
        (
            "ja",
            FILES + " {g, select, a {is} other {be}}",
            "3 files is|3 files be",
            "{n, plural, other {{g, select, "
            "a {{n, number} FILES IS} other {{n, number} FILES BE}}}}",
        ),
        (
            "de",
            FILES + " {n, plural, one {is} other {are}}",
            "1 file is|3 files are",
            "{n, plural, one {# FILE IS} other {# FILES ARE}}",
        ),
        (
            "de",
            "{n, selectordinal, one {#st} two {#nd} few {#rd} other {#th}}",
            "4th",
            "{n, selectordinal, other {#TH}}",
        ),
    ],
)
def test_each_branch_is_a_sentence_with_a_sample_number(language, source, seen, translation):
    assert segments(source, None, language) == seen.split("|")
    assert translate(source, None, language) == translation


def test_a_sample_is_found_again_with_the_targets_separators():
    def engine(segment):
        return segment.replace("1.5", "1,5").replace("1000000", "1\u202f000\u202f000")

    for language in ("fr", "pl"):
        assert not re.search(r"\d", translate(FILES, None, language, engine))


def test_too_many_combinations_are_translated_branch_by_branch():
    source = " and ".join(f"{{{i}, select, 1 {{yes}} other {{no}}}}" for i in range(7))
    assert segments(source) == [" and ".join(["{x}"] * 7), *["yes", "no"] * 7]
    assert translate(source) == re.sub("yes|no|and", lambda word: word[0].upper(), source)


def test_both_sides_of_a_pair_get_the_same_placeholders():
    source = training_text("Run `a` on <code>b</code> with ![cat](c.png)").split()
    target = training_text("![Katze](c.png) <code>b</code> `a`").split()
    assert target == source[:0:-2]
    assert all(re.fullmatch(r"\{\w+\}", word) for word in target)
    assert training_text(f"See {FILES}.") == "See 5 files."


@pytest.mark.parametrize("format", [None, "html", "markdown"])
def test_untranslated_text_comes_back_byte_for_byte(format):
    pieces = [
        *(
            "word",
            "Two words",
            " ",
            " ",
            " ",
            "\t",
            "*",
            "**",
            "_",
            "~~",
            "`",
            "``",
            "[",
            "]",
            "![",
        ),
        *("](a.md)", '](a "b c")', "\\", "\\*", "<", ">", "&", "&amp;", "'", "''", "{", "}", "#"),
        *("<b> ", " </b>", "<p>", "<code>", " </code>", "<!--", "-->", "<img alt=a>", "{x1}", "|"),
        *('<i translate="no">', "<script>", "</script> ", "<bpt>a</bpt>", "<ept>b</ept>", "\0"),
        *("\n\n", "\r\n\r\n", "> ", "- ", "1. ", "{n, number}", FILES, "é", "<http://a.b>"),
    ]
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 14)))
        back = translate(text, format, engine=str)
        if format and "\n" in text and (format == "html" or "<" in text):  # HTML is unwrapped.
            back, text = " ".join(back.split()), " ".join(text.split())
        assert back == text
        assert not re.search(r"[xg]\d{4}", translate(text, format)), text


@pytest.mark.parametrize("format", [None, "html", "markdown"])
@pytest.mark.parametrize(
    "unit", ["<b>a", "<!--", '<a b="', "*a ", "[", "![a](", "> ", "`a ", "a<b>c</b>", "_a ", "{"]
)
def test_repeated_marks_take_little_time(format, unit):
    start = time.process_time()
    assert "a" in translate(unit * 4000 + "a", format, engine=str)
    assert time.process_time() - start < 3


@pytest.mark.parametrize(
    "text",
    [
        "{n, select, other {" * 500 + "a" + "}}" * 500,
        "".join(f"{{n{i}, plural, other {{a " for i in range(15)) + "}}" * 15,
        "<b>" * 700_000,
    ],
    ids=["deep", "branching", "long"],
)
def test_what_is_too_large_is_refused(text):
    with pytest.raises(InputError):
        parse(text, None, "ar")


def test_whatever_a_translation_brings_the_message_still_says_it():
    source = "{n, plural, =0 {a {x} {d, date}} other {b {x} {d, date}}}"
    chance = random.Random(2)
    for _ in range(1000):
        words = ["".join(chance.choices("'''{}#| ", k=chance.randint(0, 4))) for _ in range(3)]
        document = parse(source, None, "ja")
        date = document.segments[0].split()[-1]
        message = document.render(["{x}".join(words[:2]) + date + words[2]] * 2)
        branch = Parser().parse(message)[0]["options"]["other"]
        said = "".join(part if isinstance(part, str) else part["name"] for part in branch)
        assert said == "{}x{}d{}".format(*words), message
