import pytest

from freshmt.cli.main import COMMANDS, main


@pytest.mark.parametrize("command", ["", *" ".join(COMMANDS.values()).split()])
def test_every_command_has_help(command, capsys):
    assert main([*command.split(), "--help"]) == 0
    assert f"freshmt {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "words", ["-C {} batches", "batches -C {}", "-C{} batches", "-C no batches -C {}"]
)
def test_the_project_may_be_named_before_or_after_the_command(run, tmp_path, monkeypatch, words):
    monkeypatch.chdir("/")
    assert run(*words.format(tmp_path).split(), "--json") == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Name a command"),
        ("quik", "quik"),
        ("quick --fast", "--fast"),
        ("quick --engine rbmt", "Choose from: smt, nmt"),
        ("add", "FILES"),
        ("add a.tmx --role exam", "exam"),
        ("gc --keep -1", "--keep"),
        ("gc --keep 1.5", "--keep"),
        ("schedule --quick-at 25:00", "not a time"),
        ("compare --since a --new 5", "not both"),
    ],
)
def test_a_bad_command_line_is_bad_input(run, words, cause):
    run(*words.split(), check=2)
    assert cause in run.err
