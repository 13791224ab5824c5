import io
import subprocess
import sys

import pytest

from freshmt.cli.main import run_command
from freshmt.engines.phrase.decode.nbest import read_nbest
from freshmt.errors import InputError


@pytest.fixture
def decode(toy, monkeypatch, capsys):
    def call(flags, text):
        monkeypatch.chdir(toy.parent)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        run_command(["decode", "-f", "moses.ini", *flags.split()])
        return capsys.readouterr().out

    return call


@pytest.mark.parametrize(
    ("flags", "text", "output"),
    [
        ("", "\ufeffthe red house\r\n\r\nhouse", "la maison rouge\n\nmaison\n"),
        ("-threads 3 -v 0", "red\nhouse\n" * 40, "rouge\nmaison\n" * 40),
        ("--threads all -dl -1 -s 5 -cube-pruning-pop-limit 5", "red\n", "rouge\n"),
        ("-dl 0 -max-phrase-length 1", "the red house\n", "la rouge maison\n"),
        ("-print-alignment-info", "the red house\n", "la maison rouge ||| 0-0 2-1 1-2\n"),
        (
            "-n-best-list - 1",
            "red\n",
            "0 ||| rouge  ||| Distortion0= 0 LM= -3.68414 WordPenalty0= -1 PhrasePenalty0= 1 "
            "TM= 0 0 ||| -3.43414\n",
        ),
    ],
)
def test_output(decode, flags, text, output):
    assert decode(flags, text) == output


@pytest.mark.parametrize(
    ("distinct", "texts"),
    [("", ["maison rouge", "maison rouge"]), ("distinct", ["maison rouge", "rouge maison"])],
)
def test_files(decode, tmp_path, distinct, texts):
    (tmp_path / "input").write_text("red house\n")
    assert decode(f"-i input -n-best-list nbest 2 {distinct}", "") == "maison rouge\n"
    assert [entry.text for _, entry in read_nbest(tmp_path / "nbest")] == texts


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("-mbr", "", "lacks the flag -mbr"),
        ("-t", "", "lacks the flag -t"),
        ("-threads 0", "", r"\[threads\] is '0'"),
        ("-n-best-list out", "", "takes FILE N"),
        ("-n-best-list out 5 unique", "", "takes FILE N"),
        ("-i missing", "", "missing: cannot be read"),
        ("", "the\n" + "the " * 1001, "standard input, line 2: has 1001 words"),
    ],
)
def test_refusals(decode, flags, text, message):
    with pytest.raises(InputError, match=message):
        decode(flags, text)


def test_unwritable_list(decode):
    with pytest.raises(OSError, match="no/nbest"):
        decode("-n-best-list no/nbest 2", "red\n")


def test_answers_each_line_before_the_next_arrives(toy):
    command = [sys.executable, "-m", "freshmt", "decode", "-f", toy, "-threads", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, answer in [(b"red\n", b"rouge\n"), (b"house\n", b"maison\n")]:
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == answer
    assert process.returncode == 0
