import time

import pytest

from freshmt.text.plain import training_pairs
from freshmt.text.spans import SpanFinder, span_key

SPANS = {
    "number": r"""31 | 1,000.5 | 150 000 | -5 °C | 50% | 20 € | $1,299.99 | > 5 | 14:30 | 2024-03-05
    | 10-20 | 1/2 | 1.2.3-rc1 | 10⁶ Pa | 3 m² | 8' | 2.5 kg | 10px | +49 30 1234567
    | .5 | UTF-8 | #FF0000 | 5 mW""",
    "placeholder": """%s | %(value)r | %1$s | {name} | {{ x }} | %{x} | $name | $FILE$ | :name
    | { $file } | { -brand } | [X7X] | %APPDATA% | https://a.org/b?c=d | me@a.org
    | <%= name %>""",
    "code": r"""C:\dir\file_name.txt | C:\Program Files\A | \\host\share | /etc/default/user.conf
    | ~/Library | img/new-file.png | help.example.com/order/list | *.txt | .png | main.c | --no-home
    | --out=a.txt | -rf | get_file_name() | std::vector | MAX_SIZE | __init__ | getName
    | @ann | H₂O | src/main/java | DEBUG=true | LANG=en_US.UTF-8""",
}
KINDS = [(span.strip(), kind) for kind, text in SPANS.items() for span in text.split("|")]


def found(text, *patterns):
    return [(text[start:end], kind) for start, end, kind in SpanFinder(patterns).find(text)]


@pytest.mark.parametrize(
    "frame", ["{}", "Use {}.", "See ({}), then", "Try [{}] or", "‘{}’", "<b>{}</b>", "请用 {}。"]
)
def test_each_kind_is_found_whole(frame):
    assert [found(frame.format(span)) for span, _ in KINDS] == [[kind] for kind in KINDS]


def test_a_substitution_is_code_but_a_cell_or_a_choice_is_not():
    assert found("See |version|, |a|b| and one|two| | three |") == [("|version|", "code")]


@pytest.mark.parametrize(
    "prose",
    [
        "and/or input/output, e.g. in the U.S. or z.B. here",
        "Pr_int the _File(s) with Ctrl+S -- now...or never",
        "Ein- und -ausgabe, die -Methode, well-known",
        "Give KEY=VALUE, or read/write/execute",
        "Note:see InDesign.Then stop",
        "Mitarbeiter/-in",
    ],
)
def test_prose_has_none(prose):
    assert found(prose) == []


@pytest.mark.parametrize("run", ["-", "$", "a.", "*.", "a²", "字"])
def test_a_long_run_takes_linear_time(run):
    def seconds(length):
        start = time.process_time()
        found("1 " + run * length)
        return time.process_time() - start

    assert seconds(20_000) < 30 * seconds(2000) + 0.05


def test_a_setting_leaves_a_path_or_a_number_whole():
    spans = [text for text, _ in found("PATH=/usr/bin LIMIT=1,000 URL=https://a.org")]
    assert spans == ["PATH", "/usr/bin", "LIMIT", "1,000", "URL", "https://a.org"]


def test_an_arrow_is_one_symbol():
    assert found("File -> Save => done") == [("->", "symbol"), ("=>", "symbol")]


def test_each_option_of_a_usage_line_is_code():
    spans = [text for text, _ in found("run [-h|--help] [--on/--off] (-a|-b)")]
    assert spans == ["-h", "--help", "--on", "--off", "-a", "-b"]


@pytest.mark.parametrize("text", [r"Saved\nOpen", r"Saved\nand", r"Saved,\nso", r"Saved.\nsee"])
@pytest.mark.parametrize("path", [r"dir\name", r"CORP\nsmith", r"C:\npm", r"a\nin\b", r"..\npm"])
def test_a_written_line_break_is_no_path(text, path):
    assert found(f"{text} {path}") == [(r"\n", "placeholder"), (path, "code")]


def test_a_closing_quote_is_no_inch_mark():
    assert found('"Step 1" is 10" wide') == [("1", "number"), ('10"', "number")]


def test_the_users_patterns_come_first():
    spans = found('Buy Acme Pro 2.0 or <a b="Acme Pro 2">', r"Acme Pro \d", "x*")
    assert spans == [("Acme Pro 2.0", "code")]


def test_two_ways_of_writing_a_number_have_one_key():
    assert span_key("1,000.5") == span_key("1 000,5") != span_key("1,000.6")
    assert span_key("1st") == span_key("1.") != span_key("1 kg")


@pytest.mark.parametrize(
    ("pair", "shown"),
    [
        (("{a} of <b>{b}</b>", "<b>{b}</b> von {a}"), ("X1 of X2", "X2 von X1")),
        (("%d files in `a b`", "%d Dateien in `a b`"), ("27 files in X1", "27 Dateien in X1")),
        (("X1 is %s", "X1 ist %s"), ("X1 is X2", "X1 ist X2")),
        (("at 3 pm", "um 15 Uhr"), ("at 3 pm", "")),
    ],
)
def test_a_text_engine_is_trained_on_stand_ins_and_never_on_a_changed_span(pair, shown):
    assert list(training_pairs([pair], SpanFinder())) == [shown]
