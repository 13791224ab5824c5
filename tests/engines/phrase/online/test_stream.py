import json

import pytest

import toy
from freshmt.cli.main import main
from freshmt.evaluate.report.streams import read_stream


@pytest.fixture
def stream(trained, tmp_path, capsys):
    def run(pairs, *flags, status=0):
        files = toy.write_pairs(tmp_path, pairs)
        arguments = ["-C", trained("embedded"), "stream", *files, *flags]
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run


def test_each_pair_is_scored_before_it_is_learnt(stream, tmp_path):
    new_topic = toy.pairs(60, 1, topic=2)
    pairs = [*new_topic, ("", ""), new_topic[0], ("Left out.", "By --lines.")]
    output = tmp_path / "new folder/translations"
    said = stream(pairs, "--json", "--lines", 62, "--output", output)
    report, lines = json.loads(said.out), output.read_text().splitlines()
    assert lines[0] != pairs[0][1] == lines[61]
    assert (len(lines), report["sentences"], report["skipped_lines"]) == (62, 62, [61])
    firsts = report["without_repeats"]
    assert (firsts["sentences"], firsts["gain"] > 30, firsts["p_better"] < 0.01) == (61, True, True)
    (tmp_path / "report.json").write_text(said.out)
    assert read_stream(tmp_path / "report.json").gain == report["gain"]


def test_the_report_as_text(stream):
    assert "Without the 1 repeated sources: +0.0 BLEU" in stream([("Zork.", "Quux.")] * 2).out


def test_refusals(stream, tmp_path):
    pairs = toy.pairs(2, 1)
    assert "is empty" in stream([("", "")], status=2).err
    assert "one of the input" in stream(pairs, "--output", tmp_path / "input.fr", status=2).err
    assert "Choose another --output" in stream(pairs, "--output", tmp_path, status=2).err
    assert "no release 'smt-9'" in stream(pairs, "--release", "smt-9", status=2).err
