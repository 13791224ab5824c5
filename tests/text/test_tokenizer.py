import os
import subprocess
from itertools import count, islice
from pathlib import Path

import pytest

from freshmt.errors import FreshmtError, InputError
from freshmt.files import read_lines
from freshmt.text.spans import SpanFinder
from freshmt.text.tokenizer import tokenize_corpus

ENGLISH = {
    "Mr. Smith's well-known (big) dog.": "Mr. Smith &apos;s well @-@ known ( big ) dog .",
    "It’s ‘here’": "It &apos;s ‘ here ’",
    "Made in the U.S.": "Made in the U.S .",
    "In 2020,": "In 2020 ,",
    "He said 'no.'": "He said &apos; no . &apos;",
    "": "",
    " \t": "",
    "a\rb\u2028c\x85d\fe\nf\xa0g\0h": "a b c d e f gh",
    "a|b ||| [c]": "a &#124; b &#124; &#124; &#124; &#91; c &#93;",
    "%s, %(n)d, %1$s, %.2f%%": "%s , %(n)d , %1$s , %.2f %%",
    "{name}: ${x}/{{ y }}.": "{name} : ${x} / {{y}} .",
    "%s-based 50%ig 5% off": "%s @-@ based 50 % ig 5% off",
    "(See https://a.org/b-c_(d)?e=1&f.)": "( See https://a.org/b-c_(d)?e=1&amp;f . )",
    "Ask a.b-c@d.org.": "Ask a.b-c@d.org .",
    "&amp; &bar; &#39; R&D": "&amp;amp; &amp;bar; &amp;#39; R &amp; D",
    "a @-@ b-c": "a &#64;-&#64; b @-@ c",
    '<p>Go <a href="x>y">home</a>.<br/>Now</p>': "Go home . Now",
    "<b>PDF</b>-file": "PDF @-@ file",
    "<s> </s> <unk>": "",
    "< 3, or more >": "&lt;3 , or more &gt;",
    "DOTMULTI THISISPROTECTED000 \U00010000 a...": "DOTMULTI THISISPROTECTED 000 \U00010000 a ...",
}


@pytest.fixture
def tokenize(tmp_path):
    return lambda lines, language="en", **settings: list(
        tokenize_corpus(lines, language, **settings)
    )


def test_tokens(tokenize):
    assert dict(zip(ENGLISH, tokenize(ENGLISH), strict=True)) == ENGLISH


@pytest.mark.parametrize("language", ["fr", "fr-CA", "FR_fr"])
def test_a_region_does_not_change_the_rules(tokenize, language):
    assert tokenize(["l’eau, l'<b>air</b>"], language) == ["l&apos; eau , l&apos; air"]


def test_bare_environment(tokenize, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PERL_UNICODE", "SDA")
    assert tokenize(["Größe, 中文!"], "xx") == ["Größe , 中文 !"]


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ((), "it &apos;s a-b &amp; &#124;"),
        (("-a", "-no-escape"), "it 's a @-@ b & &#124;"),
    ],
)
def test_options(tokenize, options, tokens):
    assert tokenize(["it's a-b & |"], options=options) == [tokens]


def test_protected_patterns(tokenize, tmp_path):
    patterns = tmp_path / "patterns"
    patterns.write_text("C\\+\\+\n0\n")
    lines = ["Use C++, now", "C++ 0"]
    assert tokenize(lines, options=["-protected", str(patterns)]) == ["Use C++ , now", "C++ 0"]


@pytest.mark.parametrize("options", [["-penn"], ["-protected"], ["-protected", "absent"]])
def test_unusable_option_is_named(tokenize, options):
    with pytest.raises(InputError, match=options[0]):
        tokenize(["a"], options=options)


def test_missing_perl_is_named(tokenize, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(FreshmtError, match="Install perl"):
        tokenize(["a"])


def test_streams_in_order(tmp_path):
    tokens = tokenize_corpus((f"{n}!" for n in count()), "en")
    assert list(islice(tokens, 2500)) == [f"{n} !" for n in range(2500)]
    tokens.close()


@pytest.mark.moses
@pytest.mark.parametrize("name", ["talks-enfr/dev.en", "talks-enfr/dev.fr", "it-ende/dev.de"])
def test_ordinary_text_as_stock_moses(tokenize, corpora, name):
    lines = [
        x
        for x in read_lines(corpora / name)
        if not set(x) & set("’*_`<") and not SpanFinder().find(x)
    ]
    script = Path(os.environ["MOSES_ROOT"], "scripts/tokenizer/tokenizer.perl")
    command = ["perl", script, "-q", "-a", "-l", name[-2:]]
    stock = subprocess.check_output(command, input="\n".join(lines), encoding="utf-8")
    assert tokenize(lines, name[-2:]) == [" ".join(x.split()) for x in stock.splitlines()]
